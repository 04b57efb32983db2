/* The form that is hashed, with BLAKE2b. Numbers are varints unless a width is given.
 *
 *   form     = count value* body*
 *   value    = 'n' | 'f' | 't' | 'i' i64 | 'd' f64 | 's' slice | 'o' (a new object) | 'r' id
 *   body     = 'T' length value* count (key:value value)* metatable:value
 *            | 'F' code:slice count required:slice* upvalue*
 *            | 'N' name:slice | 'R' stand-in:value
 *   upvalue  = value | 'G' (name:value value)* 'n'
 *
 * Keys are in order: booleans, integers, floats, strings by their bytes, and at most one other.
 * The `identify` hook gives the name or stand-in of what is neither a plain table nor a closure. */
#include "codec/digest.h"

#include <sodium.h>
#include <stdlib.h>

#include "codec/code.h"
#include "codec/globals.h"
#include "codec/plain.h"

enum { STACK_NEEDED = 24, WORTH_HASHING = 64 << 10 };

typedef struct {
  crypto_generichash_state hash;
  lua_State *L;
  mw_codec *codec;
  mw_parcel *walk;   /* `bytes` await hashing, and `extra` has the keys being sorted */
  int objects, keys; /* tables on the stack */
  uint32_t count;
  bool in_process, is_ordered;
} digester;

typedef struct {
  enum { BOOLEAN, INTEGER, FLOAT, STRING, OTHER } kind;
  lua_Integer position; /* in the table of keys */
  union {
    lua_Integer integer;
    lua_Number real;
    mw_slice text;
  };
} key;

static void hash_gathered(digester *d) {
  mw_buf *bytes = &d->walk->bytes;
  if (bytes->failed) mw_out_of_memory(d->L);
  crypto_generichash_update(&d->hash, bytes->data, bytes->size);
  bytes->size = 0;
}

static void put_text(digester *d, int index) {
  mw_slice text = mw_string_at(d->L, index);
  mw_put_varint(&d->walk->bytes, text.size);
  if (text.size < WORTH_HASHING) {
    mw_put(&d->walk->bytes, text.data, text.size);
  } else {
    hash_gathered(d);
    crypto_generichash_update(&d->hash, text.data, text.size);
  }
}

static void put_object(digester *d, int index) {
  /* Doubled, so that even the null pointer is a key. */
  mw_slot *slot = mw_map_add(&d->walk->seen, (uintptr_t)lua_topointer(d->L, index) << 1 | 1);
  if (!slot) mw_out_of_memory(d->L);
  mw_put_byte(&d->walk->bytes, slot->number ? 'r' : 'o');
  if (slot->number) {
    mw_put_varint(&d->walk->bytes, slot->number);
    return;
  }
  slot->number = ++d->count;
  lua_pushvalue(d->L, index);
  lua_rawseti(d->L, d->objects, d->count);
}

static void put_value(digester *d, int index) {
  lua_State *L = d->L;
  mw_buf *out = &d->walk->bytes;
  switch (lua_type(L, index)) {
  case LUA_TNIL: mw_put_byte(out, 'n'); break;
  case LUA_TBOOLEAN: mw_put_byte(out, lua_toboolean(L, index) ? 't' : 'f'); break;
  case LUA_TNUMBER:
    mw_put_byte(out, lua_isinteger(L, index) ? 'i' : 'd');
    if (lua_isinteger(L, index))
      mw_put_fixed(out, (uint64_t)lua_tointeger(L, index), 8);
    else
      mw_put_double(out, lua_tonumber(L, index));
    break;
  case LUA_TSTRING:
    mw_put_byte(out, 's');
    put_text(d, index);
    break;
  default: put_object(d, index);
  }
  if (out->size >= WORTH_HASHING) hash_gathered(d);
}

static void put_and_pop(digester *d) {
  put_value(d, lua_gettop(d->L));
  lua_pop(d->L, 1);
}

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_keys(const void *left, const void *right) {
  const key *a = left, *b = right;
  if (a->kind != b->kind || a->kind == OTHER) return COMPARE(a->kind, b->kind);
  if (a->kind == FLOAT) return COMPARE(a->real, b->real);
  if (a->kind != STRING) return COMPARE(a->integer, b->integer);
  int order =
      memcmp(a->text.data, b->text.data, a->text.size < b->text.size ? a->text.size : b->text.size);
  return order ? order : COMPARE(a->text.size, b->text.size);
}

static key key_on_top(lua_State *L) {
  switch (lua_type(L, -1)) {
  case LUA_TBOOLEAN: return (key){.kind = BOOLEAN, .integer = lua_toboolean(L, -1)};
  case LUA_TSTRING: return (key){.kind = STRING, .text = mw_string_at(L, -1)};
  case LUA_TNUMBER:
    return lua_isinteger(L, -1) ? (key){.kind = INTEGER, .integer = lua_tointeger(L, -1)}
                                : (key){.kind = FLOAT, .real = lua_tonumber(L, -1)};
  default: return (key){.kind = OTHER};
  }
}

/* Returns how many keys the table has outside 1 to `length`. */
static size_t sort_keys(digester *d, int table, lua_Integer length) {
  lua_State *L = d->L;
  mw_buf *keys = &d->walk->extra;
  size_t count = 0, others = 0;
  keys->size = 0;
  for (lua_pushnil(L); lua_next(L, table);) {
    lua_pop(L, 1);
    key it = key_on_top(L);
    if (it.kind == INTEGER && it.integer >= 1 && it.integer <= length) continue;
    others += it.kind == OTHER;
    it.position = (lua_Integer)++count;
    mw_put(keys, &it, sizeof it);
    lua_pushvalue(L, -1);
    lua_rawseti(L, d->keys, it.position);
  }
  if (keys->failed) mw_out_of_memory(L);
  if (others > 1) d->is_ordered = false;
  if (count > 1) qsort(keys->data, count, sizeof(key), compare_keys);
  return count;
}

