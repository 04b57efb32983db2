/* Simulated annealing over moves and swaps. The makespan ignores all machines but one, so the
 * energy is a power of each load. A low power sends tasks where they are short, and a high one
 * levels the loads, so it rises as the heat falls. Each cooling is twice as long as the last, which
 * suits any budget without knowing it. */
#include "plan/inside.h"

/* In units of a task's mean time. */
static const double FIRST_HEAT = 0.2, LAST_HEAT = 0.003;

/* The power goes from 4 to 256. */
enum { FIRST_SQUARINGS = 2, STAGES = 7 };

typedef struct {
  double heat, makespan;
  unsigned squarings;
} Climate;

/* Near the makespan it grows as fast as the load does. */
static double energy(const Climate *climate, double load) {
  double power = mw_lesser(load / climate->makespan, 4); /* so that it stays finite */
  for (unsigned i = 0; i < climate->squarings; i++) power *= power;
  return power * climate->makespan / (1U << climate->squarings);
}

static double change_of(const Climate *climate, double load, double added) {
  return energy(climate, load + added) - energy(climate, load);
}

static void try_change(mw_planner *planner, mw_layout *layout, const Climate *climate) {
  uint32_t task = mw_draw_below(planner, planner->tasks), from = layout->machine_of[task];
  uint32_t other = mw_draw_below(planner, planner->tasks);
  bool swaps = mw_draw_below(planner, 2);
  uint32_t to = swaps ? layout->machine_of[other] : mw_draw_below(planner, planner->machines);
  if (to == from) return;
  const double *times = mw_times_of(planner, task), *others = mw_times_of(planner, other);
  double change =
      change_of(climate, layout->loads[from], (swaps ? others[from] : 0) - times[from]) +
      change_of(climate, layout->loads[to], times[to] - (swaps ? others[to] : 0));
  if (!mw_draw_acceptance(planner, change, climate->heat)) return;
  mw_layout_move(planner, layout, task, to);
  if (swaps) mw_layout_move(planner, layout, other, from);
}

static void cool(mw_planner *planner, mw_layout *layout, uint64_t length) {
  const mw_mapping *best = planner->best;
  double unit = best->makespan * mw_lesser((double)planner->machines / (double)planner->tasks, 1);
  mw_layout_set(planner, layout, best->machine_of);
  for (uint64_t i = 0; i < length && mw_planner_iterate(planner); i++) {
    double progress = (double)i / (double)length;
    Climate climate = {unit * FIRST_HEAT * pow(LAST_HEAT / FIRST_HEAT, progress), best->makespan,
                       FIRST_SQUARINGS + (unsigned)(STAGES * progress)};
    for (int trial = 0; trial < MW_PLAN_TRIALS; trial++) try_change(planner, layout, &climate);
    if (layout->loads[mw_layout_last(planner, layout)] < best->makespan)
      mw_planner_offer(planner, layout->machine_of);
  }
}

void mw_search_annealing(mw_planner *planner) {
  mw_layout layout = mw_layout_new(planner);
  for (uint64_t length = 16; mw_planner_goes_on(planner); length *= 2)
    cool(planner, &layout, length);
}
