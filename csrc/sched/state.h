/* The scheduler's insides, shared by its files. */
#ifndef MW_SCHED_STATE_H
#define MW_SCHED_STATE_H

#include <math.h>

#include "base/map.h"
#include "sched/pattern.h"

typedef enum {
  SPAN_LOOSE,    /* between two of the places below */
  SPAN_BLOCKED,  /* its job waits for others */
  SPAN_QUEUED,   /* in its job's queue */
  SPAN_DEALT,    /* in the lane of the worker that is to run it */
  SPAN_AVOIDING, /* in the retries of its seat on the worker where it failed */
  SPAN_PARKED,   /* it waits to be lent */
  SPAN_LENT,     /* to the owner */
  SPAN_HELD,     /* on a worker */
  SPAN_ESCORT,   /* on a team's member other than the first; only a failure counts */
  SPAN_VOID,     /* on a member of a team that has broken up; nothing counts */
  SPAN_GHOST     /* on a lost worker, and queued again as another span; only a success counts */
} span_place;

typedef struct {
  double priority, urgency, rank, weight;
  uint64_t order;
  unsigned first;
  bool is_at_home; /* only in a seat's rank */
} mw_rank;

/* The spans that wait for one set of groups, and occupy the same. */
struct mw_queue {
  mw_heap spans;
  const mw_pattern *pattern;
  mw_list seats;      /* the next to be dealt a task comes first */
  mw_list unalerted;  /* the seats that must be told of a new best span */
  mw_list link;       /* in the scheduler's queues */
  mw_list unattended; /* in the scheduler's list, if it may have work and no seat */
  mw_queue *same_hash;
  uint64_t hash;
  mw_room room;
  mw_siting siting;
  mw_list in_teams; /* if it has a width, and so no seats */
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

/* A belief about the logarithm of a time or a speed. */
typedef struct {
  double value;
  double doubt; /* its variance */
  int surprise; /* the sign of the last measurement's error, if that was large */
} mw_belief;

/* The seconds that a unit of some work takes at a speed of 1. */
typedef struct {
  mw_belief time;
  double noise;            /* the variance of single tasks around it */
  double mean;             /* 0 until it is measured */
  double frozen;           /* the mean that the jobs' `seconds` rest on */
  unsigned reports, pairs; /* behind the time, and the noise; both stop at a few */
  mw_worker_id reporter;   /* the last */
} mw_measure;

/* Reports that are too short to learn from one by one. */
typedef struct {
  unsigned measure, reports;
  double units, seconds;
} mw_sample;

/* Tasks with no cost are measured by their kind, which is below these. */
enum { BY_COST = 256, BY_TIME, MEASURES };

/* Sums over tasks that have become ready. */
typedef struct {
  double tasks, jobs, peak, bytes, with_deadline;
  struct {
    double tasks, units, squares;
  } of[3];      /* those with no cost, a cost and a time */
  uint8_t kind; /* of the last with no cost */
  unsigned last_measure;
  double last_seconds; /* a moving average */
} mw_intake;

typedef struct {
  mw_list link; /* in the scheduler's workers */
  mw_worker_id id;
  enum { WORKER_CALM, WORKER_STIRRED, WORKER_FREE } attention;
  mw_list in_stirred;
  mw_node in_free;
  double preference; /* while it is free; the lowest is served first */
  enum { WORKER_STARTING, WORKER_READY, WORKER_LOST } phase;
  bool draining, suspended, engaged, is_staff;
  unsigned spared;
  bool watched; /* it has spoken, so its silence means something */
  double heard;

  mw_host *host; /* may be NULL */
  double expires_at;
  mw_room claim; /* on its host, for all the tasks that it holds */
  bool has_claim;
  bool borrows; /* its one task runs on the room of tasks that wait */

  mw_map groups;  /* id to membership */
  mw_list seats;  /* one for each queue that it may take from */
  mw_heap offers; /* the seats whose queues may hold work */
  mw_heap lane;   /* the spans that have been dealt to it */
  size_t dealt;   /* tasks in them */

  mw_belief pace; /* the logarithm of its speed */
  double speed, last_error;
  bool is_measured;
  mw_sample sample, last_sample;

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
 * corrected only when the seat comes to the top: taking work does not touch the other members.
 * Nor does adding work touch a seat that is alerted already, whose rank is above all. */
typedef struct {
  mw_node node;
  mw_list in_queue, in_worker, in_unalerted;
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
  bool has_homes;     /* some queue has had one */
  bool lack_reported; /* of a host that is large enough */

  mw_list workers;
  mw_map worker_by_id;
  mw_worker_id last_worker;
  mw_list avoided;    /* the seats that have retries */
  double silence_due; /* no worker has been silent for too long before this */

  /* A plan looks at the stirred workers, and at the free ones while there is work for them. */
  mw_list stirred;
  mw_heap free;
  size_t free_count;
  size_t staff; /* workers that are neither lost nor draining */

  mw_pattern pattern;
  uint64_t dealt; /* among the queued */
  bool measures;
  bool reshuffled; /* tasks have entered or left a lane, and some worker may not have seen them */
  struct {
    double at;
    double earliest, latest; /* for the next */
    uint64_t tasks, done;    /* that were dealt; that had been done */
  } last_plan;
  double planning; /* seconds, by estimate */

  mw_measure measure[MEASURES];
  double first_score, speed_sum;
  double drift;   /* the covariance of one worker's successive errors */
  double scatter; /* their variance */
  enum { ORDER_HOLDS, ORDER_DRIFTED, ORDER_UNFOUNDED } order_state;
  uint64_t done_at_reorder;

  mw_intake intake;
  struct {
    double at, due, tasks, done, overhead;
    uint64_t events; /* tasks that had come or gone by then */
  } last_census;

  mw_list queues, unattended, teams;
  const mw_span *forming; /* within a plan: the best team that waits for busy workers */
  mw_map queue_by_hash, groups;
  mw_list blocked; /* spans of jobs that wait for others */
  mw_list aside;   /* the parked spans, the newest first, and then the lent ones */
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

/* Behind a task this long nothing is sent: the round trip that it would save is negligible. A task
 * of which nothing is known counts as one. */
#define LONG_TASK 0.1
/* Less work than this is finished sooner than it is moved. */
#define WORTH_MOVING 0.002

static inline double earlier(double a, double b) { return a < b ? a : b; }
static inline double later(double a, double b) { return a > b ? a : b; }

/* The part of the noise that is taken to lie in long tasks. More comes from tasks that are almost
 * empty, which add nothing to a mean. */
static inline double tail_of(const mw_measure *m) { return earlier(m->noise, 5); }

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

static inline bool can_be_sent_work(const mw_worker *w) {
  return w->phase == WORKER_READY && !w->suspended && !w->draining && !w->recalling &&
         !w->recall_wanted && !w->engaged;
}
static inline bool is_hungry(const mw_sched *s, const mw_worker *w) {
  return w->held == 0 && can_be_sent_work(w) && !is_aside(s, w);
}
static inline mw_worker *free_at(const mw_node *node) {
  return node ? MW_OWNER(node, mw_worker, in_free) : NULL;
}
static inline double round_trip(const mw_worker *w) { return w->host ? w->host->round_trip : 0; }
static inline mw_room room_of(const mw_span *span) { return span->job->rules->queue->room; }

static inline mw_placement placement_of(const mw_sched *s) {
  bool is_too_large = s->pattern.placement == MW_BY_PLAN && s->staff > MW_MOST_PLANNED;
  return is_too_large ? MW_TO_BEST : s->pattern.placement;
}
static inline bool deals(const mw_sched *s) { return placement_of(s) >= MW_BY_TURN; }

/* Among equals, a little disorder is not worth a recall. */
static inline bool outranks(const mw_span *span, const mw_span *other) {
  const mw_rules *a = span->job->rules, *b = other->job->rules;
  if (a->priority != b->priority) return a->priority > b->priority;
  return a->rank > b->rank && !(a->queue->pattern->by_deadline && b->due > 0);
}

static inline bool is_home_of(const mw_worker *w, const mw_queue *queue) {
  return queue->siting.home && w->host && w->host->id == queue->siting.home;
}

static inline bool is_for_lending(const mw_job *job) {
  return job->is_parked || job->rules->queue->siting.site == MW_NOWHERE;
}
static inline bool is_on_worker(const mw_span *span) { return span->place >= SPAN_HELD; }
static inline bool is_superseded(const mw_span *span) { return span->place >= SPAN_VOID; }
static inline bool is_of_team(const mw_span *span) {
  return span->job->rules->queue->siting.width > 0;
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
/* Puts a loose span in the worker's lane. */
void mw_queue_deal(mw_sched *s, mw_worker *w, mw_span *span);
/* Makes a span loose that is not on a worker. */
void mw_queue_remove(mw_sched *s, mw_span *span);
/* The best span in the queues that the worker has a seat at, or NULL. */
mw_span *mw_queue_best_shared(mw_worker *w);
/* The same, with its lane and the retries. */
mw_span *mw_queue_best(mw_sched *s, mw_worker *w);
/* Brings the seat's rank up to the best span of its queue. */
void mw_seat_offer(mw_seat *seat);
/* Moves the seat's retries to its queue, where any member may take them. */
void mw_seat_admit_retries(mw_sched *s, mw_seat *seat);

/* pattern.c */
/* Gives a job whose spans are in no heap its `seconds`. */
void mw_pattern_weigh(const mw_sched *s, mw_job *job);
/* Orders the waiting spans anew, if their times were far off and that is worth its cost. */
void mw_pattern_review_order(mw_sched *s);

/* roster.c */
/* Something has happened to the worker, so the next plan looks at it. */
void mw_roster_stir(mw_sched *s, mw_worker *w);
void mw_roster_want_recall(mw_sched *s, mw_worker *w);
/* Which tasks the worker can be given has changed. */
void mw_roster_change(mw_sched *s, mw_worker *w);
/* Lets a stirred worker rest among the free, if it has nothing to do. */
void mw_roster_shelve(mw_sched *s, mw_worker *w);
/* No plan looks at it until it is stirred. */
void mw_roster_calm(mw_sched *s, mw_worker *w);
/* Brings `staff` up to date with this worker. */
void mw_roster_count(mw_sched *s, mw_worker *w, bool is_present);

/* estimate.c */
void mw_estimate_welcome(mw_sched *s, mw_worker *w);
/* Learns from `count` tasks that took `seconds` together. */
void mw_estimate_learn(mw_sched *s, mw_worker *w, const mw_job *job, unsigned count,
                       double seconds);
/* A task's seconds, if a unit of its work takes `mean`, which is 0 while that is not known. */
double mw_estimate_seconds(const mw_job *job, double mean);
unsigned mw_estimate_measure_of(const mw_job *job);
double mw_estimate_mean_speed(const mw_sched *s);
/* The spread of one worker's speed over time. */
double mw_estimate_drift(const mw_sched *s);
/* The seconds that one of the job's tasks is expected to take there, without its link's. */
double mw_estimate_run(const mw_sched *s, const mw_worker *w, const mw_job *job);
double mw_estimate_transfer(const mw_worker *w, const mw_job *job);

/* census.c */
/* For a job that is about to be queued for the first time. */
void mw_census_note_job(mw_sched *s, const mw_job *job);
/* What was unknown about the work is now measured. */
void mw_census_hasten(mw_sched *s);

/* deal.c */
static inline bool can_be_dealt_to(const mw_sched *s, const mw_worker *w) {
  return w->phase == WORKER_READY && !w->suspended && !w->draining && !is_aside(s, w);
}
/* Takes the first `count` tasks of a waiting span, as a loose span. NULL without memory. */
mw_span *mw_deal_split(mw_sched *s, mw_span *span, unsigned count);
/* Deals until the worker's lane has its best task, if the pattern deals. */
void mw_deal_for(mw_sched *s, mw_worker *w);
/* Returns all lanes to their queues. */
void mw_deal_undo(mw_sched *s);

/* planned.c */
/* Deals the queue's next tasks, behind what is in the lanes. False if it has dealt none. */
bool mw_planned_deal(mw_sched *s, mw_queue *queue);
/* Undoes a plan that events have overtaken. */
void mw_planned_review(mw_sched *s);
/* When that must next be called. */
double mw_planned_due(const mw_sched *s);

/* assign.c */
/* Puts a loose span on the worker, and sends it. */
void mw_assign(mw_sched *s, mw_worker *w, mw_span *span, span_place place);

/* team.c */
/* Starts the teams that have their workers, and finds the one that is forming. */
void mw_team_start_all(mw_sched *s);
/* Whether the worker must stay free for a team, and not take this span. */
bool mw_team_holds_back(const mw_sched *s, const mw_worker *w, const mw_span *span);
/* For a span on a worker that will not succeed. If it is a team's, it alone then stands for the
 * task, and the other members are stopped. */
void mw_team_break_up(mw_sched *s, mw_span *span);
bool mw_team_has_enough(const mw_sched *s, const mw_queue *queue);

/* batch.c */
/* The seconds by which one of the span's tasks is batched. */
double mw_batch_cost(const mw_sched *s, const mw_span *span);
/* How many tasks the worker should hold in all, if the next are this span's. */
size_t mw_batch_capacity(const mw_sched *s, const mw_worker *w, const mw_span *span, size_t share);
/* When the task that it is on will have taken much longer than expected. */
double mw_batch_overdue_at(const mw_sched *s, const mw_worker *w);
/* Whether nothing will be sent to it before it reports. */
bool mw_batch_is_closed(const mw_sched *s, const mw_worker *w);

/* recall.c */
/* Decides whose waiting tasks would be better off elsewhere. Returns when to look again. */
double mw_recall_choose(mw_sched *s);
void mw_recall_send(mw_sched *s, mw_worker *w);
void mw_recall_stop_unwanted(mw_sched *s, mw_worker *w);

/* host.c */
static inline bool is_same_room(mw_room a, mw_room b) {
  return a.cores == b.cores && a.memory == b.memory;
}
bool mw_host_could_take(const mw_worker *w, mw_room room);
bool mw_host_has_room(const mw_worker *w, mw_room room);
/* Adds the room to its host's `trial`, if it fits there. */
bool mw_host_try(const mw_worker *w, mw_room room);
void mw_host_claim(mw_worker *w, mw_room room);
void mw_host_release(mw_worker *w);

/* group.c */
bool mw_group_has_member(const mw_queue *queue, const mw_worker *w);
bool mw_group_admits(const mw_queue *queue, const mw_worker *w);
/* NULL if the worker is no member, or is gone. */
mw_seat *mw_group_seat(const mw_queue *queue, mw_worker_id id);
/* Gives it a seat wherever it is admitted, and at no other queue. */
bool mw_group_enrol(mw_sched *s, mw_worker *w);
void mw_group_leave_all(mw_sched *s, mw_worker *w);
void mw_group_unenrol(mw_sched *s, mw_worker *w);
void mw_group_report_unattended(mw_sched *s);

/* job.c */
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
