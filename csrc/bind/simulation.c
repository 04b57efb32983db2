/* The simulator, for mw.simulate. Lua has checked the arguments. */
#include <math.h>

#include "bind/state.h"
#include "simulation/simulation.h"

#define SIMULATION "mw.simulation"

/* Its user values hold the arrays of its phase. */
enum { TASKS = 1, PARENTS };

typedef struct {
  mw_simulation *sim;
  size_t workers;
  bool is_reviewed, is_under_way;
} box;

static box *check_box(lua_State *L) {
  box *b = luaL_checkudata(L, 1, SIMULATION);
  luaL_argcheck(L, b->sim, 1, "it is closed");
  return b;
}

static mw_sched *check_sched(lua_State *L) { return mw_simulation_sched(check_box(L)->sim); }

/* (platform) */
static int open_simulation(lua_State *L) {
  mw_platform platform = {.overhead = mw_number_field(L, 1, "overhead", 0),
                          .load_period = mw_number_field(L, 1, "load_period", 1),
                          .lifetime = mw_number_field(L, 1, "lifetime", 0),
                          .outage = mw_number_field(L, 1, "outage", 0),
                          .slots = (uint32_t)mw_number_field(L, 1, "slots", 0),
                          .managers = (uint32_t)mw_number_field(L, 1, "managers", 0)};
  lua_getfield(L, 1, "benchmark");
  lua_getfield(L, 1, "is_ideal");
  lua_getfield(L, 1, "seed");
  platform.is_rated = lua_toboolean(L, -3);
  platform.is_ideal = lua_toboolean(L, -2);
  platform.seed = (uint64_t)lua_tointeger(L, -1);
  lua_getfield(L, 1, "hosts");
  platform.host_count = lua_rawlen(L, -1);
  mw_simulated_host *hosts = lua_newuserdatauv(L, platform.host_count * sizeof *hosts, 0);
  size_t workers = 0;
  for (size_t i = 0; i < platform.host_count; i++, lua_pop(L, 1)) {
    lua_rawgeti(L, -2, (lua_Integer)i + 1);
    hosts[i] = (mw_simulated_host){
        (uint32_t)mw_number_field(L, -1, "workers", 1), mw_number_field(L, -1, "speed", 1),
        mw_number_field(L, -1, "latency", 0), mw_number_field(L, -1, "bandwidth", 0),
        mw_number_field(L, -1, "load", 0)};
    workers += hosts[i].workers;
  }
  platform.hosts = hosts;
  box *b = lua_newuserdatauv(L, sizeof *b, PARENTS);
  *b = (box){.workers = workers};
  luaL_setmetatable(L, SIMULATION);
  b->sim = mw_simulation_new(&platform);
  if (!b->sim) mw_out_of_memory(L);
  return 1;
}

static int close_simulation(lua_State *L) {
  box *b = luaL_checkudata(L, 1, SIMULATION);
  mw_simulation_free(b->sim);
  b->sim = NULL;
  return 0;
}

/* A column is a list with a number for each task, or one number for all. */
static double cell(lua_State *L, int column, size_t task, double otherwise) {
  if (!lua_istable(L, column)) return lua_isnil(L, column) ? otherwise : lua_tonumber(L, column);
  bool is_given = lua_rawgeti(L, column, (lua_Integer)task + 1) == LUA_TNUMBER;
  double number = is_given ? lua_tonumber(L, -1) : otherwise;
  lua_pop(L, 1);
  return number;
}

static void read_tasks(lua_State *L, mw_simulated_task *tasks, size_t count) {
  static const char *const columns[] = {"seconds",        "cost",  "input",        "output",
                                        "priority",       "rank",  "arrival",      "deadline",
                                        "inner_deadline", "cores", "parent_count", "kind"};
  int at = lua_gettop(L) + 1;
  for (size_t i = 0; i < sizeof columns / sizeof *columns; i++) lua_getfield(L, 2, columns[i]);
  for (size_t i = 0; i < count; i++)
    tasks[i] = (mw_simulated_task){cell(L, at, i, 0),
                                   cell(L, at + 1, i, 0),
                                   cell(L, at + 2, i, 0),
                                   cell(L, at + 3, i, 0),
                                   cell(L, at + 4, i, 0),
                                   cell(L, at + 5, i, 0),
                                   cell(L, at + 6, i, 0),
                                   cell(L, at + 7, i, INFINITY),
                                   cell(L, at + 8, i, INFINITY),
                                   (uint32_t)cell(L, at + 9, i, 0),
                                   (uint32_t)cell(L, at + 10, i, 0),
                                   (uint8_t)(uint32_t)cell(L, at + 11, i, 0)};
  lua_settop(L, at - 1);
}

