/* A station's record on the master: its coming and going, and what it is sent. */
#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "engine/remote.h"

enum { LARGEST_KEPT = 16 << 10 }; /* of a slot's buffer, since there may be thousands */
/* A station that has been told to leave, or has never joined, is kept for this long. */
static const double TIME_TO_GO = 10;
/* The buffers of one that has had no task for this long are given back. */
static const double IDLE_AFTER = 1;
static const double LATEST_ANSWER = 0.05;

mw_remote *mw_remote_add(mw_master *m, uint64_t session, mw_remote *via) {
  mw_listener *l = m->listener;
  mw_remote *r = mw_calloc(1, sizeof *r);
  if (!r || !mw_map_set(&l->remote_by_session, session, r)) {
    free(r);
    return NULL;
  }
  mw_link_open(&r->wire, &l->gate.transport, session);
  r->via = via;
  if (via)
    r->depot = (mw_stock){.depot = &via->depot, .depot_out = &via->wire.out, .is_managed = true};
  mw_list_add(via ? &via->wards : &l->direct, &r->in_wards);
  mw_list_init(&r->wards);
  mw_list_init(&r->crew.link);
  mw_list_init(&r->crew.peers);
  mw_list_init(&r->crew.in_awake);
  r->crew.remote = r;
  m->supervisor.wards += via != NULL;
  mw_rounds_wake(m, &r->crew);
  r->heard_at = r->busy_at = m->now;
  r->vitals = (mw_vitals){NAN, NAN, NAN, NAN, NAN};
  mw_list_add(&l->remotes, &r->link);
  return r;
}

void mw_remote_remove(mw_master *m, mw_remote *r, mw_cause cause) {
  mw_listener *l = m->listener;
  MW_EACH(ward, &r->wards, mw_remote, in_wards) mw_remote_remove(m, ward, cause);
  if (r->is_manager) mw_managers_forget(m, r);
  if (r->via && !r->has_left) mw_uplink_put_session(&r->via->wire.out, MW_EJECT, r->wire.session);
  m->reason = "its worker's host vanished";
  MW_EACH(p, &r->crew.peers, mw_peer, in_crew) mw_peer_remove(m, p, cause == MW_VANISHED);
  m->reason = NULL;
  if (!r->cause) r->cause = cause;
  mw_jobs_note_departure(m, r);
  mw_gate_forget(&l->gate, r->wire.route);
  mw_transport *outer = l->gate.outer;
  if (cause == MW_VANISHED && r->wire.route && outer->forget) outer->forget(outer, r->wire.route);
  mw_map_remove(&l->remote_by_session, r->wire.session);
  mw_list_remove(&r->link);
  mw_list_remove(&r->in_wards);
  mw_list_remove(&r->crew.link);
  mw_list_remove(&r->crew.in_awake);
  m->supervisor.wards -= r->via != NULL;
  mw_link_close(&r->wire);
  mw_stock_free(&r->depot);
  mw_buf_free(&r->groups);
  mw_buf_free(&r->addresses);
  mw_buf_free(&r->departed);
  mw_shelf_free(&r->shelf);
  free(r->why);
  free(r);
}

void mw_remote_drain(mw_remote *r, mw_cause cause) {
  if (!r->cause) r->cause = cause;
  r->crew.least = r->crew.most = 0;
}

void mw_remote_part(mw_remote *r, mw_parting parting, const char *why) {
  if (r->parted) return;
  r->parted = true;
  mw_remote_drain(r, parting == MW_PART_DISMISSED ? MW_DISMISSED : MW_BROKEN);
  if (*why) r->why = mw_strdup(why);
  size_t mark = mw_uplink_begin(&r->wire.out, MW_FAREWELL);
  mw_put_byte(&r->wire.out, parting);
  mw_put(&r->wire.out, why, strlen(why));
  mw_message_end(&r->wire.out, mark);
}

void mw_remote_start_slot(const mw_peer *p) {
  mw_uplink_put_session(&p->crew->remote->wire.out, MW_START, p->wire.session);
}

