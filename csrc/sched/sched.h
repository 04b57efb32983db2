/* The scheduler: a state machine with no socket, clock, thread or Lua.
 *
 * Its owner reports events, then calls mw_sched_plan. Decisions come back through mw_actions,
 * whose functions must not call the scheduler. Times are seconds on any steady clock.
 *
 * A job is a numbered run of tasks under the same rules. It is queued and sent as spans, which
 * split as needed, so that a task has no record of its own. A worker runs its spans in the order
 * of their tickets and reports on each task in turn. */
#ifndef MW_SCHED_SCHED_H
#define MW_SCHED_SCHED_H

#include <stddef.h>
#include <stdint.h>

#include "base/heap.h"
#include "base/list.h"

enum {
  MW_JOB_MAX = 8192,    /* tasks in a job */
  MW_UNLIMITED = 0xffff /* as `retries` or `max_crashes` */
};

typedef struct mw_sched mw_sched;
typedef struct mw_queue mw_queue;
typedef struct mw_job mw_job;
typedef uint32_t mw_worker_id; /* from 1 */
typedef uint32_t mw_group_id;  /* from 1 */

typedef enum {
  MW_DONE,
  MW_ERROR,
  MW_CRASH,
  MW_TIMEOUT,
  MW_CANCELLED,
  MW_DEPENDENCY,
  MW_UNSCHEDULABLE
} mw_outcome;

typedef struct {
  mw_queue *queue; /* from mw_sched_queue */
  double priority;
  uint16_t retries, max_crashes;
  double rank; /* within a priority, higher goes first */
  /* For patterns. Each may be 0, for not known or none. */
  double cost;     /* of one task */
  double bytes;    /* that a task moves, besides its job's */
  double due;      /* when it should have ended */
  bool is_timed;   /* the cost is in seconds, and not in the user's unit */
  bool is_undealt; /* it is meant for a worker that idles now, whatever the pattern */
} mw_rules;

/* What a task occupies on its host. With no `cores` it takes one. */
typedef struct {
  uint32_t cores;
  uint64_t memory;
} mw_room;

/* A machine that workers share. The owner keeps it, zeroed at first, and sets all but the last two.
 */
typedef struct {
  uint32_t id; /* not 0 */
  uint32_t site;
  mw_room size;
  double round_trip; /* of the link to it */
  double bandwidth;  /* 0 if it is no limit */
  double lag;        /* how long a busy worker there keeps its results, if that is unusual */
  mw_room used, trial;
} mw_host;

/* A site whose tasks no worker is sent. They wait to be lent, and do not count as queued. */
#define MW_NOWHERE UINT32_MAX

/* Where tasks run. Each field may be 0. */
typedef struct {
  uint32_t home;  /* a host that takes them first, among tasks of equal priority and rank */
  uint32_t site;  /* the only one whose hosts take them */
  uint32_t width; /* each is a team's: it starts on so many workers at once */
} mw_siting;

/* Public only so that a job can hold its first one; the fields are the scheduler's. */
typedef struct mw_span {
  union {
    mw_node node; /* while queued */
    mw_list link; /* while on a worker */
  };
  mw_job *job;
  struct mw_span *next_in_job, **place_in_job;
  mw_worker_id worker; /* that holds it, or that it avoids */
  union {
    uint32_t ticket;
    uint32_t waiting; /* while blocked: for how many jobs */
  };
  mw_worker_id failed_on;
  uint16_t first, count;
  uint16_t setbacks; /* attempts that came to nothing */
  uint16_t errors, crashes;
  uint8_t losses; /* workers that vanished with it, with no task to blame */
  uint8_t place;
} mw_span;

/* One job's wait for another, in memory that the owner keeps until the waiting job is settled. */
typedef struct mw_edge {
  mw_job *from, *to; /* the owner sets `from`, a job of one task */
  struct mw_edge *next, **place;
} mw_edge;

/* The owner allocates a job, zeroed, and sets the first group of fields. */
struct mw_job {
  const mw_rules *rules;
  mw_edge *edges;
  uint32_t edge_count;
  uint32_t bytes; /* to send one task */
  uint16_t count;
  uint8_t kind;   /* jobs of a kind are expected to take alike */
  bool is_parked; /* its tasks wait to be lent, as if their site were MW_NOWHERE */

