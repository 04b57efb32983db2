/* Streams, on which `map` and `imap` stand: items go in as chunks, and results come out in bulk. */
#include <math.h>

#include "bind/state.h"
#include "codec/likeness.h"

#define STREAM "mw.stream"
enum { CHUNK_BYTES = 1 << 20, POPPED_AT_ONCE = 32, LONGEST_IN_ADVANCE = 1 << 22 };
enum { STREAM_TERMS = 1, STREAM_ENGINE, STREAM_PARCEL };

typedef struct {
  mw_stream *stream;
  const mw_terms_box *terms;
  mw_parcel *parcel; /* the items of the next chunk */
  unsigned gathered; /* how many those are */
  size_t whole;      /* their bytes, without those of one that an error has cut short */
  lua_Integer added; /* items in all */
  uint32_t site;
  uint64_t random;
  mw_key call;
  mw_buf keys; /* of the gathered items, if there is a checkpoint */

  /* With a history. The items of a chunk have one forecast. */
  mw_family family;
  mw_buf arguments;        /* a hash for each gathered item */
  uint64_t next_arguments; /* of the item that is being added */
  mw_forecast forecast;

  mw_buf reports;
  mw_reader unread;
  lua_Integer index; /* of the next result in the report being read */
  uint64_t left;     /* results in it */
} stream;

static stream *check_stream(lua_State *L) {
  stream *s = luaL_checkudata(L, 1, STREAM);
  if (!s->stream) mw_blame(L, "the loop over these results has ended");
  return s;
}

/* (view, verb, function) */
static int open_stream(lua_State *L) {
  const char *verb = luaL_checkstring(L, 2);
  lua_settop(L, 3);
  mw_terms_box *terms = mw_push_terms(L, 1, verb);
  mw_parcel *parcel = mw_parcel_take(L, &mw_state_of(L)->codec);
  mw_plan plan = mw_push_plan(L, terms, 3, verb);
  mw_key call =
      terms->engine->keyed ? mw_key_of_callee(L, terms, 5, 3, plan.callee) : (mw_key){{0}};
  mw_family family = {0};
  if (terms->engine->history) family = mw_family_of(L, terms, 3, plan.callee);
  lua_replace(L, 3);
  stream *s = lua_newuserdatauv(L, sizeof *s, STREAM_PARCEL);
  *s = (stream){
      .terms = terms, .parcel = parcel, .site = plan.site, .random = plan.random, .call = call};
  s->family = family;
  luaL_setmetatable(L, STREAM);
  lua_insert(L, 4);
  for (int value = STREAM_PARCEL; value >= STREAM_TERMS; value--) lua_setiuservalue(L, 4, value);
  if (terms->engine->nested) mw_adopt(mw_state_of(L), terms->engine);
  s->stream = mw_stream_open(&plan);
  if (!s->stream) mw_out_of_memory(L);
  return 1;
}

static int close_stream(lua_State *L) {
  stream *s = luaL_checkudata(L, 1, STREAM);
  if (s->stream) mw_stream_close(s->stream);
  s->stream = NULL;
  mw_buf_free(&s->reports);
  mw_buf_free(&s->keys);
  mw_buf_free(&s->arguments);
  return 0;
}

/* The parcel has the chunk's dependencies. */
static void send_chunk(lua_State *L, stream *s) {
  mw_input input = mw_input_of(s->parcel);
  input.keys = (const mw_key *)(void *)s->keys.data;
  if (s->terms->engine->history) {
    input.family = &s->family;
    input.arguments = (const uint64_t *)(void *)s->arguments.data;
    input.forecast = &s->forecast;
  }
  uint64_t first = (uint64_t)s->added - s->gathered + 1;
  if (!s->stream || !mw_stream_add(s->stream, first, s->gathered, &input)) {
    if (s->terms->engine->closed) mw_blame(L, "the pool is closed");
    mw_out_of_memory(L);
  }
  s->gathered = 0;
  s->whole = s->keys.size = s->arguments.size = 0;
  mw_parcel_empty(s->parcel);
}

static void flush_items(lua_State *L, stream *s) {
  s->parcel->bytes.size = s->whole;
  if (s->gathered == 0) return;
  mw_gather_dependencies(L, s->terms, 0, 0, &s->parcel->extra);
  send_chunk(L, s);
}

