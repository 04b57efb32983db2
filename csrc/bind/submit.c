/* Turning a function, its arguments and a view's options into a call. */
#include <math.h>

#include "bind/state.h"
#include "codec/likeness.h"
#include "engine/brood.h"

enum { TERMS_ENGINE = 1, TERMS_AFTER };

static double number_field(lua_State *L, const char *name) {
  return mw_number_field(L, 2, name, 0);
}

static mw_room room_field(lua_State *L) {
  return (mw_room){(uint32_t)number_field(L, "cores"), (uint64_t)number_field(L, "memory")};
}

static uint16_t count_field(lua_State *L, const char *name) {
  return (uint16_t)fmin(number_field(L, name), MW_UNLIMITED);
}

/* To a task, its own tasks and its calls of actors are of one pool. */
static mw_call *in_same_pool(lua_State *L, const mw_terms_box *terms, int index, mw_call *call) {
  if (mw_call_master(call) == terms->engine->master) return call;
  if (!terms->engine->nested)
    mw_blame(L, "a task cannot depend on a future of another pool; pass what its :get() returns");
  return mw_mirror_future(L, index, terms->options);
}

/* (engine, options, groups' ids packed as native 32-bit numbers, futures to wait for, digest) */
static int new_terms(lua_State *L) {
  mw_engine *engine = mw_check_engine(L, 1);
  mw_slice groups = mw_check_slice(L, 3);
  mw_key digest = mw_to_key(L, 5);
  lua_settop(L, 5);
  size_t after = lua_rawlen(L, 4);
  mw_terms_box *box = lua_newuserdatauv(L, sizeof *box + after * sizeof box->after[0], TERMS_AFTER);
  *box = (mw_terms_box){.engine = engine, .digest = digest, .after_count = after};
  luaL_setmetatable(L, MW_TERMS);
  lua_pushvalue(L, 1);
  lua_setiuservalue(L, -2, TERMS_ENGINE);
  lua_createtable(L, (int)after, 0);
  lua_pushvalue(L, -1);
  lua_setiuservalue(L, -3, TERMS_AFTER);
  lua_replace(L, 5);
  box->has_cost = mw_number_field(L, 2, "cost", -1) >= 0;
  if (lua_getfield(L, 2, "name") == LUA_TSTRING && engine->history)
    box->name = mw_likeness(L, &mw_state_of(L)->codec, lua_gettop(L), 1);
  mw_terms terms = {.groups = (const mw_group_id *)(const void *)groups.data,
                    .group_count = groups.size / sizeof(mw_group_id),
                    .priority = number_field(L, "priority"),
                    .timeout = number_field(L, "timeout"),
                    .cost = number_field(L, "cost"),
                    .bytes = number_field(L, "_bytes"),
                    .deadline = mw_number_field(L, 2, "deadline", INFINITY),
                    .inner_deadline = mw_number_field(L, 2, "_inner_deadline", INFINITY),
                    .retries = count_field(L, "retries"),
                    .max_crashes = count_field(L, "max_crashes"),
                    .name = luaL_optstring(L, -1, "")};
  terms.siting = (mw_siting){(uint32_t)number_field(L, "_home"), (uint32_t)number_field(L, "_site"),
                             (uint32_t)number_field(L, "_width")};
  if (lua_getfield(L, 2, "_wanted") == LUA_TSTRING) terms.wanted = mw_check_slice(L, -1);
  terms.is_foreign = lua_getfield(L, 2, "_is_foreign") && lua_toboolean(L, -1);
  lua_pop(L, 2);
  if (!engine->nested) terms.room = room_field(L);
  box->options = mw_options_new(engine->master, &terms);
  if (!box->options) mw_out_of_memory(L);
  lua_pop(L, 1);
  for (size_t i = 0; i < after; i++) {
    lua_rawgeti(L, 4, (lua_Integer)i + 1);
    box->after[i] = (mw_dependency){in_same_pool(L, box, lua_gettop(L), mw_to_call(L, -1)), 0};
    lua_rawseti(L, 5, (lua_Integer)i + 1);
  }
  return 1;
}

