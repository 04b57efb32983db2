/* What the work and the workers are like, for those who choose a pattern. */
#include "sched/state.h"

/* Short tasks cannot bring censuses closer together than this. */
static const double SOONEST = 0.02;
/* Tasks this long are worth a census before the first of them starts. */
static const double WORTH_A_CENSUS = 0.002;
/* Work whose tasks take this many times as long is other work. */
static const double UNLIKE = 1000;
enum { LEAST_REMEMBERED = 64 }; /* tasks */

void mw_census_hasten(mw_sched *s) {
  s->last_census.due = earlier(s->last_census.due, s->last_census.at + SOONEST);
}

static void halve(mw_intake *intake) {
  intake->tasks /= 2;
  intake->jobs /= 2;
  intake->peak /= 2;
  intake->bytes /= 2;
  intake->with_deadline /= 2;
  for (int i = 0; i < 3; i++) {
    intake->of[i].tasks /= 2;
    intake->of[i].units /= 2;
    intake->of[i].squares /= 2;
  }
}

/* Tasks that come a few at a time are one stream of work, though the pool empties between them. */
static bool continues_trickle(const mw_sched *s, unsigned measure, double seconds) {
  const mw_intake *intake = &s->intake;
  return intake->peak < intake->tasks / 2 + 1 && measure == intake->last_measure &&
         seconds < UNLIKE * intake->last_seconds && UNLIKE * seconds > intake->last_seconds;
}

void mw_census_note_job(mw_sched *s, const mw_job *job) {
  mw_intake *intake = &s->intake;
  double tasks = job->open, ready = (double)(s->counts.queued + s->counts.held);
  unsigned measure = mw_estimate_measure_of(job);
  double mean = s->measure[measure].mean, cost = fmin(job->rules->cost, 1e30);
  double seconds = mw_estimate_seconds(job, mean);
  if (ready == 0 && !continues_trickle(s, measure, seconds)) {
    *intake = (mw_intake){0};
    mw_census_hasten(s);
    if ((mean > 0 || cost > 0) && seconds >= WORTH_A_CENSUS) s->last_census.due = s->now;
  }
  intake->last_measure = measure;
  intake->last_seconds += (seconds - intake->last_seconds) / (intake->tasks > 0 ? 8 : 1);
  if (intake->tasks > 2 * ready + LEAST_REMEMBERED) halve(intake);
  intake->tasks += tasks;
  intake->jobs++;
  intake->peak = later(intake->peak, ready + tasks);
  intake->bytes += tasks * (job->bytes + job->rules->bytes);
  intake->with_deadline += job->rules->due > 0 ? tasks : 0;
  unsigned sort = measure < BY_COST ? 0 : 1 + measure - BY_COST;
  double units = sort == 0 ? 1 : cost;
  intake->of[sort].tasks += tasks;
  intake->of[sort].units += tasks * units;
  intake->of[sort].squares += tasks * units * units;
  if (sort == 0) intake->kind = job->kind;
  if (intake->peak > 2 * s->last_census.tasks) mw_census_hasten(s);
}

static double spread(double count, double sum, double squares) {
  return sum > 0 ? sqrt(later(squares * count / (sum * sum) - 1, 0)) : 0;
}

/* Costs that have not been put to the test are trusted. */
static void census_work(const mw_sched *s, mw_census *census) {
  const mw_intake *intake = &s->intake;
  double tasks = 0, sum = 0, squares = 0, expected_squares = 0;
  for (unsigned sort = 0; sort < 3; sort++) {
    const mw_measure *m = &s->measure[sort == 0 ? intake->kind : BY_COST + sort - 1];
    if (sort == 0 && m->mean == 0) continue;
    double mean = m->mean > 0 ? m->mean : 1, expected = intake->of[sort].squares * mean * mean;
    tasks += intake->of[sort].tasks;
    sum += intake->of[sort].units * mean;
    expected_squares += expected;
    squares += expected * (m->pairs > 1 ? exp(tail_of(m)) : 1);
  }
  census->tasks = intake->peak;
  census->singles = intake->tasks > 0 ? intake->jobs / intake->tasks : 1;
  census->deadlines = intake->tasks > 0 ? intake->with_deadline / intake->tasks : 0;
  if (sum == 0 || tasks < intake->tasks / 2) return;
  census->seconds = sum / tasks / mw_estimate_mean_speed(s);
  census->time_spread = spread(tasks, sum, squares);
  census->error = sqrt(later(squares / expected_squares - 1, 0));
}

static void census_workers(const mw_sched *s, mw_census *census) {
  double bytes = s->intake.tasks > 0 ? s->intake.bytes / s->intake.tasks : 0;
  double speeds = 0, speed_squares = 0, transfers = 0, transfer_squares = 0;
  double slowest = INFINITY, fastest = 0;
  MW_EACH(w, &s->workers, mw_worker, link) {
    if (!can_be_dealt_to(s, w)) continue;
    double transfer = round_trip(w);
    if (w->host && w->host->bandwidth > 0) transfer += bytes / w->host->bandwidth;
    census->workers++;
    speeds += w->speed;
    speed_squares += w->speed * w->speed;
    slowest = earlier(slowest, w->speed);
    fastest = later(fastest, w->speed);
    transfers += transfer;
    transfer_squares += transfer * transfer;
  }
  double workers = (double)census->workers;
  if (workers == 0) return;
  census->speed_spread = spread(workers, speeds, speed_squares);
  census->slowest = slowest * workers / speeds;
  census->fastest = fastest * workers / speeds;
  census->transfer = transfers / workers;
  census->transfer_spread = spread(workers, transfers, transfer_squares);
}

static uint64_t events(const mw_sched *s) { return 2 * s->counts.submitted - s->counts.open; }

mw_census mw_sched_census(mw_sched *s) {
  mw_census census = {.queued = s->counts.queued,
                      .held = s->counts.held,
                      .slowest = 1,
                      .fastest = 1,
                      .drift = mw_estimate_drift(s),
                      .done = s->last_census.done,
                      .overhead = later(s->last_census.overhead, 0)};
  census_work(s, &census);
  census_workers(s, &census);
  s->last_census.at = s->now;
  s->last_census.due = s->now + SOONEST;
  s->last_census.tasks = census.tasks;
  s->last_census.done = s->last_census.overhead = 0;
  s->last_census.events = events(s);
  return census;
}

double mw_sched_census_due(const mw_sched *s) {
  bool has_news = s->counts.open > 0 && events(s) != s->last_census.events;
  return has_news ? s->last_census.due : INFINITY;
}

void mw_sched_defer_census(mw_sched *s, double seconds) {
  s->last_census.due = s->last_census.at + later(seconds, SOONEST);
}
