/* The planning pass: who is sent what. */
#include "sched/state.h"

static const double LONGEST_AVOIDANCE = 30;
enum { MOST_COMPARED = 256 }; /* free workers, for one task */

/* Whether the span may wait on this worker behind what it already holds. */
static bool may_follow(const mw_worker *w, const mw_span *span) {
  const mw_span *last = last_span(w);
  if (w->borrows) return false;
  return span->losses < SUSPECT_LOSSES && last->losses < SUSPECT_LOSSES && !outranks(span, last) &&
         (w->has_claim ? is_same_room(room_of(span), w->claim)
                       : mw_host_has_room(w, room_of(span)));
}

/* How many of the span's first tasks to send, at most `room`: a run of open ones. */
static unsigned portion(const mw_span *span, size_t room) {
  unsigned count = span->losses >= SUSPECT_LOSSES ? (span->count + 1U) / 2 : span->count;
  if (count > room) count = (unsigned)room;
  return mw_job_open_run(span->job, span->first, count);
}

void mw_assign(mw_sched *s, mw_worker *w, mw_span *span, span_place place) {
  mw_roster_stir(s, w);
  if (w->held == 0) w->progressed = s->now;
  /* A plan may give it back all that is recalled, so it must first have begun. */
  if (w->held == 0 && deals(s)) w->next_search = s->now + round_trip(w) + WORTH_MOVING;
  if (!w->has_claim) mw_host_claim(w, room_of(span));
  if (++w->last_ticket == 0) w->last_ticket = 1;
  s->has_sent = true;
  s->sent_priority = span->job->rules->priority;
  s->sent_rank = span->job->rules->rank;
  span->place = (uint8_t)place;
  span->worker = w->id;
  span->ticket = w->last_ticket;
  mw_list_add(&w->spans, &span->link);
  w->held += span->count;
  s->counts.held += span->count;
  s->actions->send(s->owner, w->id, span->ticket, tasks_of(span));
}

static bool send(mw_sched *s, mw_worker *w, mw_span *span, size_t room) {
  unsigned count = portion(span, room);
  if (count == 0) { /* a late result has settled its first task */
    mw_queue_remove(s, span);
    mw_span_requeue(s, span);
    return true;
  }
  mw_span *sent = mw_deal_split(s, span, count);
  if (sent) mw_assign(s, w, sent, SPAN_HELD);
  return sent != NULL;
}

static mw_span *next_for(mw_sched *s, mw_worker *w) {
  if (s->pattern.placement >= MW_BY_TURN) mw_deal_for(s, w);
  mw_span *span = mw_queue_best(s, w);
  return span && s->forming && mw_team_holds_back(s, w, span) ? NULL : span;
}

/* An estimate can fall only if tasks run. So when hosts keep coming that have no time for anything,
 * one of them tries. */
static bool takes_a_chance(mw_sched *s, const mw_worker *w) {
  enum { REFUSALS_BEFORE_A_TRY = 2 };
  if (w->last_ticket > 0 || !w->host || w->host->id == s->last_refuser || s->now >= w->expires_at)
    return false;
  bool tries = s->refusals >= REFUSALS_BEFORE_A_TRY;
  s->refusals = tries ? 0 : s->refusals + 1;
  s->last_refuser = tries ? 0 : w->host->id;
  return tries;
}

/* Whether the task is expected to end in the worker's lifetime. If not, the worker drains. */
static bool has_time(mw_sched *s, mw_worker *w, const mw_span *span) {
  if (s->now + s->pace[span->job->kind] < w->expires_at || takes_a_chance(s, w)) return true;
  w->draining = true;
  mw_roster_count(s, w, true);
  mw_roster_change(s, w);
  s->actions->notice(s->owner, MW_NOTICE_EXPIRING, w->id);
  return false;
}

static void fill(mw_sched *s, mw_worker *w, size_t share) {
  for (mw_span *span; (span = next_for(s, w)) && may_follow(w, span);) {
    size_t limit = mw_batch_capacity(s, w, span, share);
    if (w->held >= limit || !send(s, w, span, limit - w->held)) return;
  }
}

