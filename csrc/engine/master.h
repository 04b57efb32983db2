/* The master's half of the engine: one pool's scheduler, links and workers.
 * All functions are for the pool's owner, and take the lock themselves. */
#ifndef MW_ENGINE_MASTER_H
#define MW_ENGINE_MASTER_H

#include "base/blob.h"
#include "engine/agent.h"
#include "sched/pattern.h"
#include "store/forecast.h"
#include "store/journal.h"

typedef struct mw_master mw_master;
typedef struct mw_call mw_call;
typedef struct mw_stream mw_stream;

typedef struct {
  mw_policy policy;
  bool is_inline;    /* the owner runs the workers itself */
  bool wants_socket; /* to its local workers, and not shared memory */
  bool enrols;       /* a new worker waits for mw_master_enrol */
  size_t largest_value;
  unsigned most_transfers; /* of files, at once */
  bool is_discreet;        /* it does not say how much of its checkpoint it has reused */
  mw_room room;            /* of this machine */
  mw_slice command;        /* a local worker's words, each ending in a zero byte */
  mw_blob *init, *benchmark;
  mw_journal *journal; /* may be NULL; the master takes it over, even if it fails to open */
  mw_history *history; /* may be NULL; it is saved when the master closes */
  bool (*begins_plainly)(mw_slice results);                 /* with a value that has no parts */
  mw_slice (*text_in)(mw_slice message, unsigned position); /* a string among encoded values */
  atomic_bool *is_cancelled;                                /* shared by the masters of one run */
  const void *keeper;                                       /* see mw_master_close_all */
} mw_settings;

/* It has no workers until it has a context and a size. NULL on failure, with the cause in errno. */
mw_master *mw_master_open(const mw_settings *settings);
/* Cancels all tasks, and returns how many; ends all workers. May be repeated. */
uint64_t mw_master_close(mw_master *m);
/* Closes and releases this keeper's open masters, and says what that cancelled. The program's exit
 * closes those of all keepers. */
void mw_master_close_all(const void *keeper);
/* It must be closed. Its calls stay readable until they are released. */
void mw_master_release(mw_master *m);

/* Lua's search paths for workers to start with, and what they are told before any later task. */
bool mw_master_set_context(mw_master *m, const char *path, const char *cpath, mw_blob *context);
void mw_master_resize(mw_master *m, unsigned least, unsigned most);
/* Replaces each worker's process once its running task has ended. */
void mw_master_reload(mw_master *m);

/* With `is_reviewed`, there is news whenever a census is due, after which the pattern
 * `may_change`. */
void mw_master_choose(mw_master *m, mw_pattern pattern, bool is_reviewed, bool may_change);
mw_census mw_master_census(mw_master *m);
void mw_master_defer_census(mw_master *m, double seconds);

/* Hands out no work until the owner next waits. */
void mw_master_hold(mw_master *m);
/* Adds to its pauses, or takes from them. While it has any, it hands out no work. */
void mw_master_pause(mw_master *m, int change);

/* Where its own workers may keep files until it closes. False with the cause in errno. */
bool mw_master_folder(mw_master *m, char folder[MW_FOLDER_MAX]);
/* Removes a file that a task has left on its host. */
void mw_master_discard(mw_master *m, uint32_t host, const char *token);

/* Takes the oldest result that the checkpoint has under this key, and appends it. */
bool mw_master_recall(mw_master *m, const mw_key *key, mw_buf *results);
/* Stores a result for later runs. */
void mw_master_record(mw_master *m, const mw_key *key, mw_slice results);

/* It must be reset before it is used. NULL when memory runs out. */
mw_bound *mw_master_add_bound(mw_master *m, bool maximizes);
/* Gives it a name in the checkpoint, and any state at all, which the checkpoint gets only if it
 * `is_new`. False without memory. */
bool mw_master_reset_bound(mw_bound *bound, mw_slice name, mw_slice state, bool is_new);
/* Rewrites the checkpoint with this snapshot, the bounds, the results that these calls have and,
 * unless it is the last, the stored results that no task has taken. Returns 0 or an errno value. */
int mw_master_snapshot(mw_master *m, mw_slice snapshot, mw_call *const *calls, size_t count,
                       bool is_last);

