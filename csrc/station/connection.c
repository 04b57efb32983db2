/* Finding a master, keeping in touch with it, and noticing that it is gone. */
#include <errno.h>
#include <math.h>

#include "engine/tempo.h"
#include "os/machine.h"
#include "station/manager.h"

enum { MOST_FRAMES_A_TURN = 256, WORTH_A_FRAME = 64 << 10 };
static const double SEEK_EVERY = 0.1, LONGEST_SILENCE = 10, FLOPS_EVERY = 60;
/* A station waits this long for its first master, and for a silent one, whatever its `linger`. */
static const double LEAST_SEARCH = 3, LEAST_LINGER = 0.5;
static const double EXPLAIN_AFTER = 3, WORTH_EXPLAINING = 1;

static bool discovers(const mw_station *s) { return s->settings->addresses.size == 0; }

static void open_dialler(mw_station *s) {
  s->dialler = (mw_dialler){.key = s->settings->key, .version = MW_PROTOCOL_VERSION};
  mw_dialler_open(&s->dialler);
  mw_dialler_add_all(&s->dialler, s->settings->addresses);
}

bool mw_connection_open(mw_station *s) {
  s->lookout = (mw_lookout){{-1, -1}};
  s->heard_at = s->now;
  s->beat = 1;
  s->lost_after = INFINITY;
  open_dialler(s);
  if (!discovers(s) || mw_lookout_open(&s->lookout)) return true;
  mw_say("cannot listen for a master on UDP port %d: %s", MW_BEACON_PORT, strerror(errno));
  return false;
}

/* What the slots were doing is of no use to another master, but what they have finished is. */
static void end_session(mw_station *s) {
  mw_berths_clear(s);
  if (s->manager) mw_manager_forget(s);
  mw_ledger_close(&s->ledger, &s->salvage);
  mw_orders_forget(s);
  mw_link_close(&s->uplink);
  s->uplink = (mw_link){0};
  s->admitted = s->pulsing = s->misnamed = s->is_ward = false;
  s->stored = s->unprinted = s->answered = 0;
  s->leisure_start = s->leisure_end = s->leisure_told = 0;
  s->pulse_at = 0;
  s->round_trip = NAN;
}

void mw_connection_close(mw_station *s) {
  end_session(s);
  mw_buf_free(&s->salvage);
  mw_lookout_close(&s->lookout);
  s->dialler.transport.close(&s->dialler.transport);
}

static void join(mw_station *s) {
  const mw_station_settings *settings = s->settings;
  uint64_t session = mw_new_session();
  mw_link_open(&s->uplink, &s->dialler.transport, session);
  mw_buf *out = &s->uplink.out;
  size_t mark = mw_uplink_begin(out, MW_JOIN);
  mw_put_slice(out, mw_text(settings->dialect.release));
  mw_put_slice(out, (mw_slice){settings->dialect.bytecode, sizeof settings->dialect.bytecode});
  mw_put_slice(out, mw_text(settings->name));
  mw_put_slice(out, mw_text(mw_host_name()));
  mw_put_slice(out, mw_text(settings->job));
  mw_put_slice(out, mw_text(settings->site));
  mw_put_varint(out, settings->slots);
  mw_put_varint(out, settings->cores);
  mw_put_varint(out, settings->memory);
  mw_put_double(out, settings->linger);
  mw_put_double(out, s->expires_at - s->now);
  mw_put_double(out, mw_cpu_share(settings->slots));
  mw_put(out, settings->groups.data, settings->groups.size);
  mw_message_end(out, mark);
  if (s->manager) mw_manager_join(s);
  mw_put(out, s->salvage.data, s->salvage.size);
}

double mw_connection_patience(const mw_station *s) {
  return fmax(MW_QUIET_BEATS * s->beat, fmin(s->lost_after / 4, LONGEST_SILENCE));
}

