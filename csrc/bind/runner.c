/* A worker's loop over the master's orders. */
#include "bind/runner.h"

#include <errno.h>
#include <stdio.h>

#include "engine/brood.h"
#include "os/system.h"

enum { RUNNER_BLOBS = 1, RUNNER_ENGINE };

static mw_runner *push_runner(lua_State *L) {
  mw_runner *runner = lua_newuserdatauv(L, sizeof *runner, RUNNER_ENGINE);
  *runner = (mw_runner){.limit = SIZE_MAX};
  luaL_setmetatable(L, MW_RUNNER);
  lua_newtable(L);
  lua_setiuservalue(L, -2, RUNNER_BLOBS);
  return runner;
}

static int is_expected(lua_State *L) {
  lua_pushboolean(L, mw_agent_expected());
  return 1;
}

static int connect_to_pool(lua_State *L) {
  mw_state *state = mw_state_of(L);
  mw_runner *runner = push_runner(L);
  runner->agent = mw_agent_connect();
  if (!runner->agent) return mw_blame(L, "cannot reach the pool: %s", strerror(errno));
  /* So that what a task has printed is not lost in a buffer when it crashes. */
  fflush(stdout);
  setvbuf(stdout, NULL, _IOLBF, BUFSIZ);
  /* Lua's own seed is the time and an address, which workers that start together may share. */
  mw_start_stream(state, ++state->entropy);
  return 1;
}

/* (engine, session) */
static int dial(lua_State *L) {
  const mw_engine *engine = mw_check_engine(L, 1);
  uint64_t session = (uint64_t)luaL_checkinteger(L, 2);
  mw_runner *runner = push_runner(L);
  runner->is_inline = true;
  runner->is_nested = engine->nested;
  lua_pushvalue(L, 1);
  lua_setiuservalue(L, -2, RUNNER_ENGINE);
  runner->agent = mw_master_dial(engine->master, session);
  if (!runner->agent) mw_out_of_memory(L);
  return 1;
}

/* If Lua closes within a frame, the patron must not find this servant gone. */
static int release(lua_State *L) {
  mw_runner *runner = luaL_checkudata(L, 1, MW_RUNNER);
  lua_getiuservalue(L, 1, RUNNER_ENGINE);
  const mw_engine *engine = lua_touserdata(L, -1);
  if (runner->is_nested && engine->master && !mw_state_of(L)->finalized)
    mw_brood_end(engine->master);
  mw_agent_free(runner->agent);
  runner->agent = NULL;
  return 0;
}

mw_handle *mw_push_stocked(lua_State *L, uint64_t id) {
  if (lua_rawgeti(L, MW_AT_BLOBS, (lua_Integer)id) != LUA_TUSERDATA)
    luaL_error(L, "the master refers to a value that it has not sent");
  return lua_touserdata(L, -1);
}

void mw_read_needs(lua_State *L, mw_reader *in, mw_parcel *parcel) {
  mw_parcel_empty(parcel);
  for (uint64_t count = mw_get_varint(in); count > 0 && !in->failed; count--, lua_pop(L, 1))
    mw_parcel_need(L, parcel, mw_push_stocked(L, mw_get_varint(in))->blob);
}

static void stock_blob(lua_State *L, const mw_runner *runner, mw_reader *in) {
  uint64_t id = mw_get_varint(in);
  mw_blob *blob = mw_agent_blob(runner->agent, id);
  if (!blob) mw_out_of_memory(L);
  mw_handle_for(L, &mw_state_of(L)->codec, blob);
  lua_rawseti(L, MW_AT_BLOBS, (lua_Integer)id);
  mw_weigh(L, mw_state_of(L));
}

/* A handle awaiting its finalizer would keep its value for one more cycle, and so put off the next.
 */
static void drop_blob(lua_State *L, const mw_runner *runner, mw_reader *in) {
  lua_Integer id = (lua_Integer)mw_get_varint(in);
  mw_agent_drop_blob(runner->agent, (uint64_t)id);
  mw_push_stocked(L, (uint64_t)id)->decoded = false;
  lua_pushnil(L);
  lua_setiuservalue(L, -2, 1);
  lua_pop(L, 1);
  lua_pushnil(L);
  lua_rawseti(L, MW_AT_BLOBS, id);
}

