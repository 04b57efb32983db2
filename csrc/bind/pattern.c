/* Patterns, censuses and missed deadlines. Lua has checked the arguments. */
#include "bind/state.h"

static int option_field(lua_State *L, int index, const char *name, const char *const *options) {
  lua_getfield(L, index, name);
  int option = luaL_checkoption(L, -1, NULL, options);
  lua_pop(L, 1);
  return option;
}

mw_pattern mw_to_pattern(lua_State *L, int index) {
  static const char *const sequences[] = {"submitted", "longest", "shortest", NULL};
  static const char *const placements[] = {"any", "best", "turn", "plan", NULL};
  mw_pattern pattern = {.sequence = option_field(L, index, "order", sequences),
                        .placement = option_field(L, index, "place", placements),
                        .heuristic = option_field(L, index, "heuristic", mw_heuristic_names)};
  lua_getfield(L, index, "by_deadline");
  lua_getfield(L, index, "ahead");
  pattern.by_deadline = lua_toboolean(L, -2);
  pattern.ahead = lua_tonumber(L, -1);
  lua_pop(L, 2);
  return pattern;
}

void mw_push_census(lua_State *L, mw_census census) {
  lua_createtable(L, 0, 16);
  mw_set_count(L, "workers", census.workers);
  mw_set_count(L, "queued", census.queued);
  mw_set_count(L, "held", census.held);
  mw_set_number(L, "tasks", census.tasks);
  mw_set_number(L, "seconds", census.seconds);
  mw_set_number(L, "time_spread", census.time_spread);
  mw_set_number(L, "error", census.error);
  mw_set_number(L, "singles", census.singles);
  mw_set_number(L, "deadlines", census.deadlines);
  mw_set_number(L, "speed_spread", census.speed_spread);
  mw_set_number(L, "slowest", census.slowest);
  mw_set_number(L, "fastest", census.fastest);
  mw_set_number(L, "drift", census.drift);
  mw_set_number(L, "transfer", census.transfer);
  mw_set_number(L, "transfer_spread", census.transfer_spread);
  mw_set_number(L, "done", census.done);
  mw_set_number(L, "overhead", census.overhead);
}

/* (engine, rules, is_reviewed, may_change) */
static int choose(lua_State *L) {
  mw_master_choose(mw_check_engine(L, 1)->master, mw_to_pattern(L, 2), lua_toboolean(L, 3),
                   lua_toboolean(L, 4));
  return 0;
}

static int census(lua_State *L) {
  mw_push_census(L, mw_master_census(mw_check_engine(L, 1)->master));
  return 1;
}

static int defer_census(lua_State *L) {
  mw_master_defer_census(mw_check_engine(L, 1)->master, luaL_checknumber(L, 2));
  return 0;
}

static int misses(lua_State *L) {
  mw_master *master = mw_check_engine(L, 1)->master;
  mw_state *state = mw_state_of(L);
  mw_parcel *parcel = mw_parcel_take(L, &state->codec);
  mw_master_misses(master, &parcel->bytes);
  if (parcel->bytes.failed) mw_out_of_memory(L);
  size_t count = parcel->bytes.size / sizeof(mw_miss);
  lua_createtable(L, (int)count, 0);
  for (size_t i = 0; i < count; i++) {
    const mw_miss *miss = (const mw_miss *)(void *)parcel->bytes.data + i;
    lua_createtable(L, 0, 4);
    mw_set_number(L, "seconds", miss->seconds);
    if (miss->index > 0) mw_set_count(L, "index", miss->index);
    lua_pushstring(L, *miss->name ? miss->name : NULL);
    lua_setfield(L, -2, "name");
    mw_push_site(L, miss->site);
    lua_setfield(L, -2, "submitted");
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  mw_parcel_return(L, &state->codec, -2);
  return 1;
}

void mw_open_pattern(lua_State *L) {
  static const luaL_Reg methods[] = {{"choose", choose},
                                     {"census", census},
                                     {"defer_census", defer_census},
                                     {"misses", misses},
                                     {NULL, NULL}};
  luaL_getmetatable(L, MW_ENGINE);
  mw_define_functions(L, methods);
  lua_pop(L, 1);
}
