/* What the bindings share. Every function that Lua calls has the state as its first upvalue. */
#ifndef MW_BIND_STATE_H
#define MW_BIND_STATE_H

#include "codec/codec.h"
#include "codec/plain.h"
#include "engine/call.h"

#define MW_ENGINE "mw.engine"
#define MW_TERMS "mw.terms"
#define MW_FUTURE "mw.future"

/* The task that this Lua state is running. */
typedef struct mw_task {
  const struct mw_task *outer; /* the one that waits for it, if it is inline */
  mw_agent *agent;
  unsigned attempt;
  uint64_t random;   /* its stream, or 0 if its pool has no seed */
  uint64_t children; /* calls that it has made */
  bool has_foreign_class;

  mw_agent *patron; /* of the worker itself, where `agent` may be that of a brood's servant */
  uint32_t context; /* the visit that it is, or runs under; or 0 */
  bool is_lazy;     /* its own tasks need not run as they are submitted */
  const struct mw_engine *brood; /* once it has any */
  size_t least_blobs;            /* in bytes, since it last caught up with them */
  const mw_visit *visit;         /* if it is one */
  lua_State *coroutine;          /* of a method, which may be suspended to wait for a call */
} mw_task;

/* Whether it, or a task that waits for it, is no longer wanted. Accepts NULL. */
static inline bool mw_task_is_withdrawn(const mw_task *task) {
  while (task && !(task->visit && task->visit->is_withdrawn)) task = task->outer;
  return task != NULL;
}

/* Accepts NULL. */
static inline bool mw_task_overdue(const mw_task *task) {
  while (task && !(task->agent && mw_agent_overdue(task->agent))) task = task->outer;
  return task != NULL;
}

/* A metatable, for paths on which looking it up by name would be slow. */
typedef struct {
  int reference;
  const void *address;
} mw_type;

typedef struct {
  const void *function; /* kept alive by the table of site names */
  const void *through;
  int level, line;
  uint32_t number;
} mw_last_site;

typedef struct {
  mw_codec codec;
  mw_type future_type, terms_type, bound_type;
  mw_buf plain_arguments;
  const void *steady_callee; /* only a hint: the function may be gone */
  mw_last_site last_site;
  mw_task *task;
  uint64_t *generator; /* the state of math.random, or NULL */
  uint64_t entropy;
  size_t blobs_kept; /* the least mw_blob_total since the last collection */
  uint64_t registrations;
  atomic_bool is_cancelled; /* by `mw cancel` */
  bool finalized;           /* and with it every master */
  /* References in the registry. */
  int broods, own_source, callees, memos, package, terms_key, path_keys[2];
} mw_state;

static inline mw_state *mw_state_of(lua_State *L) { return lua_touserdata(L, lua_upvalueindex(1)); }

static inline void *mw_test_type(lua_State *L, int index, mw_type type) {
  if (lua_type(L, index) != LUA_TUSERDATA || !lua_getmetatable(L, index)) return NULL;
  bool matches = lua_topointer(L, -1) == type.address;
  lua_pop(L, 1);
  return matches ? lua_touserdata(L, index) : NULL;
}

typedef struct {
  uint64_t blob;
  mw_key digest;
} mw_known_callee;

typedef struct {
  uint64_t blob, code, captures;
} mw_known_family;

enum { MW_KNOWN_CALLEES = 16 };

/* A pool's half in C. */
typedef struct mw_engine {
  mw_master *master;
  size_t limit;
  uint64_t seed, calls;
  uint64_t registrations; /* as of the last context */
  const void *paths[2];   /* likewise */
  mw_contents *stored;    /* what its checkpoint held, until Lua has read that */
  mw_known_callee callees[MW_KNOWN_CALLEES];
  mw_history *history; /* or NULL; its pool keeps it */
  mw_known_family families[MW_KNOWN_CALLEES];
  bool seeded, is_inline, closed;
  bool is_enrolling; /* `on_worker` is running */
  bool keyed;        /* it has a checkpoint */
  bool nested;       /* it has a task's own tasks, or its calls of actors */
  bool is_envoy;     /* the latter */
  bool departs;      /* and those may be in other processes */
} mw_engine;

/* Its user values. */
enum { MW_ENGINE_POOL = 1, MW_ENGINE_PATH, MW_ENGINE_CPATH };

