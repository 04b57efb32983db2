/* Futures, and the failures that they and streams report. */
#include <math.h>

#include "bind/state.h"

mw_future *mw_future_new(lua_State *L, const mw_state *state, int engine) {
  mw_future *future = lua_newuserdatauv(L, sizeof *future, 1);
  future->call = NULL;
  lua_rawgeti(L, LUA_REGISTRYINDEX, state->future_type.reference);
  lua_setmetatable(L, -2);
  lua_pushvalue(L, engine);
  lua_setiuservalue(L, -2, 1);
  return future;
}

mw_call *mw_to_call(lua_State *L, int index) {
  if (lua_type(L, index) != LUA_TUSERDATA) return NULL;
  const mw_future *future = mw_test_type(L, index, mw_state_of(L)->future_type);
  return future ? future->call : NULL;
}

static mw_call *check_call(lua_State *L, const char *method) {
  mw_call *call = mw_to_call(L, 1);
  if (!call) mw_blame(L, "calling '%s' on bad self (future expected; use ':%s()')", method, method);
  return call;
}

static void set_text(lua_State *L, const char *field, mw_slice text) {
  if (text.size == 0) return;
  mw_push_slice(L, text);
  lua_setfield(L, -2, field);
}

/* Pushes what the `failure` hook makes a failure from. */
static void push_facts(lua_State *L, const char *kind, uint64_t site, mw_slice name) {
  lua_createtable(L, 0, 8);
  set_text(L, "kind", mw_text(kind));
  set_text(L, "name", name);
  mw_push_site(L, site);
  lua_setfield(L, -2, "submitted");
}

static void push_record(lua_State *L, mw_slice bytes) {
  mw_failure record = mw_failure_read(bytes);
  push_facts(L, mw_outcome_word(record.outcome), record.site, record.name);
  set_text(L, "host", record.host);
  set_text(L, "reason", record.reason);
  set_text(L, "replay", record.replay);
  set_text(L, "thrown", record.thrown);
  mw_set_count(L, "attempts", record.attempts);
  if (record.worker > 0) mw_set_count(L, "worker", record.worker);
}

static void make_failure(lua_State *L) {
  mw_push_hook(L, &mw_state_of(L)->codec, "failure");
  lua_insert(L, -2);
  lua_call(L, 1, 1);
}

void mw_push_failure(lua_State *L, mw_outcome outcome, mw_slice record, uint32_t site,
                     const char *name) {
  if (outcome == MW_DEPENDENCY) push_facts(L, mw_outcome_word(outcome), site, mw_text(name));
  push_record(L, record);
  if (outcome == MW_DEPENDENCY) lua_setfield(L, -2, "cause");
  make_failure(L);
}

void mw_fail_decoding(lua_State *L, uint32_t site, const char *name) {
  if (mw_is_interruption(L)) lua_error(L);
  push_facts(L, "error", site, mw_text(name));
  lua_insert(L, -2);
  lua_setfield(L, -2, "undecodable");
  make_failure(L);
}

bool mw_await_future(lua_State *L, int index, double timeout) {
  mw_goal goal = {.call = mw_to_call(L, index)};
  bool is_settled =
      lua_getiuservalue(L, index, 1) == LUA_TTABLE || mw_await(L, lua_gettop(L), goal, timeout);
  lua_pop(L, 1);
  return is_settled;
}

/* NULL once its outcome has been decoded. */
static const mw_engine *engine_of(lua_State *L) {
  lua_getiuservalue(L, 1, 1);
  const mw_engine *engine = lua_touserdata(L, -1);
  lua_pop(L, 1);
  return engine;
}

/* A task's own task may not run until it is waited for, so to look at it is to wait for it. And a
 * task that polls an actor must let its worker serve that actor. */
static mw_status look_at(lua_State *L, mw_call *call) {
  mw_status status = mw_call_status(call);
  const mw_engine *engine = status.settled ? NULL : engine_of(L);
  if (!engine || !engine->nested) return status;
  mw_await_future(L, 1, engine->is_envoy ? 0 : INFINITY);
  return mw_call_status(call);
}

/* A method that waits for a call steps aside, so that nothing is trapped beneath it. */
static bool can_suspend(lua_State *L, mw_call *call, double timeout) {
  const mw_task *task = mw_state_of(L)->task;
  if (!task || task->coroutine != L || timeout == 0 || !lua_isyieldable(L)) return false;
  const mw_engine *engine = engine_of(L);
  return engine && engine->is_envoy && !mw_call_status(call).settled;
}

/* It is resumed with nothing, or with the reason why it cannot wait. */
static int suspend(lua_State *L, double timeout, lua_KFunction rest) {
  mw_nudge(L);
  lua_settop(L, 2);
  lua_pushvalue(L, 1);
  lua_pushnumber(L, timeout);
  return lua_yieldk(L, 2, 0, rest);
}

static bool is_settled_on_resuming(lua_State *L) {
  if (lua_gettop(L) > 2) mw_blame(L, "%s", lua_tostring(L, 3));
  return mw_call_status(mw_to_call(L, 1)).settled && mw_await_future(L, 1, 0);
}

static void remember(lua_State *L) {
  lua_pushvalue(L, -1);
  lua_setiuservalue(L, 1, 1);
}

/* Results that have parts are kept, so that every `get` gives the same ones. */
static int decode_results(lua_State *L) {
  const mw_slice *bytes = lua_touserdata(L, 2);
  mw_arrival arrival = {0};
  int count = mw_decode(L, lua_touserdata(L, 3), *bytes, &arrival);
  if (!arrival.has_objects) return count;
  lua_createtable(L, count, 1);
  for (int i = 1; i <= count; i++) {
    lua_pushvalue(L, 3 + i);
    lua_rawseti(L, -2, i);
  }
  lua_pushinteger(L, count);
  lua_rawseti(L, -2, 0);
  lua_setiuservalue(L, 1, 1);
  return count;
}

