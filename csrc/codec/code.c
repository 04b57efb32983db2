#include "codec/code.h"

#include <sodium.h>

#include "codec/bytecode.h"
#include "codec/format.h"

_Static_assert(MW_CHECKSUM_BYTES == crypto_shorthash_BYTES, "the checksum is SipHash");

enum { MOST_RECENT_BYTES = 256 << 10 };

static mw_slice bytecode_of(mw_slice code) {
  return (mw_slice){code.data + MW_CHECKSUM_BYTES, code.size - MW_CHECKSUM_BYTES};
}

/* It guards against damage, not forgery, so the key is no secret. */
static void checksum(mw_slice bytecode, uint8_t sum[MW_CHECKSUM_BYTES]) {
  static const uint8_t key[crypto_shorthash_KEYBYTES] = {0};
  crypto_shorthash(sum, bytecode.data, bytecode.size, key);
}

bool mw_code_is_intact(mw_slice code) {
  if (code.size <= MW_CHECKSUM_BYTES) return false;
  uint8_t sum[MW_CHECKSUM_BYTES];
  checksum(bytecode_of(code), sum);
  return memcmp(sum, code.data, sizeof sum) == 0;
}

void mw_code_load(lua_State *L, mw_slice code) {
  mw_slice bytecode = bytecode_of(code);
  if (luaL_loadbufferx(L, (const char *)bytecode.data, bytecode.size, "=function", "b") != LUA_OK)
    lua_error(L);
}

static int gather(lua_State *L, const void *data, size_t size, void *buf) {
  (void)L;
  mw_put(buf, data, size);
  return 0;
}

/* From 1, or 0. Stripped code has no names, and there the value must tell. */
static int environment_of(lua_State *L, int function) {
  const char *name;
  for (int i = 1; (name = lua_getupvalue(L, function, i)); i++) {
    lua_pushglobaltable(L);
    bool found = strcmp(name, "_ENV") == 0 || (*name == '(' && lua_rawequal(L, -1, -2));
    lua_pop(L, 2);
    if (found) return i;
  }
  return 0;
}

static void push_globals(lua_State *L, int function, mw_slice bytecode, mw_buf *names) {
  int environment = environment_of(L, function);
  if (environment && !mw_bytecode_globals(bytecode, (unsigned)environment - 1, names))
    luaL_error(L, "this Lua's bytecode is not that of Lua 5.4");
  if (names->failed) mw_out_of_memory(L);
  lua_newtable(L);
  lua_pushinteger(L, environment);
  lua_rawseti(L, -2, 0);
  lua_newtable(L); /* list, those in it */
  lua_Integer count = 0;
  for (mw_reader in = mw_read(mw_buf_slice(names)); mw_left(&in) > 0; lua_pop(L, 2)) {
    mw_slice name = mw_get_slice(&in);
    lua_pushlstring(L, (const char *)name.data, name.size);
    if (mw_get_byte(&in)) {
      lua_pushvalue(L, -1);
      lua_pushboolean(L, true);
      lua_rawset(L, -5);
    }
    lua_pushvalue(L, -1);
    if (lua_rawget(L, -3) != LUA_TNIL) continue;
    lua_pushvalue(L, -2);
    lua_rawseti(L, -5, ++count);
    lua_pushvalue(L, -2);
    lua_pushboolean(L, true);
    lua_rawset(L, -5);
  }
  lua_pop(L, 1);
}

static void store(lua_State *L, const mw_codec *codec, mw_table table, int key) {
  mw_push_table(L, codec, table);
  lua_pushvalue(L, key);
  lua_pushvalue(L, -3);
  lua_rawset(L, -3);
  lua_pop(L, 1);
}

/* A loop's closures may all be collected between two submits, and their code's handle with them.
 * Its blob is kept a while longer, so that workers are not sent it again. */
static mw_blob *recent_blob(lua_State *L, mw_codec *codec, int key, mw_slice code) {
  if (mw_look_up(L, codec, MW_RECENT, key) == LUA_TNIL) {
    lua_pop(L, 1);
    if (codec->recent_bytes > MOST_RECENT_BYTES) {
      lua_newtable(L);
      lua_rawseti(L, LUA_REGISTRYINDEX, codec->tables[MW_RECENT]);
      codec->recent_bytes = 0;
    }
    mw_handle *keeper = mw_handle_new(L);
    keeper->blob = mw_blob_new(code, MW_NO_NEEDS);
    if (!keeper->blob) mw_out_of_memory(L);
    store(L, codec, MW_RECENT, key);
    codec->recent_bytes += code.size;
  }
  mw_blob *blob = ((mw_handle *)lua_touserdata(L, -1))->blob;
  lua_pop(L, 1);
  blob = blob ? mw_blob_retain(blob) : mw_blob_new(code, MW_NO_NEEDS); /* if Lua is closing */
  if (!blob) mw_out_of_memory(L);
  return blob;
}

