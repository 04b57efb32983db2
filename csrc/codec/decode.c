/* Decoding. The bytes may be damaged in any way: every number is checked before it is used, and no
 * more room is made in advance than the message could fill. */
#include <limits.h>

#include "codec/code.h"
#include "codec/plain.h"

enum { STACK_NEEDED = 24 + 4 * MW_DEEPEST_NESTED };

typedef enum { TABLE, FILLED_CLASS, KEPT_CLASS, FUNCTION } body_kind;

typedef struct {
  uint32_t id;
  body_kind kind;
} body;

/* Set last, since Lua looks for __gc only at the moment when a metatable is set. */
typedef struct {
  uint32_t table, metatable;
} pairing;

typedef struct {
  lua_State *L;
  mw_codec *codec;
  mw_arrival *arrival;
  mw_reader in;
  mw_parcel *walk; /* `objects` has the bodies to come, and `extra` the pairings */
  int objects;     /* a table on the stack: each object by its id; environments below 0 */
  uint32_t count;  /* of objects */
  uint32_t last;   /* the id of the object that was read last */
  size_t room;     /* table slots that may still be made in advance */
  int depth, nesting;
  bool has_environments;
} decoder;

static int decode_message(lua_State *L, mw_codec *codec, mw_slice bytes, mw_arrival *arrival,
                          int depth);

static void expect(const decoder *d, bool sound) {
  if (sound && !d->in.failed) return;
  lua_pushstring(d->L, d->in.failed ? "encoded data is cut short" : "encoded data is damaged");
  lua_error(d->L);
}

static void push_slice(lua_State *L, mw_slice text) {
  lua_pushlstring(L, (const char *)text.data, text.size);
}

static unsigned get_tag(decoder *d) {
  unsigned tag = mw_get_byte(&d->in);
  if (d->in.failed) expect(d, false);
  return tag;
}

static void number_object(decoder *d) {
  d->last = ++d->count;
  lua_pushvalue(d->L, -1);
  lua_rawseti(d->L, d->objects, d->last);
}

static void expect_body(decoder *d, body_kind kind) {
  number_object(d);
  mw_put(&d->walk->objects, &(body){d->last, kind}, sizeof(body));
  if (d->walk->objects.failed) mw_out_of_memory(d->L);
}

static int afford(decoder *d, uint64_t slots) {
  if (slots > d->room) slots = d->room;
  d->room -= slots;
  return slots < INT_MAX / 2 ? (int)slots : INT_MAX / 2;
}

/* Returns whether it will be referred to again. */
static bool push_table(decoder *d) {
  int length = afford(d, mw_get_varint(&d->in));
  unsigned hint = mw_get_byte(&d->in), bits = hint & ~(unsigned)MW_IS_SEEN_AGAIN;
  expect(d, bits <= 32);
  /* Lua rounds up to a power of two, so ask for the fewest that give this one. */
  lua_createtable(d->L, length, afford(d, bits < 2 ? bits : ((uint64_t)1 << (bits - 2)) + 1));
  return hint & MW_IS_SEEN_AGAIN;
}

/* Marks the class on top. One that a failed or an enclosing message has left half filled must be
 * filled by the next that brings it. */
static void set_unfinished(const decoder *d, bool unfinished) {
  lua_State *L = d->L;
  mw_push_table(L, d->codec, MW_UNFINISHED);
  lua_pushvalue(L, -2);
  if (unfinished)
    lua_pushboolean(L, true);
  else
    lua_pushnil(L);
  lua_rawset(L, -3);
  lua_pop(L, 1);
}

static bool is_unfinished(const decoder *d) {
  bool unfinished = mw_look_up(d->L, d->codec, MW_UNFINISHED, -1) != LUA_TNIL;
  lua_pop(d->L, 1);
  return unfinished;
}

static void expect_class(decoder *d, bool filled) {
  if (filled) set_unfinished(d, true);
  expect_body(d, filled ? FILLED_CLASS : KEPT_CLASS);
}

static bool is_own_identity(const mw_codec *codec, uint64_t identity) {
  return identity - codec->first_class < codec->classes_made;
}

/* The class on top, which an earlier run's identity may have led to. */
static bool is_own_class(const decoder *d) {
  bool own = mw_look_up(d->L, d->codec, MW_KNOWN, -1) != LUA_TNUMBER ||
             is_own_identity(d->codec, (uint64_t)lua_tointeger(d->L, -1));
  lua_pop(d->L, 1);
  return own;
}

static void note_stranger(const decoder *d) {
  mw_push_table(d->L, d->codec, MW_STRANGERS);
  lua_pushvalue(d->L, -2);
  lua_rawseti(d->L, -2, (lua_Integer)lua_rawlen(d->L, -2) + 1);
  lua_pop(d->L, 1);
  d->arrival->has_stranger = true;
}

