/* A rehearsal of faults. lua/types/chaos.lua describes it. */
#include "engine/chaos.h"
#include "bind/state.h"

enum { PLAN = 2 };

static mw_mishap to_mishap(lua_State *L, int index) {
  static const char *const KINDS[] = {"delay", "freeze", "kill", "master", NULL};
  lua_getfield(L, index, "kind");
  mw_mishap mishap = {.kind = luaL_checkoption(L, -1, NULL, KINDS),
                      .after = (uint64_t)mw_number_field(L, index, "after", 0),
                      .seconds = mw_number_field(L, index, "seconds", 0),
                      .pick = (uint64_t)mw_number_field(L, index, "pick", 0)};
  lua_pop(L, 1);
  return mishap;
}

static int open_chaos(lua_State *L) {
  mw_master *master = mw_check_engine(L, 1)->master;
  luaL_checktype(L, PLAN, LUA_TTABLE);
  mw_chaos plan = {.count = lua_rawlen(L, PLAN),
                   .bursts = (unsigned)mw_number_field(L, PLAN, "bursts", 0),
                   .delay = mw_number_field(L, PLAN, "delay", 0),
                   .diary = luaL_checkstring(L, 3),
                   .pool = (unsigned)luaL_checkinteger(L, 4)};
  mw_mishap *mishaps = lua_newuserdatauv(L, plan.count * sizeof *mishaps, 0);
  for (size_t i = 0; i < plan.count; i++, lua_pop(L, 1)) {
    lua_rawgeti(L, PLAN, (lua_Integer)i + 1);
    mishaps[i] = to_mishap(L, lua_gettop(L));
  }
  plan.mishaps = mishaps;
  int error = mw_chaos_open(master, &plan);
  return error ? mw_blame(L, "cannot write '%s': %s", plan.diary, strerror(error)) : 0;
}

void mw_open_chaos(lua_State *L) {
  static const luaL_Reg functions[] = {{"open_chaos", open_chaos}, {NULL, NULL}};
  mw_define_functions(L, functions);
}
