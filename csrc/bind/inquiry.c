/* Inquiries, from both sides. lua/types/inquiry.lua describes each function. */
#include <sodium.h>

#include "bind/state.h"
#include "engine/inquiry.h"
#include "os/hatch.h"

static int open_inquiries(lua_State *L) {
  mw_inquiries_open(mw_check_engine(L, 1)->master, mw_check_slice(L, 2));
  return 0;
}

static int answer_inquiries(lua_State *L) {
  mw_inquiries_answer(mw_check_engine(L, 1)->master, mw_check_slice(L, 2), mw_check_slice(L, 3));
  return 0;
}

static int is_cancelled(lua_State *L) {
  lua_pushboolean(L, mw_state_of(L)->is_cancelled);
  return 1;
}

static void replace_with_bytes(lua_State *L, const mw_parcel *parcel) {
  if (parcel->bytes.failed) mw_out_of_memory(L);
  mw_push_slice(L, mw_buf_slice(&parcel->bytes));
  mw_parcel_return(L, &mw_state_of(L)->codec, -2);
}

static int list_hatches(lua_State *L) {
  mw_parcel *names = mw_parcel_take(L, &mw_state_of(L)->codec);
  mw_hatch_list(&names->bytes);
  replace_with_bytes(L, names);
  return 1;
}

/* It stays on the stack. */
static mw_slice field_of(lua_State *L, const char *name) {
  return lua_getfield(L, 1, name) == LUA_TSTRING ? mw_check_slice(L, -1) : mw_text("");
}

static int inquire(lua_State *L) {
  mw_slice inquiry = mw_check_slice(L, 2);
  mw_whom whom = {.patience = luaL_checknumber(L, 3)};
  whom.hatch = (const char *)field_of(L, "hatch").data;
  whom.name = (const char *)field_of(L, "name").data;
  whom.addresses = field_of(L, "addresses");
  const char *key_file = (const char *)field_of(L, "key_file").data;
  mw_parcel *answer = mw_parcel_take(L, &mw_state_of(L)->codec);
  const char *problem = *whom.hatch ? NULL : mw_secret_read(&whom.key, key_file);
  if (problem) mw_put(&answer->bytes, problem, strlen(problem));
  bool is_answered = !problem && mw_inquire(&whom, inquiry, &answer->bytes);
  sodium_memzero(&whom.key, sizeof whom.key);
  replace_with_bytes(L, answer);
  if (is_answered) return 1;
  lua_pushnil(L);
  lua_insert(L, -2);
  return 2;
}

void mw_open_inquiry(lua_State *L) {
  static const luaL_Reg functions[] = {{"open_inquiries", open_inquiries},
                                       {"answer_inquiries", answer_inquiries},
                                       {"is_cancelled", is_cancelled},
                                       {"list_hatches", list_hatches},
                                       {"inquire", inquire},
                                       {NULL, NULL}};
  mw_define_functions(L, functions);
}