static int release_terms(lua_State *L) {
  mw_terms_box *box = luaL_checkudata(L, 1, MW_TERMS);
  if (box->options) mw_options_release(box->options);
  box->options = NULL;
  return 0;
}

/* The engine's user values keep the strings, so no other can have their addresses. */
bool mw_has_context(lua_State *L, const mw_engine *engine) {
  const mw_state *state = mw_state_of(L);
  int top = lua_gettop(L);
  bool is_table = lua_rawgeti(L, LUA_REGISTRYINDEX, state->package) == LUA_TTABLE;
  bool same = engine->registrations == state->registrations;
  for (int i = 0; i < 2 && is_table; i++) {
    lua_rawgeti(L, LUA_REGISTRYINDEX, state->path_keys[i]);
    lua_rawget(L, top + 1);
    same &= lua_topointer(L, -1) == engine->paths[i];
  }
  lua_settop(L, top);
  return same;
}

/* Workers follow the master's search paths and its registered classes. */
static void update_context(lua_State *L, const mw_engine *engine) {
  if (engine->is_inline || mw_has_context(L, engine)) return;
  mw_push_hook(L, &mw_state_of(L)->codec, "update_context");
  lua_getiuservalue(L, -2, MW_ENGINE_POOL);
  lua_call(L, 1, 0);
}

mw_terms_box *mw_push_terms(lua_State *L, int index, const char *verb) {
  const mw_state *state = mw_state_of(L);
  lua_rawgeti(L, LUA_REGISTRYINDEX, state->terms_key);
  if (lua_istable(L, index)) lua_rawget(L, index);
  mw_terms_box *terms = mw_test_type(L, -1, state->terms_type);
  if (!terms) {
    mw_blame(L, "calling '%s' on bad self (pool expected; use 'pool:%s(...)')", verb, verb);
    return NULL;
  }
  if (!terms->options || terms->engine->closed) mw_blame(L, "the pool is closed");
  lua_getiuservalue(L, -1, TERMS_ENGINE);
  update_context(L, terms->engine);
  return terms;
}

mw_manner mw_manner_of(const mw_engine *engine, const char *label, lua_Integer number) {
  return (mw_manner){.label = label,
                     .number = number,
                     .limit = engine->limit,
                     .linked = true,
                     .by_user = true,
                     .in_process = engine->is_inline,
                     .departs = engine->departs};
}

/* The top bits leave room for items, and make it non-zero. */
static uint64_t stream_of(uint64_t parent, uint64_t identity) {
  return mw_mix(parent + identity) >> 2 | (uint64_t)1 << 62;
}

/* The random stream of the next call, whose number is its identity; or 0. */
static uint64_t next_stream(const mw_state *state, mw_engine *engine) {
  uint64_t parent = engine->seed, *calls = &engine->calls;
  if (engine->nested && state->task && state->task->random) {
    parent = mw_mix(~state->task->random);
    calls = &state->task->children;
  } else if (!engine->seeded) {
    return 0;
  }
  return stream_of(parent, ++*calls);
}

mw_plan mw_push_plan(lua_State *L, const mw_terms_box *terms, int index, const char *verb) {
  mw_state *state = mw_state_of(L);
  mw_blob *callee = mw_push_callee(L, state, terms->engine, index, verb);
  return (mw_plan){.options = terms->options,
                   .callee = callee,
                   .random = next_stream(state, terms->engine),
                   .site = mw_site(L, state)};
}

bool mw_gather_dependencies(lua_State *L, const mw_terms_box *terms, int first, int count,
                            mw_buf *dependencies) {
  dependencies->size = 0;
  mw_put(dependencies, terms->after, terms->after_count * sizeof terms->after[0]);
  size_t plain = dependencies->size;
  for (int i = 0; i < count; i++) {
    mw_call *call = mw_to_call(L, first + i);
    if (!call) continue;
    call = in_same_pool(L, terms, first + i, call);
    mw_put(dependencies, &(mw_dependency){call, (uint32_t)i + 1}, sizeof(mw_dependency));
  }
  if (dependencies->failed) mw_out_of_memory(L);
  return dependencies->size > plain;
}