static void welcome(lua_State *L, mw_runner *runner, mw_reader *in) {
  lua_pushinteger(L, (lua_Integer)mw_get_varint(in));
  lua_setfield(L, MW_AT_WORKER, "id");
  mw_get_double(in);
  runner->limit = (size_t)mw_get_varint(in);
  lua_pushinteger(L, (lua_Integer)runner->limit);
  lua_setfield(L, MW_AT_WORKER, "limit");
  lua_pushboolean(L, (int)mw_get_byte(in));
  lua_setfield(L, MW_AT_WORKER, "remote");
  lua_pushinteger(L, (lua_Integer)mw_get_varint(in));
  lua_setfield(L, MW_AT_WORKER, "host");
  mw_get(in, 2 * sizeof(double));
  mw_push_slice(L, mw_get_slice(in));
  lua_setfield(L, MW_AT_WORKER, "site");
}

static void take_roster(lua_State *L, mw_reader *in) {
  mw_push_slice(L, mw_get_rest(in));
  lua_setfield(L, MW_AT_WORKER, "roster");
}

/* The worker's `obey` returns nothing, or whether it succeeded and the bytes of its reply. */
static void control(lua_State *L, const mw_runner *runner, mw_reader *in) {
  lua_getfield(L, MW_AT_WORKER, "obey");
  lua_pushvalue(L, MW_AT_WORKER);
  mw_push_slice(L, mw_get_slice(in));
  for (int i = 0; i < 2; i++) {
    uint64_t id = mw_get_varint(in);
    if (id)
      mw_push_stocked(L, id);
    else
      lua_pushnil(L);
  }
  lua_call(L, 4, 2);
  if (!lua_isnil(L, -2)) mw_agent_reply(runner->agent, lua_toboolean(L, -2), mw_check_slice(L, -1));
  lua_pop(L, 2);
}

/* Calls a method of the worker. */
static void tell(lua_State *L, const char *method, uint64_t argument) {
  lua_getfield(L, MW_AT_WORKER, method);
  lua_pushvalue(L, MW_AT_WORKER);
  lua_pushinteger(L, (lua_Integer)argument);
  lua_call(L, 2, 0);
}

static int obey_orders(lua_State *L) {
  mw_runner *runner = lua_touserdata(L, MW_AT_RUNNER);
  mw_codec *codec = &mw_state_of(L)->codec;
  lua_getiuservalue(L, MW_AT_RUNNER, RUNNER_BLOBS);
  mw_parcel_take(L, codec);
  lua_pushvalue(L, lua_upvalueindex(1));
  lua_pushcclosure(L, mw_note_error, 1);
  bool worked = false;
  for (mw_order order; runner->agent && mw_agent_take(runner->agent, &order); worked = true) {
    switch (order.type) {
    case MW_SPAN: mw_run_span(L, runner, &order); break;
    case MW_BLOB: stock_blob(L, runner, &order.body); break;
    case MW_DROP: drop_blob(L, runner, &order.body); break;
    case MW_CONTROL: control(L, runner, &order.body); break;
    case MW_ROSTER: take_roster(L, &order.body); break;
    case MW_WELCOME: welcome(L, runner, &order.body); break;
    case MW_RELEASE: tell(L, "release", mw_get_fixed(&order.body, 8)); break;
    default: break;
    }
    if (order.type == MW_VISIT || runner->has_suspended) tell(L, "receive", 0);
  }
  mw_parcel_return(L, codec, MW_AT_PARCEL);
  lua_pushboolean(L, worked);
  return 1;
}

/* (runner, worker): obeys until dismissed or, if inline, out of orders. Returns whether there were
 * any. The caller's task and random stream are left as they were. */
static int run(lua_State *L) {
  mw_state *state = mw_state_of(L);
  const mw_runner *runner = luaL_checkudata(L, MW_AT_RUNNER, MW_RUNNER);
  mw_task task = {.outer = state->task, .agent = runner->agent, .attempt = 1}, *outer = state->task;
  task.patron = runner->is_nested && outer ? outer->patron : runner->agent;
  task.context = runner->is_nested && outer ? outer->context : 0;
  mw_generator saved = mw_save_generator(state);
  lua_getiuservalue(L, MW_AT_RUNNER, RUNNER_ENGINE);
  const mw_engine *engine = lua_touserdata(L, -1);
  lua_settop(L, MW_AT_WORKER);
  lua_pushvalue(L, lua_upvalueindex(1));
  lua_pushcclosure(L, obey_orders, 1);
  lua_insert(L, 1);
  if (runner->is_inline) mw_start_stream(state, ++state->entropy);
  state->task = &task;
  int status = lua_pcall(L, MW_AT_WORKER, 1, 0);
  state->task = outer;
  mw_restore_generator(state, saved);
  if (engine && engine->master && runner->agent &&
      (status == LUA_ERRMEM || mw_agent_is_broken(runner->agent)))
    mw_master_spoil(engine->master);
  return status == LUA_OK ? 1 : lua_error(L);
}

