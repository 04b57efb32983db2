/* Reading a station's messages. Each handler returns false if its message makes no sense. */
#include <math.h>
#include <stdio.h>

#include "engine/remote.h"

static void refuse(mw_master *m, mw_remote *r, mw_parting parting, const char *why) {
  mw_listener_complain(m, r->host, why);
  mw_remote_part(r, parting, why);
}

/* Otherwise `why` says how it differs. */
static bool speaks_alike(const mw_dialect *ours, mw_reader *in, char *why, size_t size) {
  char release[sizeof ours->release];
  mw_copy_text(release, sizeof release, mw_get_slice(in));
  mw_slice bytecode = mw_get_slice(in);
  if (strcmp(release, ours->release) != 0)
    snprintf(why, size, "the worker has mwlua version %s, and the master version %s", release,
             ours->release);
  else if (!mw_slice_equals(bytecode, (mw_slice){ours->bytecode, sizeof ours->bytecode}))
    snprintf(why, size,
             "the worker's Lua has another bytecode format than the master's (version, byte order "
             "or size of numbers)");
  return !*why;
}

static void admit(mw_master *m, mw_remote *r) {
  mw_buf *out = &r->wire.out;
  size_t mark = mw_uplink_begin(out, MW_ADMIT);
  mw_put_double(out, mw_beat(m));
  mw_put_double(out, m->settings.policy.lost_after);
  mw_put_fixed(out, m->listener->settings.run, 8);
  mw_put_fixed(out, m->listener->life, 8);
  mw_message_end(out, mark);
  r->joined = true;
}

static bool on_join(mw_master *m, mw_remote *r, mw_reader *in) {
  const mw_listening *settings = &m->listener->settings;
  char why[640] = "", name[sizeof settings->name];
  if (r->joined) return false;
  bool alike = speaks_alike(&settings->dialect, in, why, sizeof why);
  mw_copy_text(name, sizeof name, mw_get_slice(in));
  mw_copy_text(r->host, sizeof r->host, mw_get_slice(in));
  mw_copy_text(r->job, sizeof r->job, mw_get_slice(in));
  char site[256];
  mw_copy_text(site, sizeof site, mw_get_slice(in));
  bool names_manager = r->via && strcmp(name, mw_site_name(m, r->via->crew.host.site)) == 0;
  bool is_misnamed = alike && *name && !names_manager && strcmp(name, settings->name) != 0;
  if (is_misnamed && r->via)
    snprintf(why, sizeof why, "the worker is for '%s', and the manager's site is '%s'", name,
             mw_site_name(m, r->via->crew.host.site));
  else if (is_misnamed)
    snprintf(why, sizeof why, "the worker is for the pool '%s', and the master's is '%s'", name,
             settings->name);
  if (*why) {
    refuse(m, r, alike ? MW_PART_MISNAMED : MW_PART_REFUSED, why);
    return true;
  }
  uint64_t slots = mw_get_varint(in);
  mw_room size = {(uint32_t)mw_get_varint(in), 0};
  size.memory = mw_get_varint(in);
  r->linger = mw_get_double(in);
  double seconds_left = mw_get_double(in);
  r->share = mw_get_double(in);
  mw_slice groups = mw_get_rest(in);
  mw_put(&r->groups, groups.data, groups.size);
  uint32_t site_number = *site ? mw_site_number(m, site) : MW_OWN_SITE;
  r->wire.in.failed |= r->groups.failed || !site_number;
  if (mw_link_broken(&r->wire)) return false;
  if (in->failed || slots > MW_MOST_SLOTS || !(r->linger >= 0) || isnan(seconds_left)) return false;
  mw_supervisor_add_crew(m, &r->crew, size);
  if (r->via) {
    r->crew.host.site = r->via->crew.host.site;
    r->crew.host.lag = r->via->crew.host.lag;
    r->crew.host.round_trip = r->via->crew.host.round_trip;
  }
  if (*site) r->crew.host.site = site_number;
  r->crew.least = r->crew.most = (unsigned)slots;
  r->crew.expires_at = m->now + seconds_left;
  admit(m, r);
  return true;
}

/* NULL for one that has been ended meanwhile. */
static mw_peer *read_slot(const mw_master *m, const mw_remote *r, mw_reader *in) {
  uint64_t session = mw_get_varint(in);
  mw_peer *p = session ? mw_map_get(&m->peer_by_session, session) : NULL;
  return p && p->crew == &r->crew ? p : NULL;
}

static void on_relay(mw_master *m, mw_remote *r, mw_reader *in) {
  mw_peer *p = read_slot(m, r, in);
  if (!p) return;
  const mw_counts *counts = mw_sched_counts(m->sched);
  uint64_t before = counts->done + counts->failed;
  if (mw_sched_worker_holds(m->sched, p->id) > 0) r->busy_at = m->now;
  mw_peer_heard(m, p);
  mw_receive_messages(m, p, mw_get_rest(in));
  r->reports += counts->done + counts->failed - before;
}