static void add_key(lua_State *L, stream *s, int first, int count, size_t size) {
  const mw_buf *bytes = &s->parcel->bytes;
  lua_getiuservalue(L, 1, STREAM_ENGINE);
  mw_key key =
      mw_key_of_task(L, lua_gettop(L), s->call, s->random ? s->random + (uint64_t)s->added + 1 : 0,
                     first, count, (mw_slice){bytes->data + bytes->size - size, size});
  lua_pop(L, 1);
  mw_put(&s->keys, &key, sizeof key);
  if (s->keys.failed) mw_out_of_memory(L);
}

/* Counts the item that has just been encoded, as the last `size` bytes. */
static inline size_t count_item(lua_State *L, stream *s, int first, int count, size_t size) {
  if (s->terms->engine->keyed) add_key(L, s, first, count, size);
  if (s->terms->engine->history) {
    mw_put(&s->arguments, &s->next_arguments, sizeof s->next_arguments);
    if (s->arguments.failed) mw_out_of_memory(L);
  }
  s->added++;
  s->gathered++;
  s->whole = s->parcel->bytes.size;
  return size;
}

/* Appends the arguments as a slice, whose size nearly always fits the one byte kept for it. */
static size_t put_item(lua_State *L, stream *s, int first, int count) {
  mw_buf *out = &s->parcel->bytes;
  size_t start = out->size + 1;
  mw_manner manner = mw_manner_of(s->terms->engine, "item %d", s->added + 1);
  manner.is_one_item = true;
  manner.is_surveyed = s->gathered > 0;
  mw_put_byte(out, 0);
  mw_encode(L, &mw_state_of(L)->codec, s->parcel, first, count, &manner);
  size_t size = out->size - start, width = 1;
  while (width < MW_VARINT_MAX && size >> 7 * width > 0) width++;
  if (width > 1) {
    if (!mw_buf_reserve(out, MW_VARINT_MAX)) mw_out_of_memory(L);
    memmove(out->data + start + width - 1, out->data + start, size);
  }
  out->size = start - 1;
  mw_put_varint(out, size);
  out->size += size;
  if (out->failed) mw_out_of_memory(L);
  return count_item(L, s, first, count, size);
}

static bool has_future(lua_State *L, int first, int count) {
  for (int i = 0; i < count; i++)
    if (mw_to_call(L, first + i)) return true;
  return false;
}

/* The same for a few plain bytes. Returns 0 for anything else. */
static inline size_t put_small_item(lua_State *L, stream *s, int first, int count) {
  mw_buf *out = &s->parcel->bytes;
  size_t start = out->size;
  mw_put_byte(out, 0);
  if (!mw_encode_plain(L, out, first, count, INT8_MAX)) {
    out->size = start;
    return 0;
  }
  out->data[start] = (uint8_t)(out->size - start - 1);
  return count_item(L, s, first, count, out->data[start]);
}

/* Comes before the item is encoded, since it may begin a new chunk. */
static void foresee_item(lua_State *L, stream *s, int first, int count) {
  s->next_arguments = mw_likeness(L, &mw_state_of(L)->codec, first, count);
  mw_forecast forecast = mw_forecast_under(s->terms, &s->family, s->next_arguments);
  if (!mw_forecast_equals(&forecast, &s->forecast)) flush_items(L, s);
  s->forecast = forecast;
}

/* An item that waits for a future is a chunk of its own. Returns its size. */
static inline size_t add_item(lua_State *L, stream *s, int first, int count) {
  if (s->terms->engine->history) foresee_item(L, s, first, count);
  size_t size = put_small_item(L, s, first, count);
  if (size > 0 || !has_future(L, first, count)) {
    if (size == 0) size = put_item(L, s, first, count);
    if (s->gathered == MW_JOB_MAX || s->parcel->bytes.size >= CHUNK_BYTES) flush_items(L, s);
    return size;
  }
  flush_items(L, s);
  mw_gather_dependencies(L, s->terms, first, count, &s->parcel->extra);
  size = put_item(L, s, mw_copy_without_futures(L, first, count), count);
  lua_pop(L, count);
  send_chunk(L, s);
  return size;
}

/* (stream, ...): adds one item with these arguments, and returns its size. */
static int push(lua_State *L) {
  stream *s = check_stream(L);
  lua_pushinteger(L, (lua_Integer)add_item(L, s, 2, lua_gettop(L) - 1));
  return 1;
}

