/* Branch and bound. It settles small problems, so that their search need not run out its time. */
#include "plan/inside.h"

/* Also the depth of the recursion. */
enum { MOST_TASKS = 256, NODES_A_TICK = 256 };

#define UNMAPPED UINT32_MAX

typedef struct {
  mw_planner *planner;
  const double *prices;
  double *loads;
  uint32_t *machine_of;
  double effort;
  unsigned nodes;
} Tree;

typedef struct {
  uint32_t machine;
  double cost, next_cost; /* infinite where the task does not fit */
} Offer;

static double cost_of(const Tree *tree, size_t task, size_t machine) {
  double time = mw_times_of(tree->planner, task)[machine];
  bool fits = tree->loads[machine] + time < tree->planner->best->makespan;
  return fits ? tree->prices[machine] * time : INFINITY;
}

/* The cheapest machine that follows `after`, in order of cost and then of number. */
static Offer next_offer(const Tree *tree, size_t task, Offer after) {
  Offer offer = {0, INFINITY, INFINITY};
  for (uint32_t i = 0; i < tree->planner->machines; i++) {
    double cost = cost_of(tree, task, i);
    if (cost < after.cost || (cost == after.cost && i <= after.machine)) continue;
    if (cost < offer.cost)
      offer = (Offer){i, cost, offer.cost};
    else
      offer.next_cost = mw_lesser(offer.next_cost, cost);
  }
  return offer;
}

static const Offer NO_OFFER = {0, -1, -1};

/* Chooses the task to branch on, and returns what the open tasks leave unspent at best. */
static double survey(Tree *tree, uint32_t *chosen) {
  const mw_planner *planner = tree->planner;
  double slack = 0, most = -1, makespan = planner->best->makespan;
  for (size_t i = 0; i < planner->machines; i++) {
    if (tree->loads[i] >= makespan) return -1;
    slack += tree->prices[i] * (makespan - tree->loads[i]);
  }
  for (uint32_t task = 0; task < planner->tasks && slack >= 0; task++) {
    if (tree->machine_of[task] != UNMAPPED) continue;
    Offer offer = next_offer(tree, task, NO_OFFER);
    tree->effort -= (double)planner->machines;
    slack -= offer.cost;
    if (offer.next_cost <= most) continue;
    most = offer.next_cost;
    *chosen = task;
  }
  return slack;
}

/* Returns false if it gave up. */
static bool explore(Tree *tree) {
  mw_planner *planner = tree->planner;
  if (tree->effort < 0) return false;
  if (++tree->nodes % NODES_A_TICK == 0 && !mw_planner_goes_on(planner)) return false;
  uint32_t task = UNMAPPED;
  double slack = survey(tree, &task);
  if (slack < 0) return true;
  if (task == UNMAPPED) {
    mw_planner_offer(planner, tree->machine_of);
    return true;
  }
  Offer offer = next_offer(tree, task, NO_OFFER);
  for (double most = offer.cost + slack; offer.cost <= most;
       offer = next_offer(tree, task, offer)) {
    double load = tree->loads[offer.machine];
    tree->loads[offer.machine] += mw_times_of(planner, task)[offer.machine];
    tree->machine_of[task] = offer.machine;
    if (!explore(tree)) return false;
    tree->loads[offer.machine] = load;
  }
  tree->machine_of[task] = UNMAPPED;
  return true;
}

void mw_search_exactly(mw_planner *planner, const mw_prices *prices, double effort) {
  if (planner->tasks > MOST_TASKS) return;
  uint32_t machine_of[MOST_TASKS];
  const union mw_scratch *mark = planner->scratch;
  double *loads = mw_planner_take(planner, planner->machines, sizeof *loads);
  if (planner->status) return;
  mw_planner_clear(planner, loads);
  for (size_t task = 0; task < MOST_TASKS; task++) machine_of[task] = UNMAPPED;
  Tree tree = {planner, prices->of, loads, machine_of, effort, 0};
  if (explore(&tree)) planner->best->bound = planner->best->makespan;
  mw_planner_release(planner, mark);
}
