/* Sorting by time. Doubles that are not negative order as their bits do, so a radix sort serves. */
#include "plan/inside.h"

enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS, FEW = 64 };

static size_t digit_of(double key, unsigned shift) {
  uint64_t bits;
  memcpy(&bits, &key, sizeof bits);
  return (size_t)((bits & INT64_MAX) >> shift) % DIGITS; /* without the sign of -0 */
}

static void distribute(const mw_keyed *from, mw_keyed *to, size_t count, unsigned shift) {
  size_t starts[DIGITS + 1] = {0};
  for (size_t i = 0; i < count; i++) starts[digit_of(from[i].key, shift) + 1]++;
  for (size_t i = 1; i < DIGITS; i++) starts[i] += starts[i - 1];
  for (size_t i = 0; i < count; i++) to[starts[digit_of(from[i].key, shift)]++] = from[i];
}

static void sort_by_insertion(mw_keyed *list, size_t count) {
  for (size_t i = 1; i < count; i++) {
    mw_keyed entry = list[i];
    size_t place = i;
    for (; place > 0 && entry.key < list[place - 1].key; place--) list[place] = list[place - 1];
    list[place] = entry;
  }
}

void mw_sort_keyed(mw_keyed *list, mw_keyed *spare, size_t count) {
  if (count <= FEW) {
    sort_by_insertion(list, count);
    return;
  }
  for (unsigned shift = 0; shift < 64; shift += 2 * DIGIT_BITS) {
    distribute(list, spare, count, shift);
    distribute(spare, list, count, shift + DIGIT_BITS);
  }
}

uint32_t *mw_rank_tasks(mw_planner *planner, mw_metric *metric) {
  size_t count = planner->tasks;
  uint32_t *ranked = mw_planner_take(planner, count, sizeof *ranked);
  const union mw_scratch *mark = planner->scratch;
  mw_keyed *list = mw_planner_take(planner, 2 * count, sizeof *list);
  if (planner->status) return NULL;
  /* Reversed on the way in and on the way out, equals keep their order. */
  for (uint32_t i = 0; i < count; i++) list[count - 1 - i] = (mw_keyed){metric(planner, i), i};
  mw_sort_keyed(list, list + count, count);
  for (size_t i = 0; i < count; i++) ranked[i] = list[count - 1 - i].item;
  mw_planner_release(planner, mark);
  return ranked;
}

double mw_least_time(const mw_planner *planner, size_t task) {
  const double *times = mw_times_of(planner, task);
  double least = INFINITY;
  for (size_t i = 0; i < planner->machines; i++) least = mw_lesser(least, times[i]);
  return least;
}
