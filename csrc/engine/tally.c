/* How the workers' time has been spent, and the other statistics. */
#include <math.h>

#include "engine/remote.h"

void mw_tally_presence(mw_master *m, double now) {
  double seconds = now - m->tallied_at;
  if (seconds <= 0) return;
  m->tallied_at = now;
  m->times.wall += seconds;
  MW_EACH(p, &m->peers, mw_peer, link) {
    if (!p->greeted) continue;
    mw_worker_state state = mw_sched_worker_state(m->sched, p->id);
    if (state != MW_LOST) m->times.up += seconds;
    if (state == MW_SUSPENDED) m->times.suspended += seconds;
  }
}

/* Its silence until now was counted as time up. */
void mw_tally_silence(mw_master *m) { m->times.suspended += m->settings.policy.lost_after; }

/* A task's time is read off a clock, which does not stop when its worker does. */
void mw_tally_work(mw_master *m, mw_peer *p, double seconds) {
  if (p->frozen_for > 0 && seconds >= p->frozen_for / 2) {
    seconds = seconds > p->frozen_for ? seconds - p->frozen_for : 0;
    p->frozen_for = 0;
  }
  if (!(seconds > 0)) return;
  m->times.working += seconds;
  m->times.weighted += seconds * (p->benchmark ? p->score : 1);
}

mw_stats mw_tally_stats(mw_master *m) {
  if (!m->closed) mw_tally_presence(m, mw_clock());
  mw_stats stats = m->past;
  stats.counts = *mw_sched_counts(m->sched);
  stats.workers = mw_master_ready_workers(m);
  stats.closed = m->closed;
  stats.times = m->times;
  stats.missed = m->missed;
  MW_EACH(p, &m->peers, mw_peer, link) {
    stats.busy += mw_sched_worker_state(m->sched, p->id) == MW_BUSY;
    stats.bytes_sent += p->wire.bytes_sent;
    stats.bytes_received += p->wire.bytes_received;
  }
  mw_listener_count_traffic(m, &stats);
  return stats;
}

mw_stats mw_master_stats(mw_master *m) {
  mw_duty_lock(&m->duty);
  mw_stats stats = mw_tally_stats(m);
  mw_duty_unlock(&m->duty);
  return stats;
}

static mw_figure count(const char *name, uint64_t value) {
  return (mw_figure){.name = name, .is_count = true, .count = value};
}

static mw_figure ratio(const char *name, double amount, double whole) {
  return (mw_figure){.name = name, .number = whole > 0 ? amount / whole : 0};
}

mw_figures mw_figures_of(const mw_stats *stats) {
  const mw_counts *counts = &stats->counts;
  const mw_times *times = &stats->times;
  double available = fmax(times->up - times->suspended, times->working);
  return (mw_figures){{
      count("submitted", counts->submitted),
      count("done", counts->done),
      count("failed", counts->failed),
      count("cancelled", counts->cancelled),
      count("unfinished", counts->open),
      count("requeued", counts->requeued),
      count("retried", counts->retried),
      count("recalled", counts->recalled),
      count("reused", counts->reused),
      count("missed", stats->missed),
      count("running", stats->busy),
      ratio("seconds", times->wall, 1),
      ratio("work_seconds", times->working, 1),
      ratio("weighted_seconds", times->weighted, 1),
      ratio("parallel_performance", times->working, available),
      ratio("workers_present", times->up, times->wall),
      ratio("workers_active", times->working, times->wall),
      count("workers", stats->workers),
      count("workers_lost", counts->workers_lost),
      count("bytes_sent", stats->bytes_sent),
      count("bytes_received", stats->bytes_received),
      count("messages_sent", stats->frames_sent),
      count("messages_received", stats->frames_received),
  }};
}