/* Its user value is its engine, until it is the table of its results or failure. */
typedef struct {
  mw_call *call;
} mw_future;

/* module.c */
/* Defines a type whose methods and metamethods share one table, which Lua can add to. */
void mw_define_type(lua_State *L, const char *name, const char *field, const luaL_Reg *methods);
mw_type mw_refer_to_type(lua_State *L, const char *name);
void mw_define_functions(lua_State *L, const luaL_Reg *functions);
mw_slice mw_check_slice(lua_State *L, int index);
void mw_push_slice(lua_State *L, mw_slice bytes);
double mw_number_field(lua_State *L, int index, const char *name, double otherwise);
/* These set a field of the table on top. */
void mw_set_number(lua_State *L, const char *name, double number);
void mw_set_count(lua_State *L, const char *name, uint64_t count);

/* site.c */
/* The number of the user's line that led to this call, or 0. */
uint32_t mw_site(lua_State *L, mw_state *state);
/* Pushes "file:line", or nil. */
void mw_push_site(lua_State *L, uint64_t site);
/* Whether a frame, with its source filled in, is one of our own Lua functions. */
bool mw_is_own_frame(lua_State *L, const mw_state *state, const lua_Debug *frame);
/* Raises an error at the user's line. */
int mw_blame(lua_State *L, const char *format, ...);
void mw_open_site(lua_State *L);

/* random.c */
typedef struct {
  uint64_t words[4];
} mw_generator;

void mw_find_generator(lua_State *L, mw_state *state);
void mw_start_stream(const mw_state *state, uint64_t stream);
mw_generator mw_save_generator(const mw_state *state);
void mw_restore_generator(const mw_state *state, mw_generator saved);

/* await.c */
/* Waits, while running callbacks and heeding Ctrl-C. Returns whether the goal was met. */
bool mw_await(lua_State *L, int engine, mw_goal goal, double timeout);
/* Seconds, or infinity for nil. */
double mw_check_timeout(lua_State *L, int index, int position, const char *function);
/* Whether Ctrl-C has been pressed, and is yet to be raised. It does not raise or allocate. */
bool mw_is_interrupted(lua_State *L);
int mw_raise_interruption(lua_State *L);
/* Whether the error on top of the stack is the interpreter's answer to Ctrl-C. */
bool mw_is_interruption(lua_State *L);
void mw_open_await(lua_State *L);

/* nested.c */
/* For the nested engine on top. */
void mw_note_brood(lua_State *L);
/* Comes before a task is submitted to a nested engine. False if that must be run at once. */
bool mw_adopt(const mw_state *state, const mw_engine *engine);
/* Comes after that, with its answer: runs the task now, if it must not be put off. */
void mw_run_if_due(lua_State *L, int engine, mw_call *call, bool is_lazy);
/* These end the frame of the running task, which has one: after its tasks, or with them. */
int mw_join(lua_State *L);
void mw_forsake(mw_task *task);
/* Runs some of the task's own tasks, if it has left them for long. It may be polling for them. */
void mw_nudge(lua_State *L);
/* Raises an error if the running task should go no further. */
void mw_heed_withdrawal(lua_State *L);
/* Replaces the future at `index`, of another pool, with one under these options that has ended
 * alike. It waits for that. */
mw_call *mw_mirror_future(lua_State *L, int index, mw_options *options);
void mw_open_nested(lua_State *L);
void mw_open_visit(lua_State *L);

/* callee.c */
/* Encodes the function at `index` as it is now, and pushes a handle that keeps the blob. */
mw_blob *mw_push_callee(lua_State *L, mw_state *state, const mw_engine *engine, int index,
                        const char *verb);

/* submit.c */
typedef struct {
  mw_engine *engine;
  mw_options *options;
  mw_key digest; /* of all that goes into a key but the function and its arguments */
  mw_key last_function, last_call;
  uint64_t name; /* in the history, or 0 */
  bool has_cost;
  size_t after_count;
  mw_dependency after[];
} mw_terms_box;

