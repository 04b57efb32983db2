/* A manager's wards: passing their messages up and down, and speaking for their liveness. */
#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "station/manager.h"

/* The first two pulses tell a ward's speed and its round trip. After them, one in so many is passed
 * on. */
enum { FIRST_PULSES = 2, PULSES_A_SUMMARY = 10 };
static const double LATEST_ANSWER = 0.05;

mw_ward *mw_ward_find(const mw_station *s, uint64_t session) {
  return session && s->manager ? mw_map_get(&s->manager->ward_by_session, session) : NULL;
}

static mw_ward *add(mw_manager *m, uint64_t session) {
  mw_ward *ward = mw_calloc(1, sizeof *ward);
  if (!ward || !mw_map_set(&m->ward_by_session, session, ward)) {
    free(ward);
    return NULL;
  }
  mw_link_open(&ward->wire, &m->gate.transport, session);
  ward->wire.bursts = true;
  mw_list_add(&m->wards, &ward->link);
  return ward;
}

void mw_ward_remove(mw_station *s, mw_ward *ward) {
  mw_manager *m = s->manager;
  mw_transport *outer = m->gate.outer;
  mw_gate_forget(&m->gate, ward->wire.route);
  if (ward->told_silence > 0 && outer->forget) outer->forget(outer, ward->wire.route);
  mw_map_remove(&m->ward_by_session, ward->wire.session);
  mw_list_remove(&ward->link);
  mw_link_close(&ward->wire);
  free(ward);
}

static void echo(const mw_station *s, mw_ward *ward) {
  if (s->stored >= ward->mark_above) {
    ward->stored = ward->mark;
    ward->mark = ward->passed;
    ward->mark_above = mw_link_position(&s->uplink);
  }
  mw_uplink_put_session(&ward->wire.out, MW_ECHO, ward->stored);
}

static void tell_silence(mw_station *s, mw_ward *ward, double seconds) {
  mw_buf *out = &s->uplink.out;
  size_t mark = mw_uplink_begin(out, MW_HUSH);
  mw_put_varint(out, ward->wire.session);
  mw_put_double(out, ward->told_silence = seconds);
  mw_message_end(out, mark);
}

static void on_salute(mw_station *s, mw_ward *ward, mw_reader *in) {
  uint64_t other = mw_neighbours_read_greeting(s, in);
  ward->has_left = other == 0;
  if (!other) return;
  MW_EACH(old, &s->manager->wards, mw_ward, link) old->has_left |= old->neighbour == other;
  ward->neighbour = other;
  mw_neighbours_greet(s, &ward->wire.out, other);
}

/* Returns whether the message is for the master too. An echo comes before the master's admission,
 * so that the ward never takes an acknowledgement for the master's. */
static bool heed(mw_station *s, mw_ward *ward, unsigned type, mw_reader *body) {
  switch (type) {
  case MW_POST: mw_post_route(s, mw_get_rest(body)); return false;
  case MW_SALUTE: on_salute(s, ward, body); return false;
  case MW_JOIN: echo(s, ward); return ward->has_joined = true;
  case MW_PULSE:
    echo(s, ward);
    return ++ward->pulses <= FIRST_PULSES || ward->pulses % PULSES_A_SUMMARY == 0;
  case MW_AT_LEISURE: return false;
  case MW_BYE: return ward->has_left = true;
  default: return true;
  }
}

static void pass_up(mw_station *s, mw_ward *ward, mw_slice messages) {
  mw_reader in = mw_read(messages), body;
  const uint8_t *start = in.at;
  uint64_t position = mw_link_position(&s->uplink);
  unsigned type = 0;
  while (mw_left(&in) > 0) {
    const uint8_t *message = in.at;
    type = mw_message_read(&in, &body);
    bool is_passed = heed(s, ward, type, &body);
    if (is_passed && mw_left(&in) > 0) continue;
    mw_slice run = {start, (size_t)((is_passed ? in.at : message) - start)};
    mw_uplink_wrap(&s->uplink.out, MW_VIA, ward->wire.session, run);
    start = in.at;
  }
  if (type == MW_AT_LEISURE) mw_connection_note_leisure(s, position);
  ward->passed += messages.size;
}

void mw_wards_take_frame(mw_station *s, const mw_frame *frame) {
  mw_manager *m = s->manager;
  unsigned version;
  uint64_t session = mw_link_session_of(frame, &version);
  if (!session || version != MW_LINK_VERSION) return;
  mw_ward *ward = mw_ward_find(s, session);
  if (!ward && !s->cause && mw_link_is_opening(frame)) ward = add(m, session);
  mw_gate_follow(&m->gate, ward ? &ward->wire : NULL, frame, s->now);
  if (!ward) return;
  mw_delivery delivery = mw_link_receive(&ward->wire, frame, s->now);
  ward->heard_at = s->now;
  if (ward->told_silence > 0) tell_silence(s, ward, 0);
  if (delivery.valid) pass_up(s, ward, delivery.bytes);
}

void mw_wards_pass_down(mw_station *s, mw_reader *in) {
  mw_ward *ward = mw_ward_find(s, mw_get_varint(in));
  for (mw_reader body; ward && mw_left(in) > 0;) {
    const uint8_t *start = in->at;
    if (mw_message_read(in, &body) == MW_SUPPLY)
      mw_orders_supply(s, &ward->wire.out, mw_get_varint(&body));
    else
      mw_put(&ward->wire.out, start, (size_t)(in->at - start));
  }
}

void mw_wards_dismiss(mw_station *s) {
  const uint8_t parting = MW_PART_DISMISSED;
  MW_EACH(ward, &s->manager->wards, mw_ward, link) {
    if (ward->has_joined) mw_uplink_put(&ward->wire.out, MW_FAREWELL, (mw_slice){&parting, 1});
  }
}

bool mw_wards_are_leaving(const mw_station *s) {
  if (!s->manager || (s->cause != MW_DISMISSED && s->cause != MW_VANISHED)) return false;
  MW_EACH(ward, &s->manager->wards, mw_ward, link) {
    if (ward->has_joined && ward->told_silence == 0) return true;
  }
  return false;
}

void mw_wards_excuse(mw_station *s, double seconds) {
  MW_EACH(ward, &s->manager->wards, mw_ward, link) ward->heard_at += seconds;
}

/* The master is told twice: when the ward is quiet, and when it is lost. */
static double judge_silence(mw_station *s, mw_ward *ward) {
  if (!ward->has_joined || ward->told_silence >= s->lost_after) return INFINITY;
  double limit = ward->told_silence > 0 ? s->lost_after : MW_QUIET_BEATS * s->beat;
  if (s->now - ward->heard_at < limit) return ward->heard_at + limit;
  tell_silence(s, ward, s->now - ward->heard_at);
  return s->now;
}

/* The ward may be gone on return. */
static double flush(mw_station *s, mw_ward *ward) {
  s->uplink.out.failed |= mw_link_broken(&ward->wire);
  if (ward->has_left) {
    mw_link_flush(&ward->wire, s->now, 0);
    mw_ward_remove(s, ward);
    return INFINITY;
  }
  double due = judge_silence(s, ward);
  if (s->now >= ward->heard_at + s->lost_after) return due;
  double heartbeat = mw_link_withholds_answer(&ward->wire) ? LATEST_ANSWER : INFINITY;
  return fmin(due, mw_link_flush(&ward->wire, s->now, heartbeat));
}

double mw_wards_flush(mw_station *s) {
  double due = INFINITY;
  MW_EACH(ward, &s->manager->wards, mw_ward, link) due = fmin(due, flush(s, ward));
  return due;
}
