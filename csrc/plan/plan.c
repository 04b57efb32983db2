/* Runs a heuristic by its name. */
#include "plan/inside.h"

const char *const mw_heuristic_names[] = {
    "mct",       "min-min", "max-min", "sufferage", "segmented-min-min", "segmented-sympathy",
    "annealing", "genetic", "best",    NULL};

static const double BOUND_EFFORT = 2e8;

static mw_builder *builder_of(mw_heuristic heuristic) {
  switch (heuristic) {
  case MW_PLAN_MCT: return mw_build_mct;
  case MW_PLAN_MAX_MIN: return mw_build_max_min;
  case MW_PLAN_SUFFERAGE: return mw_build_sufferage;
  case MW_PLAN_SEGMENTED_MIN_MIN: return mw_build_segmented_min_min;
  case MW_PLAN_SEGMENTED_SYMPATHY: return mw_build_segmented_sympathy;
  default: return mw_build_min_min;
  }
}

static void solve(mw_planner *planner) {
  const mw_plan_options *options = planner->options;
  mw_mapping *best = planner->best;
  const union mw_scratch *mark = planner->scratch;
  builder_of(options->heuristic)(planner, best->machine_of);
  mw_planner_release(planner, mark);
  if (planner->status) return;
  best->makespan = mw_planner_measure(planner, best->machine_of, planner->sums);
  best->bound = 0;
  bool searches = options->heuristic == MW_PLAN_ANNEALING || options->heuristic == MW_PLAN_GENETIC;
  if (options->heuristic == MW_PLAN_BEST)
    mw_search_best(planner);
  else if (options->wants_bound && searches)
    mw_find_bound_in_budget(planner, BOUND_EFFORT);
  else if (options->wants_bound)
    mw_find_bound(planner, BOUND_EFFORT, INFINITY);
  if (options->heuristic == MW_PLAN_ANNEALING) mw_search_annealing(planner);
  if (options->heuristic == MW_PLAN_GENETIC) mw_search_genetic(planner);
  /* The same times, added in another order, can differ in their last bit. */
  best->bound = mw_lesser(best->bound, best->makespan);
}

mw_plan_status mw_plan_map(const mw_matrix *matrix, const mw_plan_options *options,
                           mw_mapping *mapping) {
  mw_planner planner = {.tasks = matrix->tasks,
                        .machines = matrix->machines,
                        .times = matrix->times,
                        .ready = matrix->ready,
                        .options = options,
                        .best = mapping,
                        .random = mw_mix(options->seed)};
  if (options->clock && !options->clock(options->context, &planner.start)) return MW_PLAN_ABANDONED;
  if (!planner.ready) planner.ready = mw_planner_take(&planner, planner.machines, sizeof(double));
  planner.sums = mw_planner_take(&planner, planner.machines, sizeof(double));
  if (!planner.status) solve(&planner);
  mw_planner_release(&planner, NULL);
  return planner.status;
}
