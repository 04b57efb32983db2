/* The real scheduler in a made-up world, on a virtual clock.
 *
 *   sim_agent.c    workers and their links, behaving as engine/agent.c does
 *   sim_master.c   the master's loop and supervisor, behaving as engine/master.c does
 *   sim_ledger.c   an account of each task, which predicts what an event must settle
 *   sim_actions.c  judges each of the scheduler's decisions against that account
 *   sim_audit.c    what must hold between events
 *
 * The ledger goes task by task and uses only the public headers, so it shares no logic with the
 * spans, heaps and seats that it tests. */
#ifndef MW_SPEC_SIM_H
#define MW_SPEC_SIM_H

#include <math.h>

#include "harness.h"
#include "sched/pattern.h"

enum { MOST_JOBS = 64, MOST_SOURCES = 3, GROUPS = 3, HOSTS = 2, REMEMBERED = 4 };
enum { ALWAYS = 1 << 30 };

/* A set of groups has bit `id - 1` for each. */
typedef unsigned group_set;

typedef enum { RAISES, RAISES_FINALLY, CRASHES, HANGS } sim_vice;

typedef struct {
  /* What it does: its first `bad_runs` runs show the vice. */
  double seconds;
  sim_vice vice;
  unsigned bad_runs;

  /* What workers did. */
  unsigned runs;
  uint64_t succeeded_on; /* a bit for each worker's id, modulo 64 */
  double started_at;

  /* What the master has been told. */
  bool settled, due; /* due: the event in hand must settle it */
  mw_outcome outcome;
  mw_worker_id settler, holder, failed_on;
  const mw_host *failed_at;
  unsigned failed_in_era;
  unsigned setbacks, errors, crashes, losses;
} sim_task;

typedef struct sim_job {
  /* Set by the caller of sim_submit. */
  unsigned count;
  uint8_t kind;
  double seconds, timeout;
  mw_rules rules, *amended; /* the scheduler has `amended`, if set: a copy of `rules` */
  group_set groups;
  mw_room room;
  uint32_t home;
  struct sim_job *sources[MOST_SOURCES];
  unsigned source_count;
  uint64_t known; /* a bit for each task, modulo 64, whose results are stored */

  uint64_t adopted; /* likewise, for results that have come since it was submitted */
  unsigned number, open, largest_batch;
  unsigned asked; /* tasks of which the scheduler has asked whether they are known */
  bool released;
  mw_job *real;
  sim_task *tasks;
} sim_job;

typedef struct {
  mw_job real;
  sim_job *job;
} sim_box;

typedef enum { SPAN, RECALL, STOP, INIT, READY, BEAT, DONE, FAILED, RETURN, RESTART } sim_type;

/* A message, or a span that a worker holds. */
typedef struct {
  mw_list link;
  sim_type type;
  double sent_at, arrives_at;
  uint32_t ticket, last;
  sim_job *job;
  unsigned first, count;
  double seconds;
  mw_outcome outcome;
  bool final;
  bool superseded; /* it is held by a worker that has since been lost */
} sim_note;

typedef enum { STAY, RELOAD, RETIRE } sim_fate;
typedef enum { ON_PURPOSE, DIED, FELL_SILENT } sim_loss;

typedef struct {
  mw_list down, up, inbox;
  bool halted, dead;
  double beat_at, frozen_until, cut_until, buried_at;
  sim_note span;              /* `first` is the running task; the ticket is 0 between spans */
  bool misbehaving, botching; /* the running task will fail by its own fault; by the worker's */
  double ends_at, deadline;
  uint32_t stop_ticket;
  double stop_at;
} sim_process;

typedef struct {
  mw_list link;
  mw_worker_id id;
  sim_process process;
  mw_host *host; /* may be NULL */
  double expires_at;
  unsigned bad_runs; /* it fails this many more tasks, each at once */
  bool blind;        /* the master cannot see which task it is running */
  bool troubled;     /* it has been given a reason to fall silent */

  /* The master's view. */
  sim_fate fate;
  group_set groups;
  bool ready, lost, suspended, watched, was_set_aside;
  bool recalling, owed_recall;
  bool confused; /* a repeated empty return was taken for the answer to a recall */
  double silence;
  mw_list spans;
  size_t held;
  uint32_t last_ticket, stopped_ticket;
  unsigned failures;
  sim_note reports[REMEMBERED];
  unsigned report_count;
} sim_worker;