/* To spread tiny tasks thinly over remote workers costs more in messages than it saves. */
static void top_up(mw_sched *s, mw_worker *w) {
  fill(s, w, (size_t)(WORTH_MOVING / 2 / mw_batch_cost(s, first_span(w))));
}

/* No smaller task overtakes one that waits for room, so that a large one cannot starve.
 * Leaves part of the span for the free workers that are still to be served. Otherwise it would be
 * recalled for them before it began, and be sent here again without end.
 * A worker that is set aside gets only what no other could do. */
static void start_idle(mw_sched *s, mw_worker *w, size_t share, size_t others) {
  while (w->held == 0) {
    mw_span *span = next_for(s, w);
    if (!span || (is_aside(s, w) && mw_worker_has_rival(s, w, span->job->rules->queue))) return;
    if (!mw_host_has_room(w, room_of(span)) || !has_time(s, w, span)) return;
    size_t part = span->place == SPAN_DEALT ? share : (span->count + others) / (others + 1);
    if (!send(s, w, span, mw_batch_capacity(s, w, span, part < share ? part : share))) return;
  }
  if (round_trip(w) > 0 && !is_aside(s, w)) top_up(s, w);
}

/* Refills only from half empty, so that frames are few and large. */
static void send_ahead(mw_sched *s, mw_worker *w, size_t share) {
  if (mw_batch_is_closed(s, w)) return;
  mw_span *span = next_for(s, w);
  if (span && w->held <= mw_batch_capacity(s, w, span, SIZE_MAX) / 2) fill(s, w, share);
}

/* A retry avoids its worker, and better still its host, only while another could take it, and
 * not for as long as that one's task may last. */
static void admit_retries(mw_sched *s) {
  MW_EACH(seat, &s->avoided, mw_seat, in_avoided) {
    seat->avoids_host = mw_worker_has_distant_rival(s, seat->worker, seat->queue);
    if (s->now > seat->avoided_since + LONGEST_AVOIDANCE ||
        !mw_worker_has_rival(s, seat->worker, seat->queue))
      mw_seat_admit_retries(s, seat);
  }
}

static void shelve_all(mw_sched *s) {
  MW_EACH(w, &s->stirred, mw_worker, in_stirred) mw_roster_shelve(s, w);
}

/* A free worker whose host is the home of its next task goes before the others. Returns whether
 * any was sent one, which may have brought another's to the front. */
static bool serve_at_home(mw_sched *s, size_t share) {
  bool has_sent = false;
  size_t hungry = s->free_count;
  for (mw_worker *w; s->counts.queued > 0 && (w = free_at(s->free.top));) {
    mw_roster_stir(s, w);
    const mw_span *span = mw_queue_best(s, w);
    if (!span || !is_home_of(w, span->job->rules->queue)) continue;
    start_idle(s, w, share, hungry - 1);
    has_sent |= w->held > 0;
  }
  shelve_all(s);
  return has_sent;
}

/* A worker gets the benefit of the doubt about its speed, or it might never be measured. */
static double hope(const mw_sched *s, const mw_worker *w, const mw_job *job) {
  double run = mw_estimate_run(s, w, job) / (w->is_measured ? 1 : 1 + w->pace.doubt);
  return run + round_trip(w) + mw_estimate_transfer(w, job);
}

/* The free worker that would finish first the task that the fastest would take. One that has
 * nothing to take, or no room for it, is only to be passed over, and is compared with none. */
static mw_worker *best_free(mw_sched *s) {
  mw_worker *best = free_at(s->free.top);
  const mw_span *span = mw_queue_best(s, best);
  if (!span || !mw_host_has_room(best, room_of(span))) return best;
  double least = hope(s, best, span->job);
  const mw_node *node = s->free.top;
  for (int left = MOST_COMPARED; left > 0 && (node = mw_heap_walk(node)); left--) {
    mw_worker *w = free_at(node);
    double seconds = hope(s, w, span->job);
    if (seconds >= least || mw_queue_best(s, w) != span || !mw_host_has_room(w, room_of(span)))
      continue;
    best = w;
    least = seconds;
  }
  return best;
}

