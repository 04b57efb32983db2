/* A manager's own links to the other managers, which spare posts the way through the tree. Each
 * end sends on the link that it has dialled, since only a dialler has real back-pressure. */
#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "station/manager.h"

enum { MOST_FRAMES_A_TURN = 64 };
static const double SEEK_EVERY = 0.1, TRY_FOR = 15, FIRST_REST = 1, LONGEST_REST = 300;

typedef struct {
  mw_list link;
  uint64_t session; /* of its link to its parent */
  mw_buf addresses;
  enum { RESTING, DIALLING, GREETING, OPEN } state;
  double until, rest; /* the end of a rest or of a try; the length of the next rest */
  mw_dialler dialler; /* unless it is resting */
  mw_link wire;
  mw_fifo unconfirmed; /* for each post, where it ends in the stream:u64, and its body:slice */
} neighbour;

void mw_neighbours_greet(const mw_station *s, mw_buf *out, uint64_t other) {
  size_t mark = mw_uplink_begin(out, MW_SALUTE);
  mw_put_fixed(out, s->uplink.session, 8);
  mw_put_fixed(out, other, 8);
  mw_message_end(out, mark);
}

/* A private address of another site may lead to the wrong manager. */
uint64_t mw_neighbours_read_greeting(const mw_station *s, mw_reader *in) {
  uint64_t sender = mw_get_fixed(in, 8);
  return mw_get_fixed(in, 8) == s->uplink.session ? sender : 0;
}

static void forget_confirmed(neighbour *n) {
  mw_reader in = mw_fifo_read(&n->unconfirmed);
  size_t kept = mw_left(&in);
  while (mw_left(&in) > 0 && mw_get_fixed(&in, 8) <= n->wire.delivered) {
    mw_get_slice(&in);
    kept = mw_left(&in);
  }
  mw_fifo_keep_last(&n->unconfirmed, kept);
}

/* Posts that may not have arrived go through the tree, so some come twice. */
static void hang_up(mw_station *s, neighbour *n) {
  if (n->state != RESTING) n->dialler.transport.close(&n->dialler.transport);
  for (mw_reader in = mw_fifo_read(&n->unconfirmed); mw_get_fixed(&in, 8) > 0;)
    mw_uplink_put(&s->uplink.out, (mw_uplink_message)MW_POST, mw_get_slice(&in));
  mw_buf_free(&n->unconfirmed.bytes);
  n->unconfirmed.taken = 0;
  mw_link_close(&n->wire);
  n->state = RESTING;
  n->until = s->now + n->rest;
  n->rest = fmin(2 * n->rest, LONGEST_REST);
}

static void forget(mw_station *s, neighbour *n) {
  hang_up(s, n);
  mw_map_remove(&s->manager->neighbour_by_session, n->session);
  mw_list_remove(&n->link);
  mw_buf_free(&n->addresses);
  free(n);
}

void mw_neighbours_forget(mw_station *s) {
  MW_EACH(n, &s->manager->neighbours, neighbour, link) forget(s, n);
}

static neighbour *find(const mw_station *s, uint64_t session) {
  return session ? mw_map_get(&s->manager->neighbour_by_session, session) : NULL;
}

/* Without memory for it, its posts are only slower. */
void mw_neighbours_note(mw_station *s, mw_reader *in) {
  mw_manager *m = s->manager;
  uint64_t session = mw_get_varint(in);
  neighbour *n = find(s, session);
  if (n) forget(s, n);
  if (mw_left(in) == 0) {
    MW_EACH(ward, &m->wards, mw_ward, link) ward->has_left |= session && ward->neighbour == session;
    return;
  }
  n = mw_calloc(1, sizeof *n);
  if (!n || !session || !mw_map_set(&m->neighbour_by_session, session, n)) {
    free(n);
    return;
  }
  n->session = session;
  n->rest = FIRST_REST;
  mw_put(&n->addresses, in->at, mw_left(in));
  mw_list_add(&m->neighbours, &n->link);
}

