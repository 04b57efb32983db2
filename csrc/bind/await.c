/* Waiting on the user's thread. */
#include <ctype.h>
#include <math.h>

#include "bind/state.h"
#include "engine/brood.h"
#include "os/footer.h"
#include "os/system.h"

/* A wait returns to Lua this often, so that hooks run even if a signal came just before it. */
static const double SLICE = 0.1;
/* A wait with a timeout may be followed by a join or a resize, so it is slower to give up. */
static const double PATIENCE = 3;
static const double INLINE_PAUSE = 0.001;

#define INTERRUPTED "interrupted!"

static lua_State *main_thread_of(lua_State *L) {
  lua_rawgeti(L, LUA_REGISTRYINDEX, LUA_RIDX_MAINTHREAD);
  lua_State *main_thread = lua_tothread(L, -1);
  lua_pop(L, 1);
  return main_thread;
}

/* On Ctrl-C the interpreter sets this hook, on the main thread alone. */
bool mw_is_interrupted(lua_State *L) {
  lua_State *main_thread = main_thread_of(L);
  int needed = LUA_MASKCALL | LUA_MASKRET | LUA_MASKCOUNT;
  return (lua_gethookmask(main_thread) & needed) == needed && lua_gethookcount(main_thread) == 1;
}

/* In a coroutine the hook stays set, so that the program stops even if the coroutine's resumer
 * ignores errors. */
int mw_raise_interruption(lua_State *L) {
  if (L == main_thread_of(L)) lua_sethook(L, NULL, 0, 0);
  return mw_blame(L, INTERRUPTED);
}

static void heed_interrupt(lua_State *L) {
  if (mw_is_interrupted(L)) mw_raise_interruption(L);
}

bool mw_is_interruption(lua_State *L) {
  size_t size = 0, tail = strlen(INTERRUPTED);
  const char *text = lua_type(L, -1) == LUA_TSTRING ? lua_tolstring(L, -1, &size) : "";
  if (size < tail || strcmp(text + size - tail, INTERRUPTED) != 0) return false;
  size_t head = size - tail; /* nothing, or "file:line: " */
  return head == 0 || (head > 3 && text[head - 1] == ' ' && text[head - 2] == ':' &&
                       isdigit((unsigned char)text[head - 3]));
}

static int is_interruption(lua_State *L) {
  lua_settop(L, 1);
  lua_pushboolean(L, mw_is_interruption(L));
  return 1;
}

static int raise_if_interrupted(lua_State *L) {
  heed_interrupt(L);
  return 0;
}

/* Returns whether an inline worker did anything. */
static bool attend(lua_State *L, int engine) {
  mw_push_hook(L, &mw_state_of(L)->codec, "attend");
  lua_getiuservalue(L, engine, MW_ENGINE_POOL);
  lua_call(L, 1, 1);
  bool worked = lua_toboolean(L, -1);
  lua_pop(L, 1);
  return worked;
}

/* Lets the worker run visits while the task can only wait, or else sleeps. */
static void idle(lua_State *L, const mw_engine *engine, double until) {
  const mw_task *task = mw_state_of(L)->task;
  const mw_engine *brood = !engine->is_envoy ? engine : task ? task->brood : NULL;
  mw_push_hook(L, &mw_state_of(L)->codec, "idle");
  lua_pushinteger(L, brood ? (lua_Integer)mw_brood_frame(brood->master) : MW_NO_FRAME);
  lua_pushnumber(L, until);
  lua_call(L, 2, 0);
}

/* For a nested engine whose tasks may be on other workers. */
static bool await_in_frame(lua_State *L, int index, mw_goal goal, double deadline,
                           bool until_news) {
  const mw_engine *engine = lua_touserdata(L, index);
  mw_agent *patron = mw_brood_patron(engine->master);
  goal.patience = INFINITY;
  if (engine->is_envoy) mw_nudge(L);
  for (bool late = false, has_idled = false;;) {
    mw_wake wake = mw_master_wait(engine->master, &goal, 0);
    bool is_over = wake.met || late || (until_news && wake.news);
    bool is_idle = !is_over && !wake.news && !wake.has_work;
    const mw_task *task = mw_state_of(L)->task;
    bool must_stop = !is_over && (mw_task_is_withdrawn(task) || (is_idle && mw_task_overdue(task)));
    if (has_idled && (!is_idle || must_stop)) mw_agent_resume(patron);
    has_idled = is_idle;
    if (must_stop) luaL_error(L, "the task is no longer wanted");
    heed_interrupt(L);
    if (wake.has_work) mw_brood_stir(engine->master);
    if (is_idle)
      idle(L, engine, fmin(deadline, mw_clock() + SLICE));
    else if (wake.news || !is_over)
      attend(L, index);
    if (is_over) return wake.met;
    late = !isinf(deadline) && mw_clock() >= deadline;
  }
}