static void push_class(decoder *d) {
  lua_State *L = d->L;
  uint64_t identity = mw_get_fixed(&d->in, 8);
  bool is_own = is_own_identity(d->codec, identity);
  d->arrival->has_foreign_class |= !is_own;
  push_table(d);
  mw_push_table(L, d->codec, MW_CLASSES);
  if (lua_rawgeti(L, -1, (lua_Integer)identity) == LUA_TTABLE) {
    lua_replace(L, -3);
    lua_pop(L, 1);
    if (d->codec->recognizes) is_own = is_own_class(d);
    expect_class(d, (!is_own && d->arrival->refresh) || is_unfinished(d));
    return;
  }
  lua_copy(L, -3, -1);
  lua_rawseti(L, -2, (lua_Integer)identity);
  mw_push_table(L, d->codec, MW_KNOWN);
  lua_pushvalue(L, -3);
  lua_pushinteger(L, (lua_Integer)identity);
  lua_rawset(L, -3);
  lua_pop(L, 2);
  if (d->codec->recognizes && !is_own) note_stranger(d);
  expect_class(d, true);
}

static void push_seen(decoder *d) {
  uint64_t id = mw_get_varint(&d->in);
  expect(d, id >= 1 && id <= d->count);
  d->last = (uint32_t)id;
  lua_rawgeti(d->L, d->objects, d->last);
}

static void push_kept(decoder *d) {
  push_slice(d->L, mw_get_slice(&d->in));
  number_object(d);
}

static void push_code(decoder *d, mw_slice code) {
  expect(d, mw_code_is_intact(code));
  mw_code_load(d->L, code);
  expect_body(d, FUNCTION);
}

static void push_function(decoder *d) {
  unsigned tag = get_tag(d);
  expect(d, tag == TAG_KEPT || tag == TAG_SEEN);
  (tag == TAG_KEPT ? push_kept : push_seen)(d);
  expect(d, lua_type(d->L, -1) == LUA_TSTRING);
  mw_slice code;
  code.data = (const uint8_t *)lua_tolstring(d->L, -1, &code.size);
  push_code(d, code);
  lua_remove(d->L, -2);
}

static mw_blob *get_need(decoder *d) {
  uint64_t position = mw_get_varint(&d->in);
  expect(d, position < d->arrival->needs.count);
  return d->arrival->needs.blobs[position];
}

static void push_rebuilt(decoder *d) {
  mw_slice message = mw_get_slice(&d->in);
  expect(d, d->depth < MW_DEEPEST_REBUILT);
  mw_push_hook(d->L, d->codec, "rebuild");
  lua_call(d->L, decode_message(d->L, d->codec, message, d->arrival, d->depth + 1), 1);
  number_object(d);
}

static void push_plain(decoder *d, unsigned tag) {
  if (mw_push_simple(d->L, &d->in, tag)) return;
  expect(d, tag == TAG_KEPT || tag == TAG_SEEN);
  (tag == TAG_KEPT ? push_kept : push_seen)(d);
}

static void push_watched(decoder *d, const char *hook) {
  lua_State *L = d->L;
  mw_push_hook(L, d->codec, hook);
  push_slice(L, mw_get_slice(&d->in));
  lua_newtable(L);
  for (unsigned tag; (tag = get_tag(d)) != TAG_END; lua_rawset(L, -3)) {
    push_plain(d, tag);
    expect(d, lua_type(L, -1) == LUA_TSTRING);
    push_plain(d, get_tag(d));
  }
  expect(d, get_tag(d) == TAG_REBUILT);
  push_rebuilt(d);
  lua_insert(L, -4);
  lua_call(L, 2, 0);
}

static void push_nested(decoder *d);

static void push_value(decoder *d, unsigned tag) {
  if (mw_push_simple(d->L, &d->in, tag)) return;
  switch (tag) {
  case TAG_SEEN: push_seen(d); break;
  case TAG_NESTED: push_nested(d); break;
  case TAG_TABLE:
    push_table(d);
    expect_body(d, TABLE);
    break;
  case TAG_LINKED_FUNCTION: push_code(d, mw_blob_bytes(get_need(d))); break;
  case TAG_SHARE:
    mw_handle_for(d->L, d->codec, get_need(d));
    number_object(d);
    break;
  case TAG_NULL: lua_pushlightuserdata(d->L, NULL); break;
  case TAG_CLASS: push_class(d); break;
  case TAG_FUNCTION: push_function(d); break;
  case TAG_REBUILT: push_rebuilt(d); break;
  case TAG_WATCH: push_watched(d, "compare"); break;
  case TAG_RELY: push_watched(d, "insist"); break;
  default: push_plain(d, tag);
  }
}

