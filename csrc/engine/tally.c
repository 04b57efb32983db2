/* How the workers' time has been spent. */
#include "engine/inside.h"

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