int mw_copy_without_futures(lua_State *L, int first, int count) {
  mw_need_stack(L, count + LUA_MINSTACK, "too many arguments");
  for (int i = 0; i < count; i++) {
    if (mw_to_call(L, first + i))
      lua_pushnil(L);
    else
      lua_pushvalue(L, first + i);
  }
  return lua_gettop(L) - count + 1;
}

mw_input mw_input_of(const mw_parcel *parcel) {
  return (mw_input){.bytes = mw_buf_slice(&parcel->bytes),
                    .needs = mw_needs_in(&parcel->needs),
                    .dependencies = (const mw_dependency *)(void *)parcel->extra.data,
                    .dependency_count = parcel->extra.size / sizeof(mw_dependency)};
}

/* What is the same for any task of a call. */
typedef struct {
  const mw_terms_box *terms;
  int engine; /* on the stack */
  mw_plan plan;
  mw_key key;
  mw_identity identity; /* with a history */
} intent;

static inline mw_call *submit_input(const mw_terms_box *terms, const mw_plan *plan,
                                    const mw_identity *identity, const mw_input *input) {
  if (!terms->engine->history) return mw_call_submit(plan, input);
  mw_forecast forecast = mw_forecast_under(terms, &identity->family, identity->arguments);
  mw_input known = *input;
  known.family = &identity->family;
  known.arguments = &identity->arguments;
  known.forecast = &forecast;
  return mw_call_submit(plan, &known);
}

static void identify(lua_State *L, intent *to, int function, int first, int count) {
  to->identity.family = mw_family_of(L, to->terms, function, to->plan.callee);
  to->identity.arguments = mw_likeness(L, &mw_state_of(L)->codec, first, count);
}

static mw_call *submit_any(lua_State *L, const intent *to, int first, int count) {
  mw_codec *codec = &mw_state_of(L)->codec;
  mw_parcel *parcel = mw_parcel_take(L, codec);
  int parcel_index = lua_gettop(L);
  if (mw_gather_dependencies(L, to->terms, first, count, &parcel->extra))
    first = mw_copy_without_futures(L, first, count);
  mw_manner manner =
      mw_manner_of(to->terms->engine, to->plan.watched ? "the task" : "argument #%d", 1);
  mw_encode(L, codec, parcel, first, count, &manner);
  mw_input input = mw_input_of(parcel);
  mw_key key = mw_key_of_task(L, to->engine, to->key, to->plan.random, first, count, input.bytes);
  if (to->terms->engine->keyed) input.keys = &key;
  mw_call *call = submit_input(to->terms, &to->plan, &to->identity, &input);
  lua_settop(L, parcel_index);
  mw_parcel_return(L, codec, parcel_index);
  return call;
}

/* Pushes the future. No Lua can run while a few plain arguments are encoded and hashed, so one
 * buffer serves all calls. */
static inline mw_call *push_submitted(lua_State *L, const intent *to, int first, int count) {
  enum { FEW_BYTES = 4096 };
  mw_state *state = mw_state_of(L);
  const mw_engine *engine = to->terms->engine;
  mw_future *future = mw_future_new(L, state, to->engine);
  mw_buf *plain = &state->plain_arguments;
  mw_buf_reset(plain);
  if (mw_encode_plain(L, plain, first, count,
                      engine->limit < FEW_BYTES ? engine->limit : FEW_BYTES)) {
    mw_key key;
    mw_input input = {.bytes = mw_buf_slice(plain),
                      .dependencies = to->terms->after,
                      .dependency_count = to->terms->after_count,
                      .keys = engine->keyed ? &key : NULL};
    if (engine->keyed)
      key = mw_key_of_task(L, to->engine, to->key, to->plan.random, first, count, input.bytes);
    future->call = submit_input(to->terms, &to->plan, &to->identity, &input);
  } else {
    future->call = submit_any(L, to, first, count);
  }
  if (!future->call && engine->closed) mw_blame(L, "the pool is closed");
  if (!future->call) mw_out_of_memory(L);
  mw_weigh(L, state);
  return future->call;
}

