/* A pool's log. */
#include "engine/log.h"
#include "bind/state.h"

/* (engine, path, itemizes, the first line's fields as JSON) */
static int open_log(lua_State *L) {
  mw_master *master = mw_check_engine(L, 1)->master;
  mw_log_settings settings = {luaL_checkstring(L, 2), lua_toboolean(L, 3)};
  const char *problem = mw_log_open(master, &settings, mw_check_slice(L, 4));
  return problem ? mw_blame(L, "cannot open log '%s': %s", settings.path, problem) : 0;
}

/* (engine, event, its fields as JSON) */
static int write_event(lua_State *L) {
  mw_log_event(mw_check_engine(L, 1)->master, luaL_checkstring(L, 2), mw_check_slice(L, 3));
  return 0;
}

static int log_time(lua_State *L) {
  lua_pushnumber(L, mw_log_time(mw_check_engine(L, 1)->master));
  return 1;
}

void mw_open_log(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"open_log", open_log}, {"log_event", write_event}, {"log_time", log_time}, {NULL, NULL}};
  mw_define_functions(L, functions);
}
