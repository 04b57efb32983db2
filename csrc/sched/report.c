/* What follows from a worker's reports: results, retries, and its standing. */
#include "sched/state.h"

/* A worker is set aside after this many failures in a row, if the fault seems to be its own. One
 * that has worked needs a run so long that flaky tasks would hardly give it. */
enum { FAILURES_TO_SET_ASIDE = 5, BLAME_TO_SET_ASIDE = 3, LONG_RUN_OF_FAILURES = 20 };
static const double ASIDE_SECONDS = 60;

static void shorten(mw_sched *s, mw_worker *w, mw_span *span, unsigned count) {
  mw_roster_stir(s, w);
  w->held -= count;
  s->counts.held -= count;
  if (count == span->count) {
    mw_list_remove(&span->link);
    span->place = SPAN_LOOSE;
  } else {
    span->first = (uint16_t)(span->first + count);
    span->count = (uint16_t)(span->count - count);
  }
}

mw_span *mw_worker_take(mw_sched *s, mw_worker *w, mw_span *span, unsigned count) {
  mw_span *front = count < span->count ? mw_span_copy(s, span, count) : NULL;
  shorten(s, w, span, front ? count : span->count);
  return front ? front : span;
}

static bool others_succeed(const mw_sched *s, const mw_worker *w) {
  MW_EACH(other, &s->workers, mw_worker, link) {
    if (other != w && other->phase == WORKER_READY && other->ever_succeeded && other->failures == 0)
      return true;
  }
  return false;
}

static void judge_standing(mw_sched *s, mw_worker *w) {
  unsigned enough = w->ever_succeeded ? LONG_RUN_OF_FAILURES : FAILURES_TO_SET_ASIDE;
  bool blamed = w->failures >= enough && w->blame >= BLAME_TO_SET_ASIDE;
  bool useless = w->failures >= LONG_RUN_OF_FAILURES && !w->ever_succeeded;
  if (is_aside(s, w) || !(blamed || useless) || !others_succeed(s, w)) return;
  w->aside_until = s->now + ASIDE_SECONDS;
  mw_roster_change(s, w);
  mw_roster_want_recall(s, w);
  s->actions->notice(s->owner, MW_NOTICE_SET_ASIDE, w->id);
}

/* A moving average, so that one long task makes the next batches small at once. */
static void record_pace(mw_sched *s, const mw_job *job, double seconds) {
  double *pace = &s->pace[job->kind];
  if (!(seconds > 1e-9)) seconds = 1e-9;
  *pace = *pace == 0 ? seconds : *pace + (seconds - *pace) / 4;
}

/* Returns a task's seconds on an average worker. */
static double measure(mw_sched *s, mw_worker *w, const mw_job *job, unsigned count,
                      double seconds) {
  if (!(seconds >= 0) || isinf(seconds)) return 0;
  mw_estimate_learn(s, w, job, count, seconds);
  s->last_census.done += count;
  s->last_census.overhead += s->now - w->progressed - seconds;
  return seconds / count * w->speed / mw_estimate_mean_speed(s);
}

static mw_span *reported_span(const mw_worker *w, uint32_t ticket, unsigned first) {
  mw_span *span = first_span(w);
  return span && span->ticket == ticket && span->first == first ? span : NULL;
}

bool mw_sched_done(mw_sched *s, mw_worker_id id, uint32_t ticket, unsigned first, unsigned count,
                   double seconds) {
  mw_worker *w = find_worker(s, id);
  mw_span *span = reported_span(w, ticket, first);
  if (!span || count == 0 || count > span->count) return false;
  mw_verdict verdict = {.outcome = MW_DONE, .worker = id};
  bool counts = span->place != SPAN_ESCORT && span->place != SPAN_VOID;
  record_pace(s, span->job, seconds / count);
  if (s->measures && span->place == SPAN_HELD && !is_of_team(span))
    verdict.seconds = measure(s, w, span->job, count, seconds);
  w->progressed = s->now;
  w->ever_succeeded = true;
  w->failures = w->blame = 0;
  w->aside_until = 0;
  mw_worker *culprit = span->failed_on ? find_worker(s, span->failed_on) : NULL;
  if (culprit && culprit->failures > 0) {
    culprit->blame++;
    judge_standing(s, culprit);
  }
  mw_tasks tasks = tasks_of(span);
  tasks.count = count;
  shorten(s, w, span, count);
  if (counts) mw_job_settle(s, tasks, verdict);
  if (span->place == SPAN_LOOSE) mw_span_drop(s, span);
  mw_job_follow_edges(s);
  return true;
}

static void retry(mw_sched *s, const mw_worker *w, mw_span *span) {
  count_up(&span->errors);
  count_up(&span->setbacks);
  span->failed_on = w->id;
  s->counts.retried++;
  mw_queue_push_elsewhere(s, span);
}

bool mw_sched_failed(mw_sched *s, mw_worker_id id, uint32_t ticket, unsigned task,
                     mw_outcome outcome, bool final) {
  mw_worker *w = find_worker(s, id);
  mw_span *span = reported_span(w, ticket, task);
  if (!span) return false;
  mw_team_break_up(s, span);
  bool superseded = is_superseded(span);
  w->progressed = s->now;
  span = mw_worker_take(s, w, span, 1);
  if (superseded) {
    mw_span_drop(s, span);
  } else if (span->count > 1 || mw_job_is_settled(span->job, task)) {
    mw_span_requeue(s, span);
  } else {
    w->failures++;
    judge_standing(s, w);
    if (!final && span->errors < span->job->rules->retries)
      retry(s, w, span);
    else
      mw_span_settle(s, span, (mw_verdict){.outcome = outcome, .worker = id});
    mw_job_follow_edges(s);
  }
  return true;
}

/* Takes back a span from `task` on. */
static void take_back(mw_sched *s, mw_worker *w, mw_span *span, unsigned task) {
  mw_team_break_up(s, span);
  bool superseded = is_superseded(span);
  unsigned kept = task - span->first, count = span->count - kept;
  mw_span *tail = kept > 0 ? mw_span_copy(s, span, count) : NULL;
  if (tail) {
    tail->first = (uint16_t)task;
    span->count = (uint16_t)kept;
    w->held -= count;
    s->counts.held -= count;
  } else {
    tail = mw_worker_take(s, w, span, span->count);
  }
  if (superseded)
    mw_span_drop(s, tail);
  else
    s->counts.recalled += mw_span_requeue(s, tail);
}

static mw_span *next_span(const mw_worker *w, const mw_span *span) {
  return mw_list_member(&w->spans, span->link.next, offsetof(mw_span, link));
}

static mw_span *find_ticket(const mw_worker *w, mw_span *from, uint32_t ticket) {
  while (from && from->ticket != ticket) from = next_span(w, from);
  return from;
}

bool mw_sched_returned(mw_sched *s, mw_worker_id id, uint32_t ticket, unsigned task,
                       uint32_t last) {
  mw_worker *w = find_worker(s, id);
  if (!w->recalling) return false;
  mw_span *span = ticket ? find_ticket(w, first_span(w), ticket) : NULL;
  if (ticket && (!find_ticket(w, span, last) || task - span->first >= span->count)) return false;
  w->recalling = false;
  mw_roster_stir(s, w);
  while (span) {
    mw_span *next = span->ticket == last ? NULL : next_span(w, span);
    take_back(s, w, span, span->ticket == ticket ? task : span->first);
    span = next;
  }
  return true;
}
