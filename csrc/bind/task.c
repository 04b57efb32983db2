/* Running a span's tasks: decoding, calling, encoding, and reporting what went wrong. */
#include "bind/runner.h"

enum { HOOK_EVERY = 10000 };

typedef enum { ARRIVING, RUNNING, LEAVING } stage;

typedef struct {
  mw_runner *runner;
  mw_state *state;
  mw_task *task;
  mw_reader items, dependencies, needs;
  uint64_t callee, random;
  mw_generator generator; /* as the running task began, if it has no stream */
  unsigned number;        /* of the running task in its job */
  stage stage;
  bool more;
  bool hooked;     /* an inline task's timeout is being watched */
  bool was_hooked; /* for an outer task, and so it stays */
} span;

/* A decoded callee is kept. But the classes that it brought may since have been changed by another
 * callee, and then it is decoded again. */
static void push_callee(lua_State *L, span *s) {
  mw_handle *handle = mw_push_stocked(L, s->callee);
  int index = lua_gettop(L);
  if (handle->has_foreign_class && s->runner->last_callee != s->callee) handle->decoded = false;
  s->runner->last_callee = s->callee;
  if (handle->decoded) {
    lua_getiuservalue(L, index, 1);
  } else {
    mw_arrival arrival = {.needs = mw_blob_needs(handle->blob), .refresh = true};
    mw_decode(L, &s->state->codec, mw_blob_bytes(handle->blob), &arrival);
    lua_pushvalue(L, -1);
    lua_setiuservalue(L, index, 1);
    handle->decoded = true;
    handle->has_foreign_class = arrival.has_foreign_class;
  }
  lua_replace(L, index);
  s->task->has_foreign_class = handle->has_foreign_class;
}

static void fill_dependencies(lua_State *L, const span *s, int function, int count) {
  mw_reader in = s->dependencies;
  for (uint64_t left = mw_get_varint(&in); left > 0; left--) {
    uint64_t position = mw_get_varint(&in), id = mw_get_varint(&in);
    mw_slice results = id ? mw_blob_bytes(mw_push_stocked(L, id)->blob) : mw_get_slice(&in);
    lua_settop(L, function + count);
    mw_decode(L, &s->state->codec, results, &(mw_arrival){.refresh = !s->task->has_foreign_class});
    lua_settop(L, function + count + 1);
    if (position < 1 || position > (uint64_t)count) luaL_error(L, "a dependency has no argument");
    lua_replace(L, function + (int)position);
  }
}

static void stop_overdue(lua_State *L, lua_Debug *frame) {
  lua_rawgetp(L, LUA_REGISTRYINDEX, (void *)stop_overdue);
  const mw_state *state = lua_touserdata(L, -1);
  lua_pop(L, 1);
  bool overdue = mw_task_overdue(state->task);
  /* Once overdue it strikes at every instruction, so that no pcall can hold out. Our own
   * code is spared, since it has the task's end to record. */
  lua_sethook(L, stop_overdue, LUA_MASKCOUNT, overdue ? 1 : HOOK_EVERY);
  if (!overdue) return;
  lua_getinfo(L, "S", frame);
  if (!mw_is_own_frame(L, state, frame)) luaL_error(L, "timed out");
}

/* Nothing can kill an inline task, so a hook ends it. A debugger's hook is left alone. */
static void watch_timeout(lua_State *L, const span *s, bool on) {
  if (!s->hooked || s->was_hooked || lua_gethook(L) != (on ? NULL : stop_overdue)) return;
  lua_sethook(L, on ? stop_overdue : NULL, on ? LUA_MASKCOUNT : 0, HOOK_EVERY);
}

/* The function that runs tasks has no upvalue, which would cost an allocation for each span. */
static void join(lua_State *L, const span *s) {
  mw_need_stack(L, LUA_MINSTACK, "too many results");
  lua_pushlightuserdata(L, s->state);
  lua_pushcclosure(L, mw_join, 1);
  lua_call(L, 0, 0);
}