/* Adds the numbers that come next in the table at index 2, up to `last` or the end of the chunk,
 * with all its state in registers. Returns their size. */
static size_t add_numbers(lua_State *L, stream *s, lua_Integer last) {
  enum { LARGEST = 2 + MW_NUMBER_MAX };
  lua_Integer added = s->added, room = MW_JOB_MAX - s->gathered;
  if (last - added > room) last = added + room;
  mw_buf *out = &s->parcel->bytes;
  if (!mw_buf_reserve(out, (size_t)(last - added) * LARGEST)) mw_out_of_memory(L);
  uint8_t *const start = out->data + out->size, *to = start;
  for (int top = 2; added < last && lua_rawgeti(L, 2, added + 1) == LUA_TNUMBER; added++) {
    uint8_t *end = mw_store_number(L, to + 2, ++top);
    to[0] = (uint8_t)(end - to - 1);
    to[1] = 1;
    to = end;
    if (top == POPPED_AT_ONCE) lua_settop(L, top = 2);
  }
  lua_settop(L, 2);
  size_t count = (size_t)(added - s->added), size = (size_t)(to - start);
  s->gathered += (unsigned)count;
  s->added = added;
  s->whole = out->size += size;
  if (s->gathered == MW_JOB_MAX) flush_items(L, s);
  return size - count;
}

/* (stream, list, last, bytes): adds the list's next items, up to index `last` or that many bytes.
 * Returns the last index added and their size. */
static int feed(lua_State *L) {
  stream *s = check_stream(L);
  lua_Integer last = luaL_checkinteger(L, 3);
  size_t most = (size_t)luaL_checkinteger(L, 4), bytes = 0;
  lua_settop(L, 2);
  mw_need_stack(L, POPPED_AT_ONCE + LUA_MINSTACK, "in mwlua");
  if (lua_istable(L, 2) && !s->terms->engine->keyed && !s->terms->engine->history &&
      s->added < last)
    bytes = add_numbers(L, s, last);
  for (int top = 2; s->added < last && bytes < most;) {
    lua_geti(L, 2, s->added + 1);
    bytes += add_item(L, s, ++top, 1);
    if (top == POPPED_AT_ONCE) lua_settop(L, top = 2);
  }
  lua_pushinteger(L, s->added);
  lua_pushinteger(L, (lua_Integer)bytes);
  return 2;
}

/* Returns how many items there are in all. */
static int flush(lua_State *L) {
  stream *s = check_stream(L);
  flush_items(L, s);
  lua_pushinteger(L, s->added);
  return 1;
}

/* Where `collect` and its helper have their arguments. */
enum { RESULTS = 2, MARKS, ORDER, HELPER_TOP = ORDER };

typedef struct {
  stream *s;
  mw_codec *codec;
  lua_Integer count, failures;
  lua_Integer failed; /* the first index that did */
  bool keeps_order;
} harvest;

static inline void note_arrival(lua_State *L, harvest *h) {
  h->count++;
  if (h->keeps_order) {
    lua_pushinteger(L, h->s->index);
    lua_rawseti(L, ORDER, h->count);
  }
  h->s->index++;
  h->s->left--;
}

static void store_first(lua_State *L, const harvest *h, mw_slice results) {
  lua_settop(L, HELPER_TOP);
  mw_decode(L, h->codec, results, &(mw_arrival){0});
  lua_settop(L, HELPER_TOP + 1);
  bool is_nil = lua_isnil(L, -1);
  if (is_nil) lua_pushboolean(L, false);
  lua_rawseti(L, is_nil ? MARKS : RESULTS, h->s->index);
  lua_settop(L, HELPER_TOP);
}

/* Stores the numbers that come next. The stream is kept up to date, since storing may fail. */
static void store_numbers(lua_State *L, harvest *h) {
  stream *s = h->s;
  const uint8_t *at = s->unread.at, *end = s->unread.end;
  lua_Integer index = s->index, count = h->count;
  for (uint64_t left = s->left; left > 0 && at < end && *at < 0x80 && *at < end - at;) {
    if (!mw_decode_number(L, (mw_slice){at + 1, *at})) return;
    s->unread.at = at += 1 + *at;
    lua_rawseti(L, RESULTS, index);
    s->index = ++index;
    s->left = --left;
    h->count = ++count;
  }
}