static void read_array(decoder *d, int table) {
  lua_State *L = d->L;
  lua_Integer length = 0;
  for (unsigned tag; (tag = get_tag(d)) != TAG_END;) {
    if (tag != TAG_FLOATS && tag != TAG_INTEGERS) {
      push_value(d, tag);
      lua_rawseti(L, table, ++length);
      continue;
    }
    mw_reader run = d->in; /* a copy can stay in registers */
    for (unsigned left = mw_get_byte(&run); left > 0; left--) {
      if (tag == TAG_FLOATS)
        lua_pushnumber(L, mw_get_double(&run));
      else
        lua_pushinteger(L, mw_unzigzag(mw_get_varint(&run)));
      lua_rawseti(L, table, ++length);
    }
    d->in = run;
  }
}

/* `tag` is that of the first key. Lua itself refuses nil and NaN as keys. */
static void read_pairs(decoder *d, int table, unsigned tag) {
  for (; tag != TAG_END; tag = get_tag(d)) {
    push_value(d, tag);
    push_value(d, get_tag(d));
    lua_rawset(d->L, table);
  }
}

static void clear(lua_State *L, int table) {
  lua_pushnil(L);
  lua_setmetatable(L, table);
  for (lua_pushnil(L); lua_next(L, table); lua_rawset(L, table)) {
    lua_copy(L, -2, -1);
    lua_pushnil(L);
  }
}

/* With an `id` of 0, the metatable is passed over. */
static void fill(decoder *d, int table, uint32_t id) {
  lua_State *L = d->L;
  read_array(d, table);
  read_pairs(d, table, get_tag(d));
  unsigned tag = get_tag(d);
  if (tag == TAG_NIL) return;
  uint32_t next = d->count + 1;
  push_value(d, tag);
  expect(d, lua_istable(L, -1));
  uint32_t metatable = tag == TAG_NESTED ? next : d->last;
  lua_rawseti(L, d->objects, metatable);
  if (!id) return;
  lua_pushvalue(L, table);
  lua_rawseti(L, d->objects, id);
  mw_put(&d->walk->extra, &(pairing){id, metatable}, sizeof(pairing));
}

static void push_nested(decoder *d) {
  expect(d, d->nesting++ < MW_DEEPEST_NESTED);
  if (push_table(d))
    number_object(d);
  else
    d->count++;
  fill(d, lua_gettop(d->L), d->count);
  d->nesting--;
}

static void read_table(decoder *d, body it) {
  lua_State *L = d->L;
  if (it.kind == KEPT_CLASS)
    lua_newtable(L);
  else
    lua_rawgeti(L, d->objects, it.id);
  int table = lua_gettop(L);
  if (it.kind == FILLED_CLASS) clear(L, table);
  fill(d, table, it.kind == KEPT_CLASS ? 0 : it.id);
  lua_settop(L, table - 1);
}

/* A function that brings no globals uses _G itself, which is faster. */
static void push_environment(decoder *d) {
  lua_State *L = d->L;
  lua_Integer key = -(lua_Integer)(mw_get_varint(&d->in) & UINT32_MAX);
  unsigned tag = get_tag(d);
  if (tag == TAG_END) {
    lua_pushglobaltable(L);
    return;
  }
  if (lua_rawgeti(L, d->objects, key) == LUA_TNIL) {
    lua_pop(L, 1);
    lua_newtable(L);
    mw_push_table(L, d->codec, MW_ENVIRONMENT);
    lua_setmetatable(L, -2);
    lua_pushvalue(L, -1);
    lua_rawseti(L, d->objects, key);
    d->has_environments = true;
  }
  read_pairs(d, lua_gettop(L), tag);
}

static void join_upvalue(decoder *d, int function, int number) {
  lua_State *L = d->L;
  push_seen(d);
  int other = (int)(mw_get_varint(&d->in) & 0xff);
  expect(d, lua_isfunction(L, -1) && !lua_iscfunction(L, -1) && lua_getupvalue(L, -1, other));
  /* Only a function of this message may be joined to, and not one that a hook gave. */
  expect(d, mw_map_find(&d->walk->seen, d->last) != NULL);
  lua_upvaluejoin(L, function, number, -2, other);
  lua_pop(L, 2);
}

static void read_function(decoder *d, uint32_t id) {
  lua_State *L = d->L;
  lua_rawgeti(L, d->objects, id);
  int function = lua_gettop(L);
  if (!mw_map_add(&d->walk->seen, id)) mw_out_of_memory(L);
  for (int number = 1; lua_getupvalue(L, function, number); number++) {
    lua_pop(L, 1);
    unsigned tag = get_tag(d);
    if (tag == TAG_JOIN) {
      join_upvalue(d, function, number);
      continue;
    }
    if (tag == TAG_GLOBALS)
      push_environment(d);
    else
      push_value(d, tag);
    lua_setupvalue(L, function, number);
  }
  lua_pop(L, 1);
}

