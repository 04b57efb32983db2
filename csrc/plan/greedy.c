/* MCT, Max-Min and Sufferage. Ties go to the lowest task, and then to the lowest machine. */
#include "plan/inside.h"

void mw_build_mct(mw_planner *planner, uint32_t *machine_of) {
  double *loads = mw_planner_take(planner, planner->machines, sizeof *loads);
  if (planner->status) return;
  mw_planner_clear(planner, loads);
  for (size_t task = 0; task < planner->tasks; task++) {
    machine_of[task] = mw_planner_earliest(planner, task, loads);
    loads[machine_of[task]] += mw_times_of(planner, task)[machine_of[task]];
  }
}

/* Loads only grow, so a claim stands until one of the machines that it names takes a task. */
typedef struct {
  uint32_t task, first, second;
  double urgency;
} Claim;

typedef Claim Assess(const mw_planner *planner, uint32_t task, const double *loads);

static Claim by_finish(const mw_planner *planner, uint32_t task, const double *loads) {
  uint32_t first = mw_planner_earliest(planner, task, loads);
  return (Claim){task, first, first, loads[first] + mw_times_of(planner, task)[first]};
}

static Claim by_sufferage(const mw_planner *planner, uint32_t task, const double *loads) {
  const double *times = mw_times_of(planner, task);
  Claim claim = {task, 0, 0, 0};
  double least = loads[0] + times[0], next = INFINITY;
  for (uint32_t i = 1; i < planner->machines; i++) {
    double finish = loads[i] + times[i];
    if (finish >= next) continue;
    bool leads = finish < least;
    claim.second = leads ? claim.first : i;
    claim.first = leads ? i : claim.first;
    next = mw_greater(finish, least);
    least = mw_lesser(finish, least);
  }
  claim.urgency = next - least;
  return claim;
}

static size_t most_urgent(const Claim *claims, size_t count) {
  size_t chosen = 0;
  for (size_t i = 1; i < count; i++)
    if (claims[i].urgency > claims[chosen].urgency) chosen = i;
  return chosen;
}

static void grant_claims(mw_planner *planner, uint32_t *machine_of, Assess *assess) {
  double *loads = mw_planner_take(planner, planner->machines, sizeof *loads);
  Claim *claims = mw_planner_take(planner, planner->tasks, sizeof *claims);
  if (planner->status) return;
  mw_planner_clear(planner, loads);
  for (uint32_t task = 0; task < planner->tasks; task++)
    claims[task] = assess(planner, task, loads);
  for (size_t left = planner->tasks; left > 0 && mw_planner_tick(planner);) {
    size_t chosen = most_urgent(claims, left--);
    uint32_t task = claims[chosen].task, machine = claims[chosen].first;
    machine_of[task] = machine;
    loads[machine] += mw_times_of(planner, task)[machine];
    memmove(claims + chosen, claims + chosen + 1, (left - chosen) * sizeof *claims);
    for (Claim *claim = claims; claim < claims + left; claim++)
      if (claim->first == machine || claim->second == machine)
        *claim = assess(planner, claim->task, loads);
  }
}

void mw_build_max_min(mw_planner *planner, uint32_t *machine_of) {
  grant_claims(planner, machine_of, by_finish);
}

void mw_build_sufferage(mw_planner *planner, uint32_t *machine_of) {
  grant_claims(planner, machine_of, by_sufferage);
}
