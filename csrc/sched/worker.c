/* Workers coming, falling silent and going, and what becomes of their tasks. */
#include <stdlib.h>

#include "base/memory.h"
#include "sched/state.h"

typedef enum { ON_PURPOSE, DIED, FELL_SILENT, OUTLASTED } loss;

/* A worker's silence is seldom its task's doing, but a task that freezes each one must end. */
enum { FREE_SILENCES = 3 };

mw_worker_id mw_sched_add_worker(mw_sched *s) {
  mw_worker *w = mw_calloc(1, sizeof *w);
  if (!w) return 0;
  w->id = s->last_worker + 1;
  w->expires_at = INFINITY;
  mw_list_init(&w->seats);
  mw_list_init(&w->spans);
  mw_estimate_welcome(s, w);
  if (!mw_map_set(&s->worker_by_id, w->id, w) || !mw_group_enrol(s, w)) {
    mw_group_unenrol(s, w);
    mw_map_remove(&s->worker_by_id, w->id);
    s->speed_sum -= w->speed;
    free(w);
    return 0;
  }
  mw_list_add(&s->workers, &w->link);
  mw_roster_stir(s, w);
  return ++s->last_worker;
}

void mw_sched_ready(mw_sched *s, mw_worker_id id) {
  mw_worker *w = find_worker(s, id);
  if (w->phase != WORKER_STARTING) return;
  w->phase = WORKER_READY;
  mw_roster_change(s, w);
  mw_census_hasten(s);
}

bool mw_sched_place(mw_sched *s, mw_worker_id id, mw_host *host, double expires_at) {
  mw_worker *w = find_worker(s, id);
  mw_roster_change(s, w);
  if (host != w->host) mw_host_release(w);
  w->host = host;
  w->expires_at = expires_at;
  return mw_group_enrol(s, w);
}

void mw_sched_silence(mw_sched *s, mw_worker_id id) {
  find_worker(s, id)->heard = s->silence_due = -INFINITY;
}

void mw_sched_drain(mw_sched *s, mw_worker_id id) {
  mw_worker *w = find_worker(s, id);
  w->draining = w->recall_wanted = true;
  mw_roster_change(s, w);
}

/* Puts a loose span back, or fails it if this was one death too many. */
static void recover(mw_sched *s, const mw_worker *w, mw_span *span, bool started, bool charged) {
  if (charged) count_up(&span->crashes);
  if (charged && span->crashes >= span->job->rules->max_crashes) {
    mw_span_settle(s, span, (mw_verdict){.outcome = MW_CRASH, .worker = w->id});
    return;
  }
  if (started) count_up(&span->setbacks);
  s->counts.requeued += mw_span_requeue(s, span);
}

/* A team's members act on each other, so it runs again only if the user allows that. */
static void recover_team(mw_sched *s, const mw_worker *w, mw_span *span, loss why) {
  if (why != ON_PURPOSE && span->errors >= span->job->rules->retries) {
    mw_span_settle(s, span, (mw_verdict){.outcome = MW_CRASH, .worker = w->id});
    return;
  }
  if (why != ON_PURPOSE) count_up(&span->errors);
  recover(s, w, span, true, false);
}

/* Splits the first `count` tasks off a loose span. NULL if that is none or all of them. */
static mw_span *split(mw_sched *s, mw_span *span, unsigned count) {
  mw_span *front = count > 0 && count < span->count ? mw_span_copy(s, span, count) : NULL;
  if (!front) return NULL;
  span->first = (uint16_t)(span->first + count);
  span->count = (uint16_t)(span->count - count);
  return front;
}

static void recover_around(mw_sched *s, const mw_worker *w, mw_span *span, unsigned task,
                           loss why) {
  mw_span *before = split(s, span, task - span->first);
  mw_span *culprit = split(s, span, 1);
  if (before) recover(s, w, before, false, false);
  if (culprit) recover(s, w, span, false, false);
  if (!culprit) culprit = span;
  bool at_fault = why == DIED || (why == FELL_SILENT && culprit->setbacks >= FREE_SILENCES);
  recover(s, w, culprit, true, at_fault && culprit->count == 1);
}

/* A silent worker keeps its spans as ghosts, since it may yet report on them. */
static mw_span *give_up(mw_sched *s, mw_worker *w, mw_span *span, loss why) {
  mw_team_break_up(s, span);
  bool superseded = is_superseded(span);
  if (why == FELL_SILENT) {
    if (superseded) return NULL;
    mw_span *copy = mw_span_copy(s, span, span->count);
    if (copy) span->place = is_of_team(span) ? SPAN_VOID : SPAN_GHOST;
    return copy;
  }
  span = mw_worker_take(s, w, span, span->count);
  if (!superseded) return span;
  mw_span_drop(s, span);
  return NULL;
}

static void reassign(mw_sched *s, mw_worker *w, loss why) {
  uint32_t ticket = 0;
  unsigned task = 0;
  bool known = why == ON_PURPOSE || (why != OUTLASTED && s->actions->running &&
                                     s->actions->running(s->owner, w->id, &ticket, &task));
  bool alone = w->held == 1;
  mw_roster_change(s, w);
  MW_EACH(held, &w->spans, mw_span, link) {
    mw_span *span = give_up(s, w, held, why);
    if (!span) continue;
    if (is_of_team(span)) {
      recover_team(s, w, span, why);
    } else if (known && span->ticket == ticket && task - span->first < span->count) {
      recover_around(s, w, span, task, why);
    } else {
      /* The first loss is free even alone: the worker may have been dead before it was sent. */
      bool charged = !known && alone && span->losses > 0;
      if (!known && span->losses < SUSPECT_LOSSES) span->losses++;
      recover(s, w, span, charged, charged);
    }
  }
  mw_job_follow_edges(s);
}

