/* A log's life, and its lines about the run as a whole. */
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <time.h>

#include "base/memory.h"
#include "engine/log_inside.h"

enum { FORMAT = 1, MOST_FAILURES = 1000, LONGEST_TEXT = 16 << 10 };
static const double FINEST_GRAIN = 0.05, COARSEST_GRAIN = 30, GRAINS_IN_A_RUN = 50;
/* So the log of a killed run tells how long that lasted. */
static const double LONGEST_SILENCE = 30;

mw_buf *mw_log_begin(mw_log *log, const char *event, double time) {
  mw_buf *line = &log->line;
  mw_buf_reset(line);
  mw_json_begin(line);
  mw_json_text(line, "event", mw_text(event));
  mw_json_number(line, "time", fmax(time - log->began, 0));
  return line;
}

/* A log that cannot be written does not end the run. */
static void heed(mw_log *log, int error) {
  if (!error || log->has_failed) return;
  log->has_failed = true;
  mw_outlet_say(&log->master->errors, "cannot write log '%s': %s", log->path,
                error == ENOBUFS ? "its reader does not keep up" : strerror(error));
}

void mw_log_end(mw_log *log) {
  mw_put(&log->line, "}\n", 2);
  if (log->has_failed) return;
  if (log->line.failed)
    heed(log, ENOMEM);
  else if (log->outlet)
    mw_outlet_put(log->outlet, mw_buf_slice(&log->line));
  else
    heed(log, mw_logfile_write(&log->file, mw_buf_slice(&log->line)));
}

double mw_log_grain(const mw_log *log) {
  double age = log->master->now - log->began;
  return fmin(fmax(age / GRAINS_IN_A_RUN, FINEST_GRAIN), COARSEST_GRAIN);
}

static void sample(mw_log *log) {
  mw_master *m = log->master;
  const mw_counts *counts = mw_sched_counts(m->sched);
  uint64_t placed = counts->queued + counts->held, busy = 0;
  MW_EACH(p, &m->peers, mw_peer, link) {
    busy += mw_sched_worker_state(m->sched, p->id) == MW_BUSY;
    placed += p->dealings.visit_count > 0; /* an actor's later calls wait for its first */
  }
  mw_buf *line = mw_log_begin(log, "sample", m->now);
  mw_json_count(line, "submitted", counts->submitted);
  mw_json_count(line, "done", counts->done);
  mw_json_count(line, "failed", counts->failed);
  mw_json_count(line, "cancelled", counts->cancelled);
  mw_json_count(line, "reused", counts->reused);
  mw_json_count(line, "requeued", counts->requeued);
  mw_json_count(line, "queued", counts->queued);
  mw_json_count(line, "blocked", counts->open > placed ? counts->open - placed : 0);
  mw_json_count(line, "workers", mw_master_ready_workers(m));
  mw_json_count(line, "busy", busy);
  mw_log_end(log);
  log->sampled = *counts;
  log->sampled_at = m->now;
}

/* The rest of a turn may hand out work, so each sample is followed by one more look. */
static double tend_samples(mw_log *log) {
  const mw_master *m = log->master;
  const mw_counts *counts = mw_sched_counts(m->sched);
  double next = log->sampled_at + mw_log_grain(log) / 2;
  if (m->now < next) return next;
  double latest = counts->open > 0 ? log->sampled_at + LONGEST_SILENCE : INFINITY;
  if (!log->is_stirred && m->now < latest && memcmp(counts, &log->sampled, sizeof *counts) == 0)
    return latest;
  log->is_stirred = false;
  sample(log);
  return m->now + mw_log_grain(log) / 2;
}

static bool is_lagging(const mw_log *log) { return !log->has_failed && log->file.backlog.size > 0; }

static double tend(mw_aide *aide, mw_master *m) {
  mw_log *log = m->log;
  (void)aide;
  if (is_lagging(log)) heed(log, mw_logfile_write(&log->file, mw_text("")));
  double due = mw_lanes_tend(log);
  return fmin(due, tend_samples(log));
}

