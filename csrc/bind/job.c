/* What a master does for jobs and workflows, beside submitting them. */
#include <errno.h>

#include "bind/state.h"

static mw_master *check_master(lua_State *L) { return mw_check_engine(L, 1)->master; }

/* (engine, key): the oldest stored results under that key that have not been given yet. */
static int recall(lua_State *L) {
  mw_master *master = check_master(L);
  mw_key key = mw_to_key(L, 2);
  mw_parcel *results = mw_parcel_take(L, &mw_state_of(L)->codec);
  bool found = mw_master_recall(master, &key, &results->bytes);
  if (results->bytes.failed) mw_out_of_memory(L);
  mw_push_slice(L, mw_buf_slice(&results->bytes));
  mw_parcel_return(L, &mw_state_of(L)->codec, -2);
  return found;
}

/* (engine, key, results) */
static int record(lua_State *L) {
  mw_key key = mw_to_key(L, 2);
  mw_master_record(check_master(L), &key, mw_check_slice(L, 3));
  return 0;
}

static int change_pauses(lua_State *L) {
  mw_master_pause(check_master(L), (int)luaL_checkinteger(L, 2));
  return 0;
}

/* (engine, host, token) */
static int discard(lua_State *L) {
  mw_master_discard(check_master(L), (uint32_t)luaL_checkinteger(L, 2), luaL_checkstring(L, 3));
  return 0;
}

static int folder(lua_State *L) {
  char path[MW_FOLDER_MAX];
  if (!mw_master_folder(check_master(L), path))
    return luaL_error(L, "cannot make a temporary folder: %s", strerror(errno));
  lua_pushstring(L, path);
  return 1;
}

void mw_open_job(lua_State *L) {
  static const luaL_Reg methods[] = {{"recall", recall},       {"record", record},
                                     {"pause", change_pauses}, {"discard", discard},
                                     {"folder", folder},       {NULL, NULL}};
  luaL_getmetatable(L, MW_ENGINE);
  mw_define_functions(L, methods);
  lua_pop(L, 1);
}