  uint8_t outcome; /* of the task that settled last */
  uint16_t open;   /* tasks not yet settled */
  uint64_t order;
  double seconds; /* expected of a task. It orders the job, so it changes only outside all heaps */
  mw_span *spans;
  union {
    mw_edge *dependents; /* a job of one task */
    uint64_t *settled;   /* a larger job: a bit for each task */
  };
  mw_span span;
};

/* The kind of the jobs that run this code, with costs of this power of two. */
static inline uint8_t mw_kind(uint64_t code, int magnitude) {
  return (uint8_t)(code + 37 * (uint64_t)magnitude);
}

typedef struct {
  mw_job *job;
  unsigned first, count;
  unsigned attempt; /* from 1 */
} mw_tasks;

typedef struct {
  mw_outcome outcome;
  mw_worker_id worker; /* 0 if none was involved */
  unsigned skipped;    /* MW_DONE: how many results of the report precede these */
  bool reused;         /* MW_DONE: its results are the ones that were known */
  const mw_job *cause; /* MW_DEPENDENCY: the job that did not succeed */
  double seconds;      /* MW_DONE: what each would have taken on an average worker, or 0 */
} mw_verdict;

typedef enum {
  MW_NOTICE_LOST,      /* a worker fell silent, and lost its tasks and groups */
  MW_NOTICE_SUSPENDED, /* a worker fell silent, and keeps them */
  MW_NOTICE_RETURNED,  /* a lost worker spoke; it is starting again */
  MW_NOTICE_SET_ASIDE, /* a worker fails tasks that others can do */
  MW_NOTICE_EXPIRING,  /* a worker has no time for the next task, and is draining */
  MW_NOTICE_NO_MEMBER, /* tasks wait for a group that no worker is in */
  MW_NOTICE_TOO_FEW,   /* a team waits for more workers than there are */
  MW_NOTICE_NO_ROOM    /* tasks wait for a larger host */
} mw_notice;

typedef bool mw_known(void *owner, mw_job *job, unsigned task);

typedef struct {
  void (*send)(void *owner, mw_worker_id worker, uint32_t ticket, mw_tasks tasks);
  /* Asks for every task not yet started. The answer is mw_sched_returned. */
  void (*recall)(void *owner, mw_worker_id worker);
  /* Asks to end this span's running task by force, unless it ends within `grace`. */
  void (*stop)(void *owner, mw_worker_id worker, uint32_t ticket, double grace);
  /* Comes exactly once for each task. The job's `open` is already lowered. */
  void (*settle)(void *owner, mw_tasks tasks, mw_verdict verdict);
  /* The scheduler no longer refers to the job. */
  void (*release)(void *owner, mw_job *job);
  /* `subject` is a worker, a group that has no member, the width of a team, or else 0. */
  void (*notice)(void *owner, mw_notice notice, uint32_t subject);
  /* Optional: which task a silent or dead worker had begun. False if that is not known;
   * with a ticket of 0, no task is to blame. */
  bool (*running)(void *owner, mw_worker_id worker, uint32_t *ticket, unsigned *task);
  /* Optional: asked once for each task, when it no longer waits for others. If its results are
   * already known, it is settled at once and never runs. */
  mw_known *known;
  /* Comes just before a team's task is sent to each of these. The first one's success is the
   * task's. Any one's failure or loss ends the attempt, and counts against `retries`. */
  void (*team)(void *owner, const mw_worker_id *members, size_t count);
} mw_actions;

typedef struct {
  double lost_after;
  bool wait_for_suspended;
  bool one_at_a_time; /* no task waits on a worker, so that a pause holds back all */
} mw_policy;

typedef struct {
  uint64_t submitted, done, failed, cancelled, requeued, retried, recalled, workers_lost;
  uint64_t reused;       /* among the done */
  uint64_t open;         /* tasks not yet settled */
  uint64_t queued;       /* tasks that wait for nothing but a worker */
  uint64_t held;         /* tasks on workers, with those whose results are no longer wanted */
  uint64_t lent, parked; /* tasks; spans */
} mw_counts;

typedef enum { MW_STARTING, MW_IDLE, MW_BUSY, MW_SET_ASIDE, MW_SUSPENDED, MW_LOST } mw_worker_state;

