/* A genetic algorithm, seeded with Min-Min, Segmented Min-Min and Segmented Sympathy. A child takes
 * the place of the worst member if it is better, so the best is never lost. */
#include "plan/inside.h"

enum { POPULATION = 48, MUTATIONS = 2, RELIEFS = 8, PARTNERS = 16 };

typedef struct {
  uint32_t *machine_of;
  double makespan;
} Member;

typedef struct {
  mw_planner *planner;
  Member members[POPULATION];
  size_t count;
  mw_layout child;
} Population;

static const Member *tournament(const Population *all) {
  const Member *a = &all->members[mw_draw_below(all->planner, all->count)];
  const Member *b = &all->members[mw_draw_below(all->planner, all->count)];
  return a->makespan < b->makespan ? a : b;
}

static void cross(Population *all) {
  mw_planner *planner = all->planner;
  const uint32_t *mother = tournament(all)->machine_of, *father = tournament(all)->machine_of;
  uint32_t *child = all->child.machine_of;
  size_t cut = mw_draw_below(planner, planner->tasks);
  memcpy(child, mother, cut * sizeof *child);
  memcpy(child + cut, father + cut, (planner->tasks - cut) * sizeof *child);
  mw_layout_set(planner, &all->child, child);
}

/* Of two machines, the task goes to the faster. */
static void mutate(mw_planner *planner, mw_layout *child) {
  uint32_t task = mw_draw_below(planner, planner->tasks);
  uint32_t a = mw_draw_below(planner, planner->machines);
  uint32_t b = mw_draw_below(planner, planner->machines);
  const double *times = mw_times_of(planner, task);
  uint32_t to = times[a] < times[b] ? a : b;
  if (times[to] < planner->best->makespan) mw_layout_move(planner, child, task, to);
}

/* Moves or swaps a task off the machine that finishes last, if both then finish before that. */
static void relieve(mw_planner *planner, mw_layout *child) {
  uint32_t from = mw_layout_last(planner, child);
  if (child->counts[from] == 0) return;
  uint32_t task = mw_layout_members(child, from)[mw_draw_below(planner, child->counts[from])];
  const double *times = mw_times_of(planner, task), *loads = child->loads;
  uint32_t to = mw_planner_earliest(planner, task, loads);
  if (loads[to] + times[to] < loads[from]) {
    mw_layout_move(planner, child, task, to);
    return;
  }
  for (int i = 0; i < PARTNERS; i++) {
    uint32_t other = mw_draw_below(planner, planner->tasks);
    const double *others = mw_times_of(planner, other);
    to = child->machine_of[other];
    if (others[from] >= times[from] || loads[to] + times[to] - others[to] >= loads[from]) continue;
    mw_layout_move(planner, child, task, to);
    mw_layout_move(planner, child, other, from);
    return;
  }
}

/* An equal makespan is taken for a twin, since twins would soon fill the population. */
static Member *place_for(Population *all, double makespan) {
  Member *worst = all->members;
  for (Member *member = all->members; member < all->members + all->count; member++) {
    if (member->makespan == makespan) return member;
    if (member->makespan > worst->makespan) worst = member;
  }
  if (all->count < POPULATION) return &all->members[all->count++];
  return makespan < worst->makespan ? worst : NULL;
}

static void admit(Population *all, const uint32_t *machine_of) {
  mw_planner *planner = all->planner;
  double makespan = mw_planner_measure(planner, machine_of, planner->sums);
  Member *place = place_for(all, makespan);
  if (!place) return;
  place->makespan = makespan;
  memcpy(place->machine_of, machine_of, planner->tasks * sizeof *machine_of);
  if (makespan < planner->best->makespan) mw_planner_offer(planner, machine_of);
}

static void seed(Population *all, mw_builder *build) {
  const union mw_scratch *mark = all->planner->scratch;
  build(all->planner, all->child.machine_of);
  mw_planner_release(all->planner, mark);
  if (!all->planner->status) admit(all, all->child.machine_of);
}

static void breed(Population *all) {
  mw_planner *planner = all->planner;
  cross(all);
  for (uint32_t i = mw_draw_below(planner, MUTATIONS + 1); i > 0; i--) mutate(planner, &all->child);
  for (int i = 0; i < RELIEFS; i++) relieve(planner, &all->child);
  admit(all, all->child.machine_of);
}

void mw_search_genetic(mw_planner *planner) {
  Population all = {.planner = planner, .child = mw_layout_new(planner)};
  for (size_t i = 0; i < POPULATION; i++)
    all.members[i].machine_of = mw_planner_take(planner, planner->tasks, sizeof(uint32_t));
  if (planner->status) return;
  admit(&all, planner->best->machine_of);
  seed(&all, mw_build_segmented_min_min);
  seed(&all, mw_build_segmented_sympathy);
  while (mw_planner_iterate(planner))
    for (size_t i = 0; i < POPULATION; i++) breed(&all);
}
