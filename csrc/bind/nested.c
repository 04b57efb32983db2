/* A task's frame: the time in which it has tasks of its own. */
#include <math.h>
#include <sodium.h>

#include "bind/runner.h"
#include "engine/brood.h"

/* Other workers have had this long to take the tasks that a polling parent runs itself. */
static const double NUDGE_AFTER = 0.5;
enum { MOST_BACKLOG_BYTES = 64 << 20 };

void mw_note_brood(lua_State *L) {
  lua_rawgeti(L, LUA_REGISTRYINDEX, mw_state_of(L)->broods);
  lua_pushvalue(L, -2);
  lua_rawsetp(L, -2, lua_touserdata(L, -1));
  lua_pop(L, 1);
}

bool mw_adopt(const mw_state *state, const mw_engine *engine) {
  mw_task *task = state->task;
  if (!task || !task->is_lazy) return false;
  if (!task->brood && mw_brood_begin(engine->master, task->patron, task->context)) {
    task->brood = engine;
    task->least_blobs = mw_blob_total();
  }
  return task->brood == engine;
}

/* A loop of submits must not keep the arguments of all its tasks until it ends. */
static bool has_backlog(mw_task *task) {
  size_t total = mw_blob_total();
  bool is_over = total > task->least_blobs + MOST_BACKLOG_BYTES;
  if (is_over || total < task->least_blobs) task->least_blobs = total;
  return is_over;
}

/* One that stays gains nothing by waiting, and its parent may go on to change what it uses. */
void mw_run_if_due(lua_State *L, int engine, mw_call *call, bool is_lazy) {
  if (!is_lazy || mw_call_stays(call) || has_backlog(mw_state_of(L)->task))
    mw_await(L, engine, (mw_goal){.call = call}, INFINITY);
}

static void await_brood(lua_State *L, double timeout) {
  const mw_state *state = mw_state_of(L);
  mw_need_stack(L, LUA_MINSTACK, "too many results");
  lua_rawgeti(L, LUA_REGISTRYINDEX, state->broods);
  lua_rawgetp(L, -1, state->task->brood);
  mw_await(L, lua_gettop(L), (mw_goal){.all = true}, timeout);
  lua_pop(L, 2);
}

int mw_join(lua_State *L) {
  mw_task *task = mw_state_of(L)->task;
  if (mw_brood_is_open(task->brood->master)) await_brood(L, INFINITY);
  mw_forsake(task);
  return 0;
}

void mw_forsake(mw_task *task) {
  mw_brood_end(task->brood->master);
  task->brood = NULL;
}

void mw_nudge(lua_State *L) {
  const mw_task *task = mw_state_of(L)->task;
  mw_master *brood = task && task->brood ? task->brood->master : NULL;
  if (brood && mw_clock() >= mw_brood_since(brood) + NUDGE_AFTER && mw_brood_is_open(brood))
    await_brood(L, 0);
}

void mw_heed_withdrawal(lua_State *L) {
  if (mw_task_is_withdrawn(mw_state_of(L)->task)) luaL_error(L, "the task is no longer wanted");
}

mw_call *mw_mirror_future(lua_State *L, int index, mw_options *options) {
  mw_need_stack(L, LUA_MINSTACK, "too many arguments");
  mw_await_future(L, index, INFINITY);
  mw_future *mirror = mw_future_new(L, mw_state_of(L), index);
  mirror->call = mw_call_mirror(options, mw_to_call(L, index));
  if (!mirror->call) mw_out_of_memory(L);
  lua_replace(L, index);
  return mirror->call;
}

/* A shared nil that keeps whatever holds it in this process. */
static int anchor(lua_State *L) {
  static const uint8_t no_values = 0;
  mw_blob *need = mw_blob_anchor();
  mw_handle_of_new_blob(L, &mw_state_of(L)->codec, (mw_slice){&no_values, 1}, (mw_needs){&need, 1});
  return 1;
}

static int random_id(lua_State *L) {
  uint64_t id;
  randombytes_buf(&id, sizeof id);
  lua_pushinteger(L, (lua_Integer)(id >> 1 | 1));
  return 1;
}

/* (engine, runner) */
static int appoint_envoy(lua_State *L) {
  const mw_runner *runner = luaL_checkudata(L, 2, MW_RUNNER);
  mw_engine *engine = mw_check_engine(L, 1);
  engine->departs = !runner->is_inline;
  mw_brood_begin(engine->master, runner->agent, 0);
  return 0;
}

/* (engine, id). It may be called by a finalizer, after the engine's own. */
static int dismiss_actor(lua_State *L) {
  const mw_engine *engine = luaL_checkudata(L, 1, MW_ENGINE);
  uint64_t id = (uint64_t)luaL_checkinteger(L, 2);
  if (!mw_state_of(L)->finalized && !engine->closed)
    (engine->is_envoy ? mw_envoy_dismiss : mw_actor_dismiss)(engine->master, id);
  return 0;
}

void mw_open_nested(lua_State *L) {
  static const luaL_Reg functions[] = {{"anchor", anchor},
                                       {"random_id", random_id},
                                       {"appoint_envoy", appoint_envoy},
                                       {"dismiss_actor", dismiss_actor},
                                       {NULL, NULL}};
  mw_define_functions(L, functions);
  lua_pushinteger(L, MW_NOWHERE);
  lua_setfield(L, -2, "NOWHERE");
  lua_pushliteral(L, MW_ACTOR_MARK);
  lua_setfield(L, -2, "ACTOR_MARK");
  mw_push_weak_table(L, "v");
  ((mw_state *)lua_touserdata(L, 1))->broods = luaL_ref(L, LUA_REGISTRYINDEX);
}