mw_sched *mw_sched_new(mw_policy policy, const mw_actions *actions, void *owner);
/* All jobs must be settled, all workers removed and all queues released. */
void mw_sched_free(mw_sched *s);
/* Moves the clock. Events and plans happen at the time last given. */
void mw_sched_time(mw_sched *s, double now);
/* Judges liveness and hands out work. Returns when to call it again if nothing happens. It spends
 * no time on a worker that is on a long task, nor on an idle one while nothing is queued. */
double mw_sched_plan(mw_sched *s);
/* While it is paused, no task is sent. */
void mw_sched_pause(mw_sched *s, bool paused);
const mw_counts *mw_sched_counts(const mw_sched *s);
/* How many workers the tasks that are queued or held could use. */
uint64_t mw_sched_demand(const mw_sched *s);
/* Whether memory ran out in an event, which may have cost a task an extra attempt, left it with a
 * silent worker, or put a worker out of step. */
bool mw_sched_exhausted(const mw_sched *s);
void mw_sched_forget_exhaustion(mw_sched *s);
/* NULL if the state is consistent, or else the rule that it breaks. Takes linear time. */
const char *mw_sched_check(const mw_sched *s);

/* The queue for tasks that run on a member of any of these groups, which are in rising order.
 * With no groups, on any worker whose host is large enough. NULL when memory runs out. */
mw_queue *mw_sched_queue(mw_sched *s, const mw_group_id *groups, size_t count, mw_room room,
                         mw_siting siting);
/* One more release is then due. */
void mw_sched_keep_queue(mw_queue *queue);
void mw_sched_release_queue(mw_sched *s, mw_queue *queue);
/* One of its groups, counted from 0; past the last, 0. */
mw_group_id mw_queue_group(const mw_queue *queue, size_t index);
mw_room mw_queue_room(const mw_queue *queue);
mw_siting mw_queue_siting(const mw_queue *queue);

/* False, with nothing changed, when memory runs out. */
bool mw_sched_submit(mw_sched *s, mw_job *job);
/* Puts an open job under other rules, and recalls what has been sent ahead of it. */
void mw_sched_amend(mw_sched *s, mw_job *job, const mw_rules *rules);
/* Settles what is open of the job with this outcome. */
void mw_sched_cancel(mw_sched *s, mw_job *job, mw_outcome outcome);
/* Asks again about each task that is queued or on a worker, and settles those that are known now.
 * Takes linear time. */
void mw_sched_reuse(mw_sched *s, mw_known *known);
/* Settles every open task with this outcome, whatever it was waiting for. */
void mw_sched_abandon(mw_sched *s, mw_outcome outcome);
bool mw_job_is_settled(const mw_job *job, unsigned task);
/* Whether a task of the job is the one that some worker is on. */
bool mw_sched_running(const mw_sched *s, const mw_job *job);
/* The job of the span that the worker is on, unless that is settled or has been given to another.
 */
mw_job *mw_sched_wanted(const mw_sched *s, mw_worker_id id, uint32_t ticket);
/* The same, whatever its ticket. */
mw_job *mw_sched_current(const mw_sched *s, mw_worker_id id);
/* The first span that the worker holds, wanted or not; with no job if there is none. `since` is
 * when it could begin the first task. */
mw_tasks mw_sched_front(const mw_sched *s, mw_worker_id id, double *since);
/* Whether tasks are open, and none can move until a worker arrives or joins a group. A lost worker
 * may never return, so it counts as gone. */
bool mw_sched_stalled(mw_sched *s);

/* Adds a starting worker. Returns 0 when memory runs out. */
mw_worker_id mw_sched_add_worker(mw_sched *s);
/* Puts it on a host, and must be repeated when the host's size changes. Until then nothing is too
 * large for it. It starts no task that is expected to last beyond `expires_at`. */
bool mw_sched_place(mw_sched *s, mw_worker_id id, mw_host *host, double expires_at);
/* Its speed in any unit, which stands until its tasks tell otherwise. */
void mw_sched_rate(mw_sched *s, mw_worker_id id, double score);
void mw_sched_ready(mw_sched *s, mw_worker_id id);
/* It is known to be stopped, so its silence need not be waited out. */
void mw_sched_silence(mw_sched *s, mw_worker_id id);
/* A draining worker is given nothing more, and is asked for what it has not started. */
void mw_sched_drain(mw_sched *s, mw_worker_id id);
/* Its process is ending on purpose. No task is charged; it keeps its groups and is starting. */
void mw_sched_restart(mw_sched *s, mw_worker_id id);
/* Its time is up, and it is about to be removed. A task that keeps taking up the whole life of a
 * worker is charged. */
