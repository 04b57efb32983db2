/* What the master learns of its workers' machines, and of the links to them. */
#include <math.h>
#include <sodium.h>

#include "engine/remote.h"

/* A small probe comes first, so that a slow link is not held up. */
enum { SMALL_PROBE = 16 << 10, LARGE_PROBE = 128 << 10 };
static const double QUICK_PROBE = 0.02, PROBE_EVERY = 60;

/* A benchmark of the user's own is in another unit, and knows the work better. */
static bool is_rated_here(const mw_master *m, const mw_peer *p) {
  return is_remote(p) && !m->settings.benchmark;
}

static bool has_record(const mw_master *m, const mw_peer *p) {
  return is_rated_here(m, p) && m->settings.history && p->crew->host.site != MW_OWN_SITE;
}

static uint64_t key_of_site(const mw_master *m, const mw_peer *p) {
  mw_shelf_key hash = mw_shelf_key_of(mw_text(mw_site_name(m, p->crew->host.site)));
  return mw_lesson_key(MW_OF_SITE, mw_load_fixed((const uint8_t *)hash.halves + 8, 8));
}

/* A site's record is a factor: how its workers have done, over what their vitals promised. */
static double promise(const mw_peer *p) {
  return p->crew->remote->vitals.flops * p->crew->remote->share;
}

void mw_vitals_rate(const mw_master *m, const mw_peer *p) {
  const mw_lesson *past =
      has_record(m, p) ? mw_history_find(m->settings.history, key_of_site(m, p)) : NULL;
  if (is_rated_here(m, p)) mw_sched_rate(m->sched, p->id, promise(p) * (past ? past->value : 1));
}

void mw_vitals_record(const mw_master *m, const mw_peer *p) {
  mw_speed speed = mw_sched_speed(m->sched, p->id);
  if (!has_record(m, p) || !speed.is_measured || !(speed.score / promise(p) > 0)) return;
  mw_lesson lesson = {.key = key_of_site(m, p), .value = speed.score / promise(p), .weight = 1};
  mw_history_learn(m->settings.history, &lesson);
}

void mw_vitals_take_pulse(const mw_master *m, mw_remote *r, mw_reader *in) {
  r->vitals.load = mw_get_double(in);
  r->vitals.free_memory = mw_get_double(in);
  r->vitals.round_trip = mw_get_double(in) + (r->via ? r->via->crew.host.round_trip : 0);
  bool was_rated = r->vitals.flops > 0;
  r->vitals.flops = mw_get_double(in);
  MW_EACH(p, &r->crew.peers, mw_peer, in_crew) {
    if (!was_rated) mw_vitals_rate(m, p);
  }
  if (r->vitals.round_trip >= 0) r->crew.host.round_trip = r->vitals.round_trip;
  if (!r->via) mw_uplink_put(&r->wire.out, MW_ECHO, mw_text(""));
}

/* Its bytes are random, so that compression cannot flatter the link. A ward is taken to be as near
 * as its manager. */
void mw_vitals_probe(mw_master *m, mw_remote *r) {
  if (r->via) {
    r->vitals.bandwidth = r->via->vitals.bandwidth;
    r->crew.host.bandwidth = r->via->crew.host.bandwidth;
  }
  if (r->via || r->probing || m->now < r->probe_at || isnan(r->vitals.round_trip) || r->parted ||
      !mw_link_drained(&r->wire))
    return;
  mw_buf *out = &r->wire.out;
  if (r->probe_size == 0) r->probe_size = SMALL_PROBE;
  size_t mark = mw_uplink_begin(out, MW_PROBE);
  if (!mw_buf_reserve(out, r->probe_size)) return;
  randombytes_buf_deterministic(out->data + out->size, r->probe_size,
                                (const uint8_t[randombytes_SEEDBYTES]){0});
  out->size += r->probe_size;
  mw_message_end(out, mark);
  m->listener->probe_bytes += r->probe_size;
  r->probing = true;
  r->probe_at = mw_clock();
}

/* The round trip is only an estimate, so it may account for at most nine tenths of the time. */
void mw_vitals_probed(mw_remote *r) {
  if (!r->probing) return;
  double now = mw_clock(), seconds = now - r->probe_at;
  seconds = fmax(seconds - r->vitals.round_trip, seconds / 10);
  r->crew.host.bandwidth = r->vitals.bandwidth = (double)r->probe_size / seconds;
  bool goes_on = r->probe_size == SMALL_PROBE && seconds < QUICK_PROBE;
  r->probe_size = goes_on ? LARGE_PROBE : SMALL_PROBE;
  r->probe_at = goes_on ? now : now + PROBE_EVERY;
  r->probing = false;
}

bool mw_master_machine(mw_master *m, mw_worker_id id, mw_machine_facts *facts, mw_buf *groups) {
  mw_duty_lock(&m->duty);
  const mw_peer *p = id ? find_peer(m, id) : NULL;
  const mw_remote *r = p ? p->crew->remote : NULL;
  if (p) {
    const mw_host *host = &p->crew->host;
    *facts =
        (mw_machine_facts){.is_remote = r != NULL, .size = host->size, .site_number = host->site};
    facts->speed = mw_sched_speed(m->sched, id).relative;
    mw_copy_text(facts->site, sizeof facts->site, mw_text(mw_site_name(m, host->site)));
  }
  if (r) {
    facts->vitals = r->vitals;
    memcpy(facts->job, r->job, sizeof facts->job);
    mw_put(groups, r->groups.data, r->groups.size);
  }
  mw_duty_unlock(&m->duty);
  return p != NULL;
}
