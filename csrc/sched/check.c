/* The scheduler's invariants, in one place. */
#include <string.h>

#include "sched/state.h"

#define REQUIRE(condition, rule)                                                                   \
  do {                                                                                             \
    if (!(condition)) return rule;                                                                 \
  } while (0)

#define PASS(call)                                                                                 \
  do {                                                                                             \
    const char *broken = (call);                                                                   \
    if (broken) return broken;                                                                     \
  } while (0)

typedef struct {
  uint64_t open, queued, held;
  uint64_t dealt;
  size_t avoided; /* seats */
  size_t stirred, free;
} totals;

static const char *check_edges(const mw_job *job) {
  uint32_t waiting = 0;
  for (uint32_t i = 0; i < job->edge_count; i++) {
    const mw_edge *edge = &job->edges[i];
    REQUIRE((edge->place != NULL) == (edge->from->open > 0),
            "an edge lasts while its source is open");
    REQUIRE(edge->from->open > 0 || edge->from->outcome == MW_DONE, "a failure reaches dependents");
    waiting += edge->from->open;
  }
  REQUIRE(job->spans, "an open job has a span");
  bool blocked = job->spans->place == SPAN_BLOCKED;
  REQUIRE(waiting == (blocked ? job->spans->waiting : 0), "a job is blocked by its open sources");
  return NULL;
}

static const char *check_job(const mw_job *job, totals *sum) {
  uint8_t cover[MW_JOB_MAX];
  memset(cover, 0, job->count);
  for (const mw_span *span = job->spans; span; span = span->next_in_job) {
    REQUIRE(span->job == job && *span->place_in_job == span, "a job lists its own spans");
    REQUIRE(span->place != SPAN_LOOSE, "no span is left loose");
    REQUIRE(span->count > 0 && span->first + span->count <= job->count, "a span lies in its job");
    REQUIRE(job->open > 0 || is_on_worker(span), "nothing of a settled job waits");
    for (unsigned i = 0; span->place <= SPAN_HELD && i < span->count; i++) cover[span->first + i]++;
  }
  unsigned open = 0;
  for (unsigned i = 0; i < job->count; i++) {
    bool settled = mw_job_is_settled(job, i);
    REQUIRE(cover[i] == 1 || (settled && cover[i] == 0), "an open task is in exactly one place");
    open += !settled;
  }
  REQUIRE(open == job->open, "a job counts its open tasks");
  sum->open += open;
  return open > 0 ? check_edges(job) : NULL;
}

/* Each job is checked once, at the first span on its list. */
static const char *check_span(const mw_span *span, totals *sum) {
  return span->job->spans == span ? check_job(span->job, sum) : NULL;
}

static const char *check_order(const mw_node *parent, mw_before *before) {
  for (const mw_node *child = parent->child; child; child = child->next)
    REQUIRE(!before(child, parent), "a heap is in order");
  return NULL;
}

static const char *check_heap(const mw_heap *heap, span_place place, mw_worker_id id, totals *sum) {
  for (const mw_node *node = heap->top; node; node = mw_heap_walk(node)) {
    const mw_span *span = span_at(node);
    REQUIRE(span->place == place && span->worker == id, "a waiting span knows its place");
    PASS(check_order(node, mw_span_before));
    PASS(check_span(span, sum));
    sum->queued += span->count;
  }
  return NULL;
}

static const char *check_queue(const mw_sched *s, const mw_queue *queue, totals *sum) {
  const mw_span *best = span_at(queue->spans.top);
  size_t seats = 0, admitted = 0;
  MW_EACH(seat, &queue->seats, mw_seat, in_queue) {
    REQUIRE(mw_group_admits(queue, seat->worker), "only a member has a seat");
    REQUIRE(!best || (seat->offered && !mw_rank_before(mw_span_rank(best), seat->rank)),
            "a seat shows no worse than its queue's best");
    REQUIRE(!mw_list_empty(&seat->in_unalerted) || (seat->offered && seat->rank.order == 0),
            "a seat that will not be alerted has been");
    if (seat->offered) PASS(check_order(&seat->node, mw_seat_before));
    PASS(check_heap(&seat->retries, SPAN_AVOIDING, seat->worker->id, sum));
    sum->avoided += seat->retries.top != NULL;
    seats++;
  }
  MW_EACH(w, &s->workers, mw_worker, link) admitted += mw_group_admits(queue, w);
  REQUIRE(seats == (queue->siting.width ? 0 : admitted), "every member has one seat");
  return check_heap(&queue->spans, SPAN_QUEUED, 0, sum);
}

