/* Dealing by a static heuristic, on the times that are expected of the tasks on each worker. */
#include <stdlib.h>

#include "base/memory.h"
#include "sched/state.h"

/* A plan takes this many spans, or two for each worker, and cuts them into pieces. */
enum { LEAST_WINDOW = 512, PIECES_A_WORKER = 8 };
/* Of a longer lane or batch, the rest is taken to be like these. */
enum { MOST_WEIGHED = 256 };
/* A heuristic other than MCT gets a matrix of at most this size. */
enum { MOST_SEARCHED = 4096, ITERATIONS = 30 };
/* What planning is taken to cost, since the scheduler has no clock to time it by. */
static const double SECONDS_A_TIME = 1e-8, SECONDS_A_PIECE = 3e-7, SECONDS_A_SEARCH = 0.002;
/* The part of the time that planning may take. */
static const double BUDGET = 0.01;
/* A smaller gain is within the estimates' error. */
static const double WORTH_A_CHANGE = 0.995;
/* While a worker idles, the plan is renewed after this part of its length. */
static const double PATIENCE = 0.1;

typedef struct {
  size_t worker_count, piece_count, most_pieces;
  mw_worker **workers;
  mw_span **pieces;
  double *ready, *times;
  uint32_t *machine_of, *other;
} draft;

/* Pieces follow each other on a link, so a round trip is no part of them. */
static double time_of(const mw_sched *s, const mw_worker *w, const mw_span *span) {
  return span->count * (mw_estimate_run(s, w, span->job) + mw_estimate_transfer(w, span->job));
}

/* A task that has overrun is expected to go on for as long again. */
static double time_to_clear(const mw_sched *s, const mw_worker *w) {
  double seconds = 0, tasks = 0;
  int left = MOST_WEIGHED;
  MW_EACH(span, &w->spans, mw_span, link) {
    if (left-- == 0) break;
    seconds += time_of(s, w, span);
    tasks += span->count;
  }
  if (tasks == 0) return 0;
  const mw_span *first = first_span(w);
  double running = time_of(s, w, first) / first->count;
  return seconds * (double)w->held / tasks - running + fabs(running - (s->now - w->progressed));
}

static double time_in_lane(const mw_sched *s, const mw_worker *w) {
  double seconds = 0, tasks = 0;
  const mw_node *node = w->lane.top;
  for (int left = MOST_WEIGHED; node && left > 0; left--, node = mw_heap_walk(node)) {
    seconds += time_of(s, w, span_at(node));
    tasks += span_at(node)->count;
  }
  return tasks > 0 ? seconds * (double)w->dealt / tasks : 0;
}

static void gather_workers(const mw_sched *s, const mw_queue *queue, draft *d) {
  MW_EACH(seat, &queue->seats, mw_seat, in_queue) {
    mw_worker *w = seat->worker;
    if (!can_be_dealt_to(s, w) || d->worker_count == s->staff) continue;
    d->ready[d->worker_count] = round_trip(w) + time_to_clear(s, w) + time_in_lane(s, w);
    d->workers[d->worker_count++] = w;
  }
}

static void gather_pieces(mw_sched *s, mw_queue *queue, draft *d, size_t window) {
  mw_list spans;
  mw_list_init(&spans);
  double total = 0;
  for (mw_span *span; window > 0 && (span = span_at(queue->spans.top)); window--) {
    mw_queue_remove(s, span);
    mw_list_add(&spans, &span->link);
    total += span->count * mw_estimate_run(s, d->workers[0], span->job);
  }
  double longest = total / (double)(PIECES_A_WORKER * d->worker_count);
  MW_EACH(span, &spans, mw_span, link) {
    double fit = ceil(longest / mw_estimate_run(s, d->workers[0], span->job));
    unsigned size = fit < MW_JOB_MAX ? (unsigned)later(fit, 1) : MW_JOB_MAX;
    for (mw_span *piece; span->count > size && d->piece_count + 1 < d->most_pieces &&
                         (piece = mw_span_copy(s, span, size));) {
      span->first = (uint16_t)(span->first + size);
      span->count = (uint16_t)(span->count - size);
      d->pieces[d->piece_count++] = piece;
    }
    if (d->piece_count < d->most_pieces)
      d->pieces[d->piece_count++] = span;
    else
      mw_queue_push(s, span);
  }
}

/* Otherwise it matters which end first, and not only when the last one does. */
static bool are_equals(const draft *d) {
  mw_rank a = mw_span_rank(d->pieces[0]), b = mw_span_rank(d->pieces[d->piece_count - 1]);
  return a.priority == b.priority && a.urgency == b.urgency && a.rank == b.rank;
}

static bool is_a_guess(const mw_sched *s, const mw_job *job) {
  return job->rules->cost == 0 && s->measure[job->kind].mean == 0;
}

static bool is_worth_a_search(const mw_sched *s, const draft *d, double makespan) {
  return s->pattern.heuristic != MW_PLAN_MCT && d->piece_count > 2 && d->worker_count > 1 &&
         d->piece_count * d->worker_count <= MOST_SEARCHED &&
         SECONDS_A_SEARCH <= BUDGET * makespan && are_equals(d) &&
         !is_a_guess(s, d->pieces[0]->job);
}

