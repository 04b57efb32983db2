/* What a steward is told of its jobs' stations, and what it can have done to them.
 * lua/mw/launch/master.lua says what these messages hold. */
#include "engine/remote.h"

enum { SERVING, QUIET, LOST, LEAVING, LEFT };

/* The local workers are not counted if none of them can run what waits. */
uint64_t mw_jobs_backlog(mw_master *m) {
  const mw_counts *tasks = mw_sched_counts(m->sched);
  const mw_crew *local = &m->supervisor.local;
  uint64_t work = mw_sched_demand(m->sched), at_home = local->gave_up ? 0 : local->most;
  if (work < m->supervisor.awaited) work = m->supervisor.awaited;
  work = work > at_home ? work - at_home : 0;
  return work < tasks->queued && mw_sched_stalled(m->sched) ? tasks->queued : work;
}

static void put_text(mw_buf *out, const char *text) { mw_put(out, text, strlen(text) + 1); }

static void put_station(const mw_master *m, mw_buf *out, const mw_remote *r, unsigned state) {
  unsigned busy = 0;
  MW_EACH(p, &r->crew.peers, mw_peer, in_crew) busy += mw_sched_worker_holds(m->sched, p->id) > 0;
  put_text(out, r->job);
  mw_put_byte(out, state);
  mw_put_byte(out, r->cause);
  mw_put_fixed(out, busy, 4);
  mw_put_fixed(out, r->reports, 8);
  mw_put_double(out, busy > 0 ? 0 : m->now - r->busy_at);
  put_text(out, r->why ? r->why : "");
}

static mw_buf *departed_of(const mw_master *m, mw_remote *manager) {
  return manager ? &manager->departed : &m->listener->departed;
}

static const mw_list *stations_of(const mw_master *m, const mw_remote *manager) {
  return manager ? &manager->wards : &m->listener->direct;
}

void mw_jobs_note_departure(mw_master *m, const mw_remote *r) {
  if (r->job[0] && (r->via ? r->via->has_steward : mw_steward_is_alive(m)))
    put_station(m, departed_of(m, r->via), r, LEFT);
}

static unsigned state_of(const mw_master *m, const mw_remote *r) {
  if (m->now >= r->heard_at + m->settings.policy.lost_after) return LOST;
  return mw_remote_is_quiet(m, r) ? QUIET : r->cause ? LEAVING : SERVING;
}

void mw_jobs_put_status(mw_master *m, mw_remote *manager, mw_buf *out) {
  mw_buf *departed = departed_of(m, manager);
  size_t mark = mw_message_begin(out, 0);
  mw_put_byte(out, m->closed);
  mw_put_fixed(out, mw_jobs_backlog(m), 8);
  mw_put(out, departed->data, departed->size);
  out->failed |= departed->failed;
  mw_buf_reset(departed);
  MW_EACH(r, stations_of(m, manager), mw_remote, in_wards) {
    if (r->job[0]) put_station(m, out, r, state_of(m, r));
  }
  mw_message_end(out, mark);
}

void mw_jobs_treat(mw_master *m, const mw_remote *manager, unsigned type, mw_slice job) {
  MW_EACH(r, stations_of(m, manager), mw_remote, in_wards) {
    if (job.size == 0 || !mw_slice_equals(job, mw_text(r->job))) continue;
    if (type == MW_JOBS_DISMISS) {
      mw_remote_drain(r, MW_DISMISSED);
    } else if (type == MW_JOBS_GONE) {
      mw_remote_remove(m, r, MW_VANISHED);
    } else if (type == MW_JOBS_SUSPENDED) {
      MW_EACH(p, &r->crew.peers, mw_peer, in_crew) mw_sched_silence(m->sched, p->id);
    }
  }
}

void mw_jobs_hear(mw_master *m, mw_remote *manager, mw_reader *in) {
  manager->has_steward = true;
  for (mw_reader body; mw_left(in) > 0 && !in->failed;) {
    unsigned type = mw_message_read(in, &body);
    if (type == MW_JOBS_ASK) {
      size_t mark = mw_uplink_begin(&manager->wire.out, MW_STEWARD);
      mw_jobs_put_status(m, manager, &manager->wire.out);
      mw_message_end(&manager->wire.out, mark);
    } else if (type == MW_JOBS_GIVE_UP) {
      mw_outlet_say(&m->errors, "site '%s': %.*s", mw_site_name(m, manager->crew.host.site),
                    (int)mw_left(&body), (const char *)body.at);
    } else {
      mw_jobs_treat(m, manager, type, mw_get_rest(&body));
    }
  }
}
