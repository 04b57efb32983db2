/* Keeping a turn short in a large tree, by leaving most wards alone. Their managers see to all that
 * is urgent about their links. */
#include <math.h>

#include "engine/remote.h"

void mw_rounds_wake(mw_master *m, mw_crew *crew) {
  for (mw_remote *r = crew->remote; r && mw_list_empty(&r->crew.in_awake); r = r->via)
    mw_list_add(&m->supervisor.awake, &r->crew.in_awake);
}

void mw_rounds_wake_dealers(mw_master *m) {
  if (m->supervisor.is_in_round) return;
  MW_EACH(p, &m->dockets.dealers, mw_peer, dealings.link) {
    if (p->wire.out.size > 0) mw_rounds_wake(m, p->crew);
  }
}

void mw_rounds_begin_turn(mw_master *m) {
  mw_supervisor *s = &m->supervisor;
  s->is_in_round = m->now >= s->round_at || m->closed;
  if (!s->is_in_round) return;
  s->round_at = m->now + mw_time_between_rounds(s->workers_of_wards);
  if (s->wards == 0) return;
  MW_EACH(r, &m->listener->remotes, mw_remote, link) mw_rounds_wake(m, &r->crew);
}

double mw_rounds_end_turn(mw_master *m) {
  mw_supervisor *s = &m->supervisor;
  if (s->wards == 0) return INFINITY;
  MW_EACH(crew, &s->awake, mw_crew, in_awake) {
    if (is_of_ward(crew)) mw_list_remove(&crew->in_awake);
  }
  return s->is_in_round ? INFINITY : s->round_at;
}

double mw_rounds_rest(const mw_master *m) {
  const mw_supervisor *s = &m->supervisor;
  return mw_rest_after_turn(m->peer_by_id.count - s->workers_of_wards +
                            s->wards / MW_GLANCES_A_LOOK);
}
