/* Encoding: the contents of tables and the upvalues of functions. */
#include "codec/code.h"
#include "codec/encoder.h"
#include "codec/globals.h"

/* A shorter array gains nothing from runs. */
enum { SHORTEST_PACKED = 4, LONGEST_RUN = 255 };

/* The run of numbers that the output ends with. */
typedef struct {
  mw_tag tag; /* TAG_NIL if there is none */
  size_t count_at;
  unsigned count;
} run;

static void put_element(mw_encoder *e, run *last, int index) {
  lua_State *L = e->L;
  mw_buf *out = e->out;
  if (lua_type(L, index) != LUA_TNUMBER) {
    last->tag = TAG_NIL;
    mw_encode_value(e, index);
    return;
  }
  mw_tag tag = lua_isinteger(L, index) ? TAG_INTEGERS : TAG_FLOATS;
  if (tag != last->tag || last->count == LONGEST_RUN) {
    *last = (run){tag, out->size + 1, 0};
    mw_put_fixed(out, tag, 2);
    if (out->failed) mw_out_of_memory(L);
  }
  out->data[last->count_at] = (uint8_t)++last->count;
  if (tag == TAG_FLOATS)
    mw_put_double(out, lua_tonumber(L, index));
  else
    mw_put_varint(out, mw_zigzag(lua_tointeger(L, index)));
}

static void put_metatable(mw_encoder *e, int table) {
  lua_State *L = e->L;
  if (!lua_getmetatable(L, table)) {
    mw_put_byte(e->out, TAG_NIL);
    return;
  }
  int metatable = lua_gettop(L);
  bool written = mw_map_find(&e->walk->seen, (uintptr_t)lua_topointer(L, metatable)) != NULL;
  if (!lua_rawequal(L, table, metatable) && mw_make_class(L, e->codec, metatable) && written)
    e->stale = true;
  mw_encode_value(e, metatable);
  lua_pop(L, 1);
}

static bool is_metamethod(lua_State *L, int key) {
  static const char *const events[] = {
      "index", "newindex", "call", "tostring", "eq",  "lt",    "le",    "len",  "concat",
      "add",   "sub",      "mul",  "div",      "mod", "pow",   "unm",   "idiv", "band",
      "bor",   "bxor",     "bnot", "shl",      "shr", "pairs", "close", "gc"};
  const char *name = lua_tostring(L, key);
  for (size_t i = 0; i < sizeof events / sizeof *events; i++)
    if (strcmp(name + 2, events[i]) == 0) return true;
  return false;
}

/* A table that is its own metatable is an object, and must come back as a copy. */
static bool is_own_metatable(lua_State *L, int table) {
  if (!lua_getmetatable(L, table)) return false;
  bool own = lua_rawequal(L, table, -1);
  lua_pop(L, 1);
  return own;
}

size_t mw_encode_table(mw_encoder *e, int table, size_t length) {
  lua_State *L = e->L;
  int key = table + 1, value = table + 2;
  bool packed = length >= SHORTEST_PACKED;
  run last = {.tag = TAG_NIL};
  /* Now and then, so that a table far over the limit is not copied first. */
  enum { CHECKED_EVERY = 4096 };
  lua_pushnil(L);
  bool more = lua_next(L, table);
  for (lua_Integer i = 1; more && lua_isinteger(L, key) && lua_tointeger(L, key) == i; i++) {
    if (packed)
      put_element(e, &last, value);
    else
      mw_encode_value(e, value);
    if (i % CHECKED_EVERY == 0) mw_check_room(e, 0);
    lua_settop(L, key);
    more = lua_next(L, table);
  }
  mw_put_byte(e->out, TAG_END);
  size_t keys = 0;
  for (; more; keys++) {
    /* A class may have no instance yet, and the task may make the first. */
    if (mw_encode_key(e, key) && is_metamethod(L, key) && !is_own_metatable(L, table))
      e->stale |= mw_make_class(L, e->codec, table);
    mw_encode_value(e, value);
    if ((keys + 1) % CHECKED_EVERY == 0) mw_check_room(e, 0);
    lua_settop(L, key);
    more = lua_next(L, table);
  }
  mw_put_byte(e->out, TAG_END);
  put_metatable(e, table);
  return keys;
}

static mw_slot *slot_for(mw_encoder *e, const void *address) {
  mw_slot *slot = mw_map_add(&e->walk->upvalues, (uintptr_t)address);
  if (!slot) mw_out_of_memory(e->L);
  return slot;
}

/* For a name and its value on top, which does not travel: whether it matters which process has it.
 * Through `_G`, any global may be read or set. */
static bool is_tie(const mw_encoder *e, int names) {
  lua_State *L = e->L;
  lua_pushvalue(L, -2);
  bool is_assigned = lua_rawget(L, names) != LUA_TNIL;
  lua_pop(L, 1);
  return is_assigned || mw_is_globals(L, lua_gettop(L)) || mw_is_unshared(L, e->codec);
}

static void put_globals(mw_encoder *e, int environment, int names) {
  lua_State *L = e->L;
  mw_slot *slot = slot_for(e, lua_topointer(L, environment));
  if (!slot->number) slot->number = ++e->environments;
  e->parcel->has_unread_parts |= !mw_is_globals(L, environment);
  mw_put_byte(e->out, TAG_GLOBALS);
  mw_put_varint(e->out, slot->number);
  int name = lua_gettop(L) + 1;
  for (lua_Integer i = 1; lua_rawgeti(L, names, i) != LUA_TNIL; i++) {
    bool travels = mw_push_global(L, e->codec, environment, e->manner->in_process);
    mw_note_reading(e, environment, name, name + 1);
    if (travels || (e->manner->departs && mw_is_unshared(L, e->codec))) {
      mw_encode_key(e, name);
      mw_encode_value(e, name + 1);
    } else if (e->manner->in_process && !e->manner->departs && is_tie(e, names)) {
      mw_parcel_need(L, e->parcel, mw_blob_anchor());
    }
    lua_pop(L, 2);
  }
  lua_pop(L, 1);
  mw_put_byte(e->out, TAG_END);
}

static void put_upvalue(mw_encoder *e, int function, uint32_t id, int number) {
  mw_slot *first = slot_for(e, lua_upvalueid(e->L, function, number));
  if (first->number) {
    mw_put_byte(e->out, TAG_JOIN);
    mw_put_varint(e->out, first->number >> 8);
    mw_put_varint(e->out, first->number & 0xff);
  } else {
    first->number = (uint64_t)id << 8 | (unsigned)number;
    mw_encode_value(e, lua_gettop(e->L));
  }
}

void mw_encode_function(mw_encoder *e, int function, uint32_t id) {
  lua_State *L = e->L;
  lua_pushvalue(L, function);
  if (lua_rawget(L, e->known) != LUA_TUSERDATA) { /* it has proved to be named, so this is stale */
    lua_pop(L, 1);
    return;
  }
  lua_getiuservalue(L, -1, MW_CODE_GLOBALS);
  int names = lua_gettop(L);
  lua_rawgeti(L, names, 0);
  lua_Integer environment = lua_tointeger(L, -1);
  for (int number = 1; lua_getupvalue(L, function, number); number++) {
    lua_pushinteger(L, number);
    mw_note_reading(e, function, lua_gettop(L), lua_gettop(L) - 1);
    lua_pop(L, 1);
    if (number == environment && mw_is_environment(L, lua_gettop(L)))
      put_globals(e, lua_gettop(L), names);
    else
      put_upvalue(e, function, id, number);
    lua_pop(L, 1);
  }
  lua_settop(L, function);
}