void mw_sched_expire(mw_sched *s, mw_worker_id id);
/* If it `died`, the task that it was running is charged. */
void mw_sched_remove_worker(mw_sched *s, mw_worker_id id, bool died);
bool mw_sched_join(mw_sched *s, mw_worker_id id, mw_group_id group);
void mw_sched_leave(mw_sched *s, mw_worker_id id, mw_group_id group);
mw_worker_state mw_sched_worker_state(const mw_sched *s, mw_worker_id id);
size_t mw_sched_worker_holds(const mw_sched *s, mw_worker_id id);

/* Loans: the owner takes a waiting task, has it run by its own means, and tells the outcome. The
 * span of a loan lasts until that, or until its job has no open task. */
/* A span of the job that waits for nothing but a worker, or NULL. */
mw_span *mw_sched_waiting(const mw_job *job);
/* A span that waits only to be lent, or NULL. */
mw_span *mw_sched_parked(const mw_sched *s);
/* The span that the worker would be sent next, or NULL. */
mw_span *mw_sched_next(mw_sched *s, mw_worker_id id);
/* Lends the first task of a waiting span, which must be open. NULL when memory runs out. */
mw_span *mw_sched_lend(mw_sched *s, mw_span *span);
/* A loan that has not run waits again. So does a parked span, by what its job says now. */
void mw_sched_restore(mw_sched *s, mw_span *span);
/* A failure that is not `final` is retried as the rules allow. */
void mw_sched_repay(mw_sched *s, mw_span *span, mw_verdict verdict, bool final);
/* Cancels a job, which then counts as never submitted. */
void mw_sched_retract(mw_sched *s, mw_job *job);
/* One task that has failed counts as never submitted, since it will run again by other means. */
void mw_sched_pardon(mw_sched *s, bool is_retry);
/* Asks the worker for all that it has not started. */
void mw_sched_recall(mw_sched *s, mw_worker_id id);
bool mw_sched_is_recalling(const mw_sched *s, mw_worker_id id);
/* An engaged worker is busy with loans or waits for them, and is sent nothing. A restart ends that.
 */
void mw_sched_engage(mw_sched *s, mw_worker_id id, bool engaged);
/* Among idle workers, one with fewer reasons to be spared is served first. The worker may be gone.
 */
void mw_sched_spare(mw_sched *s, mw_worker_id id, unsigned reasons);
/* After a plan, for a waiting job of one task that a running task needs. An idle worker may be kept
 * from it for a team or a larger task, which may itself be waiting for the running one. Whether
 * this is such a worker; and sending it there, which fails if its lifetime is too short, and on a
 * full host unless it `borrows` room. */
bool mw_sched_could_rush(const mw_sched *s, mw_worker_id id, const mw_span *span);
bool mw_sched_rush(mw_sched *s, mw_worker_id id, mw_span *span, bool borrows);
/* After a plan: whether some worker may be idle; whether this one could begin a new task now. */
bool mw_sched_has_idle(const mw_sched *s);
bool mw_sched_is_idle(mw_sched *s, mw_worker_id id);
/* Whether the worker is in the queue's groups; whether its host also suits. */
bool mw_sched_is_member(const mw_sched *s, mw_worker_id id, const mw_queue *queue);
bool mw_sched_admits(const mw_sched *s, mw_worker_id id, const mw_queue *queue);

/* A worker's reports. Each returns false, with nothing changed, if it is out of turn. */
void mw_sched_heard(mw_sched *s, mw_worker_id id);
/* The `count` tasks from number `first` of the job succeeded, in `seconds` together. */
bool mw_sched_done(mw_sched *s, mw_worker_id id, uint32_t ticket, unsigned first, unsigned count,
                   double seconds);
/* A `final` failure would recur on any attempt. */
bool mw_sched_failed(mw_sched *s, mw_worker_id id, uint32_t ticket, unsigned task,
                     mw_outcome outcome, bool final);
/* The worker gave up everything from `task` of span `ticket` to the end of span `last`;
 * with a `ticket` of 0, nothing. */
bool mw_sched_returned(mw_sched *s, mw_worker_id id, uint32_t ticket, unsigned task, uint32_t last);

#endif