/* Whether the workers have been told all that they must follow. */
bool mw_has_context(lua_State *L, const mw_engine *engine);
/* Pushes the terms and then the engine of the pool or view at `index`. The pool must be open. */
mw_terms_box *mw_push_terms(lua_State *L, int index, const char *verb);
/* The plan lasts while what this pushes is on the stack. */
mw_plan mw_push_plan(lua_State *L, const mw_terms_box *terms, int index, const char *verb);
mw_manner mw_manner_of(const mw_engine *engine, const char *label, lua_Integer number);
/* Lists what a task waits for: the terms' futures, and those among its arguments.
 * Returns whether there are any of the latter. */
bool mw_gather_dependencies(lua_State *L, const mw_terms_box *terms, int first, int count,
                            mw_buf *dependencies);
/* Pushes the arguments again with nil for each future, and returns where they begin. */
int mw_copy_without_futures(lua_State *L, int first, int count);
/* The parcel's `extra` holds the dependencies. */
mw_input mw_input_of(const mw_parcel *parcel);
void mw_open_submit(lua_State *L);

/* keys.c. A blank key means that results cannot be stored. `engine` is an index. */
mw_key mw_to_key(lua_State *L, int index);
mw_key mw_key_of_call(const mw_terms_box *terms, mw_key function);
/* The same, for the function at that index, which has been encoded as `callee`. */
mw_key mw_key_of_callee(lua_State *L, mw_terms_box *terms, int engine, int function,
                        const mw_blob *callee);
/* The arguments have nil for each future, and `encoded` is their message. */
mw_key mw_key_of_task(lua_State *L, int engine, mw_key call, uint64_t random, int first, int count,
                      mw_slice encoded);

/* history.c */
typedef struct {
  mw_family family;
  uint64_t arguments;
} mw_identity;

mw_history *mw_check_history(lua_State *L, int index);
mw_identity mw_check_identity(lua_State *L, int index);
/* For the function at that index, which travels as `callee`. */
mw_family mw_family_of(lua_State *L, const mw_terms_box *terms, int function,
                       const mw_blob *callee);
/* With no seconds if the terms have a cost. */
mw_forecast mw_forecast_under(const mw_terms_box *terms, const mw_family *family,
                              uint64_t arguments);
void mw_open_history(lua_State *L);

/* future.c */
mw_future *mw_future_new(lua_State *L, const mw_state *state, int engine);
/* NULL for any other value. */
mw_call *mw_to_call(lua_State *L, int index);
/* Waits for the future at `index`. Returns whether it is settled. */
bool mw_await_future(lua_State *L, int index, double timeout);
/* Pushes the failure for a task with this outcome and record. */
void mw_push_failure(lua_State *L, mw_outcome outcome, mw_slice record, uint32_t site,
                     const char *name);
/* Replaces the error on top with the failure of a task whose results it kept from being decoded. */
void mw_fail_decoding(lua_State *L, uint32_t site, const char *name);
void mw_open_future(lua_State *L);

/* value.c */
/* The blob of a handle, or NULL for nil. */
mw_blob *mw_opt_blob(lua_State *L, int index);
/* Collects garbage if blobs, which the collector cannot see, have grown enough. */
void mw_weigh(lua_State *L, mw_state *state);
void mw_open_value(lua_State *L);

/* engine.c */
/* Raises an error if its master has been released. */
mw_engine *mw_check_engine(lua_State *L, int index);
void mw_open_engine(lua_State *L);

/* pattern.c */
mw_pattern mw_to_pattern(lua_State *L, int index);
void mw_push_census(lua_State *L, mw_census census);
void mw_open_pattern(lua_State *L);

void mw_open_network(lua_State *L);
void mw_open_steward(lua_State *L);
void mw_open_bound(lua_State *L);
void mw_open_checkpoint(lua_State *L);
void mw_open_program(lua_State *L);
void mw_open_files(lua_State *L);
void mw_open_command(lua_State *L);
void mw_open_job(lua_State *L);
void mw_open_plan(lua_State *L);
void mw_open_simulation(lua_State *L);
void mw_open_turns(lua_State *L);
void mw_open_stream(lua_State *L);
void mw_open_runner(lua_State *L);
void mw_open_terminal(lua_State *L);
void mw_open_inquiry(lua_State *L);
void mw_open_replay(lua_State *L);
void mw_open_chaos(lua_State *L);
void mw_open_log(lua_State *L);

#endif