static void serve(mw_sched *s, size_t share) {
  while (s->counts.queued > s->dealt && s->free.top) {
    mw_worker *w = placement_of(s) == MW_TO_BEST ? best_free(s) : free_at(s->free.top);
    mw_roster_stir(s, w);
    start_idle(s, w, share, s->free_count);
  }
  MW_EACH(w, &s->stirred, mw_worker, in_stirred) {
    if (s->counts.queued == 0 || !can_be_sent_work(w)) continue;
    if (w->held == 0 && (w->lane.top || is_aside(s, w))) start_idle(s, w, share, 0);
    if (w->held > 0 && !is_aside(s, w)) send_ahead(s, w, share);
  }
  shelve_all(s);
}

static void hand_out(mw_sched *s) {
  size_t tasks = (size_t)(s->counts.queued + s->counts.held);
  size_t share = s->staff ? (tasks + s->staff - 1) / s->staff : 0;
  mw_pattern_review_order(s);
  mw_planned_review(s);
  if (s->reshuffled) shelve_all(s);
  mw_team_start_all(s);
  for (bool again = s->has_homes && placement_of(s) == MW_TO_ANY; again;)
    again = serve_at_home(s, share);
  do {
    s->reshuffled = false;
    serve(s, share);
  } while (s->reshuffled);
}

/* Whether nothing but its own report or an order to it can change what it should be sent. */
static bool can_rest(const mw_sched *s, const mw_worker *w) {
  if (!can_be_sent_work(w)) return true;
  return w->held == 1 && mw_batch_is_closed(s, w);
}

void mw_sched_pause(mw_sched *s, bool paused) { s->paused = paused; }

double mw_sched_plan(mw_sched *s) {
  /* The regular call lets mw_sched_time tell a pause of the master from the workers' silence. */
  double next = earlier(mw_worker_judge_silence(s), s->now + s->policy.lost_after / 4);
  admit_retries(s);
  MW_EACH(w, &s->stirred, mw_worker, in_stirred) {
    mw_roster_count(s, w, true);
    mw_recall_send(s, w);
    if (w->held == 0 || w->phase == WORKER_LOST) mw_host_release(w);
    mw_roster_shelve(s, w);
  }
  if (!s->paused) {
    hand_out(s);
    next = earlier(next, later(mw_planned_due(s), s->now + WORTH_MOVING));
  }
  next = earlier(next, mw_recall_choose(s));
  MW_EACH(w, &s->stirred, mw_worker, in_stirred) {
    mw_recall_send(s, w);
    mw_recall_stop_unwanted(s, w);
    if (can_rest(s, w)) mw_roster_calm(s, w);
  }
  mw_group_report_unattended(s);
  return next;
}

bool mw_sched_could_rush(const mw_sched *s, mw_worker_id id, const mw_span *span) {
  const mw_worker *w = find_worker(s, id);
  const mw_queue *queue = span->job->rules->queue;
  if (s->paused || w->held > 0 || !can_be_sent_work(w) || is_of_team(span)) return false;
  bool is_avoided = span->place == SPAN_AVOIDING && span->worker == id;
  return !is_avoided && mw_group_admits(queue, w) &&
         !(is_aside(s, w) && mw_worker_has_rival(s, w, queue));
}

bool mw_sched_rush(mw_sched *s, mw_worker_id id, mw_span *span, bool borrows) {
  mw_worker *w = find_worker(s, id);
  mw_host_release(w);
  bool has_room = mw_host_has_room(w, room_of(span));
  if ((!has_room && !borrows) || !has_time(s, w, span)) return false;
  w->borrows = !has_room;
  if (w->borrows) mw_host_claim(w, (mw_room){0, 0});
  return send(s, w, span, 1);
}

bool mw_sched_stalled(mw_sched *s) {
  if (s->counts.open == 0 || s->counts.lent > 0 || !mw_list_empty(&s->avoided)) return false;
  MW_EACH(w, &s->workers, mw_worker, link) {
    if (w->phase == WORKER_LOST) continue;
    if (w->held > 0 || !can_be_sent_work(w) || mw_queue_best(s, w)) return false;
  }
  return true;
}