bool mw_neighbours_carry(mw_station *s, mw_slice address, mw_slice post) {
  neighbour *nearest = NULL;
  for (mw_reader way = mw_read(address); mw_left(&way) > 8;) {
    neighbour *n = find(s, mw_get_fixed(&way, 8));
    if (n && n->state == OPEN) nearest = n;
  }
  if (!nearest) return false;
  mw_buf *kept = &nearest->unconfirmed.bytes;
  mw_uplink_put(&nearest->wire.out, (mw_uplink_message)MW_POST, post);
  mw_put_fixed(kept, mw_link_position(&nearest->wire), 8);
  mw_put_slice(kept, post);
  s->uplink.out.failed |= kept->failed || mw_link_broken(&nearest->wire);
  return true;
}

static void dial(const mw_station *s, neighbour *n) {
  n->dialler = (mw_dialler){.key = s->settings->key, .version = MW_PROTOCOL_VERSION};
  mw_dialler_open(&n->dialler);
  mw_dialler_add_all(&n->dialler, mw_buf_slice(&n->addresses));
  n->state = DIALLING;
  n->until = s->now + TRY_FOR;
}

static void greet(const mw_station *s, neighbour *n) {
  uint64_t session = mw_new_session();
  mw_link_open(&n->wire, &n->dialler.transport, session);
  mw_neighbours_greet(s, &n->wire.out, n->session);
  n->state = GREETING;
}

static void receive(const mw_station *s, neighbour *n) {
  mw_transport *transport = &n->dialler.transport;
  mw_frame frame;
  for (int i = 0; i < MOST_FRAMES_A_TURN && transport->receive(transport, &frame); i++) {
    mw_delivery delivery = mw_link_receive(&n->wire, &frame, s->now);
    mw_reader in = mw_read(delivery.bytes), body;
    if (mw_left(&in) > 0 && (unsigned)mw_message_read(&in, &body) == MW_SALUTE &&
        mw_neighbours_read_greeting(s, &body) == n->session) {
      n->state = OPEN;
      n->rest = FIRST_REST;
    }
    transport->release(&frame);
  }
  forget_confirmed(n);
}

static double given_up_at(const mw_station *s, const neighbour *n) {
  if (n->state != OPEN) return n->until;
  bool is_answered = n->wire.acknowledged == n->wire.numbered;
  return is_answered ? INFINITY : n->wire.awaited_since + mw_connection_patience(s);
}

static double tend(mw_station *s, neighbour *n) {
  if (n->state == RESTING && s->now < n->until) return n->until;
  if (n->state == RESTING) dial(s, n);
  if (n->state == DIALLING && mw_dialler_seek(&n->dialler, 0, s->now)) greet(s, n);
  double due = s->now + SEEK_EVERY;
  if (n->state != DIALLING) {
    receive(s, n);
    due = mw_link_flush(&n->wire, s->now, INFINITY);
  }
  if (!n->dialler.disowned && s->now < given_up_at(s, n)) return fmin(due, given_up_at(s, n));
  if (n->state == OPEN && !n->dialler.disowned)
    mw_say("the manager at %s does not answer; its messages go through the tree", n->dialler.label);
  hang_up(s, n);
  return n->until;
}

double mw_neighbours_tend(mw_station *s) {
  double due = INFINITY;
  MW_EACH(n, &s->manager->neighbours, neighbour, link) due = fmin(due, tend(s, n));
  return due;
}

double mw_neighbours_watch(const mw_station *s, mw_buf *fds) {
  double pause = INFINITY;
  MW_EACH(n, &s->manager->neighbours, neighbour, link) {
    if (n->state > DIALLING && n->wire.blocked) mw_watch(fds, n->dialler.transport.write_fd);
    if (n->state != RESTING) pause = fmin(pause, mw_dialler_watch(&n->dialler, fds));
  }
  return pause;
}
