/* Lower bounds on the makespan.
 *
 * Give each machine's time a price, with a sum of 1. The cost of a mapping is then a mean of its
 * loads, so at most its makespan, and at least the cost of each task where it is cheapest. That
 * holds for any prices. The best are the dual of the linear relaxation, which subgradient steps
 * approach. A task is not priced on a machine where it alone would outlast the known mapping. */
#include <float.h>

#include "plan/inside.h"

static const double FIRST_STEP = 0.3, MIDDLE_STEP = 0.003, LAST_STEP = 1e-4, LEAST_PRICE = 1e-100;
static const double FEWEST_ROUNDS = 10, MOST_ROUNDS = 1500;
/* The most that prices get of a search's seconds, and about as much of its iterations. */
static const double SHARE = 0.4, EFFORT_AN_ITERATION = 1e5;

/* The tasks for each machine in a sample. */
enum { SAMPLED = 8 };

/* A run of rounds with falling steps, each of which looks at one task in `stride`. */
typedef struct {
  size_t stride;
  double first_step, last_step, effort, until;
} Stage;

static bool is_usable(const mw_planner *planner, size_t machine, double time) {
  return planner->ready[machine] + time <= planner->best->makespan;
}

/* Puts each task where it is cheapest, and returns the cost: an estimate, if it strides. */
static double buy(mw_planner *planner, const double *prices, size_t stride, double *loads) {
  double total = 0;
  mw_planner_clear(planner, loads);
  for (size_t task = mw_draw_below(planner, stride); task < planner->tasks; task += stride) {
    const double *times = mw_times_of(planner, task);
    size_t chosen = 0;
    double least = INFINITY;
    for (size_t i = 0; i < planner->machines; i++) {
      if (prices[i] * times[i] >= least || !is_usable(planner, i, times[i])) continue;
      least = prices[i] * times[i];
      chosen = i;
    }
    loads[chosen] += times[chosen] * (double)stride;
  }
  for (size_t i = 0; i < planner->machines; i++) total += prices[i] * loads[i];
  return total;
}

static void normalize(double *prices, size_t count) {
  double sum = 0;
  for (size_t i = 0; i < count; i++) sum += prices[i];
  for (size_t i = 0; i < count; i++) prices[i] = mw_greater(prices[i] / sum, LEAST_PRICE);
}

/* By speed. That is exact if machines differ in nothing else, where steps would only circle. */
static void guess_prices(const mw_planner *planner, double *prices) {
  double longest = planner->best->makespan;
  for (size_t task = 0; task < planner->tasks; task++) {
    const double *times = mw_times_of(planner, task);
    for (size_t i = 0; i < planner->machines; i++) prices[i] += mw_lesser(times[i] / longest, 8);
  }
  for (size_t i = 0; i < planner->machines; i++) prices[i] = 1 / mw_greater(prices[i], DBL_EPSILON);
  normalize(prices, planner->machines);
}

static void adjust(double *prices, const double *loads, size_t count, double mean, double step) {
  for (size_t i = 0; i < count; i++) prices[i] *= 1 + step * mw_lesser(loads[i] / mean - 1, 3);
  normalize(prices, count);
}

static double appraise(mw_planner *planner, const double *prices, size_t stride, mw_prices *best) {
  double total = buy(planner, prices, stride, planner->sums);
  if (stride > 1 || total <= best->total) return total;
  memcpy(best->of, prices, planner->machines * sizeof *prices);
  return best->total = total;
}

static void run_stage(mw_planner *planner, double *prices, Stage stage, mw_prices *best) {
  double size = (double)(planner->tasks * planner->machines) / (double)stage.stride;
  double rounds = fmin(fmax(stage.effort / size, FEWEST_ROUNDS), MOST_ROUNDS);
  double begun = planner->elapsed, progress = 0, previous = 0, haste = 1;
  for (unsigned round = 1; progress < 1 && mw_planner_tick(planner); round++) {
    double total = appraise(planner, prices, stage.stride, best);
    if (stage.until <= begun) return;
    double step = stage.first_step * pow(stage.last_step / stage.first_step, progress);
    /* While the cost keeps rising, the steps are too short. A sample is too noisy to tell. */
    haste = stage.stride == 1 && total > previous ? mw_lesser(1.6 * haste, FIRST_STEP / step)
                                                  : mw_greater(haste / 4, 1);
    previous = total;
    if (total > 0) adjust(prices, planner->sums, planner->machines, total, step * haste);
    progress = mw_greater(round / rounds, (planner->elapsed - begun) / (stage.until - begun));
  }
}

