/* The decoder, with the real hooks. codec.lua has the seeds, and judges what comes out.
 *
 *   input = refreshes:u8 message
 *
 * Lua's loader trusts its bytecode, and libFuzzer can forge the checksum that guards it. So only
 * the code of the seeds is let through to it. */
#include <lauxlib.h>

#include "bind/state.h"
#include "fuzz.h"

enum { JUDGE = 1, SHARE, FIRST_VALUE };
enum { BYTES_AT_LEAST = 256 << 10, BYTES_PER_BYTE = 2 << 10 };

static lua_State *lua;
static mw_codec *codec;
static mw_needs needs;
static mw_map sound_code;
static bool is_seeding;

static uint64_t hash_of(const char *bytes, size_t size) {
  uint64_t hash = size;
  for (size_t i = 0; i < size; i++) hash = mw_mix(hash + (uint8_t)bytes[i]);
  return hash | 1;
}

WRAP(luaL_loadbufferx);
int wrap_luaL_loadbufferx(lua_State *L, const char *bytes, size_t size, const char *name,
                          const char *mode) {
  bool is_binary = mode && strcmp(mode, "b") == 0;
  if (is_binary && is_seeding) CHECK(mw_map_add(&sound_code, hash_of(bytes, size)));
  if (!is_binary || mw_map_find(&sound_code, hash_of(bytes, size)))
    return real_luaL_loadbufferx(L, bytes, size, name, mode);
  lua_pushliteral(L, "this code is in no seed");
  return LUA_ERRSYNTAX;
}

static int decode(lua_State *L) {
  mw_reader *in = lua_touserdata(L, 1);
  mw_arrival arrival = {.needs = needs, .refresh = mw_get_byte(in) & 1};
  return mw_decode(L, codec, mw_get_rest(in), &arrival);
}

static bool is_same_plain_value(int a, int b) {
  return lua_isinteger(lua, a) == lua_isinteger(lua, b) &&
         (lua_rawequal(lua, a, b) || (!lua_rawequal(lua, a, a) && !lua_rawequal(lua, b, b)));
}

/* The short cut for plain values may decline, but must never differ. */
static void compare_short_cut(mw_slice message, int count) {
  CHECK(lua_checkstack(lua, LUA_MINSTACK));
  int top = lua_gettop(lua), plain = mw_decode_plain(lua, message);
  if (plain >= 0) reach("plain");
  CHECK(plain < 0 ? lua_gettop(lua) == top : plain == count);
  for (int i = 1; i <= plain; i++) CHECK(is_same_plain_value(top - count + i, top + i));
  lua_settop(lua, top);
}

static bool try(mw_slice input) {
  mw_reader in = mw_read(input);
  lua_pushcfunction(lua, decode);
  lua_pushlightuserdata(lua, &in);
  lua_allocated = 0;
  bool is_decoded = lua_pcall(lua, 1, LUA_MULTRET, 0) == LUA_OK;
  CHECK(lua_allocated <= BYTES_AT_LEAST + BYTES_PER_BYTE * input.size);
  int count = lua_gettop(lua) - SHARE;
  if (input.size > 0)
    compare_short_cut((mw_slice){input.data + 1, input.size - 1}, is_decoded ? count : -1);
  CHECK(lua_checkstack(lua, 2));
  lua_pushvalue(lua, JUDGE);
  lua_pushboolean(lua, is_decoded);
  lua_rotate(lua, FIRST_VALUE, 2);
  call_lua(lua, count + 1, 1);
  reach(lua_tostring(lua, -1));
  lua_settop(lua, SHARE);
  return is_decoded;
}

static void run(mw_slice input) { try(input); }

static void seed(mw_slice message) {
  mw_buf input = {0};
  mw_put_byte(&input, message.size & 1);
  mw_put(&input, message.data, message.size);
  CHECK(try(mw_buf_slice(&input)));
  add_seed(mw_buf_slice(&input));
  mw_buf_free(&input);
}

static void prepare(void) {
  lua = open_lua();
  is_seeding = true;
  CHECK(luaL_loadfile(lua, "spec/fuzz/codec.lua") == LUA_OK);
  call_lua(lua, 0, 4); /* the judge, a shared value, messages, and a function of mw.core */
  CHECK(lua_getupvalue(lua, -1, 1));
  codec = &((mw_state *)lua_touserdata(lua, -1))->codec;
  lua_pop(lua, 2);
  int messages = luaL_ref(lua, LUA_REGISTRYINDEX);
  const mw_blob *linked = ((mw_handle *)lua_touserdata(lua, SHARE))->blob;
  needs = mw_blob_needs(linked);
  seed(mw_blob_bytes(linked));
  for (int i = 1;; i++) {
    lua_rawgeti(lua, LUA_REGISTRYINDEX, messages);
    lua_rawgeti(lua, -1, i);
    mw_slice message = mw_string_at(lua, -1);
    lua_settop(lua, SHARE);
    if (!message.data) break;
    seed(message);
  }
  is_seeding = false;
}

const target CODEC = {"codec", prepare, run, 4000,
                      (const char *[]){"plain", "refused", "copied", "not comparable", NULL}};
