/* Two links talk over a transport that delays, drops and refuses frames, on a virtual clock. An end
 * is flushed only when the engine would flush it, so a timer that is not set shows as a stall. */
#include <math.h>
#include <stdlib.h>

#include "base/list.h"
#include "harness.h"
#include "net/link.h"

static const char *const CASES[] = {"a frame dropped",
                                    "a frame refused",
                                    "a frame repeated",
                                    "a frame resent",
                                    "a full window of 1",
                                    "a full window of 32",
                                    "a burst past the window",
                                    "a packet of several frames",
                                    "a packet of exactly one frame",
                                    "part of a packet confirmed",
                                    "a heartbeat",
                                    "a new route",
                                    "a malformed frame",
                                    "frame numbers wrapping round",
                                    NULL};

enum {
  HEAD = 18,
  NUMBER_AT = 13,
  KIND_AT = 17,
  FULL_BODY = MW_FRAME_MAX - HEAD,
  MOST_MESSAGES = 200
};
enum { PATTERN_BYTES = 4 * MW_FRAME_MAX, MOST_STEPS = 100000 };
static const uint64_t SESSION = 0x1122334455667788;

typedef struct {
  mw_list link;
  double arrives_at;
  mw_route route;
  size_t size;
  uint8_t bytes[];
} flight;

typedef struct end {
  mw_transport transport;
  mw_link link;
  struct end *peer;
  mw_list arriving;
  mw_route route; /* by which the peer reaches this end */
  double heartbeat, due, writable_at, last_sent;
  mw_slice messages[MOST_MESSAGES];
  uint32_t highest_sent;
  unsigned written, delivered, frames;
  uint64_t bytes_delivered;
} end;

static double now, latency, dropping, refusing, repeating;
static bool flawless; /* nothing has been lost or held up, so nothing should be resent */
static uint8_t pattern[PATTERN_BYTES];

static void launch(const end *from, mw_slice head, mw_slice body) {
  flight *f = allocate(sizeof *f + head.size + body.size);
  *f = (flight){.arrives_at = now + between(0, latency), .route = from->route};
  f->size = head.size + body.size;
  memcpy(f->bytes, head.data, head.size);
  if (body.size) memcpy(f->bytes + head.size, body.data, body.size);
  mw_list_add(&from->peer->arriving, &f->link);
}

static bool send_frame(mw_transport *transport, mw_route route, mw_slice head, mw_slice body) {
  end *e = MW_OWNER(transport, end, transport);
  uint32_t unacknowledged = e->link.numbered - e->link.acknowledged;
  CHECK(head.size == HEAD && body.size <= FULL_BODY && unacknowledged <= MW_LINK_MOST_FRAMES);
  if (unacknowledged > transport->window) {
    SEEN("a burst past the window");
    uint64_t before_last = e->link.frames[(e->link.numbered - 1) % MW_LINK_MOST_FRAMES].end;
    CHECK(e->link.bursts && before_last - e->link.confirmed <= 64 << 10);
  }
  if (unacknowledged == transport->window && unacknowledged == 1) SEEN("a full window of 1");
  if (unacknowledged == 32) SEEN("a full window of 32");
  if (chance(refusing)) {
    SEEN("a frame refused");
    e->writable_at = now + between(0, 0.1);
    return false;
  }
  bool bare = head.data[KIND_AT] == 0;
  if (bare && now >= e->last_sent + e->heartbeat) SEEN("a heartbeat");
  CHECK(!bare || transport->window > 1 || now >= e->last_sent + e->heartbeat);
  uint32_t number = (uint32_t)mw_load_fixed(head.data + NUMBER_AT, 4);
  if (!bare && number == e->highest_sent + 1) {
    e->highest_sent = number;
  } else if (!bare) {
    SEEN("a frame resent");
    CHECK(!flawless);
  }
  e->last_sent = now;
  e->frames++;
  /* Only the listener, whose window is 1, has to know a route. */
  if (chance(dropping) || (transport->window == 1 && route != e->peer->route)) {
    SEEN("a frame dropped");
    return true;
  }
  launch(e, head, body);
  if (!chance(repeating)) return true;
  SEEN("a frame repeated");
  launch(e, head, body);
  return true;
}

/* A packet is the next of the peer's messages, whole. */
static void check_packet(end *from, mw_slice packet) {
  if (packet.size > FULL_BODY) SEEN("a packet of several frames");
  if (packet.size == FULL_BODY) SEEN("a packet of exactly one frame");
  from->bytes_delivered += packet.size;
  for (mw_reader in = mw_read(packet); mw_left(&in) > 0;) {
    CHECK(from->delivered < from->written);
    mw_slice expected = from->messages[from->delivered++], got = mw_get(&in, expected.size);
    CHECK(!in.failed && memcmp(got.data, expected.data, got.size) == 0);
  }
}

static void offer_malformed(end *e, const flight *f) {
  SEEN("a malformed frame");
  uint8_t head[HEAD];
  memcpy(head, f->bytes, HEAD);
  size_t size = chance(0.5) ? HEAD : below(HEAD);
  head[KIND_AT] = (uint8_t)(3 + below(253));
  CHECK(!mw_link_receive(&e->link, &(mw_frame){.bytes = {head, size}}, now).valid);
}

static double next_arrival(const end *e) {
  const flight *f = MW_FIRST(&e->arriving, flight, link);
  return f ? f->arrives_at : INFINITY;
}