/* (simulation, phase) */
static int begin(lua_State *L) {
  box *b = check_box(L);
  luaL_argcheck(L, !b->is_under_way, 1, "its phase is not over");
  mw_need_stack(L, 2 * LUA_MINSTACK, "in mwlua");
  mw_phase phase = {.task_count = (size_t)mw_number_field(L, 2, "count", 0)};
  lua_getfield(L, 2, "is_map");
  phase.is_map = lua_toboolean(L, -1);
  mw_simulated_task *tasks = lua_newuserdatauv(L, phase.task_count * sizeof *tasks, 0);
  read_tasks(L, tasks, phase.task_count);
  lua_setiuservalue(L, 1, TASKS);
  phase.parent_count = lua_getfield(L, 2, "parents") == LUA_TTABLE ? lua_rawlen(L, -1) : 0;
  uint32_t *parents = lua_newuserdatauv(L, phase.parent_count * sizeof *parents, 0);
  for (size_t i = 0; i < phase.parent_count; i++) parents[i] = (uint32_t)cell(L, -2, i, 1) - 1;
  lua_setiuservalue(L, 1, PARENTS);
  phase.tasks = tasks;
  phase.parents = parents;
  if (!mw_simulation_begin(b->sim, &phase)) mw_out_of_memory(L);
  b->is_under_way = true;
  return 0;
}

static int run(lua_State *L) {
  static const char *const statuses[] = {"over", "goes on", "census", "endless", NULL};
  box *b = check_box(L);
  mw_phase_status status = mw_simulation_run(b->sim, b->is_reviewed);
  if (status == MW_PHASE_NO_MEMORY) mw_out_of_memory(L);
  if (mw_is_interrupted(L)) return mw_raise_interruption(L);
  b->is_under_way = status != MW_PHASE_OVER;
  lua_pushstring(L, statuses[status]);
  return 1;
}

static int result(lua_State *L) {
  mw_phase_result found = mw_simulation_result(check_box(L)->sim);
  lua_createtable(L, 0, 8);
  mw_set_number(L, "makespan", found.makespan);
  mw_set_number(L, "working", found.working);
  mw_set_number(L, "latency", found.latency);
  mw_set_number(L, "bytes", found.bytes);
  mw_set_count(L, "missed", found.missed);
  mw_set_count(L, "recalled", found.recalled);
  mw_set_count(L, "requeued", found.requeued);
  mw_set_count(L, "evictions", found.evictions);
  return 1;
}

static int done_by(lua_State *L) {
  const box *b = check_box(L);
  lua_createtable(L, (int)b->workers, 0);
  for (size_t i = 0; i < b->workers; i++) {
    lua_pushinteger(L, (lua_Integer)mw_simulation_done_by(b->sim, i));
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  return 1;
}

static int now(lua_State *L) {
  lua_pushnumber(L, mw_simulation_now(check_box(L)->sim));
  return 1;
}

/* These three are as an engine's. */
static int choose(lua_State *L) {
  mw_pattern pattern = mw_to_pattern(L, 2);
  pattern.measures = check_box(L)->is_reviewed = lua_toboolean(L, 3);
  mw_sched_choose(check_sched(L), pattern);
  return 0;
}

static int census(lua_State *L) {
  mw_push_census(L, mw_sched_census(check_sched(L)));
  return 1;
}

static int defer_census(lua_State *L) {
  mw_sched_defer_census(check_sched(L), luaL_checknumber(L, 2));
  return 0;
}

void mw_open_simulation(lua_State *L) {
  static const luaL_Reg methods[] = {{"__gc", close_simulation},
                                     {"__close", close_simulation},
                                     {"begin", begin},
                                     {"run", run},
                                     {"result", result},
                                     {"done_by", done_by},
                                     {"now", now},
                                     {"choose", choose},
                                     {"census", census},
                                     {"defer_census", defer_census},
                                     {NULL, NULL}};
  static const luaL_Reg functions[] = {{"simulation", open_simulation}, {NULL, NULL}};
  mw_define_type(L, SIMULATION, "Simulation", methods);
  mw_define_functions(L, functions);
}
