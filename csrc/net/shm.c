/* The transport through shared memory. Each dialler has a channel of its own, with a ring either
 * way, so that it can spoil no other's. No lock is shared, and so none can be left held.
 *
 * An end that is about to sleep says so in the channel and then looks once more. The other end
 * writes and then looks whether it sleeps. So one of them sees the other, and while both are awake
 * neither makes a system call. */
#include <math.h>
#include <stdlib.h>

#include "base/list.h"
#include "base/map.h"
#include "base/memory.h"
#include "net/ring.h"
#include "net/transport.h"
#include "os/shared.h"
#include "os/system.h"

enum { RING_BYTES = 2 * MW_FRAME_MAX + 4096 };
enum { LISTENER, DIALLER };
enum { MEMORY_FD, DIALLERS_BELL, LISTENERS_BELL, FDS };

typedef struct {
  _Alignas(MW_CACHE_LINE) atomic_uint sleeps;
  atomic_uint awaits_room;
  mw_ring_marks sent;
} party;

typedef struct {
  party parties[2];
  uint8_t rings[2][RING_BYTES];
} layout;

typedef struct {
  mw_list link;
  mw_route route;
  layout *shared;
  party *own, *other;
  mw_ring in, out;
  int bell; /* the other end's */
  bool is_refused;
  bool is_read, is_forgotten; /* a frame is in use; the channel goes with it */
} channel;

typedef struct {
  mw_transport base;
  mw_list channels; /* the next to be read comes first */
  mw_map by_route;
  mw_route last_route;
  channel *only; /* a dialler's */
} endpoint;

static void wake(const channel *c) {
  if (atomic_load(&c->other->sleeps) && atomic_exchange(&c->other->sleeps, 0))
    mw_doorbell_ring(c->bell);
}

static void free_channel(channel *c) {
  mw_shared_unmap(c->shared, sizeof *c->shared);
  mw_close(&c->bell);
  free(c);
}

/* The note of a frame tells the dialler whether the listener finds the machine crowded. */
static bool send_frame(mw_transport *self, mw_route route, mw_slice head, mw_slice body) {
  endpoint *end = (endpoint *)self;
  channel *c = end->only ? end->only : route ? mw_map_get(&end->by_route, route) : NULL;
  if (!c) return true;
  bool was_refused = c->is_refused;
  c->is_refused = !mw_ring_put(&c->out, self->is_crowded, head, body);
  if (c->is_refused != was_refused) atomic_store(&c->own->awaits_room, c->is_refused);
  if (!c->is_refused) wake(c);
  return !c->is_refused;
}

/* A channel is read as far as it was written when its turn came. */
static bool receive_frame(mw_transport *self, mw_frame *frame) {
  endpoint *end = (endpoint *)self;
  MW_EACH(c, &end->channels, channel, link) {
    uint32_t note;
    if (!mw_ring_take(&c->in, &note, &frame->bytes)) continue;
    frame->route = c->route;
    frame->memory = c;
    c->is_read = true;
    if (end->only) self->is_crowded = note;
    mw_list_remove(&end->channels);
    mw_list_add(c->in.other == c->in.own ? c->link.next : &c->link, &end->channels);
    return true;
  }
  return false;
}

static void release_frame(mw_frame *frame) {
  channel *c = frame->memory;
  c->is_read = false;
  mw_ring_free(&c->in);
  if (atomic_load(&c->other->awaits_room)) wake(c);
  if (c->is_forgotten) free_channel(c);
}

/* Room is news only once, since the owner may no longer want it. */
static bool has_news(mw_transport *self) {
  MW_EACH(c, &((endpoint *)self)->channels, channel, link) {
    if (mw_ring_has_frame(&c->in)) return true;
    if (!c->is_refused || !mw_ring_has_drained(&c->out)) continue;
    c->is_refused = false;
    atomic_store(&c->own->awaits_room, 0);
    return true;
  }
  return false;
}