/* (view, function, ...) */
static int submit(lua_State *L) {
  enum { FUNCTION = 2, ARGUMENTS };
  int count = lua_gettop(L) - FUNCTION;
  if (count < 0) lua_settop(L, FUNCTION);
  mw_terms_box *terms = mw_push_terms(L, 1, "submit");
  intent to = {.terms = terms, .engine = lua_gettop(L)};
  to.plan = mw_push_plan(L, terms, FUNCTION, "submit");
  if (terms->engine->keyed)
    to.key = mw_key_of_callee(L, terms, to.engine, FUNCTION, to.plan.callee);
  if (terms->engine->history) identify(L, &to, FUNCTION, ARGUMENTS, count);
  bool is_lazy = terms->engine->nested && mw_adopt(mw_state_of(L), terms->engine);
  mw_call *call = push_submitted(L, &to, ARGUMENTS, count);
  if (terms->engine->nested) mw_run_if_due(L, to.engine, call, is_lazy);
  return 1;
}

/* (view, sealed function, its digest, identity, rank or nil, task, the user's function): a driver's
 * task. Returns its future, and the subject of the news of its settling. */
static int add(lua_State *L) {
  enum { CALLEE = 2, DIGEST, IDENTITY, RANK, TASK, FUNCTION };
  lua_settop(L, FUNCTION);
  const mw_terms_box *terms = mw_push_terms(L, 1, "add");
  const mw_engine *engine = terms->engine;
  intent to = {
      .terms = terms, .engine = lua_gettop(L), .key = mw_key_of_call(terms, mw_to_key(L, DIGEST))};
  uint64_t random =
      engine->seeded ? stream_of(engine->seed, (uint64_t)lua_tointeger(L, IDENTITY)) : 0;
  to.plan = (mw_plan){.options = terms->options,
                      .callee = mw_opt_blob(L, CALLEE),
                      .random = random,
                      .site = mw_site(L, mw_state_of(L)),
                      .watched = true,
                      .is_ranked = !lua_isnil(L, RANK),
                      .rank = lua_tonumber(L, RANK)};
  if (engine->history) identify(L, &to, FUNCTION, TASK, 1);
  lua_pushinteger(L, (lua_Integer)(uintptr_t)push_submitted(L, &to, TASK, 1));
  return 2;
}

/* (view, sealed function, the job as its argument, permit, key, stored results, rank, pauses,
 * identity), of which all from the permit on may be nil. Returns its future. */
static int submit_job(lua_State *L) {
  enum { CALLEE = 2, JOB, PERMIT, KEY, STORED, RANK, PAUSES, IDENTITY };
  lua_settop(L, IDENTITY);
  mw_identity identity = lua_isnil(L, IDENTITY) ? (mw_identity){0} : mw_check_identity(L, IDENTITY);
  mw_state *state = mw_state_of(L);
  const mw_terms_box *terms = mw_push_terms(L, 1, "exec");
  int engine = lua_gettop(L);
  mw_plan plan = {.options = terms->options,
                  .callee = mw_opt_blob(L, CALLEE),
                  .site = mw_site(L, state),
                  .is_ranked = !lua_isnil(L, RANK),
                  .rank = lua_tonumber(L, RANK),
                  .pauses = lua_toboolean(L, PAUSES)};
  bool is_lazy = terms->engine->nested && mw_adopt(state, terms->engine);
  /* Its paths are of this machine, and only the master's own can serve files. */
  plan.stays = is_lazy && mw_agent_is_remote(state->task->patron);
  if (!lua_isnil(L, PERMIT)) {
    mw_handle_of_new_blob(L, &state->codec, mw_check_slice(L, PERMIT), MW_NO_NEEDS);
    plan.permit = mw_opt_blob(L, -1);
  }
  mw_future *future = mw_future_new(L, state, engine);
  mw_parcel *parcel = mw_parcel_take(L, &state->codec);
  int parcel_index = lua_gettop(L);
  mw_gather_dependencies(L, terms, JOB, 0, &parcel->extra);
  mw_manner manner = mw_manner_of(terms->engine, "the command", 0);
  mw_encode(L, &state->codec, parcel, JOB, 1, &manner);
  mw_input input = mw_input_of(parcel);
  mw_key key = mw_to_key(L, KEY);
  if (terms->engine->keyed && plan.permit) input.keys = &key;
  if (!lua_isnil(L, STORED)) input.stored = mw_check_slice(L, STORED);
  future->call = submit_input(terms, &plan, &identity, &input);
  lua_settop(L, parcel_index);
  mw_parcel_return(L, &state->codec, parcel_index);
  if (!future->call) mw_out_of_memory(L);
  mw_weigh(L, state);
  if (terms->engine->nested) mw_run_if_due(L, engine, future->call, is_lazy);
  lua_settop(L, parcel_index - 1);
  return 1;
}

