#include "sched/survey.h"

#include "sched/state.h"

typedef struct {
  mw_surveyor *surveyor;
  void *context;
} survey;

static void tell(survey to, mw_tasks tasks, mw_standing standing) {
  for (unsigned at = tasks.first, end = at + tasks.count; at < end; at++) {
    mw_tasks run = {tasks.job, at, mw_job_open_run(tasks.job, at, end - at), tasks.attempt};
    if (run.count > 0) to.surveyor(to.context, run, standing);
    at += run.count;
  }
}

static void tell_heap(survey to, const mw_heap *heap, mw_standing standing) {
  for (const mw_node *node = heap->top; node; node = mw_heap_walk(node))
    tell(to, tasks_of(span_at(node)), standing);
}

static mw_standing obstacle_on(const mw_sched *s, const mw_worker *w, const mw_queue *queue) {
  if (!can_be_dealt_to(s, w)) return MW_FOR_ANY_WORKER;
  if (!mw_group_has_member(queue, w)) return MW_FOR_MEMBER;
  if (!mw_host_could_take(w, queue->room)) return MW_FOR_LARGE_HOST;
  if (!mw_group_admits(queue, w)) return MW_FOR_SITE;
  if (queue->siting.width > 0) return MW_FOR_TEAM;
  return w->held == 0 && !mw_host_has_room(w, queue->room) ? MW_FOR_ROOM : MW_FOR_FREE_WORKER;
}

/* That of the worker which comes nearest to taking it. An idle one with no room is nearer than a
 * busy one. */
static mw_standing obstacle_of(const mw_sched *s, const mw_queue *queue) {
  if (s->paused) return MW_FOR_RESUMING;
  mw_standing nearest = MW_FOR_ANY_WORKER;
  MW_EACH(w, &s->workers, mw_worker, link) {
    mw_standing obstacle = obstacle_on(s, w, queue);
    if (obstacle == MW_FOR_ROOM) return obstacle;
    if (obstacle > nearest) nearest = obstacle;
  }
  return nearest;
}

static void tell_held(survey to, const mw_worker *w, const mw_span *span) {
  mw_tasks rest = tasks_of(span);
  if (span == first_span(w) && !w->suspended) {
    tell(to, (mw_tasks){rest.job, rest.first++, 1, rest.attempt}, MW_IS_RUNNING);
    rest.count--;
  }
  tell(to, rest, w->suspended ? MW_FOR_SUSPENDED : MW_FOR_TASK_AHEAD);
}

void mw_sched_survey(const mw_sched *s, mw_surveyor *surveyor, void *context) {
  survey to = {surveyor, context};
  MW_EACH(w, &s->workers, mw_worker, link) {
    MW_EACH(span, &w->spans, mw_span, link) {
      if (span->place == SPAN_HELD) tell_held(to, w, span);
    }
    tell_heap(to, &w->lane, s->paused ? MW_FOR_RESUMING : MW_FOR_FREE_WORKER);
  }
  MW_EACH(queue, &s->queues, mw_queue, link) {
    if (queue->spans.top) tell_heap(to, &queue->spans, obstacle_of(s, queue));
  }
  MW_EACH(seat, &s->avoided, mw_seat, in_avoided) tell_heap(to, &seat->retries, MW_FOR_OTHER);
  MW_EACH(span, &s->aside, mw_span, link) {
    tell(to, tasks_of(span), span->place == SPAN_LENT ? MW_IS_LENT : MW_FOR_LENDING);
  }
  MW_EACH(span, &s->blocked, mw_span, link) tell(to, tasks_of(span), MW_FOR_DEPENDENCY);
}
