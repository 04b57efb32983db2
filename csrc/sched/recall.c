/* Taking back what was sent ahead, and stopping what is no longer wanted. */
#include "sched/state.h"

/* A cancelled task that ends by itself within this time spares its worker a restart. */
static const double CANCEL_GRACE = 0.05;
/* A recalled task's bytes are sent again, so the more it has, the longer it is left where it is. */
static const double RELUCTANCE_A_BYTE = 5e-5, MOST_RELUCTANCE = 0.5;

static double reluctance(const mw_worker *w) {
  return earlier(last_span(w)->job->bytes * RELUCTANCE_A_BYTE, MOST_RELUCTANCE);
}

static bool would_avoid(const mw_sched *s, const mw_worker *w, const mw_span *span) {
  const mw_worker *culprit = span->failed_on ? find_worker(s, span->failed_on) : NULL;
  return culprit == w || (culprit && culprit->host == w->host &&
                          mw_worker_has_distant_rival(s, culprit, span->job->rules->queue));
}

/* A free worker that has a task to choose is waiting for room for it, and will take no other. */
static bool would_take(mw_sched *s, mw_worker *w, const mw_span *span) {
  return mw_group_admits(span->job->rules->queue, w) && !would_avoid(s, w, span) &&
         mw_host_has_room(w, room_of(span)) && !mw_queue_best(s, w);
}

static double waiting_on(const mw_sched *s, const mw_worker *w) {
  return (double)(w->held - 1) * mw_batch_cost(s, first_span(w));
}

/* Whether a free worker could take any task that waits on this one. */
static bool is_wanted_elsewhere(mw_sched *s, mw_worker *w) {
  if (waiting_on(s, w) < WORTH_MOVING + reluctance(w) + 2 * round_trip(w) ||
      s->now < w->next_search)
    return false;
  const mw_queue *searched = NULL;
  MW_EACH(span, &w->spans, mw_span, link) {
    const mw_queue *queue = span->job->rules->queue;
    if (queue == searched || (span == first_span(w) && span->count == 1)) continue;
    for (const mw_node *node = s->free.top; node; node = mw_heap_walk(node))
      if (would_take(s, free_at(node), span)) return true;
    searched = queue;
  }
  w->next_search = s->now + WORTH_MOVING;
  return false;
}

static bool holds_worse_work(mw_sched *s, mw_worker *w) {
  const mw_span *best = mw_queue_best(s, w);
  return best && outranks(best, last_span(w));
}

/* A plan may deal recalled tasks the same way again, so it is not asked twice in a short time. */
double mw_recall_choose(mw_sched *s) {
  double next = INFINITY;
  size_t hungry = placement_of(s) == MW_BY_TURN ? 0 : s->free_count;
  bool can_move = s->staff > 1 && placement_of(s) != MW_BY_TURN;
  MW_EACH(w, &s->stirred, mw_worker, in_stirred) {
    if (w->held < 2 || !can_be_sent_work(w)) continue;
    double stuck_at = can_move ? mw_batch_overdue_at(s, w) + reluctance(w) : INFINITY;
    if (holds_worse_work(s, w) || s->now >= stuck_at) {
      w->recall_wanted = true;
    } else if (hungry > 0 && is_wanted_elsewhere(s, w)) {
      w->recall_wanted = true;
      hungry--;
      if (deals(s)) w->next_search = s->now + waiting_on(s, w) / 2;
    } else {
      next = earlier(next, stuck_at);
    }
  }
  return next;
}

void mw_recall_send(mw_sched *s, mw_worker *w) {
  if (!w->recall_wanted || w->recalling) return;
  w->recall_wanted = false;
  w->recalling = w->held > 0;
  if (w->recalling) s->actions->recall(s->owner, w->id);
}

/* A duplicate of a task that has succeeded does no harm, so it gets a long time to end. */
void mw_recall_stop_unwanted(mw_sched *s, mw_worker *w) {
  const mw_span *span = first_span(w);
  if (!span || (span->job->open > 0 && span->place != SPAN_VOID) ||
      span->ticket == w->stopped_ticket)
    return;
  w->stopped_ticket = span->ticket;
  bool duplicate = span->job->outcome == MW_DONE && span->place != SPAN_VOID;
  s->actions->stop(s->owner, w->id, span->ticket, duplicate ? s->policy.lost_after : CANCEL_GRACE);
}