void mw_remote_end_slot(const mw_peer *p, bool gently) {
  mw_buf *out = &p->crew->remote->wire.out;
  size_t mark = mw_uplink_begin(out, MW_END);
  mw_put_varint(out, p->wire.session);
  mw_put_byte(out, gently);
  mw_message_end(out, mark);
}

/* Moves what has gathered on a link that has no transport of its own. */
static void wrap(mw_buf *out, mw_uplink_message type, mw_link *inner) {
  mw_buf *messages = &inner->out;
  if (messages->size == 0 || messages->failed) return;
  mw_uplink_wrap(out, type, inner->session, mw_buf_slice(messages));
  messages->size = 0;
  if (messages->capacity > LARGEST_KEPT) mw_buf_free(messages);
}

/* The depot is swept only when all has been gathered, which may refer to what it drops. */
static double gather(mw_master *m, mw_remote *r) {
  double due = INFINITY;
  MW_EACH(ward, &r->wards, mw_remote, in_wards) {
    if (!mw_list_empty(&ward->crew.in_awake)) due = fmin(due, mw_remote_flush(m, ward));
  }
  MW_EACH(p, &r->crew.peers, mw_peer, in_crew) wrap(&r->wire.out, MW_RELAY, &p->wire);
  if (m->supervisor.is_in_round) mw_stock_sweep(&r->depot, &r->wire.out, m->now);
  return due;
}

static void allow_output(const mw_master *m, mw_remote *r) {
  if (r->printed == 0 || mw_outlet_stalled(&m->output) || mw_outlet_stalled(&m->errors)) return;
  size_t mark = mw_uplink_begin(&r->wire.out, MW_PRINTED);
  mw_put_varint(&r->wire.out, r->printed);
  mw_message_end(&r->wire.out, mark);
  r->printed = 0;
}

/* By then it has left by itself, unless it is stopped. */
static double time_to_forget(const mw_master *m, const mw_remote *r) {
  const mw_policy *policy = &m->settings.policy;
  if (!r->joined || r->parted) return r->heard_at + TIME_TO_GO;
  return policy->wait_for_suspended ? INFINITY : r->heard_at + policy->lost_after + r->linger;
}

/* The window stays full while the station's acknowledgement waits behind a large value, and the
 * station must not take that for silence. The pipe is free again by the time the window opens. */
static double heartbeat(const mw_remote *r) {
  return mw_link_withholds_answer(&r->wire) ? LATEST_ANSWER : INFINITY;
}

/* Frames would only pile up for a lost station, which speaks first when it returns. */
static double transmit(const mw_master *m, mw_remote *r) {
  if (r->via) wrap(&r->via->wire.out, MW_VIA, &r->wire);
  if (r->via || m->now >= r->heard_at + m->settings.policy.lost_after) return INFINITY;
  return mw_link_flush(&r->wire, m->now, heartbeat(r));
}

double mw_remote_flush(mw_master *m, mw_remote *r) {
  if (r->has_left) {
    if (!r->via) mw_link_flush(&r->wire, m->now, 0);
    mw_remote_remove(m, r, r->cause);
    return m->now;
  }
  if (r->joined && mw_list_empty(&r->crew.peers)) {
    if (r->cause || m->closed) mw_remote_part(r, MW_PART_DISMISSED, "");
    if (r->crew.gave_up && !r->is_manager) mw_remote_part(r, MW_PART_REFUSED, m->supervisor.why);
  }
  if (m->now > r->busy_at + IDLE_AFTER) mw_link_trim(&r->wire);
  double due = gather(m, r);
  allow_output(m, r);
  mw_vitals_probe(m, r);
  bool broken = mw_link_broken(&r->wire);
  if (broken) mw_shortage_note(m);
  if (!broken && m->now < time_to_forget(m, r))
    return fmin(fmin(due, time_to_forget(m, r)), transmit(m, r));
  mw_remote_remove(m, r, MW_VANISHED);
  return m->now;
}