static void watch(const mw_aide *aide, mw_buf *fds) {
  const mw_log *log = MW_OWNER(aide, mw_log, aide);
  if (is_lagging(log))
    mw_put(fds, &(struct pollfd){log->file.fd, POLLOUT, 0}, sizeof(struct pollfd));
}

void mw_log_failure(mw_log *log, mw_tasks tasks, const mw_failure *record) {
  if (log->failures[record->outcome] == MOST_FAILURES) return;
  log->failures[record->outcome]++;
  mw_buf *line = mw_log_begin(log, "failure", log->master->now);
  mw_label_failure(line, log->master, tasks, record, LONGEST_TEXT);
  mw_log_end(log);
}

void mw_log_cancel(mw_log *log, mw_slice name) {
  mw_json_text(mw_log_begin(log, "cancel", log->master->now), "name", name);
  mw_log_end(log);
}

static void write_misses(mw_log *log) {
  const mw_buf *misses = &log->master->misses;
  for (size_t i = 0; i < misses->size / sizeof(mw_miss); i++) {
    const mw_miss *miss = (const mw_miss *)(void *)misses->data + i;
    mw_buf *line = mw_log_begin(log, "missed", log->master->now);
    mw_json_number(line, "seconds", miss->seconds);
    mw_label(line, mw_text(miss->name), miss->site, miss->index);
    mw_log_end(log);
  }
}

static void close_log(mw_aide *aide, mw_master *m) {
  mw_log *log = m->log;
  (void)aide;
  sample(log);
  write_misses(log);
  mw_label_stats(mw_log_begin(log, "end", m->now), m);
  mw_log_end(log);
  if (log->has_failed) mw_buf_free(&log->file.backlog);
  if (!log->outlet) heed(log, mw_logfile_close(&log->file));
  mw_buf_free(&log->line);
  free(log);
  m->log = NULL;
}

static void write_start(mw_log *log, mw_slice fields) {
  struct timespec now;
  struct tm parts;
  char date[32] = "";
  clock_gettime(CLOCK_REALTIME, &now);
  if (gmtime_r(&now.tv_sec, &parts)) strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%SZ", &parts);
  mw_buf *line = mw_log_begin(log, "start", log->began);
  mw_json_count(line, "format", FORMAT);
  mw_json_text(line, "date", mw_text(date));
  mw_json_number(line, "epoch", (double)now.tv_sec + (double)now.tv_nsec / 1e9);
  mw_json_text(line, "host", mw_text(mw_host_name()));
  mw_json_count(line, "pid", (uint64_t)log->master->pid);
  mw_json_members(line, fields);
  mw_log_end(log);
}

const char *mw_log_open(mw_master *m, const mw_log_settings *settings, mw_slice start) {
  static const mw_aide_kind KIND = {tend, watch, close_log};
  size_t size = strlen(settings->path) + 1;
  mw_log *log = mw_calloc(1, sizeof *log + size);
  if (!log) return strerror(ENOMEM);
  int standard = mw_logfile_standard(settings->path);
  if (standard >= 0) log->outlet = standard == m->output.fd ? &m->output : &m->errors;
  const char *problem = log->outlet ? NULL : mw_logfile_open(&log->file, settings->path);
  if (problem) {
    mw_logfile_close(&log->file);
    free(log);
    return problem;
  }
  log->master = m;
  log->settings = *settings;
  log->settings.path = memcpy(log->path, settings->path, size);
  log->began = mw_clock();
  mw_list_init(&log->open_lanes);
  mw_duty_lock(&m->duty);
  write_start(log, start);
  mw_aide_add(m, &log->aide, &KIND);
  m->log = log;
  mw_duty_unlock(&m->duty);
  return NULL;
}

void mw_log_event(mw_master *m, const char *event, mw_slice fields) {
  mw_duty_lock(&m->duty);
  if (m->log) {
    mw_json_members(mw_log_begin(m->log, event, mw_clock()), fields);
    mw_log_end(m->log);
  }
  mw_duty_unlock(&m->duty);
}

double mw_log_time(mw_master *m) {
  mw_duty_lock(&m->duty);
  double time = m->log ? mw_clock() - m->log->began : 0;
  mw_duty_unlock(&m->duty);
  return time;
}
