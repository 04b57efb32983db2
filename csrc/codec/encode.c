/* Encoding: messages, and the first appearance of each value. */
#include "codec/code.h"
#include "codec/encoder.h"
#include "codec/readings.h"

/* A string this long is written once, however often it is used. So is every key. */
enum { LONG_STRING = 32, STACK_NEEDED = 24 + 4 * MW_DEEPEST_NESTED };

typedef struct {
  size_t hint_at; /* a table's last byte in the output */
  uint32_t parent;
  int root;
  int body;  /* its Lua type if it has one, else LUA_TNONE */
  int index; /* of a nested table on the stack, until it is in the table of objects */
  bool is_nested;
  bool is_special; /* a string that begins as metamethods do */
} object;

static object *object_at(const mw_encoder *e, uint32_t id) {
  return (object *)(void *)e->walk->objects.data + (id - 1);
}

/* Nested tables stay out of the table of objects, unless a path may have to lead through them. */
static void anchor_holders(const mw_encoder *e) {
  for (uint32_t id = e->parent; id && object_at(e, id)->index; id = object_at(e, id)->parent) {
    lua_pushvalue(e->L, object_at(e, id)->index);
    lua_rawseti(e->L, e->objects, id);
    object_at(e, id)->index = 0;
  }
}

static void raise_refusal(lua_State *L, const mw_manner *manner, int root) {
  lua_pushstring(L, manner->label);
  lua_pushinteger(L, manner->number + (manner->is_one_item ? 0 : root));
  lua_pushboolean(L, manner->by_user);
  lua_call(L, 5, 0);
}

void mw_refuse(mw_encoder *e, int index, const char *why) {
  lua_State *L = e->L;
  anchor_holders(e);
  mw_push_hook(L, e->codec, "refuse");
  lua_newtable(L); /* the value, then what holds it, and so on outward */
  lua_Integer length = 1;
  lua_pushvalue(L, index);
  lua_rawseti(L, -2, length);
  for (uint32_t id = e->parent; id; id = object_at(e, id)->parent) {
    lua_rawgeti(L, e->objects, id);
    lua_rawseti(L, -2, ++length);
  }
  lua_pushstring(L, why);
  raise_refusal(L, e->manner, e->root);
}

void mw_check_room(const mw_encoder *e, size_t more) {
  lua_State *L = e->L;
  if (e->out->failed) mw_out_of_memory(L);
  if (e->out->size - e->start + more <= e->manner->limit) return;
  mw_push_hook(L, e->codec, "refuse");
  lua_newtable(L);
  lua_pushfstring(L, "it exceeds the limit of %I bytes (max_value_size)",
                  (lua_Integer)e->manner->limit);
  raise_refusal(L, e->manner, e->root);
}

/* Returns its id, or 0 if it is new. */
static uint32_t put_seen(mw_encoder *e, int index) {
  const mw_slot *slot = mw_map_find(&e->walk->seen, (uintptr_t)lua_topointer(e->L, index));
  if (!slot) return 0;
  const object *it = object_at(e, (uint32_t)slot->number);
  if (it->is_nested && !e->out->failed) e->out->data[it->hint_at] |= MW_IS_SEEN_AGAIN;
  mw_put_byte(e->out, TAG_SEEN);
  mw_put_varint(e->out, slot->number);
  return (uint32_t)slot->number;
}

static object *add_object(mw_encoder *e, int index, int body) {
  mw_slot *slot = mw_map_add(&e->walk->seen, (uintptr_t)lua_topointer(e->L, index));
  object it = {.hint_at = e->out->size - 1, .parent = e->parent, .root = e->root, .body = body};
  mw_put(&e->walk->objects, &it, sizeof it);
  if (!slot || e->walk->objects.failed) mw_out_of_memory(e->L);
  slot->number = ++e->count;
  return object_at(e, e->count);
}

/* The table of objects keeps each alive, so that no other can take its address meanwhile. */
static void number_object(mw_encoder *e, int index, int body) {
  add_object(e, index, body);
  lua_pushvalue(e->L, index);
  lua_rawseti(e->L, e->objects, e->count);
  if (body != LUA_TNONE) anchor_holders(e);
}

/* The table is on top of the stack. */
static void put_table_body(mw_encoder *e, int index, size_t length, size_t hint_at) {
  size_t keys = mw_encode_table(e, index, length);
  uint8_t bits = keys > 0;
  while (keys > 1 && (keys - 1) >> (bits - 1) > 0) bits++;
  if (!e->out->failed) e->out->data[hint_at] |= bits;
}

