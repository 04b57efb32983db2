/* Tasks that the owner has run by its own means, and workers that it keeps busy so. */
#include "sched/state.h"

static bool is_waiting(const mw_span *span) {
  return span->place > SPAN_BLOCKED && span->place < SPAN_LENT;
}

mw_span *mw_sched_waiting(const mw_job *job) {
  for (mw_span *span = job->spans; span; span = span->next_in_job)
    if (is_waiting(span)) return span;
  return NULL;
}

mw_span *mw_sched_parked(const mw_sched *s) {
  mw_span *span = MW_FIRST(&s->aside, mw_span, link);
  return span && span->place == SPAN_PARKED ? span : NULL;
}

mw_span *mw_sched_next(mw_sched *s, mw_worker_id id) {
  return mw_queue_best(s, find_worker(s, id));
}

mw_span *mw_sched_lend(mw_sched *s, mw_span *span) {
  mw_span *lent = mw_deal_split(s, span, 1);
  if (!lent) return NULL;
  lent->place = SPAN_LENT;
  mw_list_add(&s->aside, &lent->link);
  s->counts.lent++;
  return lent;
}

void mw_sched_restore(mw_sched *s, mw_span *span) {
  mw_queue_remove(s, span);
  mw_span_requeue(s, span);
}

void mw_sched_repay(mw_sched *s, mw_span *span, mw_verdict verdict, bool final) {
  mw_queue_remove(s, span);
  if (verdict.outcome != MW_DONE && !final && span->errors < span->job->rules->retries) {
    count_up(&span->errors);
    count_up(&span->setbacks);
    s->counts.retried++;
    mw_span_requeue(s, span);
    return;
  }
  mw_span_settle(s, span, verdict);
  mw_job_follow_edges(s);
}

void mw_sched_retract(mw_sched *s, mw_job *job) {
  uint64_t open = job->open;
  mw_sched_cancel(s, job, MW_CANCELLED);
  s->counts.submitted -= open;
  s->counts.cancelled -= open;
}

void mw_sched_pardon(mw_sched *s, bool is_retry) {
  s->counts.submitted--;
  s->counts.failed--;
  s->counts.retried += is_retry;
}

void mw_sched_recall(mw_sched *s, mw_worker_id id) { mw_roster_want_recall(s, find_worker(s, id)); }

bool mw_sched_is_recalling(const mw_sched *s, mw_worker_id id) {
  const mw_worker *w = find_worker(s, id);
  return w->recall_wanted || w->recalling;
}

void mw_sched_engage(mw_sched *s, mw_worker_id id, bool engaged) {
  mw_worker *w = find_worker(s, id);
  if (w->engaged == engaged) return;
  w->engaged = engaged;
  mw_roster_stir(s, w);
}

void mw_sched_spare(mw_sched *s, mw_worker_id id, unsigned reasons) {
  mw_worker *w = find_worker(s, id);
  if (!w) return;
  mw_roster_stir(s, w);
  w->spared = reasons;
}

bool mw_sched_has_idle(const mw_sched *s) { return s->free_count > 0 && !s->paused; }

bool mw_sched_is_idle(mw_sched *s, mw_worker_id id) {
  mw_worker *w = find_worker(s, id);
  return !s->paused && !s->forming && is_hungry(s, w) && mw_host_has_room(w, (mw_room){0, 0}) &&
         !mw_queue_best(s, w);
}

bool mw_sched_is_member(const mw_sched *s, mw_worker_id id, const mw_queue *queue) {
  return mw_group_has_member(queue, find_worker(s, id));
}

bool mw_sched_admits(const mw_sched *s, mw_worker_id id, const mw_queue *queue) {
  return mw_group_admits(queue, find_worker(s, id));
}
