/* Where each open task stands, for a person who asks. */
#ifndef MW_SCHED_SURVEY_H
#define MW_SCHED_SURVEY_H

#include "sched/sched.h"

/* The first two do not wait. The others say for what they do. */
typedef enum {
  MW_IS_RUNNING,
  MW_IS_LENT,
  MW_FOR_LENDING,
  MW_FOR_DEPENDENCY,
  MW_FOR_TASK_AHEAD, /* on its worker */
  MW_FOR_SUSPENDED,  /* its worker, to return */
  MW_FOR_OTHER,      /* a worker other than the one on which it failed */
  MW_FOR_RESUMING,   /* the scheduler is paused */
  MW_FOR_ANY_WORKER, /* none is ready */
  MW_FOR_MEMBER,     /* of its groups */
  MW_FOR_LARGE_HOST,
  MW_FOR_SITE,
  MW_FOR_TEAM,
  MW_FOR_ROOM, /* on the host of an idle worker */
  MW_FOR_FREE_WORKER
} mw_standing;

/* It must not call the scheduler. */
typedef void mw_surveyor(void *context, mw_tasks tasks, mw_standing standing);

/* Tells of each open task once. Takes linear time. */
void mw_sched_survey(const mw_sched *s, mw_surveyor *surveyor, void *context);

#endif
