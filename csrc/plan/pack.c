/* A first mapping from the prices. A large problem leaves a search little time to do better. */
#include "plan/inside.h"

enum { BISECTIONS = 8 };

/* The cheapest machine on which the task ends by the target, or else the earliest. */
static uint32_t cheapest_fit(const mw_planner *planner, const double *prices, const double *loads,
                             uint32_t task, double target) {
  const double *times = mw_times_of(planner, task);
  uint32_t chosen = 0;
  double least = INFINITY;
  for (uint32_t i = 0; i < planner->machines; i++) {
    if (prices[i] * times[i] >= least || loads[i] + times[i] > target) continue;
    least = prices[i] * times[i];
    chosen = i;
  }
  return least < INFINITY ? chosen : mw_planner_earliest(planner, task, loads);
}

void mw_pack(mw_planner *planner, const mw_prices *prices) {
  const uint32_t *ranked = mw_rank_tasks(planner, mw_least_time);
  uint32_t *machine_of = mw_planner_take(planner, planner->tasks, sizeof *machine_of);
  double *loads = planner->sums, missed = planner->best->bound, target = missed;
  for (int round = 0; round < BISECTIONS && mw_planner_goes_on(planner); round++) {
    mw_planner_clear(planner, loads);
    for (size_t i = 0; i < planner->tasks; i++) {
      uint32_t task = ranked[i], machine = cheapest_fit(planner, prices->of, loads, task, target);
      machine_of[task] = machine;
      loads[machine] += mw_times_of(planner, task)[machine];
    }
    mw_planner_offer(planner, machine_of);
    if (planner->best->makespan > target) missed = target;
    target = (missed + planner->best->makespan) / 2;
  }
}
