/* Dealing tasks to workers before those are free. A lane stays on the master, so that dealing anew
 * moves no bytes, and tasks are dealt only as far as some worker needs its next. */
#include "sched/state.h"

mw_span *mw_deal_split(mw_sched *s, mw_span *span, unsigned count) {
  mw_span *front = count < span->count ? mw_span_copy(s, span, count) : span;
  if (!front) return NULL;
  mw_worker *holder = span->place == SPAN_DEALT ? find_worker(s, span->worker) : NULL;
  mw_queue_remove(s, span);
  if (front == span) return front;
  span->first = (uint16_t)(span->first + count);
  span->count = (uint16_t)(span->count - count);
  if (holder)
    mw_queue_deal(s, holder, span);
  else
    mw_span_requeue(s, span);
  return front;
}

static bool deal_hand(mw_sched *s, mw_worker *w, mw_queue *queue, unsigned count) {
  mw_span *span = span_at(queue->spans.top), *hand = span ? mw_deal_split(s, span, count) : NULL;
  if (hand) mw_queue_deal(s, w, hand);
  return hand != NULL;
}

/* Tiny tasks go in whole rounds of equal hands, and others one by one. */
static bool deal_in_turn(mw_sched *s, mw_queue *queue) {
  const mw_span *span = span_at(queue->spans.top);
  double fair = (double)span->count / later((double)s->staff, 1);
  unsigned hand = (unsigned)later(earlier(WORTH_MOVING / mw_batch_cost(s, span), fair), 1);
  bool has_dealt = false;
  MW_EACH(seat, &queue->seats, mw_seat, in_queue) {
    if (!can_be_dealt_to(s, seat->worker)) continue;
    if (!deal_hand(s, seat->worker, queue, hand)) break;
    has_dealt = true;
    if (hand > 1) continue;
    mw_list_remove(&seat->in_queue);
    mw_list_add(&queue->seats, &seat->in_queue);
    break;
  }
  return has_dealt;
}

/* A task that needs room is not dealt: the lanes of its host's other workers would overtake it. */
void mw_deal_for(mw_sched *s, mw_worker *w) {
  if (!deals(s) || !can_be_dealt_to(s, w)) return;
  for (mw_span *span; (span = mw_queue_best_shared(w));) {
    mw_queue *queue = span->job->rules->queue;
    if (queue->room.cores > 1 || queue->room.memory > 0 || span->job->rules->is_undealt) return;
    if (w->lane.top && mw_span_before(w->lane.top, &span->node)) return;
    if (!(placement_of(s) == MW_BY_TURN ? deal_in_turn : mw_planned_deal)(s, queue)) return;
    s->reshuffled = true;
  }
}

void mw_deal_undo(mw_sched *s) {
  if (s->dealt == 0) return;
  s->reshuffled = true;
  MW_EACH(w, &s->workers, mw_worker, link) {
    for (mw_span *span; (span = span_at(w->lane.top));) {
      mw_queue_remove(s, span);
      mw_queue_push(s, span);
    }
  }
}
