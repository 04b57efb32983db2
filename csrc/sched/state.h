/* The scheduler's insides, shared by its files. */
#ifndef MW_SCHED_STATE_H
#define MW_SCHED_STATE_H

#include "base/map.h"
#include "sched/sched.h"

typedef enum {
  SPAN_LOOSE,    /* between two of the places below */
  SPAN_BLOCKED,  /* its job waits for others */
  SPAN_QUEUED,   /* in its job's queue */
  SPAN_AVOIDING, /* in the retries of its seat on the worker where it failed */
  SPAN_HELD,     /* on a worker */
  SPAN_GHOST     /* on a lost worker, and queued again as another span; only a success counts */
} span_place;

typedef struct {
  double priority, rank;
  uint64_t order;
  unsigned first;
  bool is_at_home; /* only in a seat's rank */
} mw_rank;

/* The spans that wait for one set of groups, and occupy the same. */
struct mw_queue {
  mw_heap spans;
  mw_list seats;
  mw_list link;       /* in the scheduler's queues */
  mw_list unattended; /* in the scheduler's list, if it may have work and no seat */
  mw_queue *same_hash;
  uint64_t hash;
  mw_room room;
  uint32_t home;
  size_t users, group_count;
  struct queue_group {
    mw_list link; /* in the group's queues */
    mw_queue *queue;
    mw_group_id id;
  } groups[];
};

typedef struct {
  mw_list queues, members;
  bool reported; /* as having no member */
} mw_group;

typedef struct {
  mw_list link; /* in the scheduler's workers */
  mw_worker_id id;
  enum { WORKER_STARTING, WORKER_READY, WORKER_LOST } phase;
  bool draining, suspended;
  bool watched; /* it has spoken, so its silence means something */
  double heard;

  mw_host *host; /* may be NULL */
  double expires_at;
  mw_room claim; /* on its host, for all the tasks that it holds */
  bool has_claim;

  mw_map groups;  /* id to membership */
  mw_list seats;  /* one for each queue that it may take from */
  mw_heap offers; /* the seats whose queues may hold work */

  mw_list spans; /* in the order of their tickets */
  size_t held;   /* tasks in them */
  double progressed;
  double next_search; /* of its spans, for one that an idle worker could take */
  uint32_t last_ticket, stopped_ticket;
  bool recall_wanted, recalling;

  bool ever_succeeded;
  unsigned failures; /* in a row */
  unsigned blame;    /* of those, how many then succeeded elsewhere */
  double aside_until;
} mw_worker;

/* A worker's right to take from a queue. `rank` is never worse than the queue's best span, and is
 * corrected only when the seat comes to the top: taking work does not touch the other members. */
typedef struct {
  mw_node node;
  mw_list in_queue, in_worker;
  mw_queue *queue;
  mw_worker *worker;
  mw_rank rank;
  bool offered;
  mw_heap retries;  /* spans that failed on this worker, for the queue's other members to take */
  bool avoids_host; /* they are kept from all of its host, since another can take them */
  double avoided_since;
  mw_list in_avoided; /* while it has retries */
} mw_seat;

typedef struct {
  mw_list link; /* in the group's members */
  mw_worker *worker;
} mw_membership;

struct mw_sched {
  mw_policy policy;
  const mw_actions *actions;
  void *owner;
  double now;
  mw_counts counts;
  uint64_t last_order;
  bool exhausted, paused;
  bool has_homes; /* some queue has had one */

  mw_list workers;
  mw_map worker_by_id;
  mw_worker_id last_worker;
  mw_list avoided; /* the seats that have retries */

  mw_list queues, unattended;
  bool lack_reported; /* of a host that is large enough */
  mw_map queue_by_hash, groups;
  mw_list blocked; /* spans of jobs that wait for others */
  mw_edge *woken;  /* edges whose source has settled, still to be followed */

  /* An upset is a new job that ranks above the one last sent, at the same priority. The first job
   * with a rank counts as one, so that batches start small. */
  double sent_priority, sent_rank;
  bool has_sent;
  uint64_t upsets, done_at_upset;

  unsigned refusals; /* by new hosts that had no time for their first task, since one last tried */
  uint32_t last_refuser;

  double pace[256]; /* by kind: seconds a task, or 0 if not known */
};

/* After this many losses a span runs alone, so that the next one tells on it. */
enum { SUSPECT_LOSSES = 2 };

