/* The strongest search: annealing on the prices of the linear relaxation (see bound.c).
 *
 * It aims at a target a little below the best makespan. A machine's time costs its price, and past
 * the target also a fine, which grows while the machine stays late. The prices say which moves
 * waste the machines' time, long before the makespan would. All scales come from the gap between
 * the best makespan and the cost at these prices, so they shrink as the search closes in. */
#include "plan/inside.h"

static const double PRICING_EFFORT = 2e9, REPRICING_EFFORT = 2e7;
/* The part of the way from the best makespan to the bound at which the target lies. */
static const double AIM = 0.1;
/* Heat and reach are in units of each machine's share of the gap. */
static const double HEAT = 0.3, COOLED = 0.25, REACH = 1.6;
/* The logarithm of a fine's change over one cooling, if its machine is always late, or never. */
static const double RISE = 20, FALL = 4;
/* Each cooling is longer than the last, which suits any budget without knowing it. */
static const double GROWTH = 1.08;

enum { REVIEWS = 4, PARTNERS = 8, FEW_TASKS = 16 };

#define NOBODY UINT32_MAX

typedef struct {
  mw_planner *planner;
  mw_prices prices;
  mw_choices choices;
  mw_layout layout;
  double *fines;
  double target, heat;
  double length;  /* of the next cooling, in iterations */
  size_t detours; /* those within reach */
  size_t late;    /* machines that finish no sooner than the best mapping does */
  size_t wait;    /* trials until the layout may be offered again */
} Search;

/* A task goes to a machine, which may pass one of its own on to a third, or back. */
typedef struct {
  uint32_t task, to, other, onward;
  double change;
} Move;

static double gap_of(const Search *search) {
  double makespan = search->planner->best->makespan;
  return mw_greater(makespan - search->prices.total, makespan * 1e-12);
}

static inline double change_of(const Search *search, uint32_t machine, double added) {
  double over = search->layout.loads[machine] - search->target, after = over + added;
  /* Twice the growth of max(over, 0), without a branch. */
  double growth = added + fabs(after) - fabs(over);
  return search->prices.of[machine] * added + search->fines[machine] * growth;
}

static Move draw_detour(Search *search) {
  const mw_choices *choices = &search->choices;
  uint32_t place = choices->detours[mw_draw_below(search->planner, search->detours)].item;
  Move move = {place / (uint32_t)choices->width, choices->machines[place], NOBODY, 0, 0};
  if (move.to != search->layout.machine_of[move.task]) return move;
  size_t first = move.task * choices->width;
  move.to = choices->machines[first + mw_draw_below(search->planner, place - first)];
  return move;
}

static void consider(Move *move, uint32_t other, uint32_t onward, double change) {
  if (change < move->change) *move = (Move){move->task, move->to, other, onward, change};
}

/* Looks among the tasks of the receiving machine for the one that best makes room. */
static void find_partner(Search *search, Move *move, uint32_t from, double relief) {
  mw_planner *planner = search->planner;
  const double *times = mw_times_of(planner, move->task);
  uint32_t to = move->to, count = search->layout.counts[to];
  const uint32_t *members = mw_layout_members(&search->layout, to);
  uint32_t place = mw_draw_below(planner, count);
  for (uint32_t left = count < PARTNERS ? count : PARTNERS; left > 0; left--) {
    if (++place == count) place = 0;
    uint32_t other = members[place];
    const double *others = mw_times_of(planner, other);
    double here = change_of(search, to, times[to] - others[to]);
    consider(move, other, from, here + change_of(search, from, others[from] - times[from]));
    const uint32_t *choices = search->choices.machines + other * search->choices.width;
    uint32_t onward = choices[choices[0] == to];
    if (onward != from && onward != to)
      consider(move, other, onward, here + relief + change_of(search, onward, others[onward]));
  }
}

static void shift(Search *search, uint32_t task, uint32_t to) {
  const double *loads = search->layout.loads, makespan = search->planner->best->makespan;
  uint32_t from = search->layout.machine_of[task];
  search->late -= (size_t)(loads[from] >= makespan) + (loads[to] >= makespan);
  mw_layout_move(search->planner, &search->layout, task, to);
  search->late += (size_t)(loads[from] >= makespan) + (loads[to] >= makespan);
}

static void aim(Search *search) {
  const mw_mapping *best = search->planner->best;
  search->target = best->makespan - AIM * (best->makespan - best->bound);
  search->late = 0;
  for (size_t i = 0; i < search->planner->machines; i++)
    search->late += search->layout.loads[i] >= best->makespan;
}

/* It costs a pass over the tasks, so a large problem does not stop for each small gain. */
static void record(Search *search) {
  mw_planner *planner = search->planner;
  mw_planner_offer(planner, search->layout.machine_of);
  memcpy(search->layout.loads, planner->sums, planner->machines * sizeof(double));
  search->wait = planner->tasks / 16;
  aim(search);
}

