/* The codec as Lua sees it: strings of bytes, and shared values. */
#include "bind/state.h"

/* What `mw.encode` returns is this, a version, and a message. */
static const char MAGIC[] = "\x1bMW";
enum { MAGIC_BYTES = sizeof MAGIC - 1, FORMAT_VERSION = 1 };

/* Steps would not do: in generational mode they never reach a future that has grown old. Waiting
 * for the growth to match all that is live keeps the cost in proportion. */
void mw_weigh(lua_State *L, mw_state *state) {
  enum { LEAST_GROWTH = 4 << 20 };
  size_t total = mw_blob_total();
  if (total < state->blobs_kept) state->blobs_kept = total;
  size_t growth = total - state->blobs_kept;
  if (growth < LEAST_GROWTH + state->blobs_kept || lua_gc(L, LUA_GCISRUNNING) != 1) return;
  if (growth / 1024 < (size_t)lua_gc(L, LUA_GCCOUNT)) return;
  lua_gc(L, LUA_GCCOLLECT);
  state->blobs_kept = mw_blob_total();
}

static int encode_from(lua_State *L, int first, const mw_manner *manner, bool marked) {
  mw_codec *codec = &mw_state_of(L)->codec;
  int count = lua_gettop(L) - first + 1;
  mw_parcel *parcel = mw_parcel_take(L, codec);
  if (marked) {
    mw_put(&parcel->bytes, MAGIC, MAGIC_BYTES);
    mw_put_byte(&parcel->bytes, FORMAT_VERSION);
  }
  mw_encode(L, codec, parcel, first, count, manner);
  mw_push_slice(L, mw_buf_slice(&parcel->bytes));
  mw_parcel_return(L, codec, -2);
  return 1;
}

static int encode(lua_State *L) {
  mw_manner manner = {.label = "argument #%d", .number = 1, .limit = SIZE_MAX, .by_user = true};
  return encode_from(L, 1, &manner, true);
}

/* (label, ...): the same as `encode`. */
static int encode_as(lua_State *L) {
  mw_manner manner = {.label = luaL_checkstring(L, 1), .limit = SIZE_MAX, .by_user = true};
  return encode_from(L, 2, &manner, true);
}

/* (label, limit, ...): a bare message. */
static int pack(lua_State *L) {
  mw_manner manner = {.label = luaL_checkstring(L, 1), .limit = (size_t)luaL_checkinteger(L, 2)};
  return encode_from(L, 3, &manner, false);
}

/* (message, whether it brings the classes in it up to date) */
static int unpack(lua_State *L) {
  mw_arrival arrival = {.refresh = lua_toboolean(L, 2)};
  return mw_decode(L, &mw_state_of(L)->codec, mw_check_slice(L, 1), &arrival);
}

static int make_class(lua_State *L) {
  luaL_checktype(L, 1, LUA_TTABLE);
  mw_make_class(L, &mw_state_of(L)->codec, 1);
  return 0;
}

static int decode(lua_State *L) {
  if (lua_type(L, 1) != LUA_TSTRING)
    mw_blame(L, "bad argument #1 to 'decode' (string expected, got %s)", luaL_typename(L, 1));
  mw_reader in = mw_read(mw_check_slice(L, 1));
  mw_slice magic = mw_get(&in, MAGIC_BYTES);
  int version = (int)mw_get_byte(&in);
  if (in.failed || memcmp(magic.data, MAGIC, MAGIC_BYTES) != 0)
    mw_blame(L, "bad argument #1 to 'decode' (not made by mw.encode)");
  if (version != FORMAT_VERSION)
    mw_blame(L, "bad argument #1 to 'decode' (format %d; this mwlua reads format %d)", version,
             (int)FORMAT_VERSION);
  return mw_decode(L, &mw_state_of(L)->codec, mw_get(&in, mw_left(&in)), &(mw_arrival){0});
}

