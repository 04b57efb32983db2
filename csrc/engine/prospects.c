/* Judging whether more workers can come, so that no wait is for ever without a word. */
#include <math.h>

#include "engine/remote.h"

/* A failure to start may be one machine's, so others get this long to do better. */
static const double SECOND_OPINION = 5;
static const double EXPLAIN_AFTER = 3;

static bool is_public(const mw_master *m) { return m->listener && m->listener->settings.is_public; }

static bool has_staff(const mw_master *m) {
  MW_EACH(crew, &m->supervisor.crews, mw_crew, link) {
    if (mw_supervisor_staff(m, crew) > 0) return true;
  }
  return false;
}

/* From when it is pointless to wait for a worker, if there is none. */
static double hopeless_at(const mw_master *m) {
  const mw_supervisor *s = &m->supervisor;
  if (!m->listener) return s->local.gave_up ? 0 : INFINITY;
  if (m->steward) return mw_steward_failure(m) ? 0 : INFINITY;
  return s->failed_at > 0 && !s->has_served ? s->failed_at + SECOND_OPINION : INFINITY;
}

static bool is_forsaken(const mw_master *m) {
  return m->now >= hopeless_at(m) && !has_staff(m) && !mw_supervisor_owes(m);
}

bool mw_prospects_are_open(mw_master *m) {
  return mw_supervisor_owes(m) || is_public(m) || mw_steward_owes(m);
}

unsigned mw_prospects_most(const mw_master *m) {
  if (is_public(m) && !is_forsaken(m)) return UINT_MAX;
  unsigned local = 0, remote = 0;
  MW_EACH(p, &m->peers, mw_peer, link) {
    if (is_remote(p))
      remote++;
    else
      local++;
  }
  const mw_crew *crew = &m->supervisor.local;
  if (!crew->gave_up || local > crew->most) local = crew->most;
  return local + (remote > mw_steward_most(m) ? remote : mw_steward_most(m));
}

static double explain_wait(mw_master *m, bool is_waiting) {
  mw_listener *l = m->listener;
  if (!l || m->steward) return INFINITY;
  if (!is_waiting || !mw_list_empty(&m->peers)) {
    l->waiting_since = 0;
    return INFINITY;
  }
  if (l->waiting_since == 0) l->waiting_since = m->now;
  if (m->now >= l->waiting_since + EXPLAIN_AFTER) {
    mw_outlet_say(&m->errors, "waiting for workers; start one with: mw worker %s",
                  l->settings.shown);
    l->waiting_since = INFINITY;
  }
  return l->waiting_since + EXPLAIN_AFTER;
}

double mw_prospects_review(mw_master *m) {
  bool has_tasks = mw_sched_counts(m->sched)->open > 0;
  if (has_tasks && is_forsaken(m))
    mw_master_abandon(m, MW_UNSCHEDULABLE, m->steward ? mw_steward_failure(m) : m->supervisor.why);
  double due = explain_wait(m, has_tasks || m->supervisor.awaited > 0);
  return m->now < hopeless_at(m) ? fmin(due, hopeless_at(m)) : due;
}

unsigned mw_master_most_workers(mw_master *m) {
  mw_duty_lock(&m->duty);
  unsigned most = mw_prospects_most(m);
  mw_duty_unlock(&m->duty);
  return most;
}