/* A large problem affords few passes over all its tasks, so samples do the coarse work. */
static mw_prices find_prices(mw_planner *planner, double effort, double until) {
  size_t tasks = planner->tasks, machines = planner->machines;
  mw_prices best = {mw_planner_take(planner, machines, sizeof(double)), -1};
  double *prices = mw_planner_take(planner, machines, sizeof *prices);
  if (!mw_planner_tick(planner)) return best;
  bool is_large = (double)(tasks * machines) * MOST_ROUNDS > effort / 2;
  size_t stride = is_large ? tasks / (SAMPLED * machines) + 1 : 1;
  double halfway = (planner->elapsed + until) / 2;
  guess_prices(planner, prices);
  appraise(planner, prices, 1, &best);
  run_stage(planner, prices, (Stage){stride, FIRST_STEP, MIDDLE_STEP, effort / 2, halfway}, &best);
  run_stage(planner, prices, (Stage){1, MIDDLE_STEP, LAST_STEP, effort / 2, until}, &best);
  return best;
}

static double latest_single(const mw_planner *planner) {
  double latest = 0;
  for (size_t i = 0; i < planner->machines; i++) latest = mw_greater(latest, planner->ready[i]);
  for (size_t task = 0; task < planner->tasks; task++) {
    uint32_t machine = mw_planner_earliest(planner, task, planner->ready);
    latest = mw_greater(latest, planner->ready[machine] + mw_times_of(planner, task)[machine]);
  }
  return latest;
}

/* Of the k * machines + 1 longest tasks, some machine gets k + 1. */
static double most_crowded(mw_planner *planner) {
  const uint32_t *ranked = mw_rank_tasks(planner, mw_least_time);
  double *before = mw_planner_take(planner, planner->tasks + 1, sizeof *before), most = 0;
  if (planner->status) return 0;
  for (size_t i = 0; i < planner->tasks; i++)
    before[i + 1] = before[i] + mw_least_time(planner, ranked[i]);
  for (size_t k = 0, last = 0; last < planner->tasks; k++, last += planner->machines) {
    double rounding = (double)(k + 1) * DBL_EPSILON * before[last + 1];
    most = mw_greater(most, before[last + 1] - before[last - k] - rounding);
  }
  return most;
}

static bool are_whole(const double *times, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (times[i] != floor(times[i])) return false;
  return true;
}

/* Takes off what rounding may have added. */
static void raise_bound(mw_planner *planner, double bound, bool is_whole) {
  bound *= 1 - 2 * (double)(planner->tasks + planner->machines) * DBL_EPSILON;
  planner->best->bound = mw_greater(planner->best->bound, is_whole ? ceil(bound) : bound);
}

mw_prices mw_find_bound(mw_planner *planner, double effort, double until) {
  bool is_whole = are_whole(planner->times, planner->tasks * planner->machines) &&
                  are_whole(planner->ready, planner->machines);
  planner->best->bound = mw_greater(planner->best->bound, latest_single(planner));
  raise_bound(planner, most_crowded(planner), is_whole);
  if (mw_planner_is_settled(planner)) return (mw_prices){0};
  mw_prices prices = find_prices(planner, effort, until);
  raise_bound(planner, prices.total, is_whole);
  return prices;
}

mw_prices mw_find_bound_in_budget(mw_planner *planner, double effort) {
  const mw_plan_options *options = planner->options;
  double affordable = EFFORT_AN_ITERATION * (double)(options->iterations - planner->iterations);
  return mw_find_bound(planner, mw_lesser(effort, affordable),
                       planner->elapsed + SHARE * (options->seconds - planner->elapsed));
}
