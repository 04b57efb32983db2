/* The planning pass: who is sent how much, and what is called back. */
#include <math.h>

#include "sched/state.h"

/* A worker is sent this much work ahead, so that it never waits for a round trip, even when every
 * core is busy and the master is slow to be scheduled. Recall makes a generous figure harmless. */
static const double HORIZON = 0.02;
/* Behind a task this long nothing is sent: the round trip that it would save is negligible. */
static const double LONG_TASK = 0.1;
/* Less work than this is finished sooner than it is moved. */
static const double WORTH_MOVING = 0.002;
/* A cancelled task that ends by itself within this time spares its worker a restart. */
static const double CANCEL_GRACE = 0.05;
static const double SECONDS_A_BYTE = 2e-9;
/* A recalled task's bytes are sent again, so the more it has, the longer it is left where it is. */
static const double RELUCTANCE_A_BYTE = 5e-5, MOST_RELUCTANCE = 0.5;
static const double LONGEST_AVOIDANCE = 30;
enum { MOST_HELD = 65536 };

static double earlier(double a, double b) { return a < b ? a : b; }

static double round_trip(const mw_worker *w) { return w->host ? w->host->round_trip : 0; }

/* A worker is refilled when half of this is left, and a frame may wait for the one before it. */
static double horizon(const mw_worker *w) { return HORIZON + 6 * round_trip(w); }

static bool is_long(const mw_sched *s, const mw_worker *w, const mw_span *span, double seconds) {
  return seconds >= LONG_TASK && (s->pace[span->job->kind] == 0 || seconds >= 20 * round_trip(w));
}

static double cost(const mw_sched *s, const mw_span *span) {
  double pace = s->pace[span->job->kind];
  return pace > 0 ? pace + span->job->bytes * SECONDS_A_BYTE : LONG_TASK;
}

static mw_room room_of(const mw_span *span) { return span->job->rules->queue->room; }

/* Among equals, a little disorder is not worth a recall. */
static bool outranks(const mw_span *span, const mw_span *other) {
  const mw_rules *a = span->job->rules, *b = other->job->rules;
  return a->priority != b->priority ? a->priority > b->priority : a->rank > b->rank;
}

static bool can_be_sent_work(const mw_worker *w) {
  return w->phase == WORKER_READY && !w->suspended && !w->draining && !w->recalling &&
         !w->recall_wanted;
}

static double overdue_at(const mw_sched *s, const mw_worker *w) {
  return w->progressed + horizon(w) + 2 * cost(s, first_span(w));
}

/* Where results keep bringing better tasks, as in a depth-first search, full batches would make the
 * search breadth-first. So the order is kept exactly at first, and in a long run by small batches;
 * and they grow again while there is no upset. */
static size_t orderly_batch(const mw_sched *s) {
  enum { UPSETS_A_TASK = 256, MOST_AMID_UPSETS = 16, CALM_A_TASK = 8 };
  if (s->upsets == 0) return MOST_HELD;
  uint64_t least = 1 + s->upsets / UPSETS_A_TASK;
  return (size_t)((least < MOST_AMID_UPSETS ? least : MOST_AMID_UPSETS) +
                  (s->counts.done - s->done_at_upset) / CALM_A_TASK);
}

/* How many tasks the worker should hold in all, if the next are this span's. */
static size_t capacity(const mw_sched *s, const mw_worker *w, const mw_span *span, size_t share) {
  if (w->held > 0 && cost(s, first_span(w)) > cost(s, span)) span = first_span(w);
  double each = cost(s, span);
  if (s->policy.one_at_a_time || is_long(s, w, span, each)) return 1;
  double fit = earlier(horizon(w) / each, MOST_HELD);
  size_t tasks = fit < 2 ? 2 : (size_t)fit;
  if (tasks > orderly_batch(s)) tasks = orderly_batch(s);
  return tasks < share ? tasks : share;
}