/* (label, limit, in_process, value, watchful): a handle. */
static int seal(lua_State *L) {
  mw_codec *codec = &mw_state_of(L)->codec;
  mw_manner manner = {.label = luaL_checkstring(L, 1),
                      .limit = (size_t)luaL_checkinteger(L, 2),
                      .linked = true,
                      .by_user = true,
                      .watchful = lua_toboolean(L, 5),
                      .in_process = lua_toboolean(L, 3)};
  lua_settop(L, 4);
  mw_parcel *parcel = mw_parcel_take(L, codec);
  mw_encode(L, codec, parcel, 4, 1, &manner);
  mw_handle_of_new_blob(L, codec, mw_buf_slice(&parcel->bytes), mw_needs_in(&parcel->needs));
  mw_parcel_return(L, codec, -2);
  mw_weigh(L, mw_state_of(L));
  return 1;
}

static mw_handle *check_handle(lua_State *L, int index, const char *method) {
  mw_handle *handle = luaL_testudata(L, index, MW_HANDLE);
  if (!handle || !handle->blob)
    mw_blame(L, "calling '%s' on bad self (shared value expected; use ':%s()')", method, method);
  return handle;
}

mw_blob *mw_opt_blob(lua_State *L, int index) {
  return lua_isnoneornil(L, index) ? NULL
                                   : ((mw_handle *)luaL_checkudata(L, index, MW_HANDLE))->blob;
}

/* A class that the running task brought along is at least as new as the one in a shared value. */
static void push_shared(lua_State *L, mw_state *state, int index) {
  mw_handle *handle = lua_touserdata(L, index);
  if (handle->decoded) {
    lua_getiuservalue(L, index, 1);
    return;
  }
  mw_arrival arrival = {.needs = mw_blob_needs(handle->blob),
                        .refresh = state->task && !state->task->has_foreign_class};
  int top = lua_gettop(L);
  mw_decode(L, &state->codec, mw_blob_bytes(handle->blob), &arrival);
  lua_settop(L, top + 1);
  lua_pushvalue(L, -1);
  lua_setiuservalue(L, index, 1);
  handle->decoded = true;
}

static int get(lua_State *L) {
  check_handle(L, 1, "get");
  push_shared(L, mw_state_of(L), 1);
  return 1;
}

/* (handle): a fresh copy of its value, which it does not keep. */
static int unseal(lua_State *L) {
  const mw_blob *blob = check_handle(L, 1, "get")->blob;
  return mw_decode(L, &mw_state_of(L)->codec, mw_blob_bytes(blob),
                   &(mw_arrival){.needs = mw_blob_needs(blob)});
}

static int are_same(lua_State *L) {
  const mw_blob *a = check_handle(L, 1, "get")->blob, *b = check_handle(L, 2, "get")->blob;
  lua_pushboolean(L, mw_blob_equals(a, mw_blob_bytes(b), mw_blob_needs(b)));
  return 1;
}

static int size_of(lua_State *L) {
  lua_pushinteger(L, (lua_Integer)check_handle(L, 1, "size")->blob->size);
  return 1;
}

/* The names of the globals that a function which has been encoded may use, and the number of its
 * _ENV upvalue at [0]. */
static int globals_of(lua_State *L) {
  if (mw_look_up(L, &mw_state_of(L)->codec, MW_KNOWN, 1) != LUA_TUSERDATA) return 0;
  lua_getiuservalue(L, -1, 1);
  return 1;
}

static int count_registration(lua_State *L) {
  mw_state_of(L)->registrations++;
  return 0;
}

void mw_open_value(lua_State *L) {
  static const luaL_Reg methods[] = {{"get", get}, {NULL, NULL}};
  static const luaL_Reg functions[] = {
      {"encode", encode},   {"encode_as", encode_as},   {"decode", decode},
      {"pack", pack},       {"unpack", unpack},         {"seal", seal},
      {"unseal", unseal},   {"are_same", are_same},     {"make_class", make_class},
      {"size_of", size_of}, {"globals_of", globals_of}, {"count_registration", count_registration},
      {NULL, NULL}};
  mw_define_type(L, MW_HANDLE, "Share", methods);
  mw_define_functions(L, functions);
}
