/* The master's door for stations: opening it, the frames that pass, and closing it. */
#include <errno.h>
#include <math.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/memory.h"
#include "engine/remote.h"
#include "net/beacon.h"

/* And one more for each worker, since turns are then rarer. */
enum { MOST_FRAMES_A_TURN = 256 };
/* nanomsg accepts a connection by itself, and spins if there is no descriptor for it. */
enum { DESCRIPTORS_NEEDED = 16, DESCRIPTORS_WANTED = 16384 };
static const double BEACON_EVERY = 0.5, COMPLAIN_EVERY = 10, CHECK_EVERY = 1;
static const double TIME_TO_ANSWER = 2, TIME_TO_CLEAN_UP = 60;

static mw_listener *listener_of(mw_gate *gate) { return MW_OWNER(gate, mw_listener, gate); }

static bool knows(mw_gate *gate, uint64_t session) {
  const mw_remote *r = find_remote(listener_of(gate), session);
  return r && !r->via;
}

void mw_listener_complain(mw_master *m, const char *who, const char *why) {
  if (m->now < m->listener->complain_at) return;
  m->listener->complain_at = m->now + COMPLAIN_EVERY;
  mw_outlet_say(&m->errors, "refused a worker%s%s: %s", *who ? " on " : "", who, why);
}

static void refused(mw_gate *gate, uint32_t version) {
  char why[96] = "it has another key";
  if (version)
    snprintf(why, sizeof why, "it speaks protocol version %u, and this master version %u", version,
             gate->version);
  mw_listener_complain(listener_of(gate)->master, "", why);
}

int mw_master_listen(mw_master *m, const char *address, const mw_secret *key,
                     const mw_listening *settings) {
  if (!mw_make_room_for_descriptors(DESCRIPTORS_WANTED) &&
      !mw_make_room_for_descriptors(DESCRIPTORS_NEEDED))
    return EMFILE;
  mw_listener *l = mw_calloc(1, sizeof *l);
  if (!l) return ENOMEM;
  l->gate =
      (mw_gate){.key = *key, .version = MW_PROTOCOL_VERSION, .knows = knows, .refused = refused};
  l->master = m;
  l->settings = *settings;
  randombytes_buf(&l->life, sizeof l->life);
  mw_list_init(&l->remotes);
  mw_list_init(&l->direct);
  int error = mw_gate_open(&l->gate, address);
  if (error) {
    sodium_memzero(&l->gate.key, sizeof l->gate.key);
    free(l);
    return error;
  }
  mw_duty_lock(&m->duty);
  m->listener = l;
  mw_master_unlock(m);
  return 0;
}

void mw_master_pin_module(mw_master *m, const char *search_path, const char *name) {
  mw_library_find(&m->library, search_path, name, NULL);
}

/* Any connection takes one, with or without the key, and nanomsg cannot be made to drop it. */
static void check_descriptors(mw_master *m) {
  mw_listener *l = m->listener;
  if (m->now < l->check_at) return;
  l->check_at = m->now + CHECK_EVERY;
  if (mw_make_room_for_descriptors(DESCRIPTORS_NEEDED)) return;
  l->check_at = INFINITY;
  mw_outlet_say(&m->errors,
                "the master is near its limit on open files, with %zu remote hosts connected; "
                "raise `ulimit -n`, give each job more slots, or keep strangers from its port",
                l->gate.connections.count);
}

static void on_frame(mw_master *m, const mw_frame *frame) {
  mw_listener *l = m->listener;
  unsigned version;
  uint64_t session = mw_link_session_of(frame, &version);
  if (!session || version != MW_LINK_VERSION) return;
  mw_remote *r = find_remote(l, session);
  if (!r && mw_link_is_opening(frame)) r = mw_remote_add(m, session, NULL);
  mw_link *link = r && !r->via ? &r->wire : NULL;
  mw_gate_follow(&l->gate, link, frame, m->now);
  if (link) mw_uplink_receive(m, r, frame);
}