static void put_nested(mw_encoder *e, int index, size_t length) {
  uint32_t parent = e->parent;
  object *it = add_object(e, index, LUA_TNONE);
  int top = lua_gettop(e->L);
  if (index != top) lua_pushvalue(e->L, index);
  it->index = top + (index != top);
  it->is_nested = true;
  e->parent = e->count;
  e->nesting++;
  put_table_body(e, it->index, length, it->hint_at);
  e->nesting--;
  e->parent = parent;
  if (index != top) lua_pop(e->L, 1);
  mw_check_room(e, 0);
}

static void put_string(mw_encoder *e, int index, bool is_key) {
  mw_slice text = mw_string_at(e->L, index);
  bool kept = is_key || text.size >= LONG_STRING;
  if (kept && put_seen(e, index)) return;
  if (kept) mw_check_room(e, text.size);
  mw_put_byte(e->out, kept ? TAG_KEPT : TAG_STRING);
  mw_put_slice(e->out, text);
  if (!kept) return;
  number_object(e, index, LUA_TNONE);
  object_at(e, e->count)->is_special = text.data[0] == '_' && text.data[1] == '_';
}

/* Pushes what is known of the value, and returns its type. */
static int push_known(mw_encoder *e, int index, bool worth_a_survey) {
  lua_pushvalue(e->L, index);
  int type = lua_rawget(e->L, e->known);
  if (type != LUA_TNIL || !worth_a_survey || !mw_survey(e)) return type;
  lua_copy(e->L, index, -1);
  return lua_rawget(e->L, e->known);
}

static bool is_reduced(const mw_encoder *e, int index) {
  if (!lua_getmetatable(e->L, index)) return false;
  bool reduced = mw_look_up(e->L, e->codec, MW_REDUCED, -1) != LUA_TNIL;
  lua_pop(e->L, 2);
  return reduced;
}

static void put_table(mw_encoder *e, int index) {
  lua_State *L = e->L;
  int known = push_known(e, index, e->manner->by_user && !e->manner->is_surveyed);
  uint64_t identity = known == LUA_TNUMBER ? (uint64_t)lua_tointeger(L, -1) : 0;
  lua_pop(L, 1);
  if (known == LUA_TNIL ? is_reduced(e, index) : known != LUA_TNUMBER) {
    mw_encode_rebuilt(e, index);
    number_object(e, index, LUA_TNONE);
    return;
  }
  bool nested = known == LUA_TNIL && e->nesting < MW_DEEPEST_NESTED;
  e->parcel->has_unread_parts = true;
  mw_put_byte(e->out, nested ? TAG_NESTED : known == LUA_TNUMBER ? TAG_CLASS : TAG_TABLE);
  if (known == LUA_TNUMBER) mw_put_fixed(e->out, identity, 8);
  size_t length = lua_rawlen(L, index);
  mw_put_varint(e->out, length);
  mw_put_byte(e->out, 0);
  if (nested)
    put_nested(e, index, length);
  else
    number_object(e, index, LUA_TTABLE);
}

static int put_function(mw_encoder *e, int index) {
  lua_State *L = e->L;
  int known = push_known(e, index, true);
  if (lua_iscfunction(L, index) || (known != LUA_TNIL && known != LUA_TUSERDATA)) {
    lua_pop(L, 1);
    mw_encode_rebuilt(e, index);
    return LUA_TNONE;
  }
  if (!mw_is_live_handle(L)) {
    lua_pop(L, 1);
    mw_code_push(L, e->codec, index);
  }
  const mw_handle *code = lua_touserdata(L, -1);
  mw_put_byte(e->out, e->manner->linked ? TAG_LINKED_FUNCTION : TAG_FUNCTION);
  if (e->manner->linked) {
    mw_put_varint(e->out, mw_parcel_need(L, e->parcel, code->blob));
  } else {
    lua_getiuservalue(L, -1, MW_CODE_STRING);
    put_string(e, lua_gettop(L), true);
    lua_pop(L, 1);
  }
  lua_pop(L, 1);
  return LUA_TFUNCTION;
}

