/* How much work a worker is sent ahead. */
#include "sched/state.h"

/* A worker is sent this much work ahead, so that it never waits for a round trip, even when every
 * core is busy and the master is slow to be scheduled. Recall makes a generous figure harmless. */
static const double HORIZON = 0.02;
static const double SECONDS_A_BYTE = 2e-9;
enum { MOST_HELD = 65536 };

/* A worker is refilled when half of this is left, and a frame may wait for the one before it. */
static double horizon(const mw_sched *s, const mw_worker *w) {
  return (s->pattern.ahead > 0 ? s->pattern.ahead : HORIZON) + 6 * round_trip(w);
}

/* What a worker that reports seldom needs on top. */
static double extension(const mw_worker *w) { return w->host ? 4 * w->host->lag : 0; }

/* Tasks that would only queue on their link, and be recalled from there, do not fill it. */
static double tasks_in_extension(const mw_worker *w, const mw_span *span, double each) {
  if (extension(w) == 0) return 0;
  return extension(w) / later(each, mw_estimate_transfer(w, span->job) * w->host->size.cores);
}

static bool is_long(const mw_sched *s, const mw_worker *w, const mw_span *span, double seconds) {
  if (s->pace[span->job->kind] == 0) return true;
  double ahead = s->pattern.ahead > 0 ? s->pattern.ahead : HORIZON;
  return seconds >= LONG_TASK * ahead / HORIZON && seconds >= 20 * round_trip(w);
}

double mw_batch_cost(const mw_sched *s, const mw_span *span) {
  double pace = s->pace[span->job->kind];
  return pace > 0 ? pace + span->job->bytes * SECONDS_A_BYTE : LONG_TASK;
}

double mw_batch_overdue_at(const mw_sched *s, const mw_worker *w) {
  return w->progressed + later(horizon(s, w), HORIZON) + extension(w) +
         2 * mw_batch_cost(s, first_span(w));
}

/* Where results keep bringing better tasks, as in a depth-first search, full batches would make the
 * search breadth-first. So the order is kept exactly at first, and in a long run by small batches;
 * and they grow again while there is no upset. */
static size_t orderly_batch(const mw_sched *s) {
  enum { UPSETS_A_TASK = 256, MOST_AMID_UPSETS = 16, CALM_A_TASK = 8 };
  if (s->upsets == 0) return MOST_HELD;
  uint64_t least = 1 + s->upsets / UPSETS_A_TASK;
  return (size_t)((least < MOST_AMID_UPSETS ? least : MOST_AMID_UPSETS) +
                  (s->counts.done - s->done_at_upset) / CALM_A_TASK);
}

size_t mw_batch_capacity(const mw_sched *s, const mw_worker *w, const mw_span *span, size_t share) {
  if (w->held > 0 && mw_batch_cost(s, first_span(w)) > mw_batch_cost(s, span)) span = first_span(w);
  double each = mw_batch_cost(s, span);
  if (s->policy.one_at_a_time || is_long(s, w, span, each)) return 1;
  double fit = earlier(horizon(s, w) / each + tasks_in_extension(w, span, each), MOST_HELD);
  size_t tasks = fit < 2 ? 2 : (size_t)fit;
  if (tasks > orderly_batch(s)) tasks = orderly_batch(s);
  return tasks < share ? tasks : share;
}

bool mw_batch_is_closed(const mw_sched *s, const mw_worker *w) {
  const mw_span *span = first_span(w);
  return s->policy.one_at_a_time || is_of_team(span) ||
         is_long(s, w, span, mw_batch_cost(s, span)) || s->now >= mw_batch_overdue_at(s, w);
}
