/* A good mapping has nearly every task where it is cheapest, or close to that. Listing the detours
 * by their extra cost lets a search spend its trials on the few that can be part of one. */
#include "plan/inside.h"

/* A large problem has tasks enough to balance with a few choices for each. */
enum { ROOM = 1 << 18, NARROWEST = 4, TASKS_A_TICK = 1024 };

static void insert(mw_keyed *list, size_t count, mw_keyed entry) {
  size_t place = count - 1;
  if (entry.key >= list[place].key) return;
  for (; place > 0 && entry.key < list[place - 1].key; place--) list[place] = list[place - 1];
  list[place] = entry;
}

/* It starts anywhere, and costs are rounded, so that equal machines get equal shares. */
static void rank_machines(mw_planner *planner, const double *prices, size_t task, mw_keyed *list,
                          size_t width) {
  const double *times = mw_times_of(planner, task);
  uint32_t machine = mw_draw_below(planner, planner->machines);
  for (size_t i = 0; i < width; i++) list[i] = (mw_keyed){INFINITY, 0};
  for (size_t i = 0; i < planner->machines; i++) {
    if (++machine == planner->machines) machine = 0;
    if (planner->ready[machine] + times[machine] > planner->best->makespan) continue;
    double blur = 1 + 1e-6 * mw_draw_fraction(planner);
    insert(list, width, (mw_keyed){prices[machine] * times[machine] * blur, machine});
  }
}

static void add_choices(mw_choices *choices, size_t task, const mw_keyed *list) {
  choices->cheapest[task] = list[0].key;
  for (size_t i = 0; i < choices->width; i++) {
    uint32_t place = (uint32_t)(task * choices->width + i);
    bool is_usable = list[i].key < INFINITY;
    choices->machines[place] = list[is_usable ? i : 0].item;
    if (i > 0 && is_usable)
      choices->detours[choices->detour_count++] = (mw_keyed){list[i].key - list[0].key, place};
  }
}

mw_choices mw_find_choices(mw_planner *planner, const mw_prices *prices) {
  size_t tasks = planner->tasks, width = NARROWEST + ROOM / tasks;
  if (width > planner->machines) width = planner->machines;
  mw_choices choices = {.width = width};
  choices.machines = mw_planner_take(planner, tasks * width, sizeof *choices.machines);
  choices.cheapest = mw_planner_take(planner, tasks, sizeof *choices.cheapest);
  choices.detours = mw_planner_take(planner, tasks * width, sizeof *choices.detours);
  const union mw_scratch *mark = planner->scratch;
  mw_keyed *spare = mw_planner_take(planner, tasks * width, sizeof *spare);
  for (size_t task = 0; task < tasks && (task % TASKS_A_TICK || mw_planner_tick(planner)); task++) {
    rank_machines(planner, prices->of, task, spare, width);
    add_choices(&choices, task, spare);
  }
  if (!planner->status) mw_sort_keyed(choices.detours, spare, choices.detour_count);
  mw_planner_release(planner, mark);
  return choices;
}

size_t mw_count_detours(const mw_choices *choices, double most_extra_cost) {
  size_t low = 0, high = choices->detour_count;
  while (low < high) {
    size_t middle = low + (high - low) / 2;
    if (choices->detours[middle].key <= most_extra_cost)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}
