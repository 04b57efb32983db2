/* How often the two halves act, which the simulator must know too. */
#ifndef MW_ENGINE_TEMPO_H
#define MW_ENGINE_TEMPO_H

#include <stddef.h>

/* While a worker's tasks keep ending. Each report costs both sides about 100 microseconds. */
#define MW_REPORT_EVERY 0.006
/* In its place, for a worker under a manager. */
#define MW_MANAGED_LAG 0.1
/* A manager gathers messages for its parent for at most this long. */
#define MW_GATHER_FOR 0.01
/* In its place, while they are only the results of workers that have more to do. */
#define MW_GATHER_AT_LEISURE 0.1
/* How long work is held back for an owner who may be about to add better. */
#define MW_MOMENT 0.005
/* A task this long shares no report with those after it, which would blur its time. */
#define MW_TIMED_ALONE 0.002

/* Up to this many, the master takes a turn whenever anything happens. */
enum { MW_FEW_WORKERS = 64 };

/* A turn looks at every link. With many, a rest after each keeps that to a tenth of the time. */
static inline double mw_rest_after_turn(size_t workers) {
  return workers > MW_FEW_WORKERS ? 3e-6 * (double)workers : 0;
}

/* Most turns pass over the workers of a ward that nothing has happened to, and only glance at it.
 * A round looks at them all. */
enum { MW_GLANCES_A_LOOK = 4 };
static inline double mw_time_between_rounds(size_t workers_of_wards) {
  return 2e-5 * (double)workers_of_wards;
}

#endif
