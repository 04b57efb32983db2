/* How fast each worker is, and how long work takes.
 *
 * A task's time is its units of work, times the seconds of a unit, over its worker's speed. In
 * logarithms that is a sum, and each report's error is shared out among the terms in proportion to
 * the doubt about them, as in a Kalman filter. Tasks that vary a lot thus say little of speeds. */
#include "sched/state.h"

static const double UNRATED_DOUBT = 0.5, RATED_DOUBT = 0.1;
static const double FIRST_NOISE = 0.5, FIRST_NOISE_WITH_COST = 0.1, LEAST_NOISE = 1e-3;
/* Added at each report, so that old ones fade. */
static const double SPEED_CHANGE = 3e-4, TIME_CHANGE = 3e-4;
/* An error past this many variances is a surprise. */
static const double SURPRISE = 9;
/* No worker changes its speed by more than e to this. */
static const double MOST_SPEED_CHANGE = 4.6;
/* A shorter report tells more of the system's time slices than of the worker. */
static const double TELLING = 0.001;
/* The order of jobs is renewed once a mean is this many times off. */
static const double TOLERANCE = 1.25;
/* As a logarithm. The sum of the speeds must keep its precision. */
static const double MOST_SPEED = 10;
static const double SHORTEST = 1e-9, LONGEST = 1e15;
enum { MEMORY = 16, MOST_POOLED = 256 }; /* reports: of the moving averages; in a sample */

static void set_speed(mw_sched *s, mw_worker *w, double logarithm) {
  w->pace.value = fmax(fmin(logarithm, MOST_SPEED), -MOST_SPEED);
  double speed = exp(w->pace.value);
  s->speed_sum += speed - w->speed;
  w->speed = speed;
}

void mw_estimate_welcome(mw_sched *s, mw_worker *w) {
  set_speed(s, w, log(mw_estimate_mean_speed(s)));
  w->pace.doubt = UNRATED_DOUBT;
}

void mw_sched_rate(mw_sched *s, mw_worker_id id, double score) {
  mw_worker *w = find_worker(s, id);
  if (w->is_measured || !(score > 0) || isinf(score)) return;
  if (s->first_score == 0) s->first_score = score / w->speed;
  set_speed(s, w, log(score / s->first_score));
  w->pace.doubt = RATED_DOUBT;
  mw_roster_stir(s, w);
}

mw_speed mw_sched_speed(const mw_sched *s, mw_worker_id id) {
  const mw_worker *w = find_worker(s, id);
  return (mw_speed){w->speed / mw_estimate_mean_speed(s), w->speed * s->first_score,
                    w->is_measured};
}

double mw_estimate_mean_speed(const mw_sched *s) {
  size_t workers = s->worker_by_id.count;
  return workers > 0 && s->speed_sum > 0 ? s->speed_sum / (double)workers : 1;
}

/* Unrelated errors would show a fifth of their variance as covariance, now and then. */
double mw_estimate_drift(const mw_sched *s) { return sqrt(later(s->drift - s->scatter / 5, 0)); }

unsigned mw_estimate_measure_of(const mw_job *job) {
  if (job->rules->cost > 0) return job->rules->is_timed ? BY_TIME : BY_COST;
  return job->kind;
}

static double units_of(const mw_job *job) {
  return job->rules->cost > 0 ? earlier(job->rules->cost, LONGEST * LONGEST) : 1;
}

/* Until it is measured, a cost is taken to be in seconds. */
double mw_estimate_seconds(const mw_job *job, double mean) {
  if (mean == 0) mean = job->rules->cost > 0 ? 1 : LONG_TASK;
  return units_of(job) * mean;
}

double mw_estimate_run(const mw_sched *s, const mw_worker *w, const mw_job *job) {
  double seconds = mw_estimate_seconds(job, s->measure[mw_estimate_measure_of(job)].mean);
  return earlier(seconds / w->speed, LONGEST);
}

/* A task's files are taken to be at its home already. */
double mw_estimate_transfer(const mw_worker *w, const mw_job *job) {
  if (!w->host || w->host->bandwidth == 0) return 0;
  double files = is_home_of(w, job->rules->queue) ? 0 : job->rules->bytes;
  return earlier((job->bytes + files) / w->host->bandwidth, LONGEST);
}

