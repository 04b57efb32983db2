/* The order of waiting spans, and the choice of the best one for a worker. */
#include "sched/state.h"

mw_rank mw_span_rank(const mw_span *span) {
  return (mw_rank){span->job->rules->priority, span->job->order, span->first};
}

bool mw_rank_before(mw_rank a, mw_rank b) {
  if (a.priority != b.priority) return a.priority > b.priority;
  return a.order != b.order ? a.order < b.order : a.first < b.first;
}

bool mw_span_before(const mw_node *a, const mw_node *b) {
  return mw_rank_before(mw_span_rank(span_at(a)), mw_span_rank(span_at(b)));
}

bool mw_seat_before(const mw_node *a, const mw_node *b) {
  return mw_rank_before(MW_OWNER(a, mw_seat, node)->rank, MW_OWNER(b, mw_seat, node)->rank);
}

void mw_seat_offer(mw_seat *seat) {
  mw_span *best = span_at(seat->queue->spans.top);
  mw_heap *offers = &seat->worker->offers;
  if (seat->offered) mw_heap_remove(offers, &seat->node, mw_seat_before);
  seat->offered = best != NULL;
  if (!best) return;
  seat->rank = mw_span_rank(best);
  mw_heap_push(offers, &seat->node, mw_seat_before);
}

void mw_queue_push(mw_sched *s, mw_span *span) {
  mw_queue *queue = span->job->rules->queue;
  span->place = SPAN_QUEUED;
  span->worker = 0;
  s->counts.queued += span->count;
  mw_heap_push(&queue->spans, &span->node, mw_span_before);
  if (queue->spans.top != &span->node) return;
  mw_rank rank = mw_span_rank(span);
  MW_EACH(seat, &queue->seats, mw_seat, in_queue) {
    if (!seat->offered || mw_rank_before(rank, seat->rank)) mw_seat_offer(seat);
  }
  if (mw_list_empty(&queue->seats) && mw_list_empty(&queue->unattended))
    mw_list_add(&s->unattended, &queue->unattended);
}

void mw_queue_avoid(mw_sched *s, mw_span *span, mw_worker *w) {
  span->place = SPAN_AVOIDING;
  span->worker = w->id;
  s->counts.queued += span->count;
  s->avoiding++;
  mw_heap_push(&w->retries, &span->node, mw_span_before);
}

void mw_queue_remove(mw_sched *s, mw_span *span) {
  if (span->place == SPAN_BLOCKED) {
    mw_list_remove(&span->link);
  } else {
    bool avoiding = span->place == SPAN_AVOIDING;
    mw_heap *heap =
        avoiding ? &find_worker(s, span->worker)->retries : &span->job->rules->queue->spans;
    mw_heap_remove(heap, &span->node, mw_span_before);
    s->avoiding -= avoiding;
    s->counts.queued -= span->count;
  }
  span->place = SPAN_LOOSE;
}

static mw_span *best_offered(mw_worker *w) {
  while (w->offers.top) {
    mw_seat *seat = MW_OWNER(w->offers.top, mw_seat, node);
    mw_span *best = span_at(seat->queue->spans.top);
    bool only_offer = !seat->node.child;
    if (best && (only_offer || !mw_rank_before(seat->rank, mw_span_rank(best)))) return best;
    mw_seat_offer(seat);
  }
  return NULL;
}

mw_span *mw_queue_best(mw_sched *s, mw_worker *w) {
  mw_span *best = best_offered(w);
  if (s->avoiding == 0) return best;
  MW_EACH(other, &s->workers, mw_worker, link) {
    mw_span *retry = span_at(other->retries.top);
    if (other == w || !retry || !mw_group_admits(retry->job->rules->queue, w)) continue;
    if (!best || mw_span_before(&retry->node, &best->node)) best = retry;
  }
  return best;
}
