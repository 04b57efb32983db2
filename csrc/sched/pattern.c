/* Changing the pattern, and keeping the waiting spans in its order as estimates improve. */
#include "sched/state.h"

/* Ordering takes linear time, so this part of the queue must have been done since the last. */
enum { QUEUED_PER_RESULT = 4 };

void mw_pattern_weigh(const mw_sched *s, mw_job *job) {
  job->seconds = mw_estimate_seconds(job, s->measure[mw_estimate_measure_of(job)].frozen);
}

static void drain(mw_sched *s, mw_heap *heap, mw_list *loose) {
  for (mw_span *span; (span = span_at(heap->top));) {
    mw_queue_remove(s, span);
    mw_list_add(loose, &span->link);
  }
}

/* A heap finds its members by the old order, so all leave before any returns. */
static void reorder(mw_sched *s, mw_pattern pattern) {
  mw_list queued, avoiding;
  mw_list_init(&queued);
  mw_list_init(&avoiding);
  mw_deal_undo(s);
  MW_EACH(queue, &s->queues, mw_queue, link) drain(s, &queue->spans, &queued);
  MW_EACH(seat, &s->avoided, mw_seat, in_avoided) drain(s, &seat->retries, &avoiding);
  s->pattern = pattern;
  for (mw_measure *m = s->measure; m < s->measure + MEASURES; m++) m->frozen = m->mean;
  MW_EACH(span, &queued, mw_span, link) mw_pattern_weigh(s, span->job);
  MW_EACH(span, &avoiding, mw_span, link) mw_pattern_weigh(s, span->job);
  MW_EACH(span, &queued, mw_span, link) mw_queue_push(s, span);
  MW_EACH(span, &avoiding, mw_span, link) mw_queue_push_elsewhere(s, span);
  s->order_state = ORDER_HOLDS;
  s->done_at_reorder = s->counts.done;
}

static bool orders_by_time(const mw_pattern *pattern) {
  return pattern->sequence != MW_AS_SUBMITTED || pattern->by_deadline;
}

void mw_pattern_review_order(mw_sched *s) {
  if (s->order_state == ORDER_HOLDS || !orders_by_time(&s->pattern)) return;
  bool is_earned = (s->counts.done - s->done_at_reorder) * QUEUED_PER_RESULT >= s->counts.queued;
  if (is_earned || s->order_state == ORDER_UNFOUNDED) reorder(s, s->pattern);
}

void mw_sched_choose(mw_sched *s, mw_pattern pattern) {
  reorder(s, pattern);
  s->measures = pattern.measures || orders_by_time(&pattern) || pattern.placement == MW_TO_BEST ||
                pattern.placement == MW_BY_PLAN;
  MW_EACH(w, &s->workers, mw_worker, link) mw_roster_stir(s, w);
}