static bool is_seeking(const mw_station *s) {
  double patience = mw_connection_patience(s);
  return !s->cause && (!s->uplink.session || s->dialler.disowned ||
                       s->now > fmax(s->heard_at, s->dialled_at) + patience);
}

static void seek(mw_station *s) {
  if (s->admitted && !s->misses_master)
    mw_say("the master does not answer; waiting up to %g s for it", s->settings->linger);
  s->misses_master |= s->admitted;
  char address[MW_BEACON_ADDRESS_MAX];
  while (discovers(s) &&
         mw_lookout_read(&s->lookout, &s->settings->key, s->settings->name, address))
    mw_dialler_add(&s->dialler, address, address, true);
  mw_dial_event event = mw_dialler_seek(&s->dialler, s->uplink.session, s->now);
  if (event == MW_DIAL_NOTHING) return;
  s->dialled_at = s->now;
  if (event == MW_DIAL_NEW) {
    end_session(s);
    join(s);
  } else {
    mw_link_resend(&s->uplink, s->now);
    s->uplink.sent_at = -INFINITY;
  }
}

/* Tells once that the first master is slow to appear, unless the station is about to give up. */
static void explain_wait(mw_station *s) {
  double linger = s->settings->linger;
  if (s->has_served || s->uplink.session || s->misses_master ||
      s->now < s->heard_at + EXPLAIN_AFTER || linger < EXPLAIN_AFTER + WORTH_EXPLAINING)
    return;
  s->misses_master = true;
  mw_buf text = {0};
  mw_dialler_describe(&s->dialler, &text);
  int size = (int)text.size;
  const char *tried = size > 0 ? (const char *)text.data : "";
  if (discovers(s))
    mw_say("waiting up to %g s for a master that announces the name '%s' under this key%.*s",
           linger, s->settings->name, size, tried);
  else
    mw_say("waiting up to %g s for a master:%.*s", linger, size, tried);
  mw_buf_free(&text);
}

static void give_up(mw_station *s) {
  mw_buf text = {0};
  mw_dialler_describe(&s->dialler, &text);
  int size = (int)text.size;
  const char *tried = size > 0 ? (const char *)text.data : "";
  if (s->has_served)
    mw_say("the master has not come back; leaving");
  else if (discovers(s))
    mw_say("found no master that announces the name '%s' under this key%.*s", s->settings->name,
           size, tried);
  else
    mw_say("cannot join a master:%.*s", size, tried);
  mw_buf_free(&text);
  s->failed = !s->has_served;
  mw_station_leave(s, MW_VANISHED);
}

/* A denial proves nothing, so it ends only a station that has never served. */
double mw_connection_keep(mw_station *s) {
  if (s->misnamed) {
    end_session(s);
    s->dialler.transport.close(&s->dialler.transport);
    open_dialler(s);
  }
  if (s->dialler.lacks_address) mw_station_starve(s);
  if (is_seeking(s))
    seek(s);
  else
    mw_dialler_rest(&s->dialler);
  if (s->cause) return INFINITY;
  double least = s->has_served ? fmax(MW_QUIET_BEATS * s->beat, LEAST_LINGER) : LEAST_SEARCH;
  double leave_at = s->heard_at + fmax(s->settings->linger, least);
  bool is_refused = !s->uplink.session && !discovers(s) && mw_dialler_is_refused(&s->dialler);
  if (s->now >= leave_at || is_refused)
    give_up(s);
  else
    explain_wait(s);
  return fmin(leave_at, s->now + (is_seeking(s) ? SEEK_EVERY : s->beat));
}

