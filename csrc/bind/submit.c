/* Turning a function, its arguments and a view's options into a call. */
#include <math.h>

#include "bind/state.h"

/* A capture this large draws a warning if it is submitted repeatedly. */
enum { LARGE_CAPTURE = 64 << 10 };
enum { TERMS_ENGINE = 1, TERMS_AFTER };

void mw_weigh(lua_State *L, size_t bytes) {
  if (bytes >= 1024 && lua_gc(L, LUA_GCISRUNNING) == 1)
    lua_gc(L, LUA_GCSTEP, (int)(bytes / 1024 < INT32_MAX ? bytes / 1024 : INT32_MAX));
}

static double number_field(lua_State *L, const char *name) {
  lua_getfield(L, 2, name);
  double number = lua_tonumber(L, -1);
  lua_pop(L, 1);
  return number;
}

static uint16_t count_field(lua_State *L, const char *name) {
  return (uint16_t)fmin(number_field(L, name), MW_UNLIMITED);
}

static void check_same_pool(lua_State *L, const mw_engine *engine, const mw_call *call) {
  if (mw_call_master(call) != engine->master)
    mw_blame(L, "a task cannot depend on a future of another pool; pass what its :get() returns");
}

/* (engine, options, groups' ids packed as native 32-bit numbers, futures to wait for) */
static int new_terms(lua_State *L) {
  mw_engine *engine = mw_check_engine(L, 1);
  mw_slice groups = mw_check_slice(L, 3);
  size_t after = lua_rawlen(L, 4);
  mw_terms_box *box = lua_newuserdatauv(L, sizeof *box + after * sizeof box->after[0], TERMS_AFTER);
  *box = (mw_terms_box){.engine = engine, .after_count = after};
  luaL_setmetatable(L, MW_TERMS);
  lua_pushvalue(L, 1);
  lua_setiuservalue(L, -2, TERMS_ENGINE);
  lua_pushvalue(L, 4);
  lua_setiuservalue(L, -2, TERMS_AFTER);
  for (size_t i = 0; i < after; i++, lua_pop(L, 1)) {
    lua_rawgeti(L, 4, (lua_Integer)i + 1);
    box->after[i] = (mw_dependency){mw_to_call(L, -1), 0};
    check_same_pool(L, engine, box->after[i].call);
  }
  lua_getfield(L, 2, "name");
  mw_terms terms = {.groups = (const mw_group_id *)(const void *)groups.data,
                    .group_count = groups.size / sizeof(mw_group_id),
                    .priority = number_field(L, "priority"),
                    .timeout = number_field(L, "timeout"),
                    .cost = number_field(L, "cost"),
                    .retries = count_field(L, "retries"),
                    .max_crashes = count_field(L, "max_crashes"),
                    .name = luaL_optstring(L, -1, "")};
  box->options = mw_options_new(engine->master, &terms);
  if (!box->options) mw_out_of_memory(L);
  lua_pop(L, 1);
  return 1;
}

static int release_terms(lua_State *L) {
  mw_terms_box *box = luaL_checkudata(L, 1, MW_TERMS);
  if (box->options) mw_options_release(box->options);
  box->options = NULL;
  return 0;
}

static bool field_is_unchanged(lua_State *L, int engine, const char *name, int user_value) {
  lua_getfield(L, -1, name);
  lua_getiuservalue(L, engine, user_value);
  bool same = lua_rawequal(L, -1, -2);
  lua_pop(L, 2);
  return same;
}

/* Workers follow the master's search paths and its registered classes. */
bool mw_has_context(lua_State *L, int index) {
  const mw_state *state = mw_state_of(L);
  const mw_engine *engine = lua_touserdata(L, index);
  lua_rawgeti(L, LUA_REGISTRYINDEX, state->package);
  bool same = engine->registrations == state->registrations &&
              field_is_unchanged(L, index, "path", MW_ENGINE_PATH) &&
              field_is_unchanged(L, index, "cpath", MW_ENGINE_CPATH);
  lua_pop(L, 1);
  return same;
}

static void update_context(lua_State *L, int index) {
  if (((mw_engine *)lua_touserdata(L, index))->is_inline || mw_has_context(L, index)) return;
  mw_push_hook(L, &mw_state_of(L)->codec, "update_context");
  lua_getiuservalue(L, index, MW_ENGINE_POOL);
  lua_call(L, 1, 0);
}

mw_terms_box *mw_push_terms(lua_State *L, int index, const char *verb) {
  bool found = lua_istable(L, index) && lua_getfield(L, index, "_terms") == LUA_TUSERDATA;
  mw_terms_box *terms = found ? luaL_testudata(L, -1, MW_TERMS) : NULL;
  if (!terms) {
    mw_blame(L, "calling '%s' on bad self (pool expected; use 'pool:%s(...)')", verb, verb);
    return NULL;
  }
  if (!terms->options || terms->engine->closed) mw_blame(L, "the pool is closed");
  lua_getiuservalue(L, -1, TERMS_ENGINE);
  update_context(L, lua_gettop(L));
  return terms;
}

mw_manner mw_manner_of(const mw_engine *engine, const char *label, lua_Integer number) {
  return (mw_manner){.label = label,
                     .number = number,
                     .limit = engine->limit,
                     .linked = true,
                     .by_user = true,
                     .in_process = engine->is_inline};
}

/* Pushes the handle of the last callee that had this function's code, so that an unchanged one need
 * not be sent again. */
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