static int put_other(mw_encoder *e, int index) {
  const mw_handle *share = luaL_testudata(e->L, index, MW_HANDLE);
  if (share && share->blob && e->manner->linked) {
    mw_put_byte(e->out, TAG_SHARE);
    mw_put_varint(e->out, mw_parcel_need(e->L, e->parcel, share->blob));
  } else {
    mw_encode_rebuilt(e, index);
  }
  return LUA_TNONE;
}

void mw_encode_value(mw_encoder *e, int index) {
  int type = mw_put_simple(e->L, e->out, index);
  if (type == LUA_TNONE) return;
  if (type == LUA_TSTRING) {
    put_string(e, index, false);
  } else if (type == LUA_TLIGHTUSERDATA) {
    if (lua_touserdata(e->L, index)) mw_refuse(e, index, "it is a pointer (light userdata)");
    mw_put_byte(e->out, TAG_NULL);
  } else if (!put_seen(e, index)) {
    if (type == LUA_TTABLE)
      put_table(e, index);
    else
      number_object(e, index, (type == LUA_TFUNCTION ? put_function : put_other)(e, index));
  }
}

void mw_note_reading(const mw_encoder *e, int holder, int key, int value) {
  if (!e->manner->readings) return;
  lua_pushvalue(e->L, holder);
  lua_pushvalue(e->L, key);
  lua_pushvalue(e->L, value);
  mw_readings_add(e->L, e->manner->readings);
}

bool mw_encode_key(mw_encoder *e, int index) {
  if (lua_type(e->L, index) != LUA_TSTRING) {
    mw_encode_value(e, index);
    return false;
  }
  uint32_t id = put_seen(e, index);
  if (!id) put_string(e, index, true);
  return object_at(e, id ? id : e->count)->is_special;
}

static void put_body(mw_encoder *e, uint32_t id) {
  object it = *object_at(e, id);
  if (it.body == LUA_TNONE) return;
  e->parent = id;
  e->root = it.root;
  lua_rawgeti(e->L, e->objects, id);
  int index = lua_gettop(e->L);
  if (it.body == LUA_TFUNCTION)
    mw_encode_function(e, index, id);
  else
    put_table_body(e, index, lua_rawlen(e->L, index), it.hint_at);
  lua_pop(e->L, 1);
  mw_check_room(e, 0);
}

static void put_message(mw_encoder *e, int first, int count) {
  e->out->size = e->start;
  e->count = e->parent = e->environments = 0;
  e->nesting = 0;
  e->stale = false;
  mw_parcel_empty(e->walk);
  mw_put_varint(e->out, (uint64_t)count);
  for (e->root = 0; e->root < count; e->root++) mw_encode_value(e, first + e->root);
  e->root = 0;
  for (uint32_t id = 1; id <= e->count; id++) put_body(e, id);
  mw_check_room(e, 0);
}

/* A second pass knows all that the first found out, unless a hook makes new classes each time. */
static void walk(mw_encoder *e, int first, int count) {
  lua_State *L = e->L;
  mw_need_stack(L, STACK_NEEDED, "encoding a value");
  e->start = e->out->size;
  e->walk = mw_parcel_take(L, e->codec);
  mw_parcel_push_anchors(L);
  e->objects = lua_gettop(L);
  mw_push_table(L, e->codec, MW_KNOWN);
  e->known = lua_gettop(L);
  put_message(e, first, count);
  uint32_t anchors = e->count;
  if (e->stale) put_message(e, first, count);
  lua_pop(L, 1);
  mw_parcel_pop_anchors(L, anchors > e->count ? anchors : e->count);
  mw_parcel_return(L, e->codec, -1);
}

void mw_encode_inner(mw_encoder *e, int first, int count) {
  e->parcel->has_unread_parts = true;
  mw_manner manner = *e->manner;
  manner.label = "what a codec's encode returned";
  mw_parcel *inner = mw_parcel_take(e->L, e->codec);
  mw_encoder nested = *e;
  nested.manner = &manner;
  nested.out = &inner->bytes;
  nested.depth++;
  walk(&nested, first, count);
  mw_put_slice(e->out, mw_buf_slice(&inner->bytes));
  mw_parcel_return(e->L, e->codec, -1);
}

void mw_encode(lua_State *L, mw_codec *codec, mw_parcel *parcel, int first, int count,
               const mw_manner *manner) {
  if (mw_encode_plain(L, &parcel->bytes, first, count, manner->limit)) return;
  mw_encoder e = {
      .L = L, .codec = codec, .manner = manner, .parcel = parcel, .out = &parcel->bytes};
  walk(&e, first, count);
}
