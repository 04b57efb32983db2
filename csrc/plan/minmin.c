/* Min-Min, whole or in segments. The task that can finish first on a machine is its shortest, so
 * with a sorted queue for each machine, a step looks at the heads and not at every task. */
#include "plan/inside.h"

enum { SEGMENTS = 4, STEPS_A_TICK = 1024 };

#define UNMAPPED UINT32_MAX

typedef struct {
  const uint32_t *head;
  double time; /* of the head, which saves a cache miss at each step */
} Queue;

typedef struct {
  mw_planner *planner;
  uint32_t *machine_of;
  double *loads;
  Queue *queues;
  uint32_t *sorted;
  mw_keyed *keys;
} MinMin;

static void fill_queue(MinMin *state, size_t machine, const uint32_t *tasks, size_t count) {
  uint32_t *sorted = state->sorted + machine * count;
  for (size_t i = 0; i < count; i++)
    state->keys[i] = (mw_keyed){mw_times_of(state->planner, tasks[i])[machine], tasks[i]};
  mw_sort_keyed(state->keys, state->keys + count, count);
  for (size_t i = 0; i < count; i++) sorted[i] = state->keys[i].item;
  state->queues[machine] = (Queue){sorted, state->keys[0].key};
}

static double next_finish(MinMin *state, size_t machine) {
  Queue *queue = &state->queues[machine];
  if (state->machine_of[*queue->head] != UNMAPPED) {
    while (state->machine_of[*queue->head] != UNMAPPED) queue->head++;
    queue->time = mw_times_of(state->planner, *queue->head)[machine];
  }
  return state->loads[machine] + queue->time;
}

static void map_one(MinMin *state) {
  const Queue *queues = state->queues;
  uint32_t chosen = 0;
  double least = next_finish(state, 0);
  for (uint32_t i = 1; i < state->planner->machines; i++) {
    double finish = next_finish(state, i);
    if (finish > least || (finish == least && *queues[i].head >= *queues[chosen].head)) continue;
    least = finish;
    chosen = i;
  }
  state->machine_of[*queues[chosen].head] = chosen;
  state->loads[chosen] = least;
}

/* So that ties go to the lowest task. */
static void restore_order(MinMin *state, uint32_t *tasks, size_t count) {
  for (size_t i = 0; i < count; i++) state->keys[i] = (mw_keyed){tasks[i], tasks[i]};
  mw_sort_keyed(state->keys, state->keys + count, count);
  for (size_t i = 0; i < count; i++) tasks[i] = state->keys[i].item;
}

static void map_segment(MinMin *state, uint32_t *tasks, size_t count) {
  mw_planner *planner = state->planner;
  restore_order(state, tasks, count);
  for (size_t i = 0; i < planner->machines && mw_planner_tick(planner); i++)
    fill_queue(state, i, tasks, count);
  for (size_t i = 0; i < count && (i % STEPS_A_TICK || mw_planner_tick(planner)); i++)
    map_one(state);
}

static void map_segments(mw_planner *planner, uint32_t *machine_of, mw_metric *metric,
                         size_t segments) {
  size_t tasks = planner->tasks, machines = planner->machines, longest = tasks / segments + 1;
  uint32_t *ranked = mw_rank_tasks(planner, metric);
  MinMin state = {.planner = planner, .machine_of = machine_of};
  state.loads = mw_planner_take(planner, machines, sizeof *state.loads);
  state.queues = mw_planner_take(planner, machines, sizeof *state.queues);
  state.sorted = mw_planner_take(planner, longest * machines, sizeof *state.sorted);
  state.keys = mw_planner_take(planner, 2 * longest, sizeof *state.keys);
  if (planner->status) return;
  mw_planner_clear(planner, state.loads);
  for (size_t task = 0; task < tasks; task++) machine_of[task] = UNMAPPED;
  for (size_t i = 0; i < segments; i++) {
    size_t first = tasks * i / segments, end = tasks * (i + 1) / segments;
    if (end > first) map_segment(&state, ranked + first, end - first);
  }
}

static double own_order(const mw_planner *planner, size_t task) {
  return (double)(planner->tasks - task);
}

static double mean_time(const mw_planner *planner, size_t task) {
  const double *times = mw_times_of(planner, task);
  double sum = 0;
  for (size_t i = 0; i < planner->machines; i++) sum += times[i];
  return sum / (double)planner->machines;
}

/* The mean of the task's times, multiplied by their variance. */
static double sympathy(const mw_planner *planner, size_t task) {
  const double *times = mw_times_of(planner, task);
  double mean = mean_time(planner, task), squares = 0;
  for (size_t i = 0; i < planner->machines; i++) squares += (times[i] - mean) * (times[i] - mean);
  return mean * squares / (double)planner->machines;
}

void mw_build_min_min(mw_planner *planner, uint32_t *machine_of) {
  map_segments(planner, machine_of, own_order, 1);
}

void mw_build_segmented_min_min(mw_planner *planner, uint32_t *machine_of) {
  map_segments(planner, machine_of, mean_time, SEGMENTS);
}

void mw_build_segmented_sympathy(mw_planner *planner, uint32_t *machine_of) {
  map_segments(planner, machine_of, sympathy, SEGMENTS);
}
