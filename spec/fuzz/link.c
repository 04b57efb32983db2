/* Two ends of a link, with the input as the network between them. Until it forges a frame, each end
 * must get just what the other wrote, in whole packets, and in the end all of it.
 *
 *   input = settings:u8 step*, where a step's lowest bit chooses the end */
#include "net/link.h"

#include <math.h>

#include "base/map.h"
#include "fuzz.h"
#include "wire.h"

enum { WRITE, FLUSH, PASS, LOSE, REPEAT, WAIT, BLOCK, RECONNECT, ALTER, FORGE, STEPS };
enum { SESSION = 7, SMALL_FRAME = 18 + 24, MOST_ROUNDS = 20000, END_OF_MESSAGE = 0 };

typedef struct {
  wire *wire;
  mw_link link;
  uint64_t written, read;
} end;

static bool is_forged;

static uint8_t byte_at(uint64_t offset) { return (uint8_t)mw_mix(offset) | 1; }

static void receive(end *e, const mw_frame *frame) {
  unsigned version;
  bool is_ours = mw_link_session_of(frame, &version) == SESSION && version == MW_LINK_VERSION;
  if (mw_link_is_opening(frame)) reach("opening");
  mw_delivery packet = mw_link_receive(&e->link, frame, fake_time);
  if (!packet.valid) reach("invalid");
  CHECK(is_forged || (is_ours && packet.valid));
  for (size_t i = 0; i < packet.bytes.size; i++, e->read++) {
    uint8_t byte = packet.bytes.data[i];
    bool may_go_on = i + 1 < packet.bytes.size && byte == byte_at(e->read);
    CHECK(may_go_on || byte == END_OF_MESSAGE || is_forged);
  }
  if (packet.bytes.size > SMALL_FRAME) reach("packet of parts");
}

static bool pass(end *from, end *to, unsigned times) {
  mw_frame frame;
  if (!take_sent(from->wire, &frame)) return false;
  while (times-- > 0) receive(to, &frame);
  free_copy(frame.bytes);
  return true;
}

static void forge(end *e, end *other, mw_reader *in, bool alters) {
  mw_frame frame = {0};
  if (alters && !take_sent(e->wire, &frame)) return;
  if (alters) {
    size_t at = mw_get_byte(in) % frame.bytes.size;
    ((uint8_t *)frame.bytes.data)[at] = (uint8_t)mw_get_byte(in);
  } else {
    frame.bytes = exact_copy(mw_get(in, mw_get_byte(in)));
  }
  is_forged = true;
  receive(other, &frame);
  free_copy(frame.bytes);
}

static void take_step(end *e, end *other, unsigned step, mw_reader *in) {
  bool is_lossy = !isinf(e->wire->transport.patience);
  switch (step) {
  case WRITE:
    for (unsigned left = mw_get_byte(in); left > 0; left--)
      mw_put_byte(&e->link.out, byte_at(e->written++));
    mw_put_byte(&e->link.out, END_OF_MESSAGE);
    e->written++;
    break;
  case FLUSH: CHECK(!isnan(mw_link_flush(&e->link, fake_time, 5))); break;
  case PASS: pass(e, other, 1); break;
  case LOSE: pass(e, other, is_lossy ? 0 : 1); break;
  case REPEAT: pass(e, other, 2); break;
  case WAIT: fake_time += mw_get_byte(in) / 32.0; break;
  case BLOCK: e->wire->is_full ^= true; break;
  case RECONNECT:
    mw_link_resend(&e->link, fake_time);
    mw_link_trim(&e->link);
    break;
  default:
    if (mw_get_byte(in) >= 0xc0) forge(e, other, in, step == ALTER);
  }
  const mw_link *link = &e->link;
  CHECK(link->delivered <= link->confirmed && link->confirmed <= link->framed);
  CHECK(link->framed <= e->written && mw_link_position(link) == e->written);
}

static void drain(end ends[2]) {
  for (int round = 0; ends[0].read < ends[1].written || ends[1].read < ends[0].written ||
                      !mw_link_drained(&ends[0].link) || !mw_link_drained(&ends[1].link);
       round++) {
    CHECK(round < MOST_ROUNDS);
    fake_time += 1;
    end *e = &ends[round & 1];
    e->wire->is_full = false;
    mw_link_flush(&e->link, fake_time, 5);
    while (pass(e, &ends[~round & 1], 1)) continue;
  }
  CHECK(ends[0].read == ends[1].written && ends[1].read == ends[0].written);
  reach("drained");
}

static void run(mw_slice input) {
  enum { MOST_STEPS = 400 };
  static const unsigned windows[] = {1, 2, 8, MW_LINK_MOST_FRAMES};
  mw_reader in = mw_read(input);
  unsigned settings = mw_get_byte(&in);
  end ends[2] = {{.wire = open_wire()}, {.wire = open_wire()}};
  for (unsigned i = 0; i < 2; i++) {
    mw_transport *transport = &ends[i].wire->transport;
    /* Two ends that both answer lazily do not occur. */
    transport->window = windows[(settings >> 2 * i & 3) | i];
    transport->largest = SMALL_FRAME;
    if (settings & 0x10) transport->patience = INFINITY;
    mw_link_open(&ends[i].link, transport, SESSION);
    ends[i].link.bursts = settings & 0x20;
    if (settings & 0x40) /* so that numbers wrap around */
      ends[i].link.acknowledged = ends[i].link.transmitted = ends[i].link.numbered =
          ends[i].link.received = UINT32_MAX - 3;
  }
  is_forged = false;
  for (int i = 0; i < MOST_STEPS && mw_left(&in) > 0; i++) {
    unsigned step = mw_get_byte(&in);
    take_step(&ends[step & 1], &ends[~step & 1], step / 2 % STEPS, &in);
  }
  if (!is_forged) drain(ends);
  for (int i = 0; i < 2; i++) {
    mw_link_close(&ends[i].link);
    ends[i].wire->transport.close(&ends[i].wire->transport);
  }
}

static void prepare(void) { add_random_seeds(40, 100); }

const target LINK = {"link", prepare, run, 4000,
                     (const char *[]){"opening", "packet of parts", "invalid", "drained", NULL}};
