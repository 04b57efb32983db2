/* How the scheduler distributes work, and what it measures for those who choose that. */
#ifndef MW_SCHED_PATTERN_H
#define MW_SCHED_PATTERN_H

#include "plan/plan.h"
#include "sched/sched.h"

/* Among tasks of equal priority and rank. */
typedef enum { MW_AS_SUBMITTED, MW_LONGEST_FIRST, MW_SHORTEST_FIRST } mw_sequence;

typedef enum {
  MW_TO_ANY,  /* a free worker takes the next task */
  MW_TO_BEST, /* the next task goes to the free worker that would finish it first */
  MW_BY_TURN, /* tasks are dealt to the workers in turn, and stay with them */
  MW_BY_PLAN  /* tasks are dealt as a static heuristic maps them */
} mw_placement;

/* A larger pool is served by MW_TO_BEST in place of MW_BY_PLAN. */
enum { MW_MOST_PLANNED = 1024 };

/* All zeros is load balancing. */
typedef struct {
  mw_sequence sequence;
  mw_placement placement;
  mw_heuristic heuristic; /* may improve on the mapping of MW_PLAN_MCT */
  bool by_deadline;       /* within a priority, the earliest latest start goes first */
  double ahead;           /* seconds of work that a worker is sent in advance; 0 for the default */
  bool measures;          /* even if nothing above needs that */
} mw_pattern;

/* Tasks that are on workers stay there, and the waiting ones are ordered and dealt anew. */
void mw_sched_choose(mw_sched *s, mw_pattern pattern);

/* What the static heuristics are estimated to have cost so far, in seconds. */
double mw_sched_planning_time(const mw_sched *s);

typedef struct {
  double relative; /* to the mean */
  double score;    /* in the unit of mw_sched_rate, or 0 if none has been rated */
  bool is_measured;
} mw_speed;

mw_speed mw_sched_speed(const mw_sched *s, mw_worker_id id);

/* A spread is a standard deviation over the mean. */
typedef struct {
  uint64_t workers, queued, held;

  /* The work that has come since there was last none. Of a long stream, its recent part. */
  double tasks;   /* the most that were ready at once */
  double seconds; /* of a task on an average worker, or 0 if that is not known */
  double time_spread;
  double error;     /* the spread of a task's time around what is expected of it */
  double singles;   /* jobs for each task */
  double deadlines; /* the share of tasks that have one */

  double speed_spread;
  double slowest, fastest; /* over the mean speed */
  double drift;            /* the spread of one worker's speed over time */
  double transfer;         /* seconds that a task spends on an average worker's link */
  double transfer_spread;

  /* Since the last census. */
  double done;
  double overhead; /* seconds in which workers held tasks and ran none */
} mw_census;

/* Takes time in proportion to the workers. */
mw_census mw_sched_census(mw_sched *s);
/* When a census may show something new, or infinity. */
double mw_sched_census_due(const mw_sched *s);
/* Puts the next one off, unless the work changes its kind or doubles. */
void mw_sched_defer_census(mw_sched *s, double seconds);

#endif