/* In seconds; all but the first are summed over the workers. */
typedef struct {
  double wall, up, suspended, working;
  double weighted; /* working, times each worker's benchmark */
} mw_times;

typedef struct {
  mw_counts counts;
  uint64_t bytes_sent, bytes_received;
  unsigned workers; /* that are ready */
  bool closed;
  unsigned busy;
  mw_times times;
  uint64_t missed;                       /* tasks that ended after their deadlines */
  uint64_t frames_sent, frames_received; /* between machines */
} mw_stats;

typedef struct {
  const char *name;
  bool is_count;
  uint64_t count;
  double number;
} mw_figure;

/* The statistics as users know them. The last has no name. */
typedef struct {
  mw_figure list[32];
} mw_figures;

mw_stats mw_master_stats(mw_master *m);
mw_figures mw_figures_of(const mw_stats *stats);
/* The most workers that it can come to have. */
unsigned mw_master_most_workers(mw_master *m);

/* News is what the owner must act on. */
typedef struct {
  enum {
    MW_NEWS_SETTLED,   /* the address of a call that is watched */
    MW_NEWS_ENROL,     /* a worker that awaits mw_master_enrol */
    MW_NEWS_LOST,      /* a worker that has lost its groups; the detail is its pid */
    MW_NEWS_UNWRITTEN, /* an errno value: the checkpoint takes no more */
    MW_NEWS_CENSUS,    /* one is due, and this is not said again until it has been taken */
    MW_NEWS_ASKED,     /* someone waits for mw_inquiries_answer */
    MW_NEWS_DIAL,      /* the session of an inline worker that awaits mw_master_dial */
    MW_NEWS_SPOILED    /* by a lack of memory; this comes after all others, again and again */
  } type;
  uint64_t subject, detail;
} mw_news;

/* For an owner that has lost news, or an inline worker's order, for want of memory. */
void mw_master_spoil(mw_master *m);
/* False if there is none. */
bool mw_master_news(mw_master *m, mw_news *news);
/* Readable while there is news, or an inline pool has work. -1 on failure. */
int mw_master_fd(mw_master *m);
mw_agent *mw_master_dial(mw_master *m, uint64_t session);

/* What to wait for: one of the first four, or with none of them just one turn. */
typedef struct {
  mw_call *call;     /* to be settled */
  mw_stream *stream; /* to have results */
  unsigned workers;  /* to be ready, or to be out of reach */
  bool all;          /* tasks to be settled */
  double patience;   /* from this time on, awaited tasks fail if no worker can ever run them */
  bool after_output; /* and for a paused reader to take what tasks have printed */
} mw_goal;

typedef struct {
  bool met, news;
  bool has_work; /* tasks are ready or on its workers */
} mw_wake;

/* Returns when the goal is met, there is news, a signal comes, or the clock reaches `until`.
 * An inline pool returns after one turn. */
mw_wake mw_master_wait(mw_master *m, const mw_goal *goal, double until);

typedef struct {
  mw_worker_id id;
  mw_worker_state state;
  bool leaving;
  long pid;
  char host[256];
  mw_blob *benchmark; /* for the caller to release */
} mw_worker_facts;

const char *mw_worker_word(mw_worker_state state, bool is_leaving);
/* Appends each worker's mw_worker_id. */
void mw_master_workers(mw_master *m, mw_buf *ids);
/* Appends its mw_group_ids to `groups`, unless that is NULL. False if the worker is gone. */
bool mw_master_worker(mw_master *m, mw_worker_id id, mw_worker_facts *facts, mw_buf *groups);
void mw_master_enrol(mw_master *m, mw_worker_id id, mw_blob *data);
/* `name` is the group as a value and `label` as text. Returns its id, or 0 without memory. */
mw_group_id mw_master_add_group(mw_master *m, mw_blob *name, const char *label);
/* These return false if the worker is gone or lost, or with ENOMEM in errno. */
bool mw_master_join(mw_master *m, mw_worker_id id, mw_group_id group, mw_blob *value);
bool mw_master_leave(mw_master *m, mw_worker_id id, mw_group_id group);

#endif
