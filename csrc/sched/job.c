/* The life of a job: its spans, the one settling of each task, and its dependencies. */
#include <stdlib.h>

#include "base/bytes.h"
#include "base/memory.h"
#include "sched/state.h"

static void attach(mw_job *job, mw_span *span) {
  span->job = job;
  span->place = SPAN_LOOSE;
  span->place_in_job = &job->spans;
  span->next_in_job = job->spans;
  if (job->spans) job->spans->place_in_job = &span->next_in_job;
  job->spans = span;
}

mw_span *mw_span_copy(mw_sched *s, const mw_span *span, unsigned count) {
  mw_span *copy = mw_malloc(sizeof *copy);
  if (!copy) {
    s->exhausted = true;
    return NULL;
  }
  *copy = *span;
  copy->count = (uint16_t)count;
  attach(span->job, copy);
  return copy;
}

void mw_span_drop(mw_sched *s, mw_span *span) {
  mw_job *job = span->job;
  *span->place_in_job = span->next_in_job;
  if (span->next_in_job) span->next_in_job->place_in_job = span->place_in_job;
  if (span != &job->span) free(span);
  if (job->spans) return;
  if (job->count > 1) free(job->settled);
  job->settled = NULL;
  s->actions->release(s->owner, job);
}

bool mw_job_is_settled(const mw_job *job, unsigned task) {
  if (job->open == 0 || job->count == 1) return job->open == 0;
  return job->settled[task / 64] >> (task % 64) & 1;
}

unsigned mw_job_open_run(const mw_job *job, unsigned first, unsigned most) {
  unsigned at = first, end = first + most;
  while (at < end && !mw_job_is_settled(job, at))
    at += job->count > 1 && job->settled[at / 64] == 0 ? 64 - at % 64 : 1;
  return (at < end ? at : end) - first;
}

unsigned mw_span_requeue(mw_sched *s, mw_span *span) {
  while (span->count > 0 && mw_job_is_settled(span->job, span->first)) {
    span->first++;
    span->count--;
  }
  unsigned count = span->count;
  if (count > 0)
    mw_queue_push_elsewhere(s, span);
  else
    mw_span_drop(s, span);
  return count;
}

static void link_edge(mw_edge **list, mw_edge *edge) {
  edge->place = list;
  edge->next = *list;
  if (edge->next) edge->next->place = &edge->next;
  *list = edge;
}

static void unlink_edge(mw_edge *edge) {
  if (!edge->place) return;
  *edge->place = edge->next;
  if (edge->next) edge->next->place = edge->place;
  edge->place = NULL;
}

/* With its last task settled, nothing of a job may wait any longer. */
static void close_job(mw_sched *s, mw_job *job) {
  for (uint32_t i = 0; i < job->edge_count; i++) unlink_edge(&job->edges[i]);
  while (job->count == 1 && job->dependents) {
    mw_edge *edge = job->dependents;
    unlink_edge(edge);
    link_edge(&s->woken, edge);
  }
  for (mw_span *span = job->spans, *next; span; span = next) {
    next = span->next_in_job;
    if (is_on_worker(span)) {
      mw_roster_want_recall(s, find_worker(s, span->worker));
    } else if (span->place != SPAN_LOOSE) {
      mw_queue_remove(s, span);
      mw_span_drop(s, span);
    }
  }
}

static void settle_run(mw_sched *s, mw_tasks run, mw_verdict verdict) {
  mw_job *job = run.job;
  for (unsigned at = run.first, end = at + run.count; job->count > 1 && at < end;) {
    unsigned bits = end - at < 64 - at % 64 ? end - at : 64 - at % 64;
    job->settled[at / 64] |= UINT64_MAX >> (64 - bits) << at % 64;
    at += bits;
  }
  job->open = (uint16_t)(job->open - run.count);
  job->outcome = (uint8_t)verdict.outcome;
  s->counts.open -= run.count;
  *(verdict.outcome == MW_DONE        ? &s->counts.done
    : verdict.outcome == MW_CANCELLED ? &s->counts.cancelled
                                      : &s->counts.failed) += run.count;
  if (job->open == 0) close_job(s, job);
  s->actions->settle(s->owner, run, verdict);
}