/* Returns its results, which are in `number` if they are just that. */
static mw_slice run_task(lua_State *L, span *s, int callee, mw_parcel *parcel,
                         uint8_t number[1 + MW_NUMBER_MAX]) {
  mw_codec *codec = &s->state->codec;
  s->stage = ARRIVING;
  lua_pushvalue(L, callee);
  mw_slice arguments = mw_get_slice(&s->items);
  int count = mw_decode_plain(L, arguments);
  if (count < 0) {
    mw_arrival arrival = {.needs = mw_needs_in(&parcel->needs), .refresh = true};
    count = mw_decode(L, codec, arguments, &arrival);
    s->task->has_foreign_class |= arrival.has_foreign_class;
  }
  if (*s->dependencies.at) fill_dependencies(L, s, callee + 1, count);
  s->task->children = 0;
  s->task->random = s->random ? s->random + s->number : 0;
  if (s->random)
    mw_start_stream(s->state, s->task->random);
  else if (s->state->generator)
    memcpy(&s->generator, s->state->generator, sizeof s->generator);

  s->stage = RUNNING;
  watch_timeout(L, s, true);
  lua_call(L, count, LUA_MULTRET);
  if (s->task->brood) join(L, s);
  watch_timeout(L, s, false);
  if (s->hooked && mw_agent_overdue(s->runner->agent)) luaL_error(L, "timed out");

  s->stage = LEAVING;
  count = lua_gettop(L) - callee;
  if (count == 1 && lua_type(L, callee + 1) == LUA_TNUMBER) {
    number[0] = 1;
    mw_slice results = {number, (size_t)(mw_store_number(L, number + 1, callee + 1) - number)};
    lua_settop(L, callee);
    return results;
  }
  if (count > 1) mw_need_stack(L, LUA_MINSTACK, "too many results");
  parcel->bytes.size = 0;
  if (!mw_encode_plain(L, &parcel->bytes, callee + 1, count, s->runner->limit)) {
    mw_manner manner = {.label = "result #%d", .number = 1, .limit = s->runner->limit};
    mw_encode(L, codec, parcel, callee + 1, count, &manner);
  }
  lua_settop(L, callee);
  return mw_buf_slice(&parcel->bytes);
}

/* (span, worker, blobs, parcel): runs tasks until the span ends or one raises an error. */
static int run_tasks(lua_State *L) {
  span *s = lua_touserdata(L, 1);
  mw_parcel *parcel = lua_touserdata(L, MW_AT_PARCEL);
  mw_reader items = s->items, needs = s->needs;
  s->stage = ARRIVING;
  mw_get_slice(&s->items); /* if the callee fails, this task has had its turn */
  mw_read_needs(L, &needs, parcel);
  push_callee(L, s);
  s->items = items;
  for (int callee = lua_gettop(L); s->more; s->number++) {
    uint8_t number[1 + MW_NUMBER_MAX];
    s->more = mw_agent_succeed(s->runner->agent, run_task(L, s, callee, parcel, number));
  }
  return 0;
}

/* The stack may be nearly full, so it only notes what unwinding would lose. */
int mw_note_error(lua_State *L) {
  lua_createtable(L, 0, 3);
  lua_pushvalue(L, 1);
  lua_setfield(L, -2, "value");
  luaL_traceback(L, L, NULL, 1);
  lua_setfield(L, -2, "traceback");
  lua_Debug frame;
  for (int level = 1; lua_getstack(L, level, &frame); level++) {
    lua_getinfo(L, "Slf", &frame);
    bool is_ours = lua_tocfunction(L, -1) == run_tasks;
    lua_pop(L, 1);
    if (is_ours) break;
    if (frame.currentline <= 0 || mw_is_own_frame(L, mw_state_of(L), &frame)) continue;
    lua_pushfstring(L, "%s:%d", frame.short_src, frame.currentline);
    lua_setfield(L, -2, "where");
    break;
  }
  return 1;
}

/* The task may have used up the stack, or spoiled a global that describing it needs. Its failure
 * must be reported all the same. The bytes last until the parcel is next used. */