static void on_ended(mw_master *m, const mw_remote *r, mw_reader *in) {
  mw_peer *p = read_slot(m, r, in);
  if (!p) return;
  char how[320];
  p->running = mw_get_varint(in);
  mw_copy_text(how, sizeof how, mw_get_slice(in));
  mw_supervisor_mourn(m, p, how, mw_get_rest(in));
}

static void on_quiet(mw_master *m, const mw_remote *r, mw_reader *in) {
  mw_peer *p = read_slot(m, r, in);
  if (!p) return;
  p->quiet = mw_get_byte(in);
  p->running = mw_get_varint(in);
  if (p->quiet) {
    p->heard_at = m->now - m->settings.policy.lost_after;
    mw_sched_silence(m->sched, p->id);
  } else {
    mw_peer_heard(m, p);
  }
}

static void on_output(mw_master *m, mw_remote *r, mw_reader *in) {
  mw_outlet *outlet = mw_get_byte(in) ? &m->errors : &m->output;
  r->printed += mw_left(in);
  mw_outlet_put(outlet, mw_get_rest(in));
}

/* It is removed once its last frame has been acknowledged. */
static void on_bye(mw_master *m, mw_remote *r, mw_reader *in) {
  unsigned cause = mw_get_byte(in);
  mw_remote_drain(r, cause == MW_EXPIRED ? MW_EXPIRED : MW_EVICTED);
  r->has_left = true;
  m->reason = cause == MW_EXPIRED ? "it keeps outlasting the walltime of its workers"
                                  : "its worker's host has left";
  MW_EACH(p, &r->crew.peers, mw_peer, in_crew) {
    if (cause == MW_EXPIRED) mw_sched_expire(m->sched, p->id);
    mw_peer_remove(m, p, false);
  }
  m->reason = NULL;
}

static bool on_message(mw_master *m, mw_remote *r, mw_uplink_message type, mw_reader *body) {
  if (!r->joined && type != MW_JOIN && type != MW_BYE && type != MW_INQUIRY) return r->parted;
  switch ((unsigned)type) {
  case MW_POST: mw_site_deliver(m, body); break;
  case MW_JOIN: return on_join(m, r, body);
  case MW_SALVAGE: mw_salvage_take(m, body); break;
  case MW_RELAY: on_relay(m, r, body); break;
  case MW_ENDED: on_ended(m, r, body); break;
  case MW_QUIET: on_quiet(m, r, body); break;
  case MW_OUTPUT: on_output(m, r, body); break;
  case MW_PULSE: mw_vitals_take_pulse(m, r, body); break;
  case MW_PROBED: mw_vitals_probed(r); break;
  case MW_UNREAD: mw_errands_take_unread(m, &r->crew, body); break;
  case MW_MANAGE: return mw_managers_admit(m, r, body);
  case MW_VIA: return mw_managers_unwrap(m, r, body);
  case MW_HUSH: return mw_managers_hush(m, r, body);
  case MW_STEWARD: mw_jobs_hear(m, r, body); break;
  case MW_INQUIRY: mw_inquiries_take(m, r, mw_get_rest(body)); break;
  case MW_BYE: on_bye(m, r, body); break;
  default: return false;
  }
  return !body->failed;
}

/* A station speaks for its slots, and says when one of them falls silent. So a large value on its
 * way delays no heartbeat. A manager speaks for its wards likewise. */
void mw_uplink_hear(mw_master *m, mw_remote *r) {
  if (r->heard_at == m->now) return;
  r->heard_at = m->now;
  MW_EACH(ward, &r->wards, mw_remote, in_wards) {
    if (!ward->is_hushed && m->now > ward->heard_at + 0.75 * mw_beat(m)) mw_uplink_hear(m, ward);
  }
  MW_EACH(p, &r->crew.peers, mw_peer, in_crew) {
    if (p->greeted && !p->quiet) mw_peer_heard(m, p);
  }
}

static void expel(mw_master *m, mw_remote *r) {
  mw_listener_complain(m, r->host, "it broke the protocol");
  mw_remote_remove(m, r, MW_VANISHED);
}

void mw_uplink_obey(mw_master *m, mw_remote *r, mw_slice messages) {
  bool sensible = true;
  mw_rounds_wake(m, &r->crew);
  for (mw_reader in = mw_read(messages), body; sensible && mw_left(&in) > 0;) {
    mw_uplink_message type = (mw_uplink_message)mw_message_read(&in, &body);
    sensible = !in.failed && on_message(m, r, type, &body);
  }
  if (!sensible && !mw_link_broken(&r->wire)) expel(m, r);
}

void mw_uplink_receive(mw_master *m, mw_remote *r, const mw_frame *frame) {
  mw_delivery delivery = mw_link_receive(&r->wire, frame, m->now);
  mw_uplink_hear(m, r);
  if (delivery.valid)
    mw_uplink_obey(m, r, delivery.bytes);
  else if (!mw_link_broken(&r->wire))
    expel(m, r);
}