static void finish_classes(const decoder *d) {
  const body *bodies = (const body *)(void *)d->walk->objects.data;
  for (size_t i = 0; i < d->walk->objects.size / sizeof *bodies; i++) {
    if (bodies[i].kind != FILLED_CLASS) continue;
    lua_rawgeti(d->L, d->objects, bodies[i].id);
    set_unfinished(d, false);
    lua_pop(d->L, 1);
  }
}

static void read_bodies(decoder *d) {
  const mw_buf *bodies = &d->walk->objects, *pairings = &d->walk->extra;
  for (size_t i = 0; i < bodies->size / sizeof(body); i++) {
    body it = ((const body *)(void *)bodies->data)[i];
    if (it.kind == FUNCTION)
      read_function(d, it.id);
    else
      read_table(d, it);
  }
  expect(d, mw_left(&d->in) == 0);
  if (pairings->failed) mw_out_of_memory(d->L);
  for (size_t i = 0; i < pairings->size / sizeof(pairing); i++) {
    pairing it = ((const pairing *)(void *)pairings->data)[i];
    lua_rawgeti(d->L, d->objects, it.table);
    lua_rawgeti(d->L, d->objects, it.metatable);
    lua_setmetatable(d->L, -2);
    lua_pop(d->L, 1);
  }
}

/* Reads the last `count` values, the first of which is an object with this tag. */
static void read_objects(decoder *d, unsigned tag, int count) {
  lua_State *L = d->L;
  d->arrival->has_objects = true;
  d->room = mw_left(&d->in);
  mw_need_stack(L, count + STACK_NEEDED, "decoding a value");
  d->walk = mw_parcel_take(L, d->codec);
  mw_parcel_push_anchors(L);
  d->objects = lua_gettop(L);
  push_value(d, tag);
  while (--count > 0) push_value(d, get_tag(d));
  read_bodies(d);
  finish_classes(d);
  lua_rotate(L, d->objects - 1, -2);
  mw_parcel_pop_anchors(L, d->has_environments ? UINT32_MAX : d->count);
  mw_parcel_return(L, d->codec, -1);
}

static int decode_message(lua_State *L, mw_codec *codec, mw_slice bytes, mw_arrival *arrival,
                          int depth) {
  decoder d = {.L = L, .codec = codec, .arrival = arrival, .in = mw_read(bytes), .depth = depth};
  uint64_t count = mw_get_varint(&d.in);
  expect(&d, mw_has(&d.in, count) && count < LUAI_MAXSTACK);
  if (count > 1) mw_need_stack(L, (int)count + LUA_MINSTACK, "decoding a value");
  for (int left = (int)count; left > 0; left--) {
    unsigned tag = mw_get_byte(&d.in);
    if (mw_push_simple(L, &d.in, tag)) continue;
    read_objects(&d, tag, left);
    break;
  }
  expect(&d, mw_left(&d.in) == 0);
  return (int)count;
}

typedef struct {
  mw_codec *codec;
  mw_slice message;
  mw_arrival *arrival;
} request;

static int decode_request(lua_State *L) {
  const request *it = lua_touserdata(L, 1);
  return decode_message(L, it->codec, it->message, it->arrival, 0);
}

/* All that decoding makes is live, so collecting meanwhile is wasted. Restarting forgives the
 * collector's debt, and the step puts it back. */
static int decode_whole(lua_State *L, mw_codec *codec, mw_slice message, mw_arrival *arrival) {
  enum { LARGE = 64 << 10 };
  if (message.size < LARGE || mw_begins_plainly(message) || lua_gc(L, LUA_GCISRUNNING) != 1)
    return decode_message(L, codec, message, arrival, 0);
  int top = lua_gettop(L), before = lua_gc(L, LUA_GCCOUNT);
  lua_pushcfunction(L, decode_request);
  lua_pushlightuserdata(L, &(request){codec, message, arrival});
  lua_gc(L, LUA_GCSTOP);
  int status = lua_pcall(L, 1, LUA_MULTRET, 0), grown = lua_gc(L, LUA_GCCOUNT) - before;
  lua_gc(L, LUA_GCRESTART);
  if (grown > 0) lua_gc(L, LUA_GCSTEP, grown);
  if (status != LUA_OK) lua_error(L);
  mw_need_stack(L, LUA_MINSTACK, "decoding a value");
  return lua_gettop(L) - top;
}

int mw_decode(lua_State *L, mw_codec *codec, mw_slice message, mw_arrival *arrival) {
  int count = decode_whole(L, codec, message, arrival);
  if (!arrival->has_stranger || !mw_recognize_classes(L, codec)) return count;
  lua_pop(L, count);
  arrival->refresh = false;
  return decode_whole(L, codec, message, arrival);
}
