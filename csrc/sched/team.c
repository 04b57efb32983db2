/* Tasks that start on several workers at once. */
#include <stdlib.h>

#include "base/memory.h"
#include "sched/state.h"

static bool is_free_for(mw_sched *s, mw_worker *w, const mw_span *span) {
  if (w->held > 0 || !can_be_sent_work(w)) return false;
  const mw_span *best = mw_queue_best(s, w);
  return !best || mw_span_before(&span->node, &best->node);
}

static bool can_join(const mw_sched *s, const mw_worker *w, bool even_if_aside) {
  if (!even_if_aside) return can_be_dealt_to(s, w);
  return w->phase == WORKER_READY && !w->suspended && !w->draining;
}

/* Lists the workers that could be members, as far as their hosts have room: with a span, those
 * that could begin it now. `found` may be NULL. */
static size_t find_members(const mw_sched *s, const mw_queue *queue, const mw_span *span,
                           bool even_if_aside, mw_worker **found) {
  MW_EACH(w, &s->workers, mw_worker, link) {
    if (w->host) w->host->trial = span ? w->host->used : (mw_room){0, 0};
  }
  size_t count = 0;
  MW_EACH(w, &s->workers, mw_worker, link) {
    if (!can_join(s, w, even_if_aside) || !mw_group_admits(queue, w)) continue;
    if (span && !is_free_for((mw_sched *)s, w, span)) continue;
    if (!mw_host_try(w, queue->room)) continue;
    if (found) found[count] = w;
    count++;
  }
  return count;
}

bool mw_team_has_enough(const mw_sched *s, const mw_queue *queue) {
  return find_members(s, queue, NULL, true, NULL) >= queue->siting.width;
}

static uint32_t site_of(const mw_worker *w) { return w->host ? w->host->site : 0; }

static int compare(uint64_t a, uint64_t b) { return (a > b) - (a < b); }

static int by_place(const void *first, const void *second) {
  const mw_worker *a = *(mw_worker *const *)first, *b = *(mw_worker *const *)second;
  if (site_of(a) != site_of(b)) return compare(site_of(a), site_of(b));
  if (a->host != b->host) return compare(a->host ? a->host->id : 0, b->host ? b->host->id : 0);
  return compare(a->id, b->id);
}

/* From the sites with the most free workers first, so that few links are slow. */
static void choose(mw_worker **free_ones, size_t count, mw_worker_id *members, size_t width) {
  qsort(free_ones, count, sizeof(mw_worker *), by_place);
  for (size_t chosen = 0; chosen < width;) {
    size_t best = 0, most = 0;
    for (size_t first = 0, end = 1; first < count; first = end++) {
      if (!free_ones[first]) continue;
      while (end < count && free_ones[end] && site_of(free_ones[end]) == site_of(free_ones[first]))
        end++;
      if (end - first <= most) continue;
      best = first;
      most = end - first;
    }
    for (size_t i = best; i < best + most && chosen < width; i++) {
      members[chosen++] = free_ones[i]->id;
      free_ones[i] = NULL;
    }
  }
}

static bool send_to_all(mw_sched *s, mw_span *span, const mw_worker_id *members, size_t width) {
  mw_list escorts;
  mw_list_init(&escorts);
  for (size_t i = 1; i < width; i++) {
    mw_span *escort = mw_span_copy(s, span, 1);
    if (escort) {
      mw_list_add(&escorts, &escort->link);
      continue;
    }
    MW_EACH(each, &escorts, mw_span, link) mw_span_drop(s, each);
    return false;
  }
  mw_queue_remove(s, span);
  s->actions->team(s->owner, members, width);
  mw_assign(s, find_worker(s, *members++), span, SPAN_HELD);
  MW_EACH(each, &escorts, mw_span, link)
  mw_assign(s, find_worker(s, *members++), each, SPAN_ESCORT);
  return true;
}

/* The others of a team report a moment after its first member has, and then answer a recall. */
static bool is_leaving_team(const mw_worker *w) {
  const mw_span *span = first_span(w);
  if (!span) return w->recalling;
  return span->place == SPAN_ESCORT && span->job->open == 0 && span->job->outcome == MW_DONE;
}

/* Whether the team would cross sites now, and might not in a moment. */
static bool is_worth_waiting(const mw_sched *s, const mw_queue *queue,
                             const mw_worker_id *members) {
  const mw_worker *first = find_worker(s, members[0]);
  if (site_of(first) == site_of(find_worker(s, members[queue->siting.width - 1]))) return false;
  MW_EACH(w, &s->workers, mw_worker, link) {
    if (can_be_dealt_to(s, w) && is_leaving_team(w) && mw_group_admits(queue, w)) return true;
  }
  return false;
}

static bool start(mw_sched *s, mw_span *span) {
  const mw_queue *queue = span->job->rules->queue;
  size_t width = queue->siting.width;
  /* A worker that is set aside joins only a team that could not do without it. */
  bool needs_all = find_members(s, queue, NULL, false, NULL) < width;
  if (width == 0 || find_members(s, queue, span, needs_all, NULL) < width) return false;
  mw_worker **free_ones = mw_malloc(s->worker_by_id.count * sizeof(mw_worker *));
  mw_worker_id *members = mw_malloc(width * sizeof *members);
  s->exhausted |= !free_ones || !members;
  if (free_ones && members)
    choose(free_ones, find_members(s, queue, span, needs_all, free_ones), members, width);
  bool has_started = free_ones && members && !is_worth_waiting(s, queue, members) &&
                     send_to_all(s, span, members, width);
  free(free_ones);
  free(members);
  return has_started;
}

/* A team that the pool is too small for holds nothing back. */
void mw_team_start_all(mw_sched *s) {
  for (mw_span *best;; s->forming = NULL) {
    best = NULL;
    MW_EACH(queue, &s->teams, mw_queue, in_teams) {
      mw_span *span = span_at(queue->spans.top);
      if (span && (!best || mw_span_before(&span->node, &best->node)) &&
          mw_team_has_enough(s, queue))
        best = span;
    }
    s->forming = best;
    if (!best || !start(s, best)) return;
  }
}

bool mw_team_holds_back(const mw_sched *s, const mw_worker *w, const mw_span *span) {
  return mw_group_admits(s->forming->job->rules->queue, w) &&
         mw_span_before(&s->forming->node, &span->node);
}

void mw_team_break_up(mw_sched *s, mw_span *span) {
  if (is_superseded(span) || !is_of_team(span)) return;
  for (mw_span *each = span->job->spans; each; each = each->next_in_job) {
    if (!is_on_worker(each)) continue;
    each->place = SPAN_VOID;
    mw_roster_stir(s, find_worker(s, each->worker));
  }
  span->place = SPAN_HELD;
}

uint64_t mw_sched_demand(const mw_sched *s) {
  uint64_t demand = s->counts.queued + s->counts.held;
  MW_EACH(queue, &s->teams, mw_queue, in_teams) {
    if (queue->spans.top) demand += queue->siting.width - 1;
  }
  return demand;
}
