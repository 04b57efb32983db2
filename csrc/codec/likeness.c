#include "codec/likeness.h"

#include <sodium.h>

#include "codec/bytecode.h"
#include "codec/code.h"
#include "codec/plain.h"

/* A value with too many parts is tried again to a lesser depth. */
enum { MOST_PARTS = 4096, DEEPEST = 8, STACK_NEEDED = 2 * DEEPEST + LUA_MINSTACK };
/* A longer list counts by its length and some of its items, and a longer string by its ends. */
enum { LONGEST_LIST = 256, ITEMS_SAMPLED = 32, LONGEST_TEXT = 4096 };

typedef struct {
  lua_State *L;
  mw_codec *codec;
  int parts_left;
} walk;

static uint64_t pair(uint64_t a, uint64_t b) { return mw_mix(mw_mix(a + 1) + b); }

static uint64_t hash(const uint8_t *data, size_t size) {
  static const uint8_t key[crypto_shorthash_KEYBYTES] = {0};
  uint8_t sum[crypto_shorthash_BYTES];
  crypto_shorthash(sum, data, size, key);
  return mw_load_fixed(sum, sizeof sum);
}

uint64_t mw_likeness_of_bytes(mw_slice bytes) {
  if (bytes.size <= LONGEST_TEXT) return hash(bytes.data, bytes.size);
  size_t half = LONGEST_TEXT / 2;
  return pair(pair(bytes.size, hash(bytes.data, half)), hash(bytes.data + bytes.size - half, half));
}

static int gather(lua_State *L, const void *data, size_t size, void *buf) {
  (void)L;
  mw_put(buf, data, size);
  return 0;
}

/* As mw_code_push_essence finds it, which would make a function that travels by name lose that. */
static uint64_t of_unsent_code(lua_State *L, mw_codec *codec, int function) {
  mw_parcel *parcel = mw_parcel_take(L, codec);
  lua_pushvalue(L, function);
  lua_dump(L, gather, &parcel->objects, false);
  lua_pop(L, 1);
  if (!parcel->objects.failed)
    mw_bytecode_essence(mw_buf_slice(&parcel->objects), &parcel->bytes, &parcel->extra);
  uint8_t digest[16];
  crypto_generichash(digest, sizeof digest, parcel->bytes.data, parcel->bytes.size, NULL, 0);
  mw_parcel_return(L, codec, -1);
  return hash(digest, sizeof digest);
}

static uint64_t of_code(lua_State *L, mw_codec *codec, int function) {
  int top = lua_gettop(L);
  mw_look_up(L, codec, MW_KNOWN, function);
  bool is_sent = mw_is_live_handle(L);
  if (is_sent) mw_code_push_essence(L, codec, function);
  uint64_t found =
      is_sent ? mw_likeness_of_bytes(mw_string_at(L, -2)) : of_unsent_code(L, codec, function);
  lua_settop(L, top);
  return found;
}

static uint64_t of_number(lua_State *L, int index) {
  if (lua_isinteger(L, index)) return (uint64_t)lua_tointeger(L, index);
  double real = lua_tonumber(L, index);
  uint64_t bits;
  memcpy(&bits, &real, sizeof bits);
  return bits;
}

static uint64_t of_value(walk *w, int index, int depth);

static uint64_t of_table(walk *w, int table, int depth) {
  lua_State *L = w->L;
  int known = mw_look_up(L, w->codec, MW_KNOWN, table), top = lua_gettop(L) - 1;
  lua_pop(L, 1);
  if (known == LUA_TBOOLEAN || known == LUA_TSTRING) return 0; /* a module's */
  lua_Unsigned length = lua_rawlen(L, table);
  if (depth == 0) return length;
  uint64_t sum = 0;
  if (length > LONGEST_LIST) {
    for (lua_Unsigned i = 0; i < ITEMS_SAMPLED && w->parts_left >= 0; i++, lua_pop(L, 1)) {
      lua_rawgeti(L, table, (lua_Integer)(1 + (length - 1) * i / (ITEMS_SAMPLED - 1)));
      sum = pair(sum, of_value(w, top + 1, depth - 1));
    }
    return pair(length, sum);
  }
  for (lua_pushnil(L); w->parts_left >= 0 && lua_next(L, table); lua_pop(L, 1))
    sum += pair(of_value(w, top + 1, 0), of_value(w, top + 2, depth - 1));
  lua_settop(L, top);
  return sum;
}

static uint64_t of_value(walk *w, int index, int depth) {
  lua_State *L = w->L;
  int type = lua_type(L, index);
  uint64_t content = 0;
  w->parts_left--;
  if (type == LUA_TNUMBER)
    content = of_number(L, index);
  else if (type == LUA_TBOOLEAN)
    content = (uint64_t)lua_toboolean(L, index);
  else if (type == LUA_TSTRING)
    content = mw_likeness_of_bytes(mw_string_at(L, index));
  else if (type == LUA_TTABLE)
    content = of_table(w, index, depth);
  else if (type == LUA_TFUNCTION && !lua_iscfunction(L, index))
    content = of_code(L, w->codec, index);
  return pair((uint64_t)type, content);
}

/* Whether a walk runs out of parts does not depend on its order. */
static uint64_t of_whole(lua_State *L, mw_codec *codec, int index) {
  for (int depth = DEEPEST;; depth /= 2) {
    walk w = {L, codec, MOST_PARTS};
    uint64_t found = of_value(&w, index, depth);
    if (w.parts_left >= 0) return found;
  }
}

uint64_t mw_likeness(lua_State *L, mw_codec *codec, int first, int count) {
  mw_need_stack(L, STACK_NEEDED, "hashing a value");
  uint64_t found = 0;
  for (int i = 0; i < count; i++) found = pair(found, of_whole(L, codec, first + i));
  return found;
}

uint64_t mw_likeness_of_captures(lua_State *L, mw_codec *codec, int function) {
  uint64_t found = 0;
  const char *name;
  for (int i = 1; (name = lua_getupvalue(L, function, i)); i++, lua_pop(L, 1))
    if (strcmp(name, "_ENV") != 0) found = pair(found, mw_likeness(L, codec, lua_gettop(L), 1));
  return found;
}