static bool await(lua_State *L, int index, mw_goal goal, double timeout, bool until_news,
                  bool gives_up) {
  const mw_engine *engine = lua_touserdata(L, index);
  double now = mw_clock(), deadline = now + timeout;
  mw_footer_flush(); /* what the script has written comes before what its tasks print */
  if (engine->nested && mw_brood_patron(engine->master))
    return await_in_frame(L, index, goal, deadline, until_news);
  goal.patience = INFINITY;
  if (engine->is_enrolling && isinf(timeout) && !mw_master_wait(engine->master, &goal, 0).met)
    mw_blame(L, "on_worker cannot wait for its own pool, whose workers may all be waiting for it");
  goal.patience = isinf(timeout) || gives_up ? now : now + PATIENCE;
  goal.after_output = isinf(timeout);
  for (bool late = false;;) {
    mw_wake wake = mw_master_wait(engine->master, &goal, fmin(deadline, now + SLICE));
    heed_interrupt(L);
    bool worked = (wake.news || !wake.met) && attend(L, index);
    if (wake.met || late || (until_news && wake.news)) return wake.met;
    if (engine->is_inline && !worked && !wake.news) mw_poll(NULL, 0, INLINE_PAUSE);
    now = mw_clock();
    late = now >= deadline; /* one more look, for what the callbacks have just done */
  }
}

bool mw_await(lua_State *L, int engine, mw_goal goal, double timeout) {
  return await(L, engine, goal, timeout, false, false);
}

double mw_check_timeout(lua_State *L, int index, int position, const char *function) {
  if (lua_isnoneornil(L, index)) return INFINITY;
  double seconds = lua_tonumber(L, index);
  if (lua_type(L, index) != LUA_TNUMBER || isnan(seconds)) {
    const char *got = lua_type(L, index) == LUA_TNUMBER ? "nan" : luaL_typename(L, index);
    mw_blame(L, "bad argument #%d to '%s' (seconds expected, got %s)", position, function, got);
  }
  return fmax(seconds, 0);
}

static int sleep_for(lua_State *L) {
  if (lua_isnoneornil(L, 1)) mw_blame(L, "bad argument #1 to 'sleep' (seconds expected, got nil)");
  double left = mw_check_timeout(L, 1, 1, "sleep"), deadline = mw_clock() + left;
  const mw_task *task = mw_state_of(L)->task;
  while (left > 0 && !mw_task_overdue(task)) {
    mw_poll(NULL, 0, fmin(left, SLICE));
    heed_interrupt(L);
    mw_heed_withdrawal(L);
    left = deadline - mw_clock();
  }
  mw_nudge(L);
  return 0;
}

/* (engine, count, timeout) */
static int await_workers(lua_State *L) {
  mw_check_engine(L, 1);
  mw_goal goal = {.workers = (unsigned)luaL_checkinteger(L, 2)};
  mw_await(L, 1, goal, mw_check_timeout(L, 3, 2, "wait_for"));
  return 0;
}

/* (engine, future, timeout, gives_up): until there has been news, or the future is settled. */
static int await_news(lua_State *L) {
  mw_check_engine(L, 1);
  await(L, 1, (mw_goal){.call = mw_to_call(L, 2)}, luaL_checknumber(L, 3), true,
        lua_toboolean(L, 4));
  return 0;
}

void mw_open_await(lua_State *L) {
  static const luaL_Reg functions[] = {{"sleep", sleep_for},
                                       {"is_interruption", is_interruption},
                                       {"heed_interrupt", raise_if_interrupted},
                                       {"await_workers", await_workers},
                                       {"await_news", await_news},
                                       {NULL, NULL}};
  mw_define_functions(L, functions);
}
