/* A mapping in which a task moves in constant time. */
#include "plan/inside.h"

mw_layout mw_layout_new(mw_planner *planner) {
  /* With a power of two between them, the machines' lists would evict each other from the cache. */
  mw_layout layout = {.stride = planner->tasks | 16};
  layout.machine_of = mw_planner_take(planner, planner->tasks, sizeof(uint32_t));
  layout.place_of = mw_planner_take(planner, planner->tasks, sizeof(uint32_t));
  layout.members = mw_planner_take(planner, planner->machines, layout.stride * sizeof(uint32_t));
  layout.counts = mw_planner_take(planner, planner->machines, sizeof(uint32_t));
  layout.loads = mw_planner_take(planner, planner->machines, sizeof(double));
  return layout;
}

static void add(const mw_planner *planner, mw_layout *layout, uint32_t task, uint32_t machine) {
  layout->machine_of[task] = machine;
  layout->place_of[task] = layout->counts[machine];
  mw_layout_members(layout, machine)[layout->counts[machine]++] = task;
  layout->loads[machine] += mw_times_of(planner, task)[machine];
}

void mw_layout_set(const mw_planner *planner, mw_layout *layout, const uint32_t *machine_of) {
  memset(layout->counts, 0, planner->machines * sizeof *layout->counts);
  mw_planner_clear(planner, layout->loads);
  for (uint32_t task = 0; task < planner->tasks; task++)
    add(planner, layout, task, machine_of[task]);
}

void mw_layout_move(const mw_planner *planner, mw_layout *layout, uint32_t task, uint32_t to) {
  uint32_t from = layout->machine_of[task], *members = mw_layout_members(layout, from);
  uint32_t last = members[--layout->counts[from]];
  members[layout->place_of[task]] = last;
  layout->place_of[last] = layout->place_of[task];
  layout->loads[from] -= mw_times_of(planner, task)[from];
  add(planner, layout, task, to);
}

uint32_t mw_layout_last(const mw_planner *planner, const mw_layout *layout) {
  uint32_t last = 0;
  for (uint32_t i = 1; i < planner->machines; i++)
    if (layout->loads[i] > layout->loads[last]) last = i;
  return last;
}