static void put_table(digester *d, int table) {
  lua_State *L = d->L;
  lua_Integer length = 0;
  for (; lua_rawgeti(L, table, length + 1) != LUA_TNIL; lua_pop(L, 1)) length++;
  lua_pop(L, 1);
  mw_put_byte(&d->walk->bytes, 'T');
  mw_put_varint(&d->walk->bytes, (uint64_t)length);
  for (lua_Integer i = 1; i <= length; i++) {
    lua_rawgeti(L, table, i);
    put_and_pop(d);
  }
  size_t count = sort_keys(d, table, length);
  mw_put_varint(&d->walk->bytes, count);
  for (size_t i = 0; i < count; i++) {
    lua_rawgeti(L, d->keys, ((const key *)(void *)d->walk->extra.data)[i].position);
    put_value(d, lua_gettop(L));
    lua_rawget(L, table);
    put_and_pop(d);
  }
  if (!lua_getmetatable(L, table)) lua_pushnil(L);
  put_and_pop(d);
}

static void put_globals(digester *d, int environment, int names) {
  lua_State *L = d->L;
  mw_put_byte(&d->walk->bytes, 'G');
  for (lua_Integer i = 1; lua_rawgeti(L, names, i) != LUA_TNIL; i++, lua_pop(L, 2)) {
    if (!mw_push_global(L, d->codec, environment, d->in_process)) continue;
    put_value(d, lua_gettop(L) - 1);
    put_value(d, lua_gettop(L));
  }
  put_and_pop(d);
}

static void put_required(digester *d, int list) {
  lua_State *L = d->L;
  mw_put_varint(&d->walk->bytes, lua_rawlen(L, list));
  for (lua_Integer i = 1; i <= (lua_Integer)lua_rawlen(L, list); i++, lua_pop(L, 1)) {
    mw_push_hook(L, d->codec, "identify_module");
    lua_rawgeti(L, list, i);
    lua_call(L, 1, 1);
    put_text(d, -1);
  }
}

static void put_function(digester *d, int function) {
  lua_State *L = d->L;
  mw_code_push_essence(L, d->codec, function);
  int names = function + 1;
  mw_put_byte(&d->walk->bytes, 'F');
  put_text(d, names + 1);
  put_required(d, names + 2);
  lua_rawgeti(L, names, 0);
  lua_Integer environment = lua_tointeger(L, -1);
  for (int number = 1; lua_getupvalue(L, function, number); number++, lua_pop(L, 1)) {
    if (number == environment && mw_is_environment(L, lua_gettop(L)))
      put_globals(d, lua_gettop(L), names);
    else
      put_value(d, lua_gettop(L));
  }
}

static bool is_ordinary(const digester *d, int index) {
  lua_State *L = d->L;
  int known = mw_look_up(L, d->codec, MW_KNOWN, index);
  bool ordinary =
      known != LUA_TBOOLEAN && known != LUA_TSTRING &&
      (lua_istable(L, index) || (lua_isfunction(L, index) && !lua_iscfunction(L, index)));
  if (ordinary && lua_getmetatable(L, index))
    ordinary = mw_look_up(L, d->codec, MW_REDUCED, -1) == LUA_TNIL;
  lua_settop(L, index);
  return ordinary;
}

/* The hook returns a name, or a table that stands in for the value, or nil if it is ordinary. */
static void put_body(digester *d, int index) {
  lua_State *L = d->L;
  if (!is_ordinary(d, index)) {
    mw_push_hook(L, d->codec, "identify");
    lua_pushvalue(L, index);
    lua_call(L, 1, 1);
    int type = lua_type(L, -1);
    if (type != LUA_TNIL) mw_put_byte(&d->walk->bytes, type == LUA_TSTRING ? 'N' : 'R');
    if (type == LUA_TSTRING) put_text(d, index + 1);
    if (type == LUA_TTABLE) put_value(d, index + 1);
    if (type != LUA_TNIL) return;
    lua_settop(L, index);
  }
  if (lua_istable(L, index))
    put_table(d, index);
  else
    put_function(d, index);
}

bool mw_digest(lua_State *L, mw_codec *codec, int first, int count, bool in_process,
               uint8_t digest[MW_DIGEST_BYTES]) {
  mw_need_stack(L, STACK_NEEDED, "hashing a value");
  mw_survey_modules(L, codec);
  digester d = {.L = L, .codec = codec, .in_process = in_process, .is_ordered = true};
  crypto_generichash_init(&d.hash, NULL, 0, MW_DIGEST_BYTES);
  d.walk = mw_parcel_take(L, codec);
  lua_newtable(L);
  lua_newtable(L);
  d.keys = lua_gettop(L);
  d.objects = d.keys - 1;
  mw_put_varint(&d.walk->bytes, (uint64_t)count);
  for (int i = 0; i < count; i++) put_value(&d, first + i);
  for (uint32_t id = 1; id <= d.count && d.is_ordered; id++, lua_settop(L, d.keys)) {
    lua_rawgeti(L, d.objects, id);
    put_body(&d, d.keys + 1);
  }
  hash_gathered(&d);
  crypto_generichash_final(&d.hash, digest, MW_DIGEST_BYTES);
  lua_pop(L, 2);
  mw_parcel_return(L, codec, -1);
  return d.is_ordered;
}