static void turn(end *e) {
  MW_EACH(f, &e->arriving, flight, link) {
    if (f->arrives_at > now) break;
    mw_frame frame = {.bytes = {f->bytes, f->size}, .route = f->route};
    unsigned version;
    CHECK(mw_link_session_of(&frame, &version) == SESSION && version == MW_LINK_VERSION);
    if (chance(0.01)) offer_malformed(e, f);
    mw_delivery delivery = mw_link_receive(&e->link, &frame, now);
    CHECK(delivery.valid);
    check_packet(e->peer, delivery.bytes);
    mw_list_remove(&f->link);
    free(f);
  }
  e->due = mw_link_flush(&e->link, now, e->heartbeat);
  if (e->link.blocked) e->due = fmin(e->due, e->writable_at);
  CHECK(e->due > now && !mw_link_broken(&e->link));
  CHECK(e->link.blocked || e->due <= e->last_sent + e->heartbeat);
  CHECK(!mw_link_drained(&e->link) || e->delivered == e->written);
  if (e->link.confirmed > e->bytes_delivered) SEEN("part of a packet confirmed");
  CHECK(e->link.delivered <= e->bytes_delivered);
  CHECK(!mw_link_drained(&e->link) || e->link.delivered == e->bytes_delivered);
}

static void run(end ends[2], double seconds) {
  double until = now + seconds;
  for (unsigned steps = 0;; steps++) {
    double due[2];
    for (int i = 0; i < 2; i++) due[i] = fmin(ends[i].due, next_arrival(&ends[i]));
    int first = due[1] < due[0];
    now = fmax(now, fmin(due[first], until));
    if (due[first] > until) return;
    CHECK(steps < MOST_STEPS);
    turn(&ends[first]);
  }
}

static void write_message(end *e, bool large) {
  static const size_t large_sizes[] = {FULL_BODY - 1, FULL_BODY, FULL_BODY + 1,
                                       (size_t)2 * FULL_BODY, 3 * FULL_BODY + 17};
  size_t size = large ? PICK(large_sizes) : 1 + below(300);
  mw_slice message = {pattern + below(PATTERN_BYTES - size), size};
  e->messages[e->written++] = message;
  mw_put(&e->link.out, message.data, message.size);
  CHECK(!mw_link_drained(&e->link));
  e->due = now;
}

static void open_ends(end ends[2]) {
  uint32_t number = chance(0.3) ? UINT32_MAX - below(20) : 0;
  for (int i = 0; i < 2; i++) {
    end *e = &ends[i];
    e->transport = (mw_transport){.send = send_frame,
                                  .largest = MW_FRAME_MAX,
                                  .patience = 0.25,
                                  .window = i == 0 && chance(0.6) ? 1 : 32};
    e->peer = &ends[1 - i];
    e->route = 1;
    e->heartbeat = i == 1 && chance(0.5) ? 2 : INFINITY;
    mw_list_init(&e->arriving);
    mw_link_open(&e->link, &e->transport, SESSION);
    e->link.route = 1;
    e->link.bursts = chance(0.3);
    e->highest_sent = number;
    e->link.acknowledged = e->link.transmitted = e->link.numbered = e->link.received = number;
  }
}

static void converse(end ends[2]) {
  static const double gaps[] = {0, 0.001, 0.02, 0.5};
  double gap = PICK(gaps), large = chance(0.1) ? 0.03 : 0, bias = between(0, 1);
  uint32_t first_number = ends[1].link.numbered;
  for (unsigned left = 1 + below(MOST_MESSAGES); left > 0; left--) {
    end *e = &ends[chance(bias)];
    write_message(e, chance(large));
    if (chance(0.7)) run(ends, between(0, gap));
    /* It takes a frame from the dialler to tell the listener of a reconnection. */
    if (ends[1].heartbeat < INFINITY && chance(0.01)) {
      SEEN("a new route");
      ends[1].route++;
      flawless = false;
    }
  }
  if (ends[1].link.numbered < first_number) SEEN("frame numbers wrapping round");
}

static void run_conversation(void) {
  static const double rates[] = {0, 0, 0.05, 0.4}, latencies[] = {1e-4, 0.01, 0.4};
  now = 0;
  latency = PICK(latencies);
  dropping = PICK(rates);
  refusing = PICK(rates);
  repeating = PICK(rates);
  flawless = dropping == 0 && refusing == 0 && latency < 0.1;
  end ends[2] = {0};
  open_ends(ends);
  converse(ends);
  run(ends, between(0, 20));
  dropping = refusing = 0;
  run(ends, 60);
  unsigned frames = ends[0].frames;
  run(ends, 10);
  CHECK(ends[0].frames == frames); /* with no heartbeat and nothing to say, it is silent */
  for (end *e = ends; e < ends + 2; e++) {
    CHECK(e->delivered == e->written && mw_link_drained(&e->link) && e->link.out.size == 0);
    mw_link_close(&e->link);
    MW_EACH(f, &e->arriving, flight, link) free(f);
  }
}

int main(int argc, char **argv) {
  for (size_t i = 0; i < PATTERN_BYTES; i += 8) mw_store_fixed(pattern + i, random_bits(), 8);
  return run_suite(argc, argv, (suite){run_conversation, 1000, CASES});
}
