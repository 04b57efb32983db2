/* Giving a master work. A call is one task, and keeps its results. A stream is any number of tasks
 * of one function, held as ranges, whose results are handed over as they come.
 *
 * A task that did not succeed has a record in place of results. After a failed dependency it is the
 * record of the task that failed first.
 *
 *   record = outcome:u8 attempts worker site name:slice host:slice reason:slice replay:slice thrown
 *   thrown = what failure.lua encodes of an error, or nothing
 */
#ifndef MW_ENGINE_CALL_H
#define MW_ENGINE_CALL_H

#include "engine/master.h"

typedef struct mw_options mw_options;

/* Positions in `thrown`. */
enum {
  MW_THROWN_MESSAGE = 1,
  MW_THROWN_TRACEBACK = 4,
  MW_THROWN_KIND,
  MW_THROWN_GENERATOR,
  MW_THROWN_MODULES,
  MW_THROWN_CLASSES
};

typedef struct {
  mw_outcome outcome;
  uint64_t attempts, worker, site;
  mw_slice name, host, reason, replay, thrown;
  bool is_inherited; /* from a dependency; the bytes do not tell */
} mw_failure;

#define MW_SHORTAGE "the master ran out of memory"

/* No bytes are the record that there was no memory for. */
mw_failure mw_failure_read(mw_slice bytes);
const char *mw_outcome_word(mw_outcome outcome);

typedef struct {
  const mw_group_id *groups; /* in rising order */
  size_t group_count;
  mw_room room;
  mw_siting siting;
  double priority;
  double timeout; /* 0 for none */
  double cost;    /* 0 if not known */
  double bytes;   /* of its files, or 0 */
  /* Seconds from a call until it should have ended, and until it should have for the sake of those
   * that follow it. Infinity for none. */
  double deadline, inner_deadline;
  uint16_t retries, max_crashes;
  const char *name;
  /* In a worker: the real pool's groups, each a size:u32 and its name as a value; and whether this
   * worker is in none of them. */
  mw_slice wanted;
  bool is_foreign;
} mw_terms;

/* NULL when memory runs out, as with the other constructors here. */
mw_options *mw_options_new(mw_master *m, const mw_terms *terms);
void mw_options_release(mw_options *options);
const char *mw_options_name(const mw_options *options);

typedef struct {
  mw_call *call;
  uint32_t position; /* of the argument that its first result becomes, from 1; or 0 */
} mw_dependency;

typedef struct {
  mw_options *options;
  mw_blob *callee;
  uint64_t random; /* the first task's random stream, each next one's being 1 more; or 0 */
  uint32_t site;   /* for the record */
  bool watched;    /* there is to be news of its settling */
  /* When a ranked call ends, the owner has a moment to add better ones before the next is chosen.
   */
  bool is_ranked;
  double rank;
  mw_blob *permit; /* as in request.h; may be NULL */
  bool pauses;     /* its success adds a pause to its master */
  bool stays;      /* in a worker: no other can run it */
} mw_plan;

typedef struct {
  mw_slice bytes; /* a call's arguments; for a stream, a slice for each task */
  mw_needs needs;
  const mw_dependency *dependencies;
  size_t dependency_count;
  const mw_key *keys; /* each task's in the checkpoint, all zeros if it has none; or NULL */
  mw_slice stored; /* with a permit and a key: results that need not be computed again; or empty */
  /* With a history: who the tasks are, with a hash of each one's arguments, and what is expected of
   * each. The forecast's seconds replace the options' cost, unless they are 0. */
  const mw_family *family;
  const uint64_t *arguments;
  const mw_forecast *forecast;
} mw_input;

/* A task that ended after its deadline. */
typedef struct {
  double seconds; /* by which it missed */
  uint64_t index; /* in its stream, or 0 */
  uint32_t site;
  char name[100];
} mw_miss;

enum { MW_MISSES_KEPT = 1000 };

/* Appends the first of them. */
void mw_master_misses(mw_master *m, mw_buf *misses);

/* The master must be open. */
mw_call *mw_call_submit(const mw_plan *plan, const mw_input *input);
void mw_call_release(mw_call *call);
/* False if it was already settled. */
bool mw_call_cancel(mw_call *call);
/* Gives it the plan's options and rank, unless it is settled. False without memory. */
bool mw_call_amend(mw_call *call, const mw_plan *plan);
/* Asks for news of its settling. False if it is already settled. */
bool mw_call_watch(mw_call *call);
/* In a worker: whether no other can run it. */
bool mw_call_stays(mw_call *call);
mw_master *mw_call_master(const mw_call *call);
/* A call under these options that has ended as the settled `other` has. */
mw_call *mw_call_mirror(mw_options *options, mw_call *other);

/* Every encoded proxy holds these bytes. The first is rare in text and in small numbers. */
#define MW_ACTOR_MARK "\xf5mw.actor"

/* Actors have random ids. A constructor is an ordinary task. Its `retries` also count the times
 * that it is run again after a loss. The options of a method have the site MW_NOWHERE. */
mw_call *mw_actor_submit(uint64_t actor, mw_role role, const mw_plan *plan, const mw_input *input);
/* Ends it after the calls made so far. */
void mw_actor_dismiss(mw_master *m, uint64_t actor);

typedef struct {
  bool settled, running;
  bool needs_wait; /* its master has news, or output that must come first */
  mw_outcome outcome;
  mw_slice bytes; /* its results or record, for as long as it lives */
  uint32_t site;
  const char *name;
} mw_status;

mw_status mw_call_status(mw_call *call);

mw_stream *mw_stream_open(const mw_plan *plan);
/* Adds `count` tasks, at most MW_JOB_MAX, numbered from `index`. The master must be open. */
bool mw_stream_add(mw_stream *stream, uint64_t index, unsigned count, const mw_input *input);
/* Exchanges an empty buffer for the reports so far.
 *   report = index count outcome:u8, then a slice of results for each task, or one of a record */
void mw_stream_take(mw_stream *stream, mw_buf *reports);
/* Cancels what is left, and frees it. */
void mw_stream_close(mw_stream *stream);

#endif