void mw_job_settle(mw_sched *s, mw_tasks tasks, mw_verdict verdict) {
  unsigned end = tasks.first + tasks.count;
  for (unsigned at = tasks.first; at < end; at++) {
    mw_tasks run = {tasks.job, at, 0, tasks.attempt};
    at += mw_job_open_run(tasks.job, at, end - at);
    run.count = at - run.first;
    verdict.skipped = run.first - tasks.first;
    if (run.count > 0) settle_run(s, run, verdict);
  }
}

void mw_span_settle(mw_sched *s, mw_span *span, mw_verdict verdict) {
  mw_job_settle(s, tasks_of(span), verdict);
  mw_span_drop(s, span);
}

/* Settles all that is open of a job that has at least one span. */
static void settle_job(mw_sched *s, mw_job *job, mw_verdict verdict) {
  mw_span *span = job->spans;
  /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): a span leaves its job's list as it is freed */
  mw_tasks all = {job, 0, job->count, span->setbacks + (unsigned)is_on_worker(span)};
  bool loosened = !is_on_worker(span);
  if (loosened && span->place != SPAN_LOOSE) mw_queue_remove(s, span);
  mw_job_settle(s, all, verdict);
  if (loosened) mw_span_drop(s, span);
}

/* The caller has a loose or held span of the job. */
static void settle_known(mw_sched *s, mw_job *job, mw_known *known) {
  for (unsigned task = 0; task < job->count; task++) {
    if (mw_job_is_settled(job, task) || !known(s->owner, job, task)) continue;
    s->counts.reused++;
    settle_run(s, (mw_tasks){job, task, 1, 0}, (mw_verdict){.outcome = MW_DONE, .reused = true});
  }
}

/* Queues the whole of a job that waits for no other, apart from tasks whose results are known. */
static void admit(mw_sched *s, mw_span *span) {
  if (s->actions->known) settle_known(s, span->job, s->actions->known);
  if (s->measures && span->job->open > 0 && !is_for_lending(span->job)) {
    mw_pattern_weigh(s, span->job);
    mw_census_note_job(s, span->job);
  }
  mw_span_requeue(s, span);
}

/* A job is listed once, at the first span on its own list. */
static void list_job(mw_buf *jobs, const mw_span *span) {
  if (span->job->spans == span) mw_put(jobs, &span->job, sizeof(mw_job *));
}

static void list_heap(mw_buf *jobs, const mw_heap *heap) {
  for (const mw_node *node = heap->top; node; node = mw_heap_walk(node))
    list_job(jobs, span_at(node));
}

void mw_sched_reuse(mw_sched *s, mw_known *known) {
  mw_buf jobs = {0};
  mw_deal_undo(s);
  MW_EACH(queue, &s->queues, mw_queue, link) list_heap(&jobs, &queue->spans);
  MW_EACH(seat, &s->avoided, mw_seat, in_avoided) list_heap(&jobs, &seat->retries);
  MW_EACH(w, &s->workers, mw_worker, link) {
    MW_EACH(span, &w->spans, mw_span, link) list_job(&jobs, span);
  }
  for (size_t i = 0; i < jobs.size / sizeof(mw_job *); i++) {
    mw_span *span = ((mw_job **)(void *)jobs.data)[i]->spans;
    bool loosened = !is_on_worker(span);
    if (span->place == SPAN_LENT) continue;
    if (loosened) mw_queue_remove(s, span);
    settle_known(s, span->job, known);
    if (loosened) mw_span_requeue(s, span);
  }
  mw_buf_free(&jobs);
  mw_job_follow_edges(s);
}

void mw_job_follow_edges(mw_sched *s) {
  while (s->woken) {
    mw_edge *edge = s->woken;
    mw_span *span = &edge->to->span;
    unlink_edge(edge);
    if (edge->from->outcome != MW_DONE) {
      settle_job(s, edge->to, (mw_verdict){.outcome = MW_DEPENDENCY, .cause = edge->from});
    } else if (--span->waiting == 0) {
      mw_queue_remove(s, span);
      admit(s, span);
    }
  }
}

