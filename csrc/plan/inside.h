/* What the heuristics share. */
#ifndef MW_PLAN_INSIDE_H
#define MW_PLAN_INSIDE_H

#include <math.h>
#include <string.h>

#include "base/map.h"
#include "plan/plan.h"

/* One call of mw_plan_map. */
typedef struct {
  size_t tasks, machines;
  const double *times, *ready;
  const mw_plan_options *options;
  mw_mapping *best;
  mw_plan_status status;
  double start, elapsed;
  uint64_t iterations, random;
  union mw_scratch *scratch;
  double *sums; /* for mw_planner_measure */
} mw_planner;

/* The trial moves in one iteration of `annealing` and of `best`. */
enum { MW_PLAN_TRIALS = 1000 };

static inline const double *mw_times_of(const mw_planner *planner, size_t task) {
  return planner->times + task * planner->machines;
}

/* Unlike fmin and fmax, these compile to one instruction. */
static inline double mw_lesser(double a, double b) { return a < b ? a : b; }
static inline double mw_greater(double a, double b) { return a > b ? a : b; }

static inline uint32_t mw_draw_bits(mw_planner *planner) {
  return (uint32_t)(mw_mix(planner->random += 0x9e3779b97f4a7c15U) >> 32);
}

static inline uint32_t mw_draw_below(mw_planner *planner, size_t count) {
  return (uint32_t)((uint64_t)mw_draw_bits(planner) * count >> 32);
}

/* Between 0 and 1, and neither. */
static inline double mw_draw_fraction(mw_planner *planner) {
  return (mw_draw_bits(planner) + 0.5) / 0x1p32;
}

/* Metropolis's rule. Most changes are hopeless, and are spared the exponential. */
static inline bool mw_draw_acceptance(mw_planner *planner, double change, double heat) {
  return change <= 0 || (change < 12 * heat && mw_draw_fraction(planner) < exp(-change / heat));
}

/* planner.c */
/* Zeroed memory that lasts until mw_planner_release. A failure is left in the status, so that a
 * run of calls needs one check at its end. */
void *mw_planner_take(mw_planner *planner, size_t count, size_t size);
/* Frees all that was taken since `scratch` had this value. */
void mw_planner_release(mw_planner *planner, const union mw_scratch *mark);
/* Reads the clock. Returns false if the call has failed or is abandoned. */
bool mw_planner_tick(mw_planner *planner);
/* Whether the best mapping meets the bound. */
bool mw_planner_is_settled(const mw_planner *planner);
/* Whether there is time left, and room for a better mapping. */
bool mw_planner_goes_on(mw_planner *planner);
/* The same, and spends one iteration. */
bool mw_planner_iterate(mw_planner *planner);
void mw_planner_clear(const mw_planner *planner, double *loads);
/* Fills in when each machine finishes, and returns the makespan. */
double mw_planner_measure(const mw_planner *planner, const uint32_t *machine_of, double *loads);
/* Keeps the mapping if it is the best so far. */
void mw_planner_offer(mw_planner *planner, const uint32_t *machine_of);
/* The machine on which the task would finish first; of equals, the lowest. */
uint32_t mw_planner_earliest(const mw_planner *planner, size_t task, const double *loads);

/* sort.c */
typedef struct {
  double key; /* not negative */
  uint32_t item;
} mw_keyed;

/* Rising, and stable. `spare` has room for as many. */
void mw_sort_keyed(mw_keyed *list, mw_keyed *spare, size_t count);
typedef double mw_metric(const mw_planner *planner, size_t task);
/* The tasks by falling metric, equals in their own order. NULL when memory runs out. */
uint32_t *mw_rank_tasks(mw_planner *planner, mw_metric *metric);
double mw_least_time(const mw_planner *planner, size_t task);

/* greedy.c and minmin.c. Each fills in a mapping, unless it leaves a failure in the status. */
typedef void mw_builder(mw_planner *planner, uint32_t *machine_of);
mw_builder mw_build_mct, mw_build_max_min, mw_build_sufferage;
mw_builder mw_build_min_min, mw_build_segmented_min_min, mw_build_segmented_sympathy;

/* layout.c: a mapping that also knows each machine's tasks, for searches that move them. */
typedef struct {
  uint32_t *machine_of, *place_of; /* by task */
  uint32_t *members, *counts;      /* by machine */
  size_t stride;
  double *loads;
} mw_layout;

mw_layout mw_layout_new(mw_planner *planner);
/* `machine_of` may be the layout's own, which rids the loads of rounding errors. */
void mw_layout_set(const mw_planner *planner, mw_layout *layout, const uint32_t *machine_of);
void mw_layout_move(const mw_planner *planner, mw_layout *layout, uint32_t task, uint32_t to);
/* The machine that finishes last. */
uint32_t mw_layout_last(const mw_planner *planner, const mw_layout *layout);

static inline uint32_t *mw_layout_members(const mw_layout *layout, size_t machine) {
  return layout->members + machine * layout->stride;
}

/* bound.c */
typedef struct {
  double *of;   /* each machine's time; they add up to 1 */
  double total; /* the cost of the ready times, and of each task where it is cheapest */
} mw_prices;

/* Raises the bound, given a first mapping. It looks at about `effort` times, and hurries so as to
 * be done when `until` seconds of the call have passed. If that settles the call, there
 * may be no prices. */
mw_prices mw_find_bound(mw_planner *planner, double effort, double until);
/* The same for a search, which must keep most of what is left of its budget. */
mw_prices mw_find_bound_in_budget(mw_planner *planner, double effort);

/* pack.c */
/* Offers mappings that fill the machines by price, longest task first. */
void mw_pack(mw_planner *planner, const mw_prices *prices);

/* exact.c */
/* Branch and bound, which gives up after looking at about `effort` times. */
void mw_search_exactly(mw_planner *planner, const mw_prices *prices, double effort);

/* choices.c: the moves that are worth trying. */
typedef struct {
  size_t width;       /* choices kept for each task */
  uint32_t *machines; /* those of each task, cheapest first */
  double *cheapest;   /* each task's cost on the first of them */
  mw_keyed *detours;  /* places in `machines` but each task's first, by their extra cost */
  size_t detour_count;
} mw_choices;

mw_choices mw_find_choices(mw_planner *planner, const mw_prices *prices);
size_t mw_count_detours(const mw_choices *choices, double most_extra_cost);

/* annealing.c, genetic.c and best.c. Each improves on the Min-Min mapping. */
void mw_search_annealing(mw_planner *planner);
void mw_search_genetic(mw_planner *planner);
void mw_search_best(mw_planner *planner);

#endif
