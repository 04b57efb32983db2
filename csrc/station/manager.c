/* A manager's door, and its part in a station's life. */
#include "station/manager.h"

#include <errno.h>
#include <math.h>
#include <sodium.h>
#include <stdlib.h>

#include "base/memory.h"

enum { MOST_FRAMES_A_TURN = 256, DESCRIPTORS_WANTED = 16384 };
static const double BEACON_EVERY = 0.5, COMPLAIN_EVERY = 10;

static mw_manager *manager_of(mw_gate *gate) { return MW_OWNER(gate, mw_manager, gate); }

static bool knows(mw_gate *gate, uint64_t session) {
  return mw_ward_find(manager_of(gate)->station, session) != NULL;
}

static void refused(mw_gate *gate, uint32_t version) {
  mw_manager *m = manager_of(gate);
  if (m->station->now < m->complain_at) return;
  m->complain_at = m->station->now + COMPLAIN_EVERY;
  mw_say("refused a worker: it has another %s", version ? "protocol version" : "key");
}

bool mw_manager_open(mw_station *s) {
  const mw_management *settings = &s->settings->management;
  if (!*settings->listen) return true;
  mw_make_room_for_descriptors(DESCRIPTORS_WANTED);
  mw_manager *m = mw_calloc(1, sizeof *m);
  int error = ENOMEM;
  if (m) {
    *m = (mw_manager){.station = s, .cache = -1};
    m->gate = (mw_gate){.key = s->settings->key,
                        .version = MW_PROTOCOL_VERSION,
                        .knows = knows,
                        .refused = refused};
    error = mw_gate_open(&m->gate, settings->listen);
  }
  if (error) {
    mw_say("cannot listen on '%s': %s", settings->listen, strerror(error));
    if (m) sodium_memzero(m, sizeof *m);
    free(m);
    return false;
  }
  mw_list_init(&m->wards);
  mw_list_init(&m->neighbours);
  s->manager = m;
  mw_say("workers can join this manager at %s", settings->shown);
  error = mw_launcher_start(m);
  if (error) mw_say("cannot start the launcher: %s", strerror(error));
  return !error;
}

void mw_manager_close(mw_station *s) {
  mw_manager *m = s->manager;
  if (!m) return;
  m->gate.transport.close(&m->gate.transport);
  mw_launcher_close(m);
  mw_map_free(&m->ward_by_session);
  mw_map_free(&m->neighbour_by_session);
  free(m);
  s->manager = NULL;
}

void mw_manager_join(mw_station *s) {
  const mw_management *settings = &s->settings->management;
  mw_buf *out = &s->uplink.out;
  size_t mark = mw_uplink_begin(out, MW_MANAGE);
  mw_put_varint(out, settings->cache);
  mw_put(out, settings->addresses.data, settings->addresses.size);
  mw_message_end(out, mark);
}

/* The wards then dial again, and bring the next master what this one may not have stored. */
void mw_manager_forget(mw_station *s) {
  mw_manager *m = s->manager;
  mw_neighbours_forget(s);
  MW_EACH(ward, &m->wards, mw_ward, link) mw_ward_remove(s, ward);
  mw_close(&m->cache);
  m->cache_failed = false;
  m->ask_at = 0;
}

/* If only this process is to end, its wards wait for another. */
void mw_manager_leave(mw_station *s) {
  if (s->cause == MW_DISMISSED || s->cause == MW_VANISHED) mw_wards_dismiss(s);
  mw_launcher_dismiss(s->manager);
}

static void eject(mw_station *s, uint64_t session) {
  mw_ward *ward = mw_ward_find(s, session);
  if (ward) mw_ward_remove(s, ward);
}

static void pass_to_steward(mw_manager *m, const mw_reader *status) {
  mw_put(&m->to_steward, status->at, mw_left(status));
  m->steward_waits = false;
}

void mw_manager_obey(mw_station *s, unsigned type, mw_reader *body) {
  switch (type) {
  case MW_VIA: mw_wards_pass_down(s, body); break;
  case MW_EJECT: eject(s, mw_get_varint(body)); break;
  case MW_NEIGHBOUR: mw_neighbours_note(s, body); break;
  case MW_SHELVE: mw_cache_shelve(s->manager, body); break;
  case MW_SERVE: mw_cache_serve(s->manager, body); break;
  case MW_STEWARD: pass_to_steward(s->manager, body); break;
  default: break;
  }
}

/* Until it has a master itself, those who dial it get no answer. */
void mw_manager_receive(mw_station *s) {
  mw_transport *transport = &s->manager->gate.transport;
  mw_frame frame;
  for (int i = 0; s->admitted && i < MOST_FRAMES_A_TURN && transport->receive(transport, &frame);
       i++) {
    mw_wards_take_frame(s, &frame);
    transport->release(&frame);
  }
}

static double announce(mw_station *s) {
  const mw_management *settings = &s->settings->management;
  mw_manager *m = s->manager;
  if (!*settings->beacon_host || !s->admitted || s->cause) return INFINITY;
  if (s->now < m->beacon_at) return m->beacon_at;
  mw_beacon_send(&m->gate.key, s->settings->site, settings->beacon_host, settings->port);
  return m->beacon_at = s->now + BEACON_EVERY;
}

double mw_manager_flush(mw_station *s) {
  double due = fmin(announce(s), mw_launcher_tend(s->manager));
  due = fmin(due, mw_neighbours_tend(s));
  return fmin(due, mw_wards_flush(s));
}

double mw_manager_watch(const mw_station *s, mw_buf *fds) {
  const mw_transport *door = &s->manager->gate.transport;
  mw_launcher_watch(s->manager, fds);
  if (!s->admitted) return INFINITY;
  mw_watch(fds, door->read_fd);
  return fmin(door->pause, mw_neighbours_watch(s, fds));
}
