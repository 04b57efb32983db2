/* Static heuristics: they map independent tasks to unequal machines, so that the last machine
 * finishes early. They have no socket, clock, thread or Lua, and keep nothing between calls. */
#ifndef MW_PLAN_PLAN_H
#define MW_PLAN_PLAN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The sympathy metric cubes times, and must stay finite. */
#define MW_PLAN_LONGEST 1e90
/* Tasks times machines. */
#define MW_PLAN_MOST_TIMES (1 << 28)

typedef enum {
  MW_PLAN_MCT,
  MW_PLAN_MIN_MIN,
  MW_PLAN_MAX_MIN,
  MW_PLAN_SUFFERAGE,
  MW_PLAN_SEGMENTED_MIN_MIN,
  MW_PLAN_SEGMENTED_SYMPATHY,
  MW_PLAN_ANNEALING,
  MW_PLAN_GENETIC,
  MW_PLAN_BEST
} mw_heuristic;

/* In the order above, and then NULL. */
extern const char *const mw_heuristic_names[];

/* All times lie between 0 and MW_PLAN_LONGEST. */
typedef struct {
  size_t tasks, machines; /* at least one of each */
  const double *times;    /* task by task */
  const double *ready;    /* when each machine becomes free, or NULL for 0 */
} mw_matrix;

typedef struct {
  mw_heuristic heuristic;
  bool wants_bound; /* it can cost more than a greedy heuristic does */
  uint64_t seed;
  /* A search ends at the first of these. With infinite seconds, time has no effect on it. With
   * zero seconds there is no search, even without a clock. */
  uint64_t iterations;
  double seconds;
  /* Tells the time, or returns false to abandon the call. NULL is a clock that stands still. */
  bool (*clock)(void *context, double *now);
  void *context;
} mw_plan_options;

typedef struct {
  uint32_t *machine_of; /* the caller's, with a place for each task; machines count from 0 */
  double makespan;      /* never before the last ready time */
  double bound;         /* no mapping has a smaller makespan */
} mw_mapping;

typedef enum { MW_PLAN_DONE, MW_PLAN_ABANDONED, MW_PLAN_NO_MEMORY } mw_plan_status;

/* The mapping means something only after MW_PLAN_DONE. */
mw_plan_status mw_plan_map(const mw_matrix *matrix, const mw_plan_options *options,
                           mw_mapping *mapping);

#endif
