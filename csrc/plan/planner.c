/* The memory, the budget and the best mapping of one call. */
#include <stdlib.h>

#include "base/memory.h"
#include "plan/inside.h"

/* A makespan this near the bound is optimal, but for rounding. */
static const double NEAR_ENOUGH = 1 + 1e-9;

union mw_scratch {
  union mw_scratch *older;
  max_align_t alignment;
};

void *mw_planner_take(mw_planner *planner, size_t count, size_t size) {
  if (planner->status) return NULL;
  union mw_scratch *block = NULL;
  if (count <= (SIZE_MAX - sizeof *block) / size)
    block = mw_calloc(1, sizeof *block + count * size);
  if (!block) {
    planner->status = MW_PLAN_NO_MEMORY;
    return NULL;
  }
  block->older = planner->scratch;
  planner->scratch = block;
  return block + 1;
}

void mw_planner_release(mw_planner *planner, const union mw_scratch *mark) {
  while (planner->scratch != mark) {
    union mw_scratch *block = planner->scratch;
    planner->scratch = block->older;
    free(block);
  }
}

bool mw_planner_tick(mw_planner *planner) {
  const mw_plan_options *options = planner->options;
  double now = planner->start;
  if (options->clock && !options->clock(options->context, &now))
    planner->status = MW_PLAN_ABANDONED;
  planner->elapsed = now - planner->start;
  return !planner->status;
}

bool mw_planner_is_settled(const mw_planner *planner) {
  return planner->best->makespan <= planner->best->bound * NEAR_ENOUGH;
}

bool mw_planner_goes_on(mw_planner *planner) {
  return mw_planner_tick(planner) && planner->elapsed < planner->options->seconds &&
         planner->iterations < planner->options->iterations && !mw_planner_is_settled(planner);
}

bool mw_planner_iterate(mw_planner *planner) {
  if (!mw_planner_goes_on(planner)) return false;
  planner->iterations++;
  return true;
}

void mw_planner_clear(const mw_planner *planner, double *loads) {
  memcpy(loads, planner->ready, planner->machines * sizeof *loads);
}

double mw_planner_measure(const mw_planner *planner, const uint32_t *machine_of, double *loads) {
  double makespan = 0;
  mw_planner_clear(planner, loads);
  for (size_t task = 0; task < planner->tasks; task++)
    loads[machine_of[task]] += mw_times_of(planner, task)[machine_of[task]];
  for (size_t i = 0; i < planner->machines; i++) makespan = mw_greater(makespan, loads[i]);
  return makespan;
}

void mw_planner_offer(mw_planner *planner, const uint32_t *machine_of) {
  double makespan = mw_planner_measure(planner, machine_of, planner->sums);
  if (makespan >= planner->best->makespan) return;
  planner->best->makespan = makespan;
  memcpy(planner->best->machine_of, machine_of, planner->tasks * sizeof *machine_of);
}

uint32_t mw_planner_earliest(const mw_planner *planner, size_t task, const double *loads) {
  const double *times = mw_times_of(planner, task);
  uint32_t earliest = 0;
  double least = INFINITY;
  for (uint32_t i = 0; i < planner->machines; i++) {
    if (loads[i] + times[i] >= least) continue;
    least = loads[i] + times[i];
    earliest = i;
  }
  return earliest;
}
