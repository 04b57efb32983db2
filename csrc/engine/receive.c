/* Reading the workers' messages. Each handler returns false if its message makes no sense, or
 * with ENOMEM in errno. */
#include <errno.h>
#include <stdio.h>

#include "engine/inside.h"

/* A turn must end even if frames never stop coming. */
enum { MOST_FRAMES_A_TURN = 256 };

static bool on_hello(mw_master *m, mw_peer *p, mw_reader *in) {
  if (mw_get_varint(in) != MW_PROTOCOL_VERSION) {
    mw_supervisor_failed_start(m, p, mw_text("it runs another version of mwlua"));
    return true;
  }
  long pid = (long)mw_get_varint(in);
  mw_slice host = mw_get_slice(in);
  if (in->failed || p->greeted || host.size >= sizeof p->host) return false;
  p->pid = pid;
  snprintf(p->host, sizeof p->host, "%.*s", (int)host.size, (const char *)host.data);
  mw_peer_greeted(m, p);
  return true;
}

static bool on_reply(mw_master *m, mw_peer *p, mw_reader *in) {
  bool succeeded = mw_get_byte(in);
  if (p->awaited != SCORE && p->awaited != INIT) return false;
  if (!succeeded) {
    mw_supervisor_failed_start(m, p, mw_get_rest(in));
    return true;
  }
  if (p->awaited == SCORE) {
    p->score = mw_get_double(in);
    mw_sched_rate(m->sched, p->id, p->score);
    p->benchmark = mw_blob_new(mw_get_rest(in), MW_NO_NEEDS);
    if (!p->benchmark) return false;
  } else {
    p->initialized = true;
    p->crew->failures = 0;
  }
  p->awaited = NOTHING;
  mw_peer_advance(m, p);
  return true;
}

static bool on_results(mw_master *m, mw_peer *p, mw_reader *in) {
  uint32_t ticket = (uint32_t)mw_get_fixed(in, 4);
  unsigned first = (unsigned)mw_get_fixed(in, 2), count = (unsigned)mw_get_fixed(in, 2);
  double seconds = mw_get_double(in);
  mw_tally_work(m, p, seconds);
  if (m->log) mw_log_report(m->log, p, count, MW_DONE, seconds);
  m->results = mw_read(mw_get_slices(in, count));
  p->done += count;
  m->results_passed = 0;
  m->results_count = count;
  m->results_seconds = seconds;
  return !in->failed && mw_sched_done(m->sched, p->id, ticket, first, count, seconds);
}

static bool on_failed(mw_master *m, mw_peer *p, mw_reader *in) {
  uint32_t ticket = (uint32_t)mw_get_varint(in);
  unsigned task = (unsigned)mw_get_varint(in), fault = mw_get_byte(in);
  double seconds = mw_get_double(in);
  mw_tally_work(m, p, seconds);
  if (in->failed) return false;
  m->thrown = mw_get_rest(in);
  mw_outcome outcome = fault == MW_FAULT_TIMEOUT ? MW_TIMEOUT : MW_ERROR;
  if (m->log) mw_log_report(m->log, p, 1, outcome, seconds);
  m->is_final = fault == MW_FAULT_FINAL;
  bool in_turn = mw_sched_failed(m->sched, p->id, ticket, task, outcome, m->is_final);
  m->is_final = false;
  m->thrown = (mw_slice){0};
  return in_turn;
}

static bool on_return(mw_master *m, const mw_peer *p, mw_reader *in) {
  uint32_t ticket = (uint32_t)mw_get_varint(in);
  unsigned task = (unsigned)mw_get_varint(in);
  uint32_t last = (uint32_t)mw_get_varint(in);
  return !in->failed && mw_sched_returned(m->sched, p->id, ticket, task, last);
}

static bool on_message(mw_master *m, mw_peer *p, mw_message type, mw_reader *body) {
  if (type == MW_RESULTS || type == MW_FAILED) mw_errand_end(m, p);
  switch (type) {
  case MW_HELLO: return on_hello(m, p, body);
  case MW_REPLY: return on_reply(m, p, body);
  case MW_RESULTS: return on_results(m, p, body);
  case MW_FAILED: return on_failed(m, p, body);
  case MW_RETURN: return on_return(m, p, body);
  case MW_OFFER: return mw_bounds_take_offer(m, body);
  case MW_REQUEST: p->requests++; return mw_errand_take(m, p, body);
  case MW_POST: mw_site_deliver(m, body); return true;
  case MW_RESTART:
    p->dealings.last_word = mw_get_varint(body);
    mw_supervisor_kill(m, p, RELOAD);
    return true;
  default: return mw_dealings_take(m, p, type, body);
  }
}

/* A shortage may have put the master out of step with it. */
static void replace(mw_master *m, mw_peer *p) {
  if (m->shortage.has_happened || mw_sched_exhausted(m->sched))
    mw_outlet_say(&m->errors, "worker %u is replaced, since " MW_SHORTAGE, p->id);
  else
    mw_outlet_say(&m->errors, "worker %u broke the protocol, and is replaced", p->id);
  mw_supervisor_kill(m, p, RELOAD);
}

void mw_receive_messages(mw_master *m, mw_peer *p, mw_slice messages) {
  /* Ending the worker closes its link, and with it the packet. */
  for (mw_reader in = mw_read(messages), body; !p->ending && mw_left(&in) > 0;) {
    mw_message type = mw_message_read(&in, &body);
    errno = 0;
    if (!in.failed && on_message(m, p, type, &body)) continue;
    if (errno == ENOMEM) mw_shortage_note(m);
    replace(m, p);
  }
}

static void on_frame(mw_master *m, mw_peer *p, const mw_frame *frame) {
  mw_delivery delivery = mw_link_receive(&p->wire, frame, m->now);
  mw_peer_heard(m, p);
  if (delivery.valid)
    mw_receive_messages(m, p, delivery.bytes);
  else if (!mw_link_broken(&p->wire))
    replace(m, p);
}

bool mw_receive_all(mw_master *m) {
  mw_transport *transport = m->supervisor.nursery.transport;
  mw_frame frame;
  int count = 0;
  for (; transport && count < MOST_FRAMES_A_TURN && transport->receive(transport, &frame);
       count++) {
    unsigned version;
    uint64_t session = mw_link_session_of(&frame, &version);
    mw_peer *p = session ? mw_map_get(&m->peer_by_session, session) : NULL;
    if (p && !is_remote(p) && version == MW_LINK_VERSION) on_frame(m, p, &frame);
    transport->release(&frame);
  }
  return count > 0;
}