static bool prepare_to_sleep(mw_transport *self) {
  mw_doorbell_hush(self->read_fd);
  MW_EACH(c, &((endpoint *)self)->channels, channel, link) {
    if (!atomic_load(&c->own->sleeps)) atomic_store(&c->own->sleeps, 1);
  }
  return !has_news(self);
}

static void forget(mw_transport *self, mw_route route) {
  endpoint *end = (endpoint *)self;
  channel *c = mw_map_get(&end->by_route, route);
  if (!c) return;
  mw_map_remove(&end->by_route, route);
  mw_list_remove(&c->link);
  c->is_forgotten = true;
  if (!c->is_read) free_channel(c);
}

static void close_endpoint(mw_transport *self) {
  endpoint *end = (endpoint *)self;
  MW_EACH(c, &end->channels, channel, link) free_channel(c);
  mw_map_free(&end->by_route);
  mw_close(&self->read_fd);
  free(end);
}

/* These two take over the bell, even if they fail. */
static channel *open_channel(endpoint *end, int memory, int side, int bell) {
  layout *shared = bell < 0 || memory < 0 ? NULL : mw_shared_map(memory, sizeof *shared);
  channel *c = shared ? mw_calloc(1, sizeof *c) : NULL;
  if (!c) {
    mw_shared_unmap(shared, sizeof *shared);
    mw_close(&bell);
    return NULL;
  }
  c->shared = shared;
  c->own = &shared->parties[side];
  c->other = &shared->parties[!side];
  c->out = (mw_ring){.marks = &c->own->sent, .bytes = shared->rings[side], .size = RING_BYTES};
  c->in = (mw_ring){.marks = &c->other->sent, .bytes = shared->rings[!side], .size = RING_BYTES};
  c->bell = bell;
  mw_list_add(&end->channels, &c->link);
  return c;
}

static endpoint *open_endpoint(int bell) {
  endpoint *end = bell < 0 ? NULL : mw_calloc(1, sizeof *end);
  if (!end) {
    mw_close(&bell);
    return NULL;
  }
  end->base = (mw_transport){.send = send_frame,
                             .receive = receive_frame,
                             .release = release_frame,
                             .forget = forget,
                             .close = close_endpoint,
                             .has_news = has_news,
                             .prepare_to_sleep = prepare_to_sleep,
                             .read_fd = bell,
                             .write_fd = -1,
                             .largest = MW_FRAME_MAX,
                             .patience = INFINITY,
                             .pause = INFINITY};
  mw_list_init(&end->channels);
  return end;
}

mw_transport *mw_shm_listen(void) {
  int trial = mw_shared_new(sizeof(layout), NULL);
  endpoint *end = trial < 0 ? NULL : open_endpoint(mw_doorbell_new());
  mw_close(&trial);
  return end ? &end->base : NULL;
}

mw_route mw_shm_invite(mw_transport *listener, int socket) {
  endpoint *end = (endpoint *)listener;
  int memory = mw_shared_new(sizeof(layout), NULL);
  channel *c = memory < 0 ? NULL : open_channel(end, memory, LISTENER, mw_doorbell_new());
  bool is_sent =
      c && mw_descriptors_send(socket, (int[FDS]){memory, c->bell, listener->read_fd}, FDS);
  mw_close(&memory);
  if (!c) return 0;
  c->route = ++end->last_route;
  if (is_sent && mw_map_set(&end->by_route, c->route, c)) return c->route;
  mw_list_remove(&c->link);
  free_channel(c);
  return 0;
}

mw_transport *mw_shm_dial(int socket) {
  int fds[FDS];
  if (!mw_descriptors_receive(socket, fds, FDS)) return NULL;
  endpoint *end = open_endpoint(fds[DIALLERS_BELL]);
  if (end)
    end->only = open_channel(end, fds[MEMORY_FD], DIALLER, fds[LISTENERS_BELL]);
  else
    mw_close(&fds[LISTENERS_BELL]);
  mw_close(&fds[MEMORY_FD]);
  if (end && end->only) return &end->base;
  if (end) close_endpoint(&end->base);
  return NULL;
}