typedef struct {
  /* Set by the caller of sim_open. */
  mw_policy policy;
  unsigned wanted; /* workers */
  double latency;
  double lateness;      /* the chance that a packet is held up */
  double blindness;     /* the chance that a new worker is blind */
  double joining;       /* the chance that a new worker joins each group */
  double expiring;      /* the chance that a new worker on a host has a walltime */
  mw_host hosts[HOSTS]; /* workers are put on them if they have cores */

  mw_sched *sched;
  mw_pattern pattern;
  double now, turned_at, due, paused_until;
  unsigned steps;
  mw_list workers;
  sim_job jobs[MOST_JOBS];
  unsigned job_count;

  mw_counts counts;
  unsigned tasks_due;
  unsigned era; /* changes whenever the set of workers that may run some task does */
  unsigned report_first, sends, recalls, notices[MW_NOTICE_NO_ROOM + 1];
} sim;

static inline sim_job *job_of(const mw_job *real) { return ((const sim_box *)real)->job; }
static inline uint64_t bit_of(mw_worker_id id) { return (uint64_t)1 << (id % 64); }
static inline bool is_known(const sim_job *job, unsigned task) { return job->known & bit_of(task); }
static inline bool could_fit(const sim_job *job, const sim_worker *w) {
  return !w->host ||
         (job->room.cores <= w->host->size.cores && job->room.memory <= w->host->size.memory);
}
static inline bool is_at_home(const sim_job *job, const sim_worker *w) {
  return w->host && w->host->id == job->home;
}
/* A dealt task waits for its own worker, whatever the others could do. */
static inline bool deals_tasks(const sim *s) { return s->pattern.placement >= MW_BY_TURN; }
/* A retry may be kept from the worker on which it failed, and from that one's host. */
static inline bool may_avoid(const sim_task *task, const sim_worker *w) {
  return task->failed_on == w->id || (w->host && task->failed_at == w->host);
}
static inline bool admits(const sim_job *job, const sim_worker *w) {
  return could_fit(job, w) && (job->groups == 0 || (job->groups & w->groups) != 0);
}

/* sim_agent.c */
sim_note *note_add(mw_list *list, sim_note note);
void note_remove(sim_note *note);
void notes_clear(mw_list *list);
void agent_start(sim *s, sim_worker *w);
void agent_end(sim_worker *w);
void agent_post(sim *s, mw_list *channel, sim_note note);
/* When the channel's next message can be read. */
double agent_arrival(const sim_worker *w, const mw_list *channel);
double agent_due(const sim_worker *w);
void agent_turn(sim *s, sim_worker *w);
/* The master learns of it after `delay`. */
void agent_die(sim *s, sim_worker *w, double delay);
void agent_freeze(sim *s, sim_worker *w, double seconds);
/* It works on, but nothing passes its link. */
void agent_cut_off(sim *s, sim_worker *w, double seconds);

/* sim_master.c */
void sim_open(sim *s);
/* All tasks must be settled. */
void sim_close(sim *s);
void sim_run(sim *s, double seconds);
sim_worker *sim_find(const sim *s, mw_worker_id id);
sim_job *sim_submit(sim *s, sim_job plan);
/* Changes the priority, the rank and the groups of an open job. */
void sim_amend(sim *s, sim_job *job, double priority, double rank, group_set groups);
void sim_choose(sim *s, mw_pattern pattern);
void sim_cancel(sim *s, sim_job *job, mw_outcome outcome);
void sim_abandon(sim *s, mw_outcome outcome);
/* Tells the scheduler of the results in each job's `adopted`. */
void sim_reuse(sim *s);
void sim_silence(sim *s, sim_worker *w);
void sim_join(sim *s, sim_worker *w, mw_group_id group);
void sim_leave(sim *s, sim_worker *w, mw_group_id group);
void sim_drain(sim *s, sim_worker *w, sim_fate fate);
void sim_restart(sim *s, sim_worker *w);
void sim_remove(sim *s, sim_worker *w, bool died);
/* Tells the scheduler once more of one of the worker's recent reports. */
void sim_repeat(sim *s, sim_worker *w);

/* sim_ledger.c: each is called before the scheduler hears of the event. */
bool ledger_is_blocked(const sim_job *job);
/* Whether the task waits for nothing but a worker. */
bool ledger_is_queued(const sim_job *job, unsigned task);
/* Whether the job's tasks fit beside what the other workers of this one's host hold. */
bool ledger_has_room(const sim *s, const sim_worker *w, const sim_job *job);
void ledger_expect_job(sim *s, sim_job *job, mw_outcome outcome);
void ledger_known(sim *s, sim_task *task);
void ledger_done(sim *s, sim_worker *w, const sim_note *report);
void ledger_failed(sim *s, sim_worker *w, const sim_note *report);
void ledger_returned(sim *s, sim_worker *w, const sim_note *report);
void ledger_lose(sim *s, sim_worker *w, sim_loss why);

/* sim_actions.c */
extern const mw_actions SIM_ACTIONS;

/* sim_audit.c */
void audit_event(const sim *s);
void audit_plan(const sim *s);

#endif