static mw_agent *check_process(lua_State *L) {
  const mw_runner *runner = luaL_checkudata(L, 1, MW_RUNNER);
  luaL_argcheck(L, runner->agent && !runner->is_inline, 1, "a worker's process expected");
  return runner->agent;
}

/* (runner, address, letter, more of it) */
static int post(lua_State *L) {
  mw_slice more = lua_isstring(L, 4) ? mw_check_slice(L, 4) : mw_text("");
  mw_agent_post(check_process(L), mw_check_slice(L, 2), mw_check_slice(L, 3), more);
  return 0;
}

/* Another member of the team may be waiting for one of this worker's. */
static void serve_actors(lua_State *L) {
  mw_push_hook(L, &mw_state_of(L)->codec, "idle");
  lua_pushinteger(L, 0);
  lua_pushnumber(L, 0);
  lua_call(L, 2, 0);
}

/* (runner, timeout): a letter, or nothing. */
static int collect(lua_State *L) {
  mw_agent *agent = check_process(L);
  double until = mw_clock() + mw_check_timeout(L, 2, 1, "collect");
  mw_parcel *letter = mw_parcel_take(L, &mw_state_of(L)->codec);
  bool has_come, needs_attention;
  do {
    needs_attention = false;
    has_come = mw_agent_collect(agent, until, &letter->bytes, &needs_attention);
    if (needs_attention) serve_actors(L);
  } while (needs_attention && mw_clock() < until);
  if (letter->bytes.failed) mw_out_of_memory(L);
  if (has_come)
    mw_push_slice(L, mw_buf_slice(&letter->bytes));
  else
    lua_pushnil(L);
  mw_parcel_return(L, &mw_state_of(L)->codec, -2);
  return 1;
}

/* (runner, request, more of it): the kind of the answer and its bytes, or nothing if the worker has
 * been dismissed. */
static int ask(lua_State *L) {
  mw_agent *agent = check_process(L);
  mw_slice request = mw_check_slice(L, 2),
           more = lua_isstring(L, 3) ? mw_check_slice(L, 3) : mw_text("");
  mw_parcel *answer = mw_parcel_take(L, &mw_state_of(L)->codec);
  mw_agent_ask(agent, request, more, &answer->bytes);
  if (answer->bytes.failed) mw_out_of_memory(L);
  mw_reader in = mw_read(mw_buf_slice(&answer->bytes));
  lua_pushinteger(L, mw_get_byte(&in));
  mw_push_slice(L, mw_get_rest(&in));
  mw_parcel_return(L, &mw_state_of(L)->codec, -3);
  return in.failed ? 0 : 2;
}

static int folder(lua_State *L) {
  const mw_runner *runner = luaL_checkudata(L, 1, MW_RUNNER);
  lua_pushstring(L, runner->agent ? mw_agent_folder(runner->agent) : NULL);
  return 1;
}

static int attempt(lua_State *L) {
  const mw_task *task = mw_state_of(L)->task;
  lua_pushinteger(L, task ? task->attempt : 1);
  return 1;
}

void mw_open_runner(lua_State *L) {
  static const luaL_Reg methods[] = {{"run", run},         {"ask", ask},       {"post", post},
                                     {"collect", collect}, {"folder", folder}, {"__gc", release},
                                     {"__close", release}, {NULL, NULL}};
  static const luaL_Reg functions[] = {{"is_expected", is_expected},
                                       {"connect", connect_to_pool},
                                       {"dial", dial},
                                       {"attempt", attempt},
                                       {NULL, NULL}};
  mw_define_type(L, MW_RUNNER, "Runner", methods);
  mw_define_functions(L, functions);
}
