/* A visit as Lua sees it. Lua runs it, since a method must be able to yield. */
#include "bind/runner.h"

#define VISIT "mw.visit"

/* Its user value is its runner. */
typedef struct {
  mw_visit *visit; /* NULL once it has ended */
  const mw_runner *runner;
  mw_task task;
  mw_generator generator;
} visit_box;

static visit_box *check_visit(lua_State *L) {
  visit_box *box = luaL_checkudata(L, 1, VISIT);
  luaL_argcheck(L, box->visit && box->runner->agent, 1, "the visit has ended");
  return box;
}

static mw_runner *check_runner(lua_State *L) {
  mw_runner *runner = luaL_checkudata(L, 1, MW_RUNNER);
  luaL_argcheck(L, runner->agent, 1, "the worker has ended");
  return runner;
}

/* (runner, the frame that waits or 0, deadline): a visit; and the id of its actor, or
 * true if it has none and yet is not what the frame waits for. */
static int take_visit(lua_State *L) {
  mw_state *state = mw_state_of(L);
  const mw_runner *runner = check_runner(L);
  uint64_t frame = (uint64_t)luaL_checkinteger(L, 2);
  double until = luaL_checknumber(L, 3);
  visit_box *box = lua_newuserdatauv(L, sizeof *box, 1);
  *box = (visit_box){.runner = runner};
  luaL_setmetatable(L, VISIT);
  lua_pushvalue(L, 1);
  lua_setiuservalue(L, -2, 1);
  const mw_visit *visit = box->visit = mw_agent_pause(runner->agent, frame, until);
  if (!visit) return 0;
  box->task = (mw_task){.attempt = visit->attempt,
                        .random = visit->random,
                        .patron = runner->agent,
                        .context = visit->number,
                        .is_lazy = !runner->is_inline,
                        .visit = visit};
  mw_generator saved = mw_save_generator(state);
  mw_start_stream(state, visit->random ? visit->random : ++state->entropy);
  box->generator = mw_save_generator(state);
  mw_restore_generator(state, saved);
  if (!visit->actor) return 1;
  if (visit->actor == MW_NO_ACTOR)
    lua_pushboolean(L, true);
  else
    lua_pushinteger(L, (lua_Integer)visit->actor);
  return 2;
}

/* (runner): no frame waits any longer. */
static int end_wait(lua_State *L) {
  mw_agent_resume(check_runner(L)->agent);
  return 0;
}

/* (runner, whether it has suspended methods) */
static int note_suspended(lua_State *L) {
  check_runner(L)->has_suspended = lua_toboolean(L, 2);
  return 0;
}

/* (visit, function, ...): calls it with the visit as the running task, with its own random stream.
 * Only a descendant owes anything to the task that it interrupts. */
static int within(lua_State *L) {
  mw_state *state = mw_state_of(L);
  visit_box *box = check_visit(L);
  mw_task *outer = state->task;
  mw_generator saved = mw_save_generator(state);
  box->task.outer = box->visit->actor ? NULL : outer;
  state->task = &box->task;
  mw_restore_generator(state, box->generator);
  int status = lua_pcall(L, lua_gettop(L) - 2, LUA_MULTRET, 0);
  box->generator = mw_save_generator(state);
  mw_restore_generator(state, saved);
  state->task = outer;
  return status == LUA_OK ? lua_gettop(L) - 1 : lua_error(L);
}

static void fill_inputs(lua_State *L, const visit_box *box, int callee, int count) {
  mw_reader in = box->visit->inputs;
  for (uint64_t left = mw_get_varint(&in); left > 0; left--) {
    uint64_t position = mw_get_varint(&in);
    mw_get_varint(&in);
    mw_get_byte(&in);
    mw_arrival arrival = {.refresh = !box->task.has_foreign_class};
    mw_decode(L, &mw_state_of(L)->codec, mw_get_slice(&in), &arrival);
    lua_settop(L, callee + count + 1);
    if (position < 1 || position > (uint64_t)count) luaL_error(L, "a dependency has no argument");
    lua_replace(L, callee + (int)position);
  }
}

/* (visit): its function or the name of its method, and the arguments. */
static int open_visit(lua_State *L) {
  enum { CALLEE = 2 };
  visit_box *box = check_visit(L);
  const mw_blob *parts[] = {box->visit->callee, box->visit->arguments};
  lua_settop(L, 1);
  if (box->visit->actor) box->task.coroutine = L;
  for (int i = 0; i < 2; i++) {
    mw_arrival arrival = {.needs = mw_blob_needs(parts[i]), .refresh = true};
    mw_decode(L, &mw_state_of(L)->codec, mw_blob_bytes(parts[i]), &arrival);
    box->task.has_foreign_class |= arrival.has_foreign_class;
  }
  int count = lua_gettop(L) - CALLEE;
  mw_need_stack(L, LUA_MINSTACK, "too many arguments");
  fill_inputs(L, box, CALLEE, count);
  return count + 1;
}

/* (visit): waits for its own tasks. It must be the running task. */
static int join(lua_State *L) {
  if (check_visit(L)->task.brood) mw_join(L);
  return 0;
}

static mw_visit *detach(visit_box *box) {
  mw_visit *visit = box->visit;
  if (box->task.brood) mw_forsake(&box->task);
  box->task.visit = box->visit = NULL;
  return visit;
}

/* (visit, its results...) */
static int succeed(lua_State *L) {
  visit_box *box = check_visit(L);
  mw_codec *codec = &mw_state_of(L)->codec;
  int count = lua_gettop(L) - 1;
  mw_parcel *parcel = mw_parcel_take(L, codec);
  mw_manner manner = {.label = "result #%d", .number = 1, .limit = box->runner->limit};
  mw_encode(L, codec, parcel, 2, count, &manner);
  mw_visit_succeed(box->runner->agent, detach(box), mw_buf_slice(&parcel->bytes));
  mw_parcel_return(L, codec, count + 2);
  mw_weigh(L, mw_state_of(L));
  return 0;
}

/* (visit, the encoded error, is_final) */
static int fail(lua_State *L) {
  visit_box *box = check_visit(L);
  mw_slice detail = mw_check_slice(L, 2);
  const mw_task *outer = box->task.outer;
  if (mw_task_overdue(outer) || mw_task_is_withdrawn(outer))
    mw_visit_give_back(box->runner->agent, detach(box));
  else
    mw_visit_fail(box->runner->agent, detach(box), lua_toboolean(L, 3), detail);
  return 0;
}

void mw_open_visit(lua_State *L) {
  static const luaL_Reg methods[] = {{"within", within},   {"open", open_visit}, {"join", join},
                                     {"succeed", succeed}, {"fail", fail},       {NULL, NULL}};
  static const luaL_Reg functions[] = {{"take_visit", take_visit},
                                       {"end_wait", end_wait},
                                       {"note_suspended", note_suspended},
                                       {"note_error", mw_note_error},
                                       {NULL, NULL}};
  mw_define_type(L, VISIT, "Visit", methods);
  mw_define_functions(L, functions);
}