/* The parcel holds the code with a blank checksum, and so does the string at `key`. */
static void push_new_code(lua_State *L, mw_codec *codec, int function, int key, mw_parcel *parcel) {
  mw_slice code = mw_buf_slice(&parcel->bytes);
  checksum(bytecode_of(code), parcel->bytes.data);
  mw_handle *handle = mw_handle_new(L);
  handle->blob = recent_blob(L, codec, key, code);
  lua_pushlstring(L, (const char *)code.data, code.size);
  lua_setiuservalue(L, -2, MW_CODE_STRING);
  push_globals(L, function, bytecode_of(code), &parcel->extra);
  lua_setiuservalue(L, -2, MW_CODE_GLOBALS);
}

void mw_code_push(lua_State *L, mw_codec *codec, int index) {
  int function = lua_absindex(L, index);
  mw_parcel *parcel = mw_parcel_take(L, codec);
  mw_put_fixed(&parcel->bytes, 0, MW_CHECKSUM_BYTES);
  lua_pushvalue(L, function);
  lua_dump(L, gather, &parcel->bytes, false);
  lua_pop(L, 1);
  if (parcel->bytes.failed) mw_out_of_memory(L);
  lua_pushlstring(L, (const char *)parcel->bytes.data, parcel->bytes.size);
  int key = lua_gettop(L);
  mw_look_up(L, codec, MW_CODES, key);
  if (!mw_is_live_handle(L)) {
    lua_pop(L, 1);
    push_new_code(L, codec, function, key, parcel);
    store(L, codec, MW_CODES, key);
  }
  store(L, codec, MW_KNOWN, function);
  lua_remove(L, key);
  mw_parcel_return(L, codec, -2);
}

/* Where the list of names keeps them. */
enum { DIGEST = -1, REQUIRED = -2, DIGEST_BYTES = 16 };

static void find_essence(lua_State *L, mw_codec *codec, const mw_blob *code, int names) {
  mw_parcel *parcel = mw_parcel_take(L, codec);
  if (!mw_bytecode_essence(bytecode_of(mw_blob_bytes(code)), &parcel->bytes, &parcel->extra))
    luaL_error(L, "this Lua's bytecode is not that of Lua 5.4");
  if (parcel->bytes.failed || parcel->extra.failed) mw_out_of_memory(L);
  lua_newtable(L);
  for (mw_reader in = mw_read(mw_buf_slice(&parcel->extra)); mw_left(&in) > 0;) {
    mw_slice name = mw_get_slice(&in);
    lua_pushlstring(L, (const char *)name.data, name.size);
    lua_rawseti(L, -2, (lua_Integer)lua_rawlen(L, -2) + 1);
  }
  lua_rawseti(L, names, REQUIRED);
  uint8_t digest[DIGEST_BYTES];
  crypto_generichash(digest, sizeof digest, parcel->bytes.data, parcel->bytes.size, NULL, 0);
  lua_pushlstring(L, (const char *)digest, sizeof digest);
  lua_rawseti(L, names, DIGEST);
  mw_parcel_return(L, codec, -1);
}

void mw_code_push_essence(lua_State *L, mw_codec *codec, int index) {
  index = lua_absindex(L, index);
  mw_look_up(L, codec, MW_KNOWN, index);
  if (!mw_is_live_handle(L)) {
    lua_pop(L, 1);
    mw_code_push(L, codec, index);
  }
  const mw_handle *code = lua_touserdata(L, -1);
  lua_getiuservalue(L, -1, MW_CODE_GLOBALS);
  int names = lua_gettop(L);
  if (lua_rawgeti(L, names, DIGEST) == LUA_TNIL) find_essence(L, codec, code->blob, names);
  lua_settop(L, names);
  lua_rawgeti(L, names, DIGEST);
  lua_rawgeti(L, names, REQUIRED);
  lua_remove(L, names - 1);
}