static inline mw_span *span_at(const mw_node *node) {
  return node ? MW_OWNER(node, mw_span, node) : NULL;
}
static inline mw_span *first_span(const mw_worker *w) { return MW_FIRST(&w->spans, mw_span, link); }
static inline mw_span *last_span(const mw_worker *w) { return MW_LAST(&w->spans, mw_span, link); }
static inline mw_worker *find_worker(const mw_sched *s, mw_worker_id id) {
  return mw_map_get(&s->worker_by_id, id);
}
static inline bool is_aside(const mw_sched *s, const mw_worker *w) {
  return w->aside_until > s->now;
}

static inline bool is_home_of(const mw_worker *w, const mw_queue *queue) {
  return queue->home && w->host && w->host->id == queue->home;
}

static inline bool is_on_worker(const mw_span *span) {
  return span->place == SPAN_HELD || span->place == SPAN_GHOST;
}
static inline mw_tasks tasks_of(const mw_span *span) {
  return (mw_tasks){span->job, span->first, span->count, span->setbacks + 1U};
}
/* Counters stop short of MW_UNLIMITED, which is thus never reached. */
static inline void count_up(uint16_t *counter) { *counter += *counter < MW_UNLIMITED - 1; }

/* queue.c */
bool mw_span_before(const mw_node *a, const mw_node *b);
bool mw_seat_before(const mw_node *a, const mw_node *b);
bool mw_rank_before(mw_rank a, mw_rank b);
mw_rank mw_span_rank(const mw_span *span);
void mw_queue_push(mw_sched *s, mw_span *span);
/* Queues a loose span where the worker on which it failed cannot take it, if another can. */
void mw_queue_push_elsewhere(mw_sched *s, mw_span *span);
/* Makes a blocked, queued or avoiding span loose. */
void mw_queue_remove(mw_sched *s, mw_span *span);
/* The best span that the worker may take, or NULL. */
mw_span *mw_queue_best(mw_sched *s, mw_worker *w);
/* Brings the seat's rank up to the best span of its queue. */
void mw_seat_offer(mw_seat *seat);
/* Moves the seat's retries to its queue, where any member may take them. */
void mw_seat_admit_retries(mw_sched *s, mw_seat *seat);

/* host.c */
static inline bool is_same_room(mw_room a, mw_room b) {
  return a.cores == b.cores && a.memory == b.memory;
}
bool mw_host_could_take(const mw_worker *w, mw_room room);
bool mw_host_has_room(const mw_worker *w, mw_room room);
void mw_host_claim(mw_worker *w, mw_room room);
void mw_host_release(mw_worker *w);

/* group.c */
bool mw_group_admits(const mw_queue *queue, const mw_worker *w);
/* NULL if the worker is no member, or is gone. */
mw_seat *mw_group_seat(const mw_queue *queue, mw_worker_id id);
/* Gives it a seat wherever it is admitted, and at no other queue. */
bool mw_group_enrol(mw_sched *s, mw_worker *w);
void mw_group_leave_all(mw_sched *s, mw_worker *w);
void mw_group_unenrol(mw_sched *s, mw_worker *w);
void mw_group_report_unattended(mw_sched *s);

/* job.c */
bool mw_job_is_settled(const mw_job *job, unsigned task);
/* How many tasks in a row are open, from `first` on. */
unsigned mw_job_open_run(const mw_job *job, unsigned first, unsigned most);
/* A loose copy of the span's first `count` tasks. NULL without memory. */
mw_span *mw_span_copy(mw_sched *s, const mw_span *span, unsigned count);
/* Frees a loose span, and with a job's last span releases the job. */
void mw_span_drop(mw_sched *s, mw_span *span);
/* Queues a loose span, or drops it if no task in it is open. Returns how many tasks it queued. */
unsigned mw_span_requeue(mw_sched *s, mw_span *span);
/* Settles those of the tasks that are open. The caller has a loose or held span of the job. */
void mw_job_settle(mw_sched *s, mw_tasks tasks, mw_verdict verdict);
/* Settles a loose span's tasks, and drops it. */
void mw_span_settle(mw_sched *s, mw_span *span, mw_verdict verdict);
/* Unblocks or fails the jobs that waited for those settled since the last call. */
void mw_job_follow_edges(mw_sched *s);

/* report.c */
/* Takes the first `count` tasks of a span off its worker, as a loose span. Without the memory to
 * split it, takes all. */
mw_span *mw_worker_take(mw_sched *s, mw_worker *w, mw_span *span, unsigned count);

/* worker.c */
/* Whether a worker other than `w`, in good standing, could take from the queue now or soon. */
bool mw_worker_has_rival(const mw_sched *s, const mw_worker *w, const mw_queue *queue);
/* The same, on another host. */
bool mw_worker_has_distant_rival(const mw_sched *s, const mw_worker *w, const mw_queue *queue);
/* Returns when the next worker would have been silent too long. */
double mw_worker_judge_silence(mw_sched *s);

#endif