static mw_handle *push_callee(lua_State *L, mw_state *state, const mw_engine *engine,
                              int function) {
  mw_manner manner = mw_manner_of(engine, "the task's function", 0);
  manner.watchful = !engine->is_inline;
  mw_parcel *parcel = mw_parcel_take(L, &state->codec);
  mw_encode(L, &state->codec, parcel, function, 1, &manner);
  mw_handle *last = push_last_callee(L, state, function);
  mw_slice bytes = mw_buf_slice(&parcel->bytes);
  mw_needs needs = mw_needs_in(&parcel->needs);
  if (!last->blob || !mw_blob_equals(last->blob, bytes, needs)) {
    mw_blob_release(last->blob);
    last->blob = mw_blob_new(bytes, needs);
    if (!last->blob) mw_out_of_memory(L);
  }
  mw_parcel_return(L, &state->codec, -2);
  return last;
}

static bool is_callable(lua_State *L, int index) {
  if (lua_isfunction(L, index)) return true;
  if (luaL_getmetafield(L, index, "__call") == LUA_TNIL) return false;
  lua_pop(L, 1);
  return true;
}

/* A call's number gives its stream. The top bits leave room for items, and make it non-zero. */
static uint64_t next_stream(const mw_state *state, mw_engine *engine) {
  uint64_t parent = engine->seed, *calls = &engine->calls;
  if (engine->nested && state->task && state->task->random) {
    parent = mw_mix(~state->task->random);
    calls = &state->task->children;
  } else if (!engine->seeded) {
    return 0;
  }
  return mw_mix(parent + ++*calls) >> 2 | (uint64_t)1 << 62;
}

/* Encoding the arguments can run Lua, which may submit the same function and so replace the last
 * callee. Hence the keeper. */
mw_plan mw_make_plan(lua_State *L, const mw_terms_box *terms, int index, const char *verb,
                     mw_parcel *keeper) {
  mw_state *state = mw_state_of(L);
  if (!is_callable(L, index))
    mw_blame(L, "bad argument #1 to '%s' (function expected, got %s)", verb,
             luaL_typename(L, index));
  mw_handle *callee = push_callee(L, state, terms->engine, index);
  mw_blob_assign(&keeper->kept, callee->blob);
  if (callee->blob->size >= LARGE_CAPTURE && strcmp(verb, "submit") == 0) {
    mw_push_hook(L, &state->codec, "large_capture");
    lua_pushvalue(L, index);
    lua_call(L, 1, 0);
  }
  lua_pop(L, 1);
  return (mw_plan){terms->options, keeper->kept, next_stream(state, terms->engine),
                   mw_site(L, state)};
}

bool mw_gather_dependencies(lua_State *L, const mw_terms_box *terms, int first, int count,
                            mw_buf *dependencies) {
  dependencies->size = 0;
  mw_put(dependencies, terms->after, terms->after_count * sizeof terms->after[0]);
  size_t plain = dependencies->size;
  for (int i = 0; i < count; i++) {
    mw_call *call = mw_to_call(L, first + i);
    if (!call) continue;
    check_same_pool(L, terms->engine, call);
    mw_put(dependencies, &(mw_dependency){call, (uint32_t)i + 1}, sizeof(mw_dependency));
  }
  if (dependencies->failed) mw_out_of_memory(L);
  return dependencies->size > plain;
}

int mw_copy_without_futures(lua_State *L, int first, int count) {
  luaL_checkstack(L, count + LUA_MINSTACK, "too many arguments");
  for (int i = 0; i < count; i++) {
    if (mw_to_call(L, first + i))
      lua_pushnil(L);
    else
      lua_pushvalue(L, first + i);
  }
  return lua_gettop(L) - count + 1;
}

mw_input mw_input_of(const mw_parcel *parcel) {
  return (mw_input){mw_buf_slice(&parcel->bytes), mw_needs_in(&parcel->needs),
                    (const mw_dependency *)(void *)parcel->extra.data,
                    parcel->extra.size / sizeof(mw_dependency)};
}

/* (view, function, ...) */
static int submit(lua_State *L) {
  enum { FUNCTION = 2, ARGUMENTS };
  mw_codec *codec = &mw_state_of(L)->codec;
  if (lua_gettop(L) < FUNCTION) lua_settop(L, FUNCTION);
  int count = lua_gettop(L) - FUNCTION, first = ARGUMENTS;
  const mw_terms_box *terms = mw_push_terms(L, 1, "submit");
  int engine = lua_gettop(L);
  mw_parcel *parcel = mw_parcel_take(L, codec);
  mw_plan plan = mw_make_plan(L, terms, FUNCTION, "submit", parcel);
  if (mw_gather_dependencies(L, terms, first, count, &parcel->extra))
    first = mw_copy_without_futures(L, first, count);
  mw_manner manner = mw_manner_of(terms->engine, "argument #%d", 1);
  mw_encode(L, codec, parcel, first, count, &manner);
  mw_future *future = mw_future_new(L, engine);
  mw_input input = mw_input_of(parcel);
  future->call = mw_call_submit(&plan, &input);
  if (!future->call && terms->engine->closed) mw_blame(L, "the pool is closed");
  if (!future->call) mw_out_of_memory(L);
  mw_parcel_return(L, codec, engine + 1);
  mw_weigh(L, mw_master_growth(terms->engine->master));
  if (terms->engine->nested) mw_await(L, engine, (mw_goal){.call = future->call}, INFINITY);
  return 1;
}

void mw_open_submit(lua_State *L) {
  static const luaL_Reg methods[] = {{"__gc", release_terms}, {NULL, NULL}};
  static const luaL_Reg functions[] = {{"terms", new_terms}, {"submit", submit}, {NULL, NULL}};
  mw_define_type(L, MW_TERMS, "Terms", methods);
  mw_define_functions(L, functions);
}