/* Decodes the rest of the present report. After an error, `index` is the item to blame. */
static int decode_report(lua_State *L) {
  harvest *h = lua_touserdata(L, 1);
  stream *s = h->s;
  if (!h->keeps_order) store_numbers(L, h);
  while (s->left > 0) {
    mw_slice results = mw_get_slice(&s->unread);
    if (mw_is_one_value(results) && mw_decode_plain(L, results) == 1)
      lua_rawseti(L, RESULTS, s->index);
    else
      store_first(L, h, results);
    note_arrival(L, h);
  }
  return 0;
}

static void note_failure(lua_State *L, harvest *h) {
  lua_pushinteger(L, h->s->index);
  lua_setfield(L, -2, "index");
  lua_rawseti(L, MARKS, h->s->index);
  if (h->failures++ == 0) h->failed = h->s->index;
  note_arrival(L, h);
}

static void read_report(lua_State *L, harvest *h) {
  stream *s = h->s;
  s->index = (lua_Integer)mw_get_varint(&s->unread);
  s->left = mw_get_varint(&s->unread);
  mw_outcome outcome = mw_get_byte(&s->unread);
  const char *name = mw_options_name(s->terms->options);
  mw_slice record = outcome == MW_DONE ? mw_text("") : mw_get_slice(&s->unread);
  while (s->left > 0) {
    if (outcome != MW_DONE) {
      mw_push_failure(L, outcome, record, s->site, name);
    } else {
      lua_pushcfunction(L, decode_report);
      lua_pushlightuserdata(L, h);
      for (int i = RESULTS; i <= ORDER; i++) lua_pushvalue(L, i);
      if (lua_pcall(L, HELPER_TOP, 0, 0) == LUA_OK) return;
      mw_fail_decoding(L, s->site, name);
    }
    note_failure(L, h);
  }
}

/* (stream, results, marks, order or nil, waits): stores what has come under its index. A nil result
 * is marked false, and a failure is its own mark. `order` receives the indices as they came.
 * Returns how many came, their size, how many of them failed, and the first such index. */
static int collect(lua_State *L) {
  stream *s = check_stream(L);
  bool waits = lua_toboolean(L, ORDER + 1);
  lua_settop(L, ORDER);
  if (s->reports.failed) mw_out_of_memory(L); /* those that were lost will not come again */
  lua_getiuservalue(L, 1, STREAM_ENGINE);
  if (waits) mw_await(L, ORDER + 1, (mw_goal){.stream = s->stream}, INFINITY);
  check_stream(L);
  mw_buf_reset(&s->reports);
  mw_stream_take(s->stream, &s->reports);
  if (s->reports.failed) mw_out_of_memory(L);
  harvest h = {.s = s, .codec = &mw_state_of(L)->codec, .keeps_order = !lua_isnil(L, ORDER)};
  for (s->unread = mw_read(mw_buf_slice(&s->reports)); mw_left(&s->unread) > 0;) read_report(L, &h);
  lua_pushinteger(L, h.count);
  lua_pushinteger(L, (lua_Integer)s->reports.size);
  lua_pushinteger(L, h.failures);
  lua_pushinteger(L, h.failed);
  return 4;
}

/* The file and line that began it. */
static int origin(lua_State *L) {
  mw_push_site(L, ((const stream *)luaL_checkudata(L, 1, STREAM))->site);
  return 1;
}

/* (length): a table with room for that many items. */
static int new_list(lua_State *L) {
  lua_Integer length = luaL_checkinteger(L, 1);
  lua_createtable(L, length < LONGEST_IN_ADVANCE ? (int)length : LONGEST_IN_ADVANCE, 0);
  return 1;
}

void mw_open_stream(lua_State *L) {
  static const luaL_Reg methods[] = {
      {"push", push},         {"feed", feed},          {"flush", flush},
      {"collect", collect},   {"close", close_stream}, {"__close", close_stream},
      {"__gc", close_stream}, {"origin", origin},      {NULL, NULL}};
  static const luaL_Reg functions[] = {
      {"stream", open_stream}, {"new_list", new_list}, {NULL, NULL}};
  mw_define_type(L, STREAM, "Stream", methods);
  mw_define_functions(L, functions);
}
