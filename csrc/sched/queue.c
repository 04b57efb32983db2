/* The order of waiting spans, and the choice of the best one for a worker. */
#include "sched/state.h"

static const mw_rank ABOVE_ALL = {INFINITY, INFINITY, INFINITY, INFINITY, 0, 0, true};

mw_rank mw_span_rank(const mw_span *span) {
  const mw_job *job = span->job;
  const mw_rules *rules = job->rules;
  const mw_pattern *pattern = rules->queue->pattern;
  mw_rank rank = {rules->priority, -INFINITY, rules->rank, 0, job->order, span->first, false};
  if (pattern->by_deadline && rules->due > 0) rank.urgency = job->seconds - rules->due;
  if (pattern->sequence == MW_LONGEST_FIRST) rank.weight = job->seconds;
  if (pattern->sequence == MW_SHORTEST_FIRST) rank.weight = -job->seconds;
  return rank;
}

bool mw_rank_before(mw_rank a, mw_rank b) {
  if (a.priority != b.priority) return a.priority > b.priority;
  if (a.urgency != b.urgency) return a.urgency > b.urgency;
  if (a.rank != b.rank) return a.rank > b.rank;
  if (a.weight != b.weight) return a.weight > b.weight;
  if (a.is_at_home != b.is_at_home) return a.is_at_home;
  return a.order != b.order ? a.order < b.order : a.first < b.first;
}

bool mw_span_before(const mw_node *a, const mw_node *b) {
  const mw_job *x = span_at(a)->job, *y = span_at(b)->job;
  if (x != y && x->rules == y->rules && x->seconds == y->seconds) return x->order < y->order;
  return mw_rank_before(mw_span_rank(span_at(a)), mw_span_rank(span_at(b)));
}

bool mw_seat_before(const mw_node *a, const mw_node *b) {
  return mw_rank_before(MW_OWNER(a, mw_seat, node)->rank, MW_OWNER(b, mw_seat, node)->rank);
}

static mw_rank rank_at(const mw_seat *seat, const mw_span *span) {
  mw_rank rank = mw_span_rank(span);
  rank.is_at_home = is_home_of(seat->worker, seat->queue);
  return rank;
}

static void show(mw_seat *seat, const mw_rank *rank) {
  mw_heap *offers = &seat->worker->offers;
  if (seat->offered) mw_heap_remove(offers, &seat->node, mw_seat_before);
  mw_list_remove(&seat->in_unalerted);
  seat->offered = rank != NULL;
  if (!rank) return;
  seat->rank = *rank;
  mw_heap_push(offers, &seat->node, mw_seat_before);
}

void mw_seat_offer(mw_seat *seat) {
  mw_span *best = span_at(seat->queue->spans.top);
  mw_rank rank = best ? rank_at(seat, best) : ABOVE_ALL;
  show(seat, best ? &rank : NULL);
  mw_list_add(&seat->queue->unalerted, &seat->in_unalerted);
}

void mw_queue_push(mw_sched *s, mw_span *span) {
  mw_queue *queue = span->job->rules->queue;
  if (is_for_lending(span->job)) {
    span->place = SPAN_PARKED;
    s->counts.parked++;
    mw_list_add(s->aside.next, &span->link);
    return;
  }
  span->place = SPAN_QUEUED;
  span->worker = 0;
  s->counts.queued += span->count;
  mw_heap_push(&queue->spans, &span->node, mw_span_before);
  if (queue->spans.top != &span->node) return;
  MW_EACH(seat, &queue->unalerted, mw_seat, in_unalerted) show(seat, &ABOVE_ALL);
  if (mw_list_empty(&queue->seats) && mw_list_empty(&queue->unattended))
    mw_list_add(&s->unattended, &queue->unattended);
}

void mw_queue_push_elsewhere(mw_sched *s, mw_span *span) {
  const mw_queue *queue = span->job->rules->queue;
  mw_seat *seat = span->failed_on ? mw_group_seat(queue, span->failed_on) : NULL;
  if (!seat || !mw_worker_has_rival(s, seat->worker, queue)) {
    mw_queue_push(s, span);
    return;
  }
  span->place = SPAN_AVOIDING;
  span->worker = span->failed_on;
  s->counts.queued += span->count;
  if (!seat->retries.top) {
    mw_list_add(&s->avoided, &seat->in_avoided);
    seat->avoided_since = s->now;
  }
  mw_heap_push(&seat->retries, &span->node, mw_span_before);
}

void mw_queue_deal(mw_sched *s, mw_worker *w, mw_span *span) {
  span->place = SPAN_DEALT;
  span->worker = w->id;
  s->counts.queued += span->count;
  s->dealt += span->count;
  w->dealt += span->count;
  mw_heap_push(&w->lane, &span->node, mw_span_before);
  mw_roster_stir(s, w);
}

void mw_queue_remove(mw_sched *s, mw_span *span) {
  mw_queue *queue = span->job->rules->queue;
  if (span->place == SPAN_BLOCKED || span->place == SPAN_PARKED || span->place == SPAN_LENT) {
    s->counts.parked -= span->place == SPAN_PARKED;
    s->counts.lent -= span->place == SPAN_LENT;
    mw_list_remove(&span->link);
  } else if (span->place == SPAN_DEALT) {
    mw_worker *w = find_worker(s, span->worker);
    mw_heap_remove(&w->lane, &span->node, mw_span_before);
    s->counts.queued -= span->count;
    s->dealt -= span->count;
    w->dealt -= span->count;
  } else {
    mw_seat *seat = span->place == SPAN_AVOIDING ? mw_group_seat(queue, span->worker) : NULL;
    mw_heap_remove(seat ? &seat->retries : &queue->spans, &span->node, mw_span_before);
    if (seat && !seat->retries.top) mw_list_remove(&seat->in_avoided);
    s->counts.queued -= span->count;
  }
  span->place = SPAN_LOOSE;
}

void mw_seat_admit_retries(mw_sched *s, mw_seat *seat) {
  for (mw_span *span; (span = span_at(seat->retries.top));) {
    mw_queue_remove(s, span);
    mw_queue_push(s, span);
  }
}

mw_span *mw_queue_best_shared(mw_worker *w) {
  while (w->offers.top) {
    mw_seat *seat = MW_OWNER(w->offers.top, mw_seat, node);
    mw_span *best = span_at(seat->queue->spans.top);
    bool only_offer = !seat->node.child;
    if (best && (only_offer || !mw_rank_before(seat->rank, rank_at(seat, best)))) return best;
    mw_seat_offer(seat);
  }
  return NULL;
}

mw_span *mw_queue_best(mw_sched *s, mw_worker *w) {
  mw_span *best = mw_queue_best_shared(w);
  if (w->lane.top && (!best || mw_span_before(w->lane.top, &best->node)))
    best = span_at(w->lane.top);
  MW_EACH(seat, &s->avoided, mw_seat, in_avoided) {
    bool is_avoided = seat->worker == w || (seat->avoids_host && seat->worker->host == w->host);
    if (is_avoided || !mw_group_admits(seat->queue, w)) continue;
    if (!best || mw_span_before(seat->retries.top, &best->node)) best = span_at(seat->retries.top);
  }
  return best;
}