static void update_mean(mw_sched *s, mw_measure *m) {
  bool is_first = m->mean == 0;
  m->mean = exp(m->time.value + (m->pairs > 0 ? tail_of(m) / 2 : 0));
  if (is_first) {
    s->order_state = ORDER_UNFOUNDED;
    s->last_census.due = s->now;
  } else if (m->mean > m->frozen * TOLERANCE || m->mean * TOLERANCE < m->frozen) {
    if (s->order_state == ORDER_HOLDS) s->order_state = ORDER_DRIFTED;
  }
}

/* One surprise may be chance. Two alike mean that the work has changed, or the worker has. */
static void heed_surprise(mw_sched *s, mw_worker *w, mw_measure *m, double error, int surprise) {
  bool is_shared = m->reporter != w->id || fabs(error) > MOST_SPEED_CHANGE;
  if (surprise && surprise == m->time.surprise && is_shared) {
    m->time.doubt += error * error;
    mw_census_hasten(s);
  } else if (surprise && surprise == w->pace.surprise && fabs(error) <= MOST_SPEED_CHANGE) {
    w->pace.doubt += error * error;
  }
  m->time.surprise = w->pace.surprise = surprise;
  m->reporter = w->id;
}

static void learn(mw_sched *s, mw_worker *w, mw_measure *m, double error, bool is_telling) {
  double limit = SURPRISE * (w->pace.doubt + m->time.doubt + m->noise);
  heed_surprise(s, w, m, error, error * error <= limit ? 0 : error > 0 ? 1 : -1);
  double of_speed = is_telling ? w->pace.doubt : 0, total = of_speed + m->time.doubt + m->noise;
  error = copysign(earlier(fabs(error), sqrt(SURPRISE * total)), error);
  m->time.value += error * m->time.doubt / total;
  m->time.doubt = m->time.doubt * (1 - m->time.doubt / total) + TIME_CHANGE;
  m->reports += m->reports < MEMORY;
  if (!is_telling) return;
  set_speed(s, w, w->pace.value - error * of_speed / total);
  w->pace.doubt = of_speed * (1 - of_speed / total) + SPEED_CHANGE;
  error *= sqrt(m->noise / total);
  s->drift += (error * w->last_error - s->drift) / (4 * MEMORY);
  s->scatter += (error * error - s->scatter) / (4 * MEMORY);
  w->last_error = error;
  w->is_measured = true;
}

static double log_time(mw_sample sample) {
  return fmin(log(sample.seconds) - log(sample.units), 100);
}

/* From one worker's successive samples, whose difference owes nothing to a wrong speed. */
static void learn_noise(mw_measure *m, double difference) {
  double noise = earlier(difference * difference / 2, SURPRISE * m->noise);
  m->pairs += m->pairs < MEMORY;
  m->noise = later(m->noise + (noise - m->noise) / (m->pairs + 0.5), LEAST_NOISE);
}

static void absorb_sample(mw_sched *s, mw_worker *w) {
  mw_sample sample = w->sample, last = w->last_sample;
  w->last_sample = sample;
  w->sample = (mw_sample){0};
  mw_measure *m = &s->measure[sample.measure];
  double found = log_time(sample) + w->pace.value;
  if (m->mean > 0) {
    if (last.reports > 0 && last.measure == sample.measure)
      learn_noise(m, log_time(sample) - log_time(last));
    learn(s, w, m, found - m->time.value, sample.seconds >= TELLING);
  } else {
    m->noise = sample.measure >= BY_COST ? FIRST_NOISE_WITH_COST : FIRST_NOISE;
    m->time = (mw_belief){found, w->pace.doubt + m->noise, 0};
    m->reports = 1;
    w->is_measured |= sample.seconds >= TELLING;
  }
  update_mean(s, m);
}

/* The first reports of some work count at once, since all that is known of it rests on them. */
void mw_estimate_learn(mw_sched *s, mw_worker *w, const mw_job *job, unsigned count,
                       double seconds) {
  unsigned measure = mw_estimate_measure_of(job);
  mw_sample *sample = &w->sample;
  if (sample->reports > 0 && sample->measure != measure) absorb_sample(s, w);
  sample->measure = measure;
  sample->units += count * units_of(job);
  sample->seconds += earlier(later(seconds, count * SHORTEST), LONGEST);
  if (++sample->reports == MOST_POOLED || sample->seconds >= TELLING ||
      s->measure[measure].reports < MEMORY)
    absorb_sample(s, w);
}