static void try_move(Search *search) {
  Move move = draw_detour(search);
  const double *times = mw_times_of(search->planner, move.task);
  uint32_t from = search->layout.machine_of[move.task];
  double relief = change_of(search, from, -times[from]);
  move.change = relief + change_of(search, move.to, times[move.to]);
  if (move.change > 0) find_partner(search, &move, from, relief);
  if (!mw_draw_acceptance(search->planner, move.change, search->heat)) return;
  shift(search, move.task, move.to);
  if (move.other != NOBODY) shift(search, move.other, move.onward);
}

static void run_trials(Search *search, size_t count) {
  for (size_t i = 0; i < count; i++) {
    try_move(search);
    if (search->wait > 0)
      search->wait--;
    else if (search->late == 0)
      record(search);
  }
}

static void review_fines(Search *search, double pace) {
  double rise = exp(RISE * pace), fall = exp(-FALL * pace);
  for (size_t i = 0; i < search->planner->machines; i++)
    search->fines[i] *= search->layout.loads[i] > search->target ? rise : fall;
}

/* No one setting suits every matrix, so each cooling draws its own. */
static double draw_factor(Search *search, double most) {
  return pow(most, 2 * mw_draw_fraction(search->planner) - 1);
}

/* A task's worth of lateness should cost about a machine's share of the gap. A wide gap means that
 * prices say little, and then even a cheap machine needs a high fine. */
static void draw_fines(Search *search) {
  const mw_planner *planner = search->planner;
  double machines = (double)planner->machines, gap = gap_of(search) / planner->best->makespan;
  double rate = (0.04 + 0.7 * gap * (double)planner->tasks / machines) * draw_factor(search, 4);
  double base = (0.2 + 40 * gap) / machines * draw_factor(search, 4);
  for (size_t i = 0; i < planner->machines; i++)
    search->fines[i] = rate * (search->prices.of[i] + base);
}

static void set_reach(Search *search, double extra_cost) {
  size_t fewest = 4 * search->planner->machines, all = search->choices.detour_count;
  search->detours = mw_count_detours(&search->choices, extra_cost);
  if (search->detours < fewest) search->detours = fewest < all ? fewest : all;
}

/* Half of the coolings go on from where the last one ended, to get away from the best mapping. */
static void cool(Search *search, uint64_t length) {
  mw_planner *planner = search->planner;
  double heat = HEAT * draw_factor(search, 2), reach = REACH * draw_factor(search, 2);
  double pace = draw_factor(search, 2) / REVIEWS / (double)length;
  bool returns = planner->iterations == 0 || mw_draw_below(planner, 2);
  mw_layout_set(planner, &search->layout,
                returns ? planner->best->machine_of : search->layout.machine_of);
  draw_fines(search);
  aim(search);
  for (uint64_t i = 0; i < length && mw_planner_iterate(planner); i++) {
    double unit = gap_of(search) / (double)planner->machines;
    search->heat = unit * heat * pow(COOLED, (double)i / (double)length);
    set_reach(search, unit * reach);
    for (int j = 0; j < REVIEWS; j++) {
      run_trials(search, MW_PLAN_TRIALS / REVIEWS);
      review_fines(search, pace);
    }
  }
}

/* With few tasks a machine, a better makespan rules out many places, and so changes the prices. */
static bool are_prices_stale(const mw_planner *planner, double makespan_then) {
  return planner->tasks < FEW_TASKS * planner->machines &&
         planner->best->makespan < 0.99 * makespan_then;
}

static void search_at_prices(Search *search, double makespan_then) {
  mw_planner *planner = search->planner;
  search->choices = mw_find_choices(planner, &search->prices);
  if (planner->status) return;
  if (search->choices.detour_count == 0) planner->best->bound = planner->best->makespan;
  while (mw_planner_goes_on(planner) && !are_prices_stale(planner, makespan_then)) {
    cool(search, (uint64_t)search->length);
    mw_search_exactly(planner, &search->prices, 2 * search->length * MW_PLAN_TRIALS);
    search->length *= GROWTH;
  }
}

void mw_search_best(mw_planner *planner) {
  if (!planner->options->wants_bound && !mw_planner_goes_on(planner)) return;
  double makespan_then = planner->best->makespan;
  Search search = {.planner = planner, .length = 4 + (double)planner->tasks / 100};
  search.layout = mw_layout_new(planner);
  search.fines = mw_planner_take(planner, planner->machines, sizeof *search.fines);
  const union mw_scratch *mark = planner->scratch;
  search.prices = mw_find_bound_in_budget(planner, PRICING_EFFORT);
  if (mw_planner_goes_on(planner)) mw_pack(planner, &search.prices);
  while (mw_planner_goes_on(planner)) {
    search_at_prices(&search, makespan_then);
    mw_planner_release(planner, mark);
    makespan_then = planner->best->makespan;
    if (mw_planner_goes_on(planner))
      search.prices = mw_find_bound_in_budget(planner, REPRICING_EFFORT);
  }
}
