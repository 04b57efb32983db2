/* Encoding: messages, and the first appearance of each value. */
#include "codec/code.h"
#include "codec/encoder.h"

/* A string this long is written once, however often it is used. So is every key. */
enum { LONG_STRING = 32, STACK_NEEDED = 24 };

typedef struct {
  size_t hint_at; /* a table's last byte in the output */
  uint32_t parent;
  int root;
  int body; /* its Lua type if it has one, else LUA_TNONE */
} object;

static object *object_at(const mw_encoder *e, uint32_t id) {
  return (object *)(void *)e->walk->objects.data + (id - 1);
}

static void raise_refusal(lua_State *L, const mw_manner *manner, int root) {
  lua_pushstring(L, manner->label);
  lua_pushinteger(L, manner->number + (manner->is_one_item ? 0 : root));
  lua_pushboolean(L, manner->by_user);
  lua_call(L, 5, 0);
}

void mw_refuse(mw_encoder *e, int index, const char *why) {
  lua_State *L = e->L;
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

static void check_size(lua_State *L, const mw_codec *codec, const mw_manner *manner, size_t size,
                       int root) {
  if (size <= manner->limit) return;
  mw_push_hook(L, codec, "refuse");
  lua_newtable(L);
  lua_pushfstring(L, "it exceeds the limit of %I bytes (max_value_size)",
                  (lua_Integer)manner->limit);
  raise_refusal(L, manner, root);
}

static void check_room(const mw_encoder *e, size_t more) {
  if (e->out->failed) mw_out_of_memory(e->L);
  check_size(e->L, e->codec, e->manner, e->out->size - e->start + more, e->root);
}

static mw_slice string_at(lua_State *L, int index) {
  size_t size;
  const char *text = lua_tolstring(L, index, &size);
  return (mw_slice){(const uint8_t *)text, size};
}

/* Writes nil, a boolean or a number; otherwise returns false. */
static bool put_simple(lua_State *L, mw_buf *out, int index, int type) {
  if (type == LUA_TNUMBER && lua_isinteger(L, index)) {
    mw_put_byte(out, TAG_INTEGER);
    mw_put_varint(out, mw_zigzag(lua_tointeger(L, index)));
  } else if (type == LUA_TNUMBER) {
    mw_put_byte(out, TAG_FLOAT);
    mw_put_double(out, lua_tonumber(L, index));
  } else if (type == LUA_TBOOLEAN) {
    mw_put_byte(out, lua_toboolean(L, index) ? TAG_TRUE : TAG_FALSE);
  } else if (type == LUA_TNIL) {
    mw_put_byte(out, TAG_NIL);
  } else {
    return false;
  }
  return true;
}

static bool put_seen(mw_encoder *e, int index) {
  const mw_slot *slot = mw_map_find(&e->walk->seen, (uintptr_t)lua_topointer(e->L, index));
  if (!slot) return false;
  mw_put_byte(e->out, TAG_SEEN);
  mw_put_varint(e->out, slot->number);
  return true;
}

/* The table of objects keeps each alive, so that no other can take its address meanwhile. */
static void number_object(mw_encoder *e, int index, int body) {
  mw_slot *slot = mw_map_add(&e->walk->seen, (uintptr_t)lua_topointer(e->L, index));
  mw_put(&e->walk->objects, &(object){e->out->size - 1, e->parent, e->root, body}, sizeof(object));
  if (!slot || e->walk->objects.failed) mw_out_of_memory(e->L);
  slot->number = ++e->count;
  lua_pushvalue(e->L, index);
  lua_rawseti(e->L, e->objects, e->count);
}

static void put_string(mw_encoder *e, int index, bool is_key) {
  mw_slice text = string_at(e->L, index);
  bool kept = is_key || text.size >= LONG_STRING;
  if (kept && put_seen(e, index)) return;
  if (kept) check_room(e, text.size);
  mw_put_byte(e->out, kept ? TAG_KEPT : TAG_STRING);
  mw_put_slice(e->out, text);
  if (kept) number_object(e, index, LUA_TNONE);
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

static int put_table(mw_encoder *e, int index) {
  lua_State *L = e->L;
  int known = push_known(e, index, e->manner->by_user && !e->manner->is_surveyed);
  uint64_t identity = (uint64_t)lua_tointeger(L, -1);
  lua_pop(L, 1);
  if (known == LUA_TNIL ? is_reduced(e, index) : known != LUA_TNUMBER) {
    mw_encode_rebuilt(e, index);
    return LUA_TNONE;
  }
  mw_put_byte(e->out, known == LUA_TNUMBER ? TAG_CLASS : TAG_TABLE);
  if (known == LUA_TNUMBER) mw_put_fixed(e->out, identity, 8);
  mw_put_varint(e->out, lua_rawlen(L, index));
  mw_put_byte(e->out, 0);
  return LUA_TTABLE;
}

static int put_function(mw_encoder *e, int index) {
  lua_State *L = e->L;
  int known = push_known(e, index, true);
  if (lua_iscfunction(L, index) || (known != LUA_TNIL && known != LUA_TUSERDATA)) {
    lua_pop(L, 1);
    mw_encode_rebuilt(e, index);
    return LUA_TNONE;
  }
  if (known == LUA_TNIL) {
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
  int type = lua_type(e->L, index);
  if (put_simple(e->L, e->out, index, type)) return;
  if (type == LUA_TSTRING) {
    put_string(e, index, false);
  } else if (type == LUA_TLIGHTUSERDATA) {
    if (lua_touserdata(e->L, index)) mw_refuse(e, index, "it is a pointer (light userdata)");
    mw_put_byte(e->out, TAG_NULL);
  } else if (!put_seen(e, index)) {
    int body = type == LUA_TTABLE      ? put_table(e, index)
               : type == LUA_TFUNCTION ? put_function(e, index)
                                       : put_other(e, index);
    number_object(e, index, body);
  }
}

void mw_encode_key(mw_encoder *e, int index) {
  if (lua_type(e->L, index) == LUA_TSTRING)
    put_string(e, index, true);
  else
    mw_encode_value(e, index);
}

static void put_body(mw_encoder *e, uint32_t id) {
  object it = *object_at(e, id);
  if (it.body == LUA_TNONE) return;
  e->parent = id;
  e->root = it.root;
  lua_rawgeti(e->L, e->objects, id);
  int index = lua_gettop(e->L);
  if (it.body == LUA_TFUNCTION) {
    mw_encode_function(e, index, id);
  } else {
    size_t keys = mw_encode_table(e, index);
    uint8_t bits = keys > 0;
    while (keys > 1 && (keys - 1) >> (bits - 1) > 0) bits++;
    if (!e->out->failed) e->out->data[it.hint_at] = bits;
  }
  lua_pop(e->L, 1);
  check_room(e, 0);
}

static void put_message(mw_encoder *e, int first, int count) {
  e->out->size = e->start;
  e->count = e->parent = e->environments = 0;
  e->stale = false;
  mw_parcel_empty(e->walk);
  mw_put_varint(e->out, (uint64_t)count);
  for (e->root = 0; e->root < count; e->root++) mw_encode_value(e, first + e->root);
  e->root = 0;
  for (uint32_t id = 1; id <= e->count; id++) put_body(e, id);
  check_room(e, 0);
}

/* A second pass knows all that the first found out, unless a hook makes new classes each time. */
static void walk(mw_encoder *e, int first, int count) {
  lua_State *L = e->L;
  luaL_checkstack(L, STACK_NEEDED, "encoding a value");
  e->start = e->out->size;
  e->walk = mw_parcel_take(L, e->codec);
  lua_createtable(L, 4, 0);
  e->objects = lua_gettop(L);
  mw_push_table(L, e->codec, MW_KNOWN);
  e->known = lua_gettop(L);
  put_message(e, first, count);
  if (e->stale) put_message(e, first, count);
  lua_pop(L, 2);
  mw_parcel_return(L, e->codec, -1);
}

void mw_encode_inner(mw_encoder *e, int first, int count) {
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

/* Most arguments and results have no parts, and need none of the bookkeeping. */
static bool put_flat(lua_State *L, const mw_codec *codec, mw_buf *out, int first, int count,
                     const mw_manner *manner) {
  size_t start = out->size;
  mw_put_varint(out, (uint64_t)count);
  for (int i = 0; i < count; i++) {
    int type = lua_type(L, first + i);
    if (put_simple(L, out, first + i, type)) continue;
    if (type != LUA_TSTRING) {
      out->size = start;
      return false;
    }
    mw_slice text = string_at(L, first + i);
    check_size(L, codec, manner, out->size - start + text.size, i);
    mw_put_byte(out, TAG_STRING);
    mw_put_slice(out, text);
  }
  if (out->failed) mw_out_of_memory(L);
  check_size(L, codec, manner, out->size - start, count - 1);
  return true;
}

void mw_encode(lua_State *L, mw_codec *codec, mw_parcel *parcel, int first, int count,
               const mw_manner *manner) {
  if (put_flat(L, codec, &parcel->bytes, first, count, manner)) return;
  mw_encoder e = {
      .L = L, .codec = codec, .manner = manner, .parcel = parcel, .out = &parcel->bytes};
  walk(&e, first, count);
}