/* Returns the makespan, or -1 without memory. Adds what it has cost to `spent`. */
static double map(const mw_sched *s, draft *d, bool is_last, double *spent) {
  size_t size = d->piece_count * d->worker_count;
  for (size_t i = 0; i < size; i++)
    d->times[i] = time_of(s, d->workers[i % d->worker_count], d->pieces[i / d->worker_count]);
  mw_matrix matrix = {d->piece_count, d->worker_count, d->times, d->ready};
  mw_plan_options options = {.iterations = ITERATIONS, .seconds = INFINITY, .seed = 1};
  mw_mapping greedy = {.machine_of = d->machine_of}, searched = {.machine_of = d->other};
  if (mw_plan_map(&matrix, &options, &greedy) != MW_PLAN_DONE) return -1;
  *spent += (double)size * SECONDS_A_TIME + (double)d->piece_count * SECONDS_A_PIECE;
  options.heuristic = s->pattern.heuristic;
  if (!is_last || !is_worth_a_search(s, d, greedy.makespan)) return greedy.makespan;
  *spent += SECONDS_A_SEARCH;
  if (mw_plan_map(&matrix, &options, &searched) != MW_PLAN_DONE ||
      searched.makespan > WORTH_A_CHANGE * greedy.makespan)
    return greedy.makespan;
  d->other = d->machine_of;
  d->machine_of = searched.machine_of;
  return searched.makespan;
}

/* A new plan would cost as much as all the windows that have been dealt at once. Results count from
 * the first window in the lanes, or a stream of new tasks would put a new plan off for ever. */
static void note_plan(mw_sched *s, bool is_new, double makespan, double spent) {
  bool is_same_pass = !is_new && s->last_plan.at == s->now;
  s->planning += spent;
  s->last_plan.at = s->now;
  s->last_plan.earliest = (is_same_pass ? s->last_plan.earliest : s->now) + spent / BUDGET;
  s->last_plan.latest = later(s->last_plan.earliest, s->now + PATIENCE * makespan + WORTH_MOVING);
  s->last_plan.tasks = s->dealt;
  if (is_new) s->last_plan.done = s->counts.done;
}

static bool deal(mw_sched *s, mw_queue *queue, draft *d, size_t window) {
  gather_workers(s, queue, d);
  if (d->worker_count == 0) return false;
  bool is_new = s->dealt == 0;
  gather_pieces(s, queue, d, window);
  d->times = mw_malloc((d->piece_count * d->worker_count + 1) * sizeof *d->times);
  double spent = 0, makespan = d->times ? map(s, d, !queue->spans.top, &spent) : -1;
  for (size_t i = 0; i < d->piece_count; i++) {
    if (makespan < 0)
      mw_queue_push(s, d->pieces[i]);
    else
      mw_queue_deal(s, d->workers[d->machine_of[i]], d->pieces[i]);
  }
  note_plan(s, is_new, makespan, spent);
  return makespan >= 0;
}

bool mw_planned_deal(mw_sched *s, mw_queue *queue) {
  size_t window = 2 * s->staff > LEAST_WINDOW ? 2 * s->staff : LEAST_WINDOW;
  if (window > s->counts.queued) window = (size_t)s->counts.queued;
  size_t most = window + PIECES_A_WORKER * s->staff;
  draft d = {.most_pieces = most,
             .workers = mw_malloc((s->staff + 1) * sizeof(mw_worker *)),
             .ready = mw_malloc((s->staff + 1) * sizeof *d.ready),
             .pieces = mw_malloc(most * sizeof(mw_span *)),
             .machine_of = mw_malloc(most * sizeof *d.machine_of),
             .other = mw_malloc(most * sizeof *d.other)};
  bool has_dealt =
      d.workers && d.ready && d.pieces && d.machine_of && d.other && deal(s, queue, &d, window);
  free(d.workers);
  free(d.ready);
  free(d.pieces);
  free(d.machine_of);
  free(d.other);
  free(d.times);
  return has_dealt;
}

/* Each result improves the estimates. With a worker idle, fewer are enough for a new plan. */
double mw_planned_due(const mw_sched *s) {
  enum { DEALT_PER_RESULT = 4, WHILE_ONE_IDLES = 32 };
  if (s->dealt == 0 || placement_of(s) != MW_BY_PLAN) return INFINITY;
  uint64_t results = s->counts.done - s->last_plan.done;
  if (results * DEALT_PER_RESULT >= s->last_plan.tasks) return s->last_plan.earliest;
  if (s->free_count == 0) return INFINITY;
  return results * WHILE_ONE_IDLES >= s->last_plan.tasks ? s->last_plan.earliest
                                                         : s->last_plan.latest;
}

double mw_sched_planning_time(const mw_sched *s) { return s->planning; }

void mw_planned_review(mw_sched *s) {
  if (s->now >= mw_planned_due(s)) mw_deal_undo(s);
}