void mw_connection_receive(mw_station *s) {
  mw_transport *transport = &s->dialler.transport;
  mw_frame frame;
  for (int i = 0; i < MOST_FRAMES_A_TURN && transport->receive(transport, &frame); i++) {
    unsigned version;
    if (mw_link_session_of(&frame, &version) == s->uplink.session && version == MW_LINK_VERSION) {
      mw_delivery delivery = mw_link_receive(&s->uplink, &frame, s->now);
      s->heard_at = s->now;
      if (s->misses_master && s->admitted) mw_say("the master is back");
      s->misses_master = false;
      s->is_hurried |= frame.bytes.size >= WORTH_A_FRAME;
      if (delivery.valid) mw_orders_obey(s, delivery.bytes);
    }
    transport->release(&frame);
  }
  if (!s->is_ward) s->stored = s->uplink.delivered;
  mw_ledger_confirm(&s->ledger, s->stored);
}

static void pulse(mw_station *s) {
  if (s->now >= s->flops_at) {
    s->flops = mw_measure_flops();
    s->flops_at = s->now + FLOPS_EVERY;
  }
  mw_buf *out = &s->uplink.out;
  size_t mark = mw_uplink_begin(out, MW_PULSE);
  mw_put_double(out, mw_load());
  mw_put_double(out, (double)mw_memory_free());
  mw_put_double(out, s->round_trip);
  mw_put_double(out, s->flops);
  mw_message_end(out, mark);
  s->pulsing = s->is_hurried = true;
  s->pulse_at = mw_clock();
}

void mw_connection_note_leisure(mw_station *s, uint64_t start) {
  if (start != s->leisure_end) s->leisure_start = start;
  s->leisure_end = mw_link_position(&s->uplink);
}

/* Whether that goes for all that waits, or if nothing does, for what was sent last. */
static bool is_at_leisure(const mw_station *s) {
  return s->leisure_end == mw_link_position(&s->uplink) && s->leisure_start <= s->uplink.framed;
}

static void tell_of_leisure(mw_station *s) {
  uint64_t end = s->leisure_end;
  if (!is_at_leisure(s) || end == s->uplink.framed || end == s->leisure_told) return;
  mw_uplink_put(&s->uplink.out, MW_AT_LEISURE, mw_text(""));
  mw_connection_note_leisure(s, end);
  s->leisure_told = s->leisure_end;
}

/* A manager lets its workers' reports gather while an earlier frame is unanswered, and lets its
 * acknowledgements wait for something to ride on. Only the top one waits at leisure, or the waits
 * would add up, and not for so long that the master's window could fill. */
static double gathers_until(const mw_station *s) {
  const mw_link *up = &s->uplink;
  uint64_t waiting = mw_link_position(up) - up->framed;
  if (!s->manager || s->is_hurried || s->cause || up->blocked || waiting >= WORTH_A_FRAME) return 0;
  bool owes_little = up->unanswered < MW_LINK_MOST_FRAMES / 4 &&
                     up->bytes_received - s->answered < WORTH_A_FRAME / 4;
  if (!s->is_ward && owes_little && is_at_leisure(s)) return up->sent_at + MW_GATHER_AT_LEISURE;
  return waiting > 0 && up->confirmed == up->framed ? 0 : up->sent_at + MW_GATHER_FOR;
}

static double transmit(mw_station *s) {
  mw_link *up = &s->uplink;
  double latest = gathers_until(s);
  if (s->now < latest) return latest;
  if (s->is_ward) tell_of_leisure(s);
  s->is_hurried = false;
  s->answered = up->bytes_received;
  return mw_link_flush(up, s->now, 1.25 * s->beat);
}

double mw_connection_flush(mw_station *s) {
  if (!s->uplink.session) return INFINITY;
  bool pulses = s->admitted && !s->pulsing && !s->cause;
  if (pulses && s->now >= s->pulse_at) pulse(s);
  double due = transmit(s);
  if (mw_link_broken(&s->uplink)) mw_station_starve(s);
  return pulses && !s->pulsing ? fmin(due, s->pulse_at) : due;
}

double mw_connection_watch(const mw_station *s, mw_buf *fds) {
  if (s->uplink.blocked) mw_watch(fds, s->dialler.transport.write_fd);
  return mw_dialler_watch(&s->dialler, fds);
}
