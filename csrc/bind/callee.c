/* Encoding a task's function. Its captures must be read at every call, but what is unchanged need
 * not be sent again, nor even be encoded again. */
#include "bind/state.h"
#include "codec/readings.h"

/* A capture this large draws a warning if it is submitted repeatedly. */
enum { LARGE_CAPTURE = 64 << 10 };

/* Pushes the handle of the last callee that had this function's code. */
static mw_handle *push_last_callee(lua_State *L, const mw_state *state, int function) {
  lua_rawgeti(L, LUA_REGISTRYINDEX, state->callees);
  if (mw_look_up(L, &state->codec, MW_KNOWN, function) != LUA_TUSERDATA) lua_copy(L, function, -1);
  lua_pushvalue(L, -1); /* callees, key, key */
  if (lua_rawget(L, -3) == LUA_TNIL) {
    lua_pop(L, 1);
    mw_handle_new(L);
    lua_pushvalue(L, -2);
    lua_pushvalue(L, -2);
    lua_rawset(L, -5);
  }
  lua_replace(L, -3);
  lua_pop(L, 1);
  return lua_touserdata(L, -1);
}

/* What a function's encoding depends on besides its readings. */
static unsigned circumstances(const mw_state *state, const mw_engine *engine) {
  return (unsigned)state->registrations << 3 | engine->departs << 2 | engine->nested << 1 |
         engine->is_inline;
}

/* A memo is a handle whose user value holds the readings that its blob was made from. */
static mw_blob *push_memo(lua_State *L, const mw_state *state, const mw_engine *engine,
                          int function) {
  int top = lua_gettop(L);
  lua_rawgeti(L, LUA_REGISTRYINDEX, state->memos);
  lua_pushvalue(L, function);
  lua_rawget(L, -2);
  const mw_handle *memo = lua_touserdata(L, -1);
  bool holds = memo && memo->blob && memo->stamp == circumstances(state, engine) &&
               memo->blob->size <= engine->limit && lua_getiuservalue(L, -1, 1) == LUA_TTABLE &&
               mw_readings_hold(L, top + 3);
  if (holds) lua_copy(L, top + 2, top + 1);
  lua_settop(L, top + holds);
  return holds ? memo->blob : NULL;
}

static void keep_memo(lua_State *L, const mw_state *state, const mw_engine *engine, int function,
                      int readings, mw_blob *blob) {
  lua_rawgeti(L, LUA_REGISTRYINDEX, state->memos);
  lua_pushvalue(L, function);
  mw_handle *memo = mw_handle_new(L);
  *memo = (mw_handle){.blob = mw_blob_retain(blob), .stamp = circumstances(state, engine)};
  lua_pushvalue(L, readings);
  lua_setiuservalue(L, -2, 1);
  lua_rawset(L, -3);
  lua_pop(L, 1);
}

static void note_large(lua_State *L, const mw_state *state, int function) {
  mw_push_hook(L, &state->codec, "large_capture");
  lua_pushvalue(L, function);
  lua_call(L, 1, 0);
}

/* Readings are taken only when a function comes twice in a row with the same result, since they
 * are wasted on one that keeps changing. */
static mw_blob *push_encoded(lua_State *L, mw_state *state, const mw_engine *engine, int function,
                             bool warns) {
  int top = lua_gettop(L);
  mw_manner manner = mw_manner_of(engine, "the task's function", 0);
  manner.watchful = !engine->is_inline || (engine->nested && !engine->departs);
  if (state->steady_callee == lua_topointer(L, function)) {
    lua_newtable(L);
    manner.readings = top + 1;
  }
  mw_parcel *parcel = mw_parcel_take(L, &state->codec);
  int parcel_index = lua_gettop(L);
  mw_encode(L, &state->codec, parcel, function, 1, &manner);
  mw_handle *last = push_last_callee(L, state, function);
  mw_slice bytes = mw_buf_slice(&parcel->bytes);
  bool unchanged = last->blob && mw_blob_equals(last->blob, bytes, mw_needs_in(&parcel->needs));
  if (!unchanged) {
    mw_blob_release(last->blob);
    last->blob = mw_blob_new(bytes, mw_needs_in(&parcel->needs));
    if (!last->blob) mw_out_of_memory(L);
  }
  bool steady = unchanged && !parcel->has_unread_parts && bytes.size < LARGE_CAPTURE;
  state->steady_callee = steady ? lua_topointer(L, function) : NULL;
  /* Lua may run from here on, and a finalizer could submit the same code with other captures. */
  mw_blob_assign(&parcel->kept, last->blob);
  if (steady && manner.readings) keep_memo(L, state, engine, function, top + 1, parcel->kept);
  if (warns && bytes.size >= LARGE_CAPTURE) note_large(L, state, function);
  mw_blob *blob = mw_handle_for(L, &state->codec, parcel->kept)->blob;
  mw_parcel_return(L, &state->codec, parcel_index);
  lua_copy(L, -1, top + 1);
  lua_settop(L, top + 1);
  return blob;
}

static bool is_callable(lua_State *L, int index) {
  if (lua_isfunction(L, index)) return true;
  if (luaL_getmetafield(L, index, "__call") == LUA_TNIL) return false;
  lua_pop(L, 1);
  return true;
}

mw_blob *mw_push_callee(lua_State *L, mw_state *state, const mw_engine *engine, int index,
                        const char *verb) {
  mw_blob *blob = push_memo(L, state, engine, index);
  if (blob) return blob;
  if (!is_callable(L, index))
    mw_blame(L, "bad argument #1 to '%s' (function expected, got %s)", verb,
             luaL_typename(L, index));
  return push_encoded(L, state, engine, index, strcmp(verb, "submit") == 0);
}