void mw_sched_restart(mw_sched *s, mw_worker_id id) {
  mw_worker *w = find_worker(s, id);
  reassign(s, w, ON_PURPOSE);
  w->phase = WORKER_STARTING;
  w->draining = w->suspended = w->engaged = w->watched = w->recall_wanted = w->recalling = false;
}

/* It is judged as if the worker had vanished, so the first time is free. */
void mw_sched_expire(mw_sched *s, mw_worker_id id) {
  mw_worker *w = find_worker(s, id);
  if (!w->ever_succeeded && w->failures == 0) reassign(s, w, OUTLASTED);
}

void mw_sched_remove_worker(mw_sched *s, mw_worker_id id, bool died) {
  mw_worker *w = find_worker(s, id);
  if (died && w->phase != WORKER_LOST) s->counts.workers_lost++;
  reassign(s, w, died ? DIED : ON_PURPOSE);
  mw_host_release(w);
  mw_group_unenrol(s, w);
  mw_roster_calm(s, w);
  mw_roster_count(s, w, false);
  s->speed_sum -= w->speed;
  mw_map_remove(&s->worker_by_id, id);
  mw_list_remove(&w->link);
  free(w);
}

void mw_sched_heard(mw_sched *s, mw_worker_id id) {
  mw_worker *w = find_worker(s, id);
  w->heard = s->now;
  w->watched = true;
  s->silence_due = earlier(s->silence_due, s->now + s->policy.lost_after);
  if (w->suspended || w->phase == WORKER_LOST) mw_roster_change(s, w);
  w->suspended = false;
  if (w->phase != WORKER_LOST) return;
  w->phase = WORKER_STARTING;
  s->actions->notice(s->owner, MW_NOTICE_RETURNED, id);
}

static void fall_silent(mw_sched *s, mw_worker *w) {
  mw_roster_change(s, w);
  if (s->policy.wait_for_suspended) {
    w->suspended = true;
    s->actions->notice(s->owner, MW_NOTICE_SUSPENDED, w->id);
    return;
  }
  w->phase = WORKER_LOST;
  w->recall_wanted = true;
  s->counts.workers_lost++;
  mw_group_leave_all(s, w);
  s->actions->notice(s->owner, MW_NOTICE_LOST, w->id);
  reassign(s, w, FELL_SILENT);
}

double mw_worker_judge_silence(mw_sched *s) {
  if (s->now < s->silence_due) return s->silence_due;
  double next = INFINITY;
  MW_EACH(w, &s->workers, mw_worker, link) {
    if (!w->watched || w->suspended || w->phase == WORKER_LOST) continue;
    double limit = w->heard + s->policy.lost_after;
    if (s->now >= limit)
      fall_silent(s, w);
    else if (limit < next)
      next = limit;
  }
  return s->silence_due = next;
}

static bool has_rival(const mw_sched *s, const mw_worker *w, const mw_queue *queue, bool distant) {
  MW_EACH(seat, &queue->seats, mw_seat, in_queue) {
    const mw_worker *other = seat->worker;
    if (other != w && (!distant || other->host != w->host) && other->phase != WORKER_LOST &&
        !other->suspended && !other->draining && !is_aside(s, other))
      return true;
  }
  return false;
}

bool mw_worker_has_rival(const mw_sched *s, const mw_worker *w, const mw_queue *queue) {
  return has_rival(s, w, queue, false);
}

bool mw_worker_has_distant_rival(const mw_sched *s, const mw_worker *w, const mw_queue *queue) {
  return has_rival(s, w, queue, true);
}

mw_job *mw_sched_wanted(const mw_sched *s, mw_worker_id id, uint32_t ticket) {
  const mw_span *span = first_span(find_worker(s, id));
  return span && span->ticket == ticket && !is_superseded(span) && span->job->open > 0 ? span->job
                                                                                       : NULL;
}

mw_job *mw_sched_current(const mw_sched *s, mw_worker_id id) {
  const mw_span *span = first_span(find_worker(s, id));
  return span ? mw_sched_wanted(s, id, span->ticket) : NULL;
}

mw_tasks mw_sched_front(const mw_sched *s, mw_worker_id id, double *since) {
  const mw_worker *w = find_worker(s, id);
  const mw_span *span = first_span(w);
  *since = w->progressed;
  return span ? tasks_of(span) : (mw_tasks){0};
}

mw_worker_state mw_sched_worker_state(const mw_sched *s, mw_worker_id id) {
  const mw_worker *w = find_worker(s, id);
  if (w->phase == WORKER_LOST) return MW_LOST;
  if (w->suspended) return MW_SUSPENDED;
  if (w->phase == WORKER_STARTING) return MW_STARTING;
  if (is_aside(s, w)) return MW_SET_ASIDE;
  return w->held > 0 || w->engaged ? MW_BUSY : MW_IDLE;
}

size_t mw_sched_worker_holds(const mw_sched *s, mw_worker_id id) {
  return find_worker(s, id)->held;
}