static mw_slice describe(lua_State *L, const span *s, int note, bool *is_final) {
  static const char *const stages[] = {"arriving", "running", "leaving"};
  lua_getfield(L, MW_AT_WORKER, "describe");
  lua_pushvalue(L, MW_AT_WORKER);
  lua_pushvalue(L, note);
  lua_pushstring(L, stages[s->stage]);
  lua_pushlstring(L, (const char *)&s->generator,
                  s->random || s->stage == ARRIVING ? 0 : sizeof s->generator);
  int status = lua_pcall(L, 4, 2, 0);
  if (status == LUA_OK) {
    *is_final |= lua_toboolean(L, -1);
    return mw_string_at(L, -2);
  }
  lua_pushvalue(L, note);
  if (lua_istable(L, note)) lua_getfield(L, note, "value");
  if (lua_type(L, -1) != LUA_TSTRING)
    lua_pushstring(L, status == LUA_ERRMEM ? "not enough memory to describe its error"
                                           : "an error that the worker could not describe");
  lua_pushvalue(L, -1);
  mw_parcel *parcel = lua_touserdata(L, MW_AT_PARCEL);
  mw_buf_reset(&parcel->bytes);
  mw_encode_plain(L, &parcel->bytes, lua_gettop(L) - 1, 2, s->runner->limit);
  if (parcel->bytes.failed) mw_out_of_memory(L);
  return mw_buf_slice(&parcel->bytes);
}

/* The error is on top: a note, or a bare message if no handler could run. Ctrl-C in an inline task
 * fails that task, and the rest of its span, and then goes on to the caller. */
static void report_error(lua_State *L, span *s) {
  mw_agent *agent = s->runner->agent;
  int note = lua_gettop(L);
  watch_timeout(L, s, false);
  if (s->task->brood) mw_forsake(s->task);
  if (agent == s->task->patron) mw_agent_resume(agent);
  bool overdue = s->hooked && mw_agent_overdue(agent);
  bool is_final = s->stage != RUNNING;
  mw_slice detail = overdue ? mw_text("") : describe(L, s, note, &is_final);
  mw_fault fault = overdue ? MW_FAULT_TIMEOUT : is_final ? MW_FAULT_FINAL : MW_FAULT_ERROR;
  lua_pushvalue(L, note);
  if (lua_istable(L, note)) lua_getfield(L, note, "value");
  bool interrupted = s->runner->is_inline && mw_is_interruption(L);
  do s->more = mw_agent_fail(agent, fault, detail);
  while (interrupted && s->more);
  if (interrupted) lua_error(L);
  s->number++;
  s->runner->last_callee = 0;
  lua_settop(L, note - 1);
}

static span read_span(lua_State *L, mw_runner *runner, mw_order *order) {
  mw_reader *in = &order->body;
  span s = {.runner = runner, .state = mw_state_of(L), .number = order->first, .more = true};
  s.task = s.state->task;
  s.was_hooked = lua_gethook(L) == stop_overdue;
  s.hooked = order->timed && runner->is_inline;
  s.task->attempt = (unsigned)mw_get_varint(in);
  s.random = mw_get_varint(in);
  s.callee = mw_get_varint(in);
  s.needs = *in;
  for (uint64_t left = mw_get_varint(in); left > 0 && !in->failed; left--) mw_get_varint(in);
  s.dependencies = *in;
  for (uint64_t left = mw_get_varint(in); left > 0 && !in->failed; left--) {
    mw_get_varint(in);
    if (mw_get_varint(in) == 0) mw_get_slice(in);
  }
  s.items = *in;
  if (in->failed) luaL_error(L, "the master's order is cut short");
  return s;
}

void mw_run_span(lua_State *L, mw_runner *runner, mw_order *order) {
  span s = read_span(L, runner, order);
  if (s.hooked) {
    lua_pushvalue(L, lua_upvalueindex(1));
    lua_rawsetp(L, LUA_REGISTRYINDEX, (void *)stop_overdue);
  }
  s.task->is_lazy = !mw_agent_is_inline(s.task->patron);
  while (s.more) {
    lua_pushcfunction(L, run_tasks);
    lua_pushlightuserdata(L, &s);
    for (int i = MW_AT_WORKER; i <= MW_AT_PARCEL; i++) lua_pushvalue(L, i);
    if (lua_pcall(L, MW_AT_PARCEL, 0, MW_AT_HANDLER) != LUA_OK) report_error(L, &s);
  }
  s.task->is_lazy = false;
  mw_parcel_empty(lua_touserdata(L, MW_AT_PARCEL));
}