static const char *check_lane(const mw_sched *s, const mw_worker *w, totals *sum) {
  uint64_t before = sum->queued;
  PASS(check_heap(&w->lane, SPAN_DEALT, w->id, sum));
  REQUIRE(sum->queued - before == w->dealt, "a worker counts its lane");
  REQUIRE(w->dealt == 0 || can_be_dealt_to(s, w), "only a worker in good standing has a lane");
  for (const mw_node *node = w->lane.top; node; node = mw_heap_walk(node))
    REQUIRE(mw_group_admits(span_at(node)->job->rules->queue, w), "only a member is dealt a task");
  sum->dealt += w->dealt;
  return NULL;
}

static const char *check_attention(const mw_sched *s, const mw_worker *w, totals *sum) {
  sum->stirred += w->attention == WORKER_STIRRED;
  sum->free += w->attention == WORKER_FREE;
  if (w->attention == WORKER_FREE) REQUIRE(is_hungry(s, w) && !w->dealt, "a free worker is idle");
  if (w->attention != WORKER_CALM) return NULL;
  REQUIRE(w->held == 1 || !can_be_sent_work(w), "no idle or laden worker is overlooked");
  REQUIRE(!w->recall_wanted || w->recalling, "no recall is overlooked");
  return NULL;
}

static const char *check_worker(const mw_sched *s, const mw_worker *w, totals *sum) {
  PASS(check_lane(s, w, sum));
  PASS(check_attention(s, w, sum));
  size_t held = 0;
  MW_EACH(span, &w->spans, mw_span, link) {
    REQUIRE(is_on_worker(span) && span->worker == w->id, "a held span knows its worker");
    REQUIRE(w->phase == WORKER_READY || is_superseded(span), "only a ready worker has work");
    REQUIRE(is_superseded(span) || w->has_claim, "work has a claim on its host");
    PASS(check_span(span, sum));
    held += span->count;
  }
  REQUIRE(held == w->held, "a worker counts its tasks");
  REQUIRE(!w->borrows || held <= 1, "borrowed room serves one task");
  const mw_host *host = w->host;
  REQUIRE(!host || host->used.memory <= host->size.memory, "a host's memory is not overdrawn");
  sum->held += held;
  return NULL;
}

static const char *check_aside(const mw_sched *s, totals *sum) {
  uint64_t lent = 0, parked = 0;
  MW_EACH(span, &s->aside, mw_span, link) {
    bool is_parked = span->place == SPAN_PARKED;
    REQUIRE(is_parked || (span->place == SPAN_LENT && span->count == 1), "a loan is of one task");
    PASS(check_span(span, sum));
    lent += !is_parked;
    parked += is_parked;
  }
  REQUIRE(lent == s->counts.lent && parked == s->counts.parked, "the loans are counted");
  return NULL;
}

const char *mw_sched_check(const mw_sched *s) {
  totals sum = {0};
  const mw_counts *counts = &s->counts;
  REQUIRE(!s->woken, "every woken edge is followed");
  MW_EACH(queue, &s->queues, mw_queue, link) PASS(check_queue(s, queue, &sum));
  MW_EACH(w, &s->workers, mw_worker, link) PASS(check_worker(s, w, &sum));
  MW_EACH(w, &s->stirred, mw_worker, in_stirred) sum.stirred--;
  REQUIRE(sum.stirred == 0 && sum.free == s->free_count, "the roster lists each worker once");
  REQUIRE(sum.dealt == s->dealt, "the dealt tasks are counted");
  MW_EACH(span, &s->blocked, mw_span, link) PASS(check_span(span, &sum));
  PASS(check_aside(s, &sum));
  MW_EACH(seat, &s->avoided, mw_seat, in_avoided) {
    REQUIRE(seat->retries.top, "only a seat with retries is avoided");
    sum.avoided--;
  }
  REQUIRE(sum.avoided == 0, "every seat with retries is avoided");
  REQUIRE(sum.open == counts->open, "no open task is missing");
  REQUIRE(sum.queued == counts->queued && sum.held == counts->held, "the totals match the queues");
  REQUIRE(counts->submitted == counts->open + counts->done + counts->failed + counts->cancelled,
          "a task is open or settled once");
  return NULL;
}
