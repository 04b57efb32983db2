/* Values that have no parts. Most tasks send nothing else, so these paths are inline, and make as
 * few calls to Lua as they can. None runs Lua code, and only making a string can raise an error. */
#ifndef MW_CODEC_PLAIN_H
#define MW_CODEC_PLAIN_H

#include <lua.h>

#include "base/bytes.h"
#include "codec/format.h"

static inline mw_slice mw_string_at(lua_State *L, int index) {
  size_t size;
  const char *text = lua_tolstring(L, index, &size);
  return (mw_slice){(const uint8_t *)text, size};
}

enum { MW_NUMBER_MAX = 1 + MW_VARINT_MAX }; /* bytes */

/* Returns the end of what it has stored. */
static inline uint8_t *mw_store_number(lua_State *L, uint8_t *to, int index) {
  if (lua_isinteger(L, index)) {
    *to = TAG_INTEGER;
    return mw_store_varint(to + 1, mw_zigzag(lua_tointeger(L, index)));
  }
  *to = TAG_FLOAT;
  return mw_store_double(to + 1, lua_tonumber(L, index));
}

/* Writes a nil, a boolean or a number. Returns LUA_TNONE if it did, and otherwise the type. */
static inline int mw_put_simple(lua_State *L, mw_buf *out, int index) {
  int type = lua_type(L, index);
  if (type == LUA_TNUMBER) {
    if (!mw_buf_reserve(out, MW_NUMBER_MAX)) return LUA_TNONE;
    uint8_t *data = out->data;
    out->size = (size_t)(mw_store_number(L, data + out->size, index) - data);
  } else if (type == LUA_TBOOLEAN) {
    mw_put_byte(out, lua_toboolean(L, index) ? TAG_TRUE : TAG_FALSE);
  } else if (type == LUA_TNIL) {
    mw_put_byte(out, TAG_NIL);
  } else {
    return type;
  }
  return LUA_TNONE;
}

/* Appends a message. False, with nothing added, if some value has parts or they do not fit. */
static inline bool mw_encode_plain(lua_State *L, mw_buf *out, int first, int count, size_t limit) {
  size_t start = out->size;
  mw_put_varint(out, (uint64_t)count);
  bool fits = true;
  for (int i = 0; i < count && fits; i++) {
    int type = mw_put_simple(L, out, first + i);
    if (type == LUA_TNONE) continue;
    mw_slice text = type == LUA_TSTRING ? mw_string_at(L, first + i) : (mw_slice){NULL, 0};
    fits = text.data && out->size - start + text.size <= limit;
    if (fits) mw_put_byte(out, TAG_STRING);
    if (fits) mw_put_slice(out, text);
  }
  if (fits && !out->failed && out->size - start <= limit) return true;
  out->size = start;
  return false;
}

/* False, with nothing pushed, for the tag of any other value. */
static inline bool mw_push_simple(lua_State *L, mw_reader *in, unsigned tag) {
  if (tag == TAG_INTEGER) {
    lua_pushinteger(L, mw_unzigzag(mw_get_varint(in)));
  } else if (tag == TAG_FLOAT) {
    lua_pushnumber(L, mw_get_double(in));
  } else if (tag == TAG_STRING) {
    mw_slice text = mw_get_slice(in);
    lua_pushlstring(L, (const char *)text.data, text.size);
  } else if (tag == TAG_FALSE || tag == TAG_TRUE) {
    lua_pushboolean(L, tag == TAG_TRUE);
  } else if (tag == TAG_NIL) {
    lua_pushnil(L);
  } else {
    return false;
  }
  return true;
}

/* Pushes the value of a message that is one number. False, with nothing pushed, for any other. */
static inline bool mw_decode_number(lua_State *L, mw_slice message) {
  if (message.size < 3 || message.data[0] != 1) return false;
  mw_reader in = {message.data + 2, message.data + message.size, false};
  if (message.data[1] == TAG_INTEGER) {
    uint64_t value = mw_get_varint(&in);
    if (in.failed || in.at != in.end) return false;
    lua_pushinteger(L, mw_unzigzag(value));
    return true;
  }
  if (message.data[1] != TAG_FLOAT || mw_left(&in) != sizeof(double)) return false;
  lua_pushnumber(L, mw_get_double(&in));
  return true;
}

/* Pushes a message of a few such values, and returns how many. Otherwise -1, with nothing pushed.
 */
static inline int mw_decode_plain(lua_State *L, mw_slice message) {
  enum { FEW = 4 };
  if (mw_decode_number(L, message)) return 1;
  mw_reader in = mw_read(message);
  int count = (int)mw_get_byte(&in), pushed = 0;
  if (count > FEW) return -1;
  while (pushed < count && mw_push_simple(L, &in, mw_get_byte(&in))) pushed++;
  if (pushed == count && !in.failed && mw_left(&in) == 0) return count;
  lua_pop(L, pushed);
  return -1;
}

/* Whether the message is empty, or its first value is such a one. */
static inline bool mw_begins_plainly(mw_slice message) {
  mw_reader in = mw_read(message);
  return mw_get_varint(&in) == 0 || mw_get_byte(&in) <= TAG_STRING;
}

/* Whether the message holds exactly one value, which is not nil. */
static inline bool mw_is_one_value(mw_slice message) {
  return message.size > 1 && message.data[0] == 1 && message.data[1] != TAG_NIL;
}

#endif