/* Whether the span may wait on this worker behind what it already holds. */
static bool may_follow(const mw_worker *w, const mw_span *span) {
  const mw_span *last = last_span(w);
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

static bool send(mw_sched *s, mw_worker *w, mw_span *span, size_t room) {
  unsigned count = portion(span, room);
  if (count == 0) { /* a late result has settled its first task */
    mw_queue_remove(s, span);
    mw_span_requeue(s, span);
    return true;
  }
  mw_span *sent = count < span->count ? mw_span_copy(s, span, count) : span;
  if (!sent) return false;
  mw_queue_remove(s, span);
  if (sent != span) {
    span->first = (uint16_t)(span->first + count);
    span->count = (uint16_t)(span->count - count);
    mw_span_requeue(s, span);
  }
  if (w->held == 0) w->progressed = s->now;
  if (!w->has_claim) mw_host_claim(w, room_of(sent));
  if (++w->last_ticket == 0) w->last_ticket = 1;
  s->has_sent = true;
  s->sent_priority = sent->job->rules->priority;
  s->sent_rank = sent->job->rules->rank;
  sent->place = SPAN_HELD;
  sent->worker = w->id;
  sent->ticket = w->last_ticket;
  mw_list_add(&w->spans, &sent->link);
  w->held += count;
  s->counts.held += count;
  s->actions->send(s->owner, w->id, sent->ticket, tasks_of(sent));
  return true;
}

static bool is_hungry(const mw_sched *s, const mw_worker *w) {
  return w->held == 0 && can_be_sent_work(w) && !is_aside(s, w);
}

static size_t count_hungry(const mw_sched *s) {
  size_t hungry = 0;
  MW_EACH(w, &s->workers, mw_worker, link) hungry += is_hungry(s, w);
  return hungry;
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
  s->actions->notice(s->owner, MW_NOTICE_EXPIRING, w->id);
  return false;
}

/* No smaller task overtakes one that waits for room, so that a large one cannot starve.
 * Leaves part of the span for the `others` that are still to be served. Otherwise it would be
 * recalled for them before it began, and be sent here again without end.
 * A worker that is set aside gets only what no other could do. */
static void start_idle(mw_sched *s, mw_worker *w, size_t share, size_t others) {
  while (w->held == 0) {
    mw_span *span = mw_queue_best(s, w);
    if (!span || (is_aside(s, w) && mw_worker_has_rival(s, w, span->job->rules->queue))) return;
    if (!mw_host_has_room(w, room_of(span)) || !has_time(s, w, span)) return;
    size_t part = (span->count + others) / (others + 1);
    if (!send(s, w, span, capacity(s, w, span, part < share ? part : share))) return;
  }
}

static void fill(mw_sched *s, mw_worker *w, size_t share) {
  for (mw_span *span; (span = mw_queue_best(s, w)) && may_follow(w, span);) {
    size_t limit = capacity(s, w, span, share);
    if (w->held >= limit || !send(s, w, span, limit - w->held)) return;
  }
}

/* To spread tiny tasks thinly over remote workers costs more in messages than it saves. */
static void top_up(mw_sched *s, mw_worker *w) {
  fill(s, w, (size_t)earlier(WORTH_MOVING / 2 / cost(s, first_span(w)), MOST_HELD));
}

/* Refills only from half empty, so that frames are few and large. */
static void send_ahead(mw_sched *s, mw_worker *w, size_t share) {
  mw_span *span = mw_queue_best(s, w);
  if (span && w->held <= capacity(s, w, span, MOST_HELD) / 2 && s->now < overdue_at(s, w))
    fill(s, w, share);
}

static double reluctance(const mw_worker *w) {
  return earlier(last_span(w)->job->bytes * RELUCTANCE_A_BYTE, MOST_RELUCTANCE);
}

static bool would_avoid(const mw_sched *s, const mw_worker *w, const mw_span *span) {
  const mw_worker *culprit = span->failed_on ? find_worker(s, span->failed_on) : NULL;
  return culprit == w || (culprit && culprit->host == w->host &&
                          mw_worker_has_distant_rival(s, culprit, span->job->rules->queue));
}

/* An idle worker that has a task to choose is waiting for room for it, and will take no other. */
static bool would_take(mw_sched *s, mw_worker *w, const mw_span *span) {
  return is_hungry(s, w) && !would_avoid(s, w, span) && mw_host_has_room(w, room_of(span)) &&
         !mw_queue_best(s, w);
}

/* Whether an idle worker could take any task that waits on this one. */
static bool is_wanted_elsewhere(mw_sched *s, mw_worker *w) {
  double waiting = (double)(w->held - 1) * cost(s, first_span(w));
  if (waiting < WORTH_MOVING + reluctance(w) + 2 * round_trip(w) || s->now < w->next_search)
    return false;
  const mw_queue *searched = NULL;
  MW_EACH(span, &w->spans, mw_span, link) {
    const mw_queue *queue = span->job->rules->queue;
    if (queue == searched || (span == first_span(w) && span->count == 1)) continue;
    MW_EACH(seat, &queue->seats, mw_seat, in_queue) {
      if (would_take(s, seat->worker, span)) return true;
    }
    searched = queue;
  }
  w->next_search = s->now + WORTH_MOVING;
  return false;
}

static bool holds_worse_work(mw_sched *s, mw_worker *w) {
  const mw_span *best = mw_queue_best(s, w);
  return best && outranks(best, last_span(w));
}

/* Decides whose waiting tasks would be better off elsewhere. Returns when to look again. */
static double choose_recalls(mw_sched *s, size_t workers) {
  double next = INFINITY;
  size_t hungry = count_hungry(s);
  MW_EACH(w, &s->workers, mw_worker, link) {
    if (w->held < 2 || !can_be_sent_work(w)) continue;
    double stuck_at = overdue_at(s, w) + reluctance(w);
    if (holds_worse_work(s, w) || (workers > 1 && s->now >= stuck_at)) {
      w->recall_wanted = true;
    } else if (hungry > 0 && is_wanted_elsewhere(s, w)) {
      w->recall_wanted = true;
      hungry--;
    } else if (workers > 1) {
      next = earlier(next, stuck_at);
    }
  }
  return next;
}

/* A duplicate of a task that has succeeded does no harm, so it gets a long time to end. */
static void stop_unwanted(mw_sched *s, mw_worker *w) {
  const mw_span *span = first_span(w);
  if (!span || span->job->open > 0 || span->ticket == w->stopped_ticket) return;
  w->stopped_ticket = span->ticket;
  bool duplicate = span->job->outcome == MW_DONE;
  s->actions->stop(s->owner, w->id, span->ticket, duplicate ? s->policy.lost_after : CANCEL_GRACE);
}

static void send_recall(mw_sched *s, mw_worker *w) {
  if (!w->recall_wanted || w->recalling) return;
  w->recall_wanted = false;
  w->recalling = w->held > 0;
  if (w->recalling) s->actions->recall(s->owner, w->id);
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

/* An idle worker whose host is the home of its next task goes before the others. Returns whether
 * any was sent one, which may have brought another's to the front. */
static bool serve_at_home(mw_sched *s, size_t share) {
  bool has_sent = false;
  size_t hungry = count_hungry(s);
  if (hungry == 0) return false;
  MW_EACH(w, &s->workers, mw_worker, link) {
    const mw_span *span = is_hungry(s, w) ? mw_queue_best(s, w) : NULL;
    if (!span || !is_home_of(w, span->job->rules->queue)) continue;
    start_idle(s, w, share, hungry - 1);
    has_sent |= w->held > 0;
  }
  return has_sent;
}

static void hand_out(mw_sched *s, size_t workers) {
  size_t share = workers ? (size_t)(s->counts.queued + s->counts.held + workers - 1) / workers : 0;
  for (bool again = s->has_homes; again;) again = serve_at_home(s, share);
  size_t hungry = count_hungry(s);
  MW_EACH(w, &s->workers, mw_worker, link) {
    hungry -= is_hungry(s, w);
    if (s->counts.queued == 0 || !can_be_sent_work(w) || w->held > 0) continue;
    start_idle(s, w, share, hungry);
    if (w->held > 0 && round_trip(w) > 0 && !is_aside(s, w)) top_up(s, w);
  }
  MW_EACH(w, &s->workers, mw_worker, link) {
    if (s->counts.queued > 0 && w->held > 0 && can_be_sent_work(w) && !is_aside(s, w))
      send_ahead(s, w, share);
  }
}

void mw_sched_pause(mw_sched *s, bool paused) { s->paused = paused; }

double mw_sched_plan(mw_sched *s) {
  /* The regular call lets mw_sched_time tell a pause of the master from the workers' silence. */
  double next = earlier(mw_worker_judge_silence(s), s->now + s->policy.lost_after / 4);
  admit_retries(s);
  size_t workers = 0;
  MW_EACH(w, &s->workers, mw_worker, link) {
    send_recall(s, w);
    if (w->held == 0 || w->phase == WORKER_LOST) mw_host_release(w);
    workers += w->phase != WORKER_LOST && !w->draining;
  }
  if (!s->paused) hand_out(s, workers);
  next = earlier(next, choose_recalls(s, workers));
  MW_EACH(w, &s->workers, mw_worker, link) {
    send_recall(s, w);
    stop_unwanted(s, w);
  }
  mw_group_report_unattended(s);
  return next;
}

bool mw_sched_stalled(mw_sched *s) {
  if (s->counts.open == 0 || !mw_list_empty(&s->avoided)) return false;
  MW_EACH(w, &s->workers, mw_worker, link) {
    if (w->phase == WORKER_LOST) continue;
    if (w->held > 0 || !can_be_sent_work(w) || mw_queue_best(s, w)) return false;
  }
  return true;
}