bool mw_sched_submit(mw_sched *s, mw_job *job) {
  if (job->count > 1) {
    job->settled = mw_calloc((job->count + 63U) / 64, sizeof(uint64_t));
    if (!job->settled) return false;
  }
  mw_span *span = &job->span;
  job->open = span->count = job->count;
  job->order = ++s->last_order;
  attach(job, span);
  const mw_rules *rules = job->rules;
  bool outranks = s->has_sent && rules->priority == s->sent_priority && rules->rank > s->sent_rank;
  if (outranks || (s->upsets == 0 && rules->rank != 0)) {
    s->upsets++;
    s->done_at_upset = s->counts.done;
  }
  s->counts.submitted += job->count;
  s->counts.open += job->count;
  if (job->edge_count == 0) {
    admit(s, span);
    return true;
  }
  span->place = SPAN_BLOCKED;
  span->waiting = job->edge_count;
  mw_list_add(&s->blocked, &span->link);
  for (uint32_t i = 0; i < job->edge_count; i++) {
    mw_edge *edge = &job->edges[i];
    edge->to = job;
    link_edge(edge->from->open ? &edge->from->dependents : &s->woken, edge);
  }
  mw_job_follow_edges(s);
  return true;
}

/* A heap finds its members by the old rules, so all leave before any returns. */
void mw_sched_amend(mw_sched *s, mw_job *job, const mw_rules *rules) {
  for (mw_span *span = job->spans; span; span = span->next_in_job) {
    mw_worker *w = is_on_worker(span) ? find_worker(s, span->worker) : NULL;
    if (w) mw_roster_want_recall(s, w);
    if (!w && span->place != SPAN_BLOCKED && span->place != SPAN_LENT) mw_queue_remove(s, span);
  }
  job->rules = rules;
  if (s->measures) mw_pattern_weigh(s, job);
  for (mw_span *span = job->spans; span; span = span->next_in_job)
    if (span->place == SPAN_LOOSE) mw_queue_push_elsewhere(s, span);
}

void mw_sched_cancel(mw_sched *s, mw_job *job, mw_outcome outcome) {
  if (job->open == 0) return;
  settle_job(s, job, (mw_verdict){.outcome = outcome});
  mw_job_follow_edges(s);
}

static void abandon_heap(mw_sched *s, mw_heap *heap, mw_verdict verdict) {
  while (heap->top) settle_job(s, span_at(heap->top)->job, verdict);
}

/* Settling may free a queue's last user, so each is kept for as long as it is being emptied. */
static void abandon_queues(mw_sched *s, mw_verdict verdict) {
  MW_EACH(queue, &s->queues, mw_queue, link) queue->users++;
  MW_EACH(queue, &s->queues, mw_queue, link) abandon_heap(s, &queue->spans, verdict);
  MW_EACH(queue, &s->queues, mw_queue, link) mw_sched_release_queue(s, queue);
}

void mw_sched_abandon(mw_sched *s, mw_outcome outcome) {
  mw_verdict verdict = {.outcome = outcome};
  mw_deal_undo(s);
  MW_EACH(seat, &s->avoided, mw_seat, in_avoided) mw_seat_admit_retries(s, seat);
  abandon_queues(s, verdict);
  while (!mw_list_empty(&s->aside)) settle_job(s, MW_FIRST(&s->aside, mw_span, link)->job, verdict);
  MW_EACH(w, &s->workers, mw_worker, link) {
    MW_EACH(span, &w->spans, mw_span, link) {
      if (span->job->open > 0)
        mw_job_settle(s, (mw_tasks){span->job, 0, span->job->count, 1}, verdict);
    }
  }
  /* Cancelling all is no fault of a dependency, but what cannot be scheduled is. */
  if (outcome != MW_CANCELLED) mw_job_follow_edges(s);
  while (!mw_list_empty(&s->blocked))
    settle_job(s, MW_FIRST(&s->blocked, mw_span, link)->job, verdict);
}

bool mw_sched_running(const mw_sched *s, const mw_job *job) {
  for (const mw_span *span = job->spans; span; span = span->next_in_job)
    if (span->place == SPAN_LENT ||
        (span->place == SPAN_HELD && first_span(find_worker(s, span->worker)) == span))
      return true;
  return false;
}