/* (view, actor's id, its constructor or the sealed name of a method, ...): a future. It has no key,
 * since its results depend on all the calls before it. */
static int submit_to_actor(lua_State *L) {
  enum { ID = 2, CALLEE, ARGUMENTS };
  mw_state *state = mw_state_of(L);
  int first = ARGUMENTS, count = lua_gettop(L) - CALLEE;
  uint64_t id = (uint64_t)luaL_checkinteger(L, ID);
  mw_role role = lua_isfunction(L, CALLEE) ? MW_CONSTRUCTOR : MW_METHOD;
  const mw_terms_box *terms = mw_push_terms(L, 1, "actor");
  int engine = lua_gettop(L);
  mw_plan plan = {.options = terms->options, .site = mw_site(L, state)};
  plan.callee = role == MW_METHOD ? mw_opt_blob(L, CALLEE)
                                  : mw_push_callee(L, state, terms->engine, CALLEE, "actor");
  plan.random = next_stream(state, terms->engine);
  mw_future *future = mw_future_new(L, state, engine);
  mw_parcel *parcel = mw_parcel_take(L, &state->codec);
  int parcel_index = lua_gettop(L);
  if (mw_gather_dependencies(L, terms, first, count, &parcel->extra))
    first = mw_copy_without_futures(L, first, count);
  mw_manner manner = mw_manner_of(terms->engine, "argument #%d", 1);
  mw_encode(L, &state->codec, parcel, first, count, &manner);
  mw_input input = mw_input_of(parcel);
  future->call =
      terms->engine->is_envoy
          ? mw_envoy_submit(id, role, state->task ? state->task->context : 0, &plan, &input)
          : mw_actor_submit(id, role, &plan, &input);
  lua_settop(L, parcel_index);
  mw_parcel_return(L, &state->codec, parcel_index);
  if (!future->call && terms->engine->closed) mw_blame(L, "the pool is closed");
  if (!future->call) mw_out_of_memory(L);
  mw_weigh(L, state);
  return 1;
}

/* (view, future, rank or nil) */
static int amend(lua_State *L) {
  lua_settop(L, 3);
  const mw_terms_box *terms = mw_push_terms(L, 1, "amend");
  mw_call *call = mw_to_call(L, 2);
  luaL_argcheck(L, call && mw_call_master(call) == terms->engine->master, 2,
                "this pool's future expected");
  mw_plan plan = {
      .options = terms->options, .is_ranked = !lua_isnil(L, 3), .rank = lua_tonumber(L, 3)};
  if (!mw_call_amend(call, &plan)) mw_out_of_memory(L);
  return 0;
}

static int refer_to_text(lua_State *L, const char *text) {
  lua_pushstring(L, text);
  return luaL_ref(L, LUA_REGISTRYINDEX);
}

void mw_open_submit(lua_State *L) {
  static const luaL_Reg methods[] = {{"__gc", release_terms}, {NULL, NULL}};
  static const luaL_Reg functions[] = {{"terms", new_terms}, {"submit", submit},
                                       {"add", add},         {"submit_job", submit_job},
                                       {"amend", amend},     {"submit_to_actor", submit_to_actor},
                                       {NULL, NULL}};
  mw_define_type(L, MW_TERMS, "Terms", methods);
  mw_define_functions(L, functions);
  mw_state *state = lua_touserdata(L, 1);
  state->terms_type = mw_refer_to_type(L, MW_TERMS);
  state->terms_key = refer_to_text(L, "_terms");
  state->path_keys[0] = refer_to_text(L, "path");
  state->path_keys[1] = refer_to_text(L, "cpath");
}