/* The future is settled. Pushes its results and returns how many, or its failure and -1. */
static int push_outcome(lua_State *L, mw_call *call) {
  lua_settop(L, 1);
  if (lua_getiuservalue(L, 1, 1) == LUA_TTABLE) {
    int count = lua_rawgeti(L, 2, 0) == LUA_TNIL ? -1 : (int)lua_tointeger(L, -1);
    lua_pop(L, 1);
    mw_need_stack(L, count + LUA_MINSTACK, "too many results");
    for (int i = 1; i <= count; i++) lua_rawgeti(L, 2, i);
    return count;
  }
  mw_status status = mw_call_status(call);
  if (status.outcome != MW_DONE) {
    mw_push_failure(L, status.outcome, status.bytes, status.site, status.name);
  } else {
    lua_pushcfunction(L, decode_results);
    lua_pushvalue(L, 1);
    lua_pushlightuserdata(L, &status.bytes);
    lua_pushlightuserdata(L, &mw_state_of(L)->codec);
    if (lua_pcall(L, 3, LUA_MULTRET, 0) == LUA_OK) return lua_gettop(L) - 2;
    mw_fail_decoding(L, status.site, status.name);
  }
  remember(L);
  return -1;
}

static int answer_get(lua_State *L, bool is_settled) {
  mw_call *call = mw_to_call(L, 1);
  if (is_settled) {
    int count = push_outcome(L, call);
    return count >= 0 ? count : lua_error(L);
  }
  mw_status status = mw_call_status(call);
  push_facts(L, "pending", status.site, mw_text(status.name));
  lua_pushnumber(L, mw_check_timeout(L, 2, 1, "get"));
  lua_setfield(L, -2, "waited");
  make_failure(L);
  return lua_error(L);
}

static int finish_get(lua_State *L, int status, lua_KContext context) {
  (void)status, (void)context;
  return answer_get(L, is_settled_on_resuming(L));
}

static int get(lua_State *L) {
  mw_call *call = check_call(L, "get");
  double timeout = mw_check_timeout(L, 2, 1, "get");
  mw_status status = mw_call_status(call);
  if (status.settled && status.outcome == MW_DONE && !status.needs_wait) {
    int count = mw_decode_plain(L, status.bytes);
    if (count >= 0) return count;
  }
  if (can_suspend(L, call, timeout)) return suspend(L, timeout, finish_get);
  return answer_get(L, mw_await_future(L, 1, timeout));
}

static int finish_wait(lua_State *L, int status, lua_KContext context) {
  (void)status, (void)context;
  lua_pushboolean(L, is_settled_on_resuming(L));
  return 1;
}

static int wait_for(lua_State *L) {
  mw_call *call = check_call(L, "wait");
  double timeout = mw_check_timeout(L, 2, 1, "wait");
  if (can_suspend(L, call, timeout)) return suspend(L, timeout, finish_wait);
  lua_pushboolean(L, mw_await_future(L, 1, timeout));
  return 1;
}

static int failure(lua_State *L) {
  mw_call *call = check_call(L, "error");
  if (!look_at(L, call).settled || push_outcome(L, call) >= 0) lua_pushnil(L);
  return 1;
}

static int state(lua_State *L) {
  mw_status status = look_at(L, check_call(L, "state"));
  bool has_failure = lua_getiuservalue(L, 1, 1) == LUA_TTABLE && lua_rawgeti(L, -1, 0) == LUA_TNIL;
  bool done = status.outcome == MW_DONE && !has_failure; /* its results may be undecodable */
  lua_pushstring(L, !status.settled                  ? (status.running ? "running" : "waiting")
                    : done                           ? "done"
                    : status.outcome == MW_CANCELLED ? "cancelled"
                                                     : "failed");
  return 1;
}

static int cancel(lua_State *L) {
  lua_pushboolean(L, mw_call_cancel(check_call(L, "cancel")));
  return 1;
}

static int release(lua_State *L) {
  mw_future *future = mw_test_type(L, 1, mw_state_of(L)->future_type);
  if (!future) return 0;
  if (future->call) mw_call_release(future->call);
  future->call = NULL;
  return 0;
}

/* (future): its pool and the subject of the news of its settling, or nothing if it is settled. */
static int watch(lua_State *L) {
  mw_call *call = check_call(L, "on_done");
  if (!mw_call_watch(call)) return 0;
  lua_getiuservalue(L, 1, 1);
  lua_getiuservalue(L, -1, MW_ENGINE_POOL);
  lua_pushinteger(L, (lua_Integer)(uintptr_t)call);
  return 2;
}

static int is_settled(lua_State *L) {
  lua_pushboolean(L, mw_call_status(check_call(L, "wait")).settled);
  return 1;
}

/* (future): its name and where it was submitted. */
static int origin(lua_State *L) {
  mw_status status = mw_call_status(check_call(L, "tostring"));
  lua_pushstring(L, *status.name ? status.name : NULL);
  mw_push_site(L, status.site);
  return 2;
}

void mw_open_future(lua_State *L) {
  static const luaL_Reg methods[] = {{"get", get},     {"wait", wait_for}, {"error", failure},
                                     {"state", state}, {"cancel", cancel}, {"__gc", release},
                                     {NULL, NULL}};
  static const luaL_Reg functions[] = {
      {"watch", watch}, {"origin", origin}, {"is_settled", is_settled}, {NULL, NULL}};
  mw_define_type(L, MW_FUTURE, "Future", methods);
  mw_define_functions(L, functions);
  ((mw_state *)lua_touserdata(L, 1))->future_type = mw_refer_to_type(L, MW_FUTURE);
}