void mw_listener_receive(mw_master *m) {
  if (!m->listener) return;
  mw_transport *transport = &m->listener->gate.transport;
  mw_frame frame;
  size_t most = MOST_FRAMES_A_TURN + m->peer_by_id.count;
  for (size_t i = 0; i < most && transport->receive(transport, &frame); i++) {
    on_frame(m, &frame);
    transport->release(&frame);
  }
}

static double announce(mw_master *m) {
  mw_listener *l = m->listener;
  if (!l->settings.beacon_host[0] || m->closed) return INFINITY;
  if (m->now < l->beacon_at) return l->beacon_at;
  mw_beacon_send(&l->gate.key, l->settings.name, l->settings.beacon_host, l->settings.port);
  return l->beacon_at = m->now + BEACON_EVERY;
}

double mw_listener_flush(mw_master *m) {
  mw_listener *l = m->listener;
  if (!l) return INFINITY;
  check_descriptors(m);
  double due = announce(m);
  MW_EACH(r, &l->direct, mw_remote, in_wards) due = fmin(due, mw_remote_flush(m, r));
  return fmin(due, m->now + l->gate.transport.pause);
}

void mw_listener_watch(const mw_master *m, mw_buf *fds) {
  if (m->listener) mw_watch(fds, m->listener->gate.transport.read_fd);
}

void mw_listener_excuse(mw_master *m, double seconds) {
  if (!m->listener) return;
  MW_EACH(r, &m->listener->remotes, mw_remote, link)
  r->heard_at = fmin(r->heard_at + seconds, m->now);
}

void mw_listener_count_traffic(const mw_master *m, mw_stats *sums) {
  const mw_listener *l = m->listener;
  if (!l) return;
  sums->bytes_sent += l->gate.bytes_sent > l->probe_bytes ? l->gate.bytes_sent - l->probe_bytes : 0;
  sums->bytes_received += l->gate.bytes_received;
  sums->frames_sent += l->gate.frames_sent;
  sums->frames_received += l->gate.frames_received;
}

static bool awaits_answer(const mw_master *m) {
  MW_EACH(r, &m->listener->remotes, mw_remote, link) {
    if (!mw_remote_is_quiet(m, r)) return true;
  }
  return false;
}

/* A station that comes meanwhile is dismissed too. */
static void turn_while(mw_master *m, bool (*goes_on)(const mw_master *), bool with_steward,
                       double seconds) {
  mw_buf fds = {0};
  for (double until = mw_clock() + seconds; (m->now = mw_clock()) < until;) {
    mw_rounds_begin_turn(m);
    mw_outlet_resume(&m->output);
    mw_outlet_resume(&m->errors);
    mw_listener_receive(m);
    double due = fmin(until, with_steward ? mw_steward_tend(m) : INFINITY);
    due = fmin(due, mw_listener_flush(m));
    if (!goes_on(m)) break;
    mw_buf_reset(&fds);
    mw_listener_watch(m, &fds);
    if (with_steward) mw_steward_watch(m, &fds);
    mw_poll_watched(&fds, fmin(due - m->now, mw_beat(m)));
  }
  mw_buf_free(&fds);
}

/* The steward cancels the jobs, so it learns of the end only when their workers have left. */
void mw_listener_close(mw_master *m) {
  mw_listener *l = m->listener;
  if (!l) return;
  turn_while(m, awaits_answer, false, TIME_TO_ANSWER);
  if (m->steward) turn_while(m, mw_steward_is_alive, true, TIME_TO_CLEAN_UP);
  mw_steward_free(m);
  MW_EACH(r, &l->direct, mw_remote, in_wards) mw_remote_remove(m, r, MW_DISMISSED);
  mw_listener_count_traffic(m, &m->past);
  l->gate.transport.close(&l->gate.transport);
  if (l->settings.run_file[0]) unlink(l->settings.run_file);
  mw_map_free(&l->remote_by_session);
  mw_buf_free(&l->salvage);
  mw_buf_free(&l->departed);
  free(l);
  m->listener = NULL;
}
