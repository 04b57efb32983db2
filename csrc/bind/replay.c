/* Saving failed tasks, and running one again. lua/types/replay.lua describes each function. */
#include <sodium.h>

#include "bind/state.h"
#include "codec/bytecode.h"
#include "codec/code.h"
#include "codec/format.h"
#include "engine/keeper.h"

static void find_required(mw_slice blob, mw_buf *names) {
  static const char SIGNATURE[] = LUA_SIGNATURE;
  mw_reader in = mw_read(blob);
  mw_get(&in, MW_CHECKSUM_BYTES);
  bool is_code =
      mw_left(&in) > sizeof SIGNATURE && memcmp(in.at, SIGNATURE, sizeof SIGNATURE - 1) == 0;
  mw_buf essence = {0};
  if (is_code && mw_code_is_intact(blob)) mw_bytecode_essence(mw_get_rest(&in), &essence, names);
  mw_buf_free(&essence);
}

static int keep_failures(lua_State *L) {
  mw_keeping settings = {luaL_checkstring(L, 2), luaL_checkstring(L, 3), mw_check_slice(L, 4),
                         (uint64_t)luaL_checkinteger(L, 5), find_required};
  if (!mw_keeper_open(mw_check_engine(L, 1)->master, &settings)) mw_out_of_memory(L);
  return 0;
}

static int is_summed(lua_State *L) {
  mw_slice file = mw_check_slice(L, 1);
  uint8_t sum[MW_SAVED_TASK_SUM];
  size_t size = file.size > sizeof sum ? file.size - sizeof sum : 0;
  crypto_generichash(sum, sizeof sum, file.data, size, NULL, 0);
  lua_pushboolean(L, size > 0 && memcmp(sum, file.data + size, sizeof sum) == 0);
  return 1;
}

static int handle_of(lua_State *L) {
  mw_codec *codec = &mw_state_of(L)->codec;
  mw_slice bytes = mw_check_slice(L, 1);
  luaL_checktype(L, 2, LUA_TTABLE);
  size_t count = lua_rawlen(L, 2);
  mw_blob **needs = lua_newuserdatauv(L, count * sizeof(mw_blob *), 0);
  for (size_t i = 0; i < count; i++, lua_pop(L, 1)) {
    lua_rawgeti(L, 2, (lua_Integer)i + 1);
    needs[i] = mw_opt_blob(L, lua_gettop(L));
  }
  mw_handle_of_new_blob(L, codec, bytes, (mw_needs){needs, count});
  return 1;
}

static int impersonate(lua_State *L) {
  mw_state *state = mw_state_of(L);
  mw_task *task = state->task;
  mw_slice generator = lua_isnoneornil(L, 3) ? mw_text("") : mw_check_slice(L, 3);
  if (!task) return luaL_error(L, "no task is running");
  task->attempt = (unsigned)luaL_checkinteger(L, 1);
  task->random = (uint64_t)luaL_checkinteger(L, 2);
  task->children = 0;
  if (task->random) mw_start_stream(state, task->random);
  if (generator.size == sizeof(mw_generator) && state->generator)
    memcpy(state->generator, generator.data, generator.size);
  return 0;
}

void mw_open_replay(lua_State *L) {
  static const luaL_Reg functions[] = {{"keep_failures", keep_failures},
                                       {"is_summed", is_summed},
                                       {"handle_of", handle_of},
                                       {"impersonate", impersonate},
                                       {NULL, NULL}};
  mw_define_functions(L, functions);
}
