/* A math.random stream for each member of a team that takes turns inside one task. */
#include "bind/state.h"

static int push_generator(lua_State *L, mw_generator generator) {
  lua_pushlstring(L, (const char *)&generator, sizeof generator);
  return 1;
}

/* (rank): the state with which that member would begin on a worker of its own. */
static int generator_of(lua_State *L) {
  mw_state *state = mw_state_of(L);
  uint64_t rank = (uint64_t)luaL_checkinteger(L, 1), first = state->task ? state->task->random : 0;
  mw_generator saved = mw_save_generator(state);
  mw_start_stream(state, first ? first + rank - 1 : ++state->entropy);
  mw_generator fresh = mw_save_generator(state);
  mw_restore_generator(state, saved);
  return push_generator(L, fresh);
}

/* (state): puts it in force, and returns the one that was. */
static int swap_generator(lua_State *L) {
  const mw_state *state = mw_state_of(L);
  mw_slice bytes = mw_check_slice(L, 1);
  mw_generator old = mw_save_generator(state), next;
  luaL_argcheck(L, bytes.size == sizeof next, 1, "a generator's state expected");
  memcpy(&next, bytes.data, sizeof next);
  mw_restore_generator(state, next);
  return push_generator(L, old);
}

void mw_open_turns(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"generator_of", generator_of}, {"swap_generator", swap_generator}, {NULL, NULL}};
  mw_define_functions(L, functions);
}
