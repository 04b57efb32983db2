/* Giving a task its own math.random stream. Lua has no way to save the generator's state, and
 * seeding it costs more than a small task, so this reaches for the state itself: in Lua 5.4 it is
 * four words of xoshiro256**, in a userdata that is the first upvalue of both functions. */
#include "bind/state.h"

void mw_find_generator(lua_State *L, mw_state *state) {
  static const char *const holders[] = {"random", "randomseed"};
  int top = lua_gettop(L);
  luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
  bool has_math = lua_getfield(L, -1, "math") == LUA_TTABLE;
  for (size_t i = 0; has_math && !state->generator && i < sizeof holders / sizeof *holders; i++) {
    lua_getfield(L, top + 2, holders[i]);
    if (!lua_iscfunction(L, -1) || !lua_getupvalue(L, -1, 1)) continue;
    if (lua_type(L, -1) != LUA_TUSERDATA || lua_rawlen(L, -1) != sizeof(mw_generator)) continue;
    state->generator = lua_touserdata(L, -1);
    luaL_ref(L, LUA_REGISTRYINDEX);
  }
  lua_settop(L, top);
}

/* As its authors advise, the state is filled from SplitMix64. */
void mw_start_stream(const mw_state *state, uint64_t stream) {
  uint64_t counter = mw_mix(stream);
  for (int i = 0; state->generator && i < 4; i++)
    state->generator[i] = mw_mix(counter += 0x9e3779b97f4a7c15U);
}

mw_generator mw_save_generator(const mw_state *state) {
  mw_generator saved = {{0}};
  if (state->generator) memcpy(&saved, state->generator, sizeof saved);
  return saved;
}

void mw_restore_generator(const mw_state *state, mw_generator saved) {
  if (state->generator) memcpy(state->generator, &saved, sizeof saved);
}
