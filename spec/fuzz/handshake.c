/* A real gate and a real dialler, with the input as the network between them. It may lose, repeat,
 * reroute, alter and invent frames, and mend a handshake's tag. Neither end may ever deliver
 * anything but what the other has sent, and that once; with another key or version, nothing. When
 * the meddling ends they must connect.
 *
 *   input = settings:u8 step*, where a step's lowest bit chooses the direction */
#include <sodium.h>

#include "base/map.h"
#include "fuzz.h"
#include "net/dialler.h"
#include "net/gate.h"
#include "wire.h"

enum { SEEK, SEND, PASS, LOSE, REPLAY, ALTER, MEND, INVENT, SEAL, FORGET, STEPS };
enum { UP, DOWN, VERSION = 2, SESSION = 7, MOST_STEPS = 48, MOST_HEARD = 256 };
enum { SERIAL = 4, LARGEST = 80 << 10, TAG_AT = MW_HANDSHAKE_BYTES - MW_TAG_BYTES };

static struct {
  mw_gate gate;
  mw_dialler dialler;
  bool is_stranger;
  mw_route route; /* of the dialler's latest try */
  mw_slice heard[MOST_HEARD];
  unsigned heard_count;
  struct {
    mw_slice body;
    bool is_awaited[2];
  } sent[MOST_HEARD];
  uint32_t sent_count, delivered;
} net;

/* The first half is compressible. */
static uint8_t text[2 * LARGEST];

static bool knows(mw_gate *gate, uint64_t session) {
  return session == SESSION && gate->frames_received > 0;
}

static void refused(mw_gate *gate, uint32_t version) {
  CHECK(version != gate->version);
  reach(version ? "wrong version" : "wrong key");
}

static mw_transport *sender(unsigned way) {
  return way == UP ? &net.dialler.transport : &net.gate.transport;
}

static void receive(unsigned way, bool is_anything_right) {
  mw_transport *to = sender(!way);
  for (mw_frame frame; to->receive(to, &frame); to->release(&frame)) {
    CHECK(!net.is_stranger && frame.bytes.size <= MW_REMOTE_FRAME_MAX);
    if (is_anything_right) continue;
    mw_reader in = mw_read(frame.bytes);
    uint64_t serial = mw_get_fixed(&in, SERIAL);
    CHECK(!in.failed && serial < net.sent_count && net.sent[serial].is_awaited[way]);
    CHECK(mw_slice_equals(mw_get_rest(&in), net.sent[serial].body));
    net.sent[serial].is_awaited[way] = false;
    net.delivered++;
    reach(way == UP ? "up" : "down");
  }
}

static void seek(void) {
  double last_try = net.dialler.next_try_at;
  mw_dial_event event = mw_dialler_seek(&net.dialler, SESSION, fake_time);
  net.route += net.dialler.next_try_at != last_try;
  if (event) reach(event == MW_DIAL_NEW ? "connected" : "resumed");
}

static void arrive(unsigned way, mw_route route, mw_slice frame, bool is_anything_right) {
  deliver(way == UP ? listening : dialling, route, frame);
  if (way == DOWN && dialling && &dialling->transport != net.dialler.outer) seek();
  receive(way, is_anything_right);
}

static bool pass(unsigned way, bool is_lost) {
  mw_frame frame;
  if (!take_sent(way == UP ? dialling : listening, &frame)) return false;
  CHECK(net.heard_count < MOST_HEARD);
  net.heard[net.heard_count++] = frame.bytes;
  if (!is_lost) arrive(way, net.route, frame.bytes, false);
  return true;
}

static void send_text(unsigned way, unsigned choice) {
  static const size_t sizes[] = {0, 1, 40, 300, 4096, 5000, 9000, LARGEST};
  mw_slice body = {text + (choice & 8 ? LARGEST : 0), sizes[choice & 7]};
  uint8_t head[SERIAL];
  mw_store_fixed(head, net.sent_count, SERIAL);
  net.sent[net.sent_count].body = body;
  net.sent[net.sent_count++].is_awaited[way] = true;
  sender(way)->send(sender(way), net.route, (mw_slice){head, SERIAL}, body);
}

static mw_slice recall(mw_reader *in) {
  unsigned back = mw_get_byte(in);
  return net.heard_count ? net.heard[net.heard_count - 1 - back % net.heard_count] : mw_text("");
}

static void meddle(unsigned way, unsigned step, mw_reader *in) {
  mw_route route = net.route + mw_get_byte(in) % 4 - 1;
  mw_slice frame = exact_copy(step == INVENT ? mw_get(in, mw_get_byte(in)) : recall(in));
  uint8_t *bytes = (uint8_t *)frame.data;
  if ((step == ALTER || step == MEND) && frame.size > 0) {
    size_t at = mw_get_byte(in) % frame.size;
    mw_slice patch = mw_get(in, mw_get_byte(in) % 33);
    memcpy(bytes + at, patch.data, patch.size < frame.size - at ? patch.size : frame.size - at);
    if (patch.size == 0) frame.size = at;
  }
  if (step == MEND && frame.size == MW_HANDSHAKE_BYTES && !net.is_stranger)
    mw_secret_tag(&net.gate.key, "mw handshake", (mw_slice){bytes, TAG_AT},
                  way == UP ? mw_text("") : recall(in), bytes + TAG_AT);
  arrive(way, route, frame, false);
  free_copy(frame);
}

/* As a holder of the connection's key may: any bytes, which need not inflate. */
static void seal(unsigned way, mw_slice plain) {
  enum { COUNTED = 9 };
  mw_cipher *cipher = &net.dialler.cipher;
  if (!net.dialler.outer) return;
  uint8_t frame[MW_SEAL_BYTES + UINT8_MAX] = {MW_SEALED}, nonce[12] = {0};
  uint64_t counter = way == UP ? ++cipher->sent : cipher->received + 1;
  mw_store_fixed(frame + 1, counter, 8);
  mw_store_fixed(nonce, counter, 8);
  unsigned long long size;
  crypto_aead_chacha20poly1305_ietf_encrypt(
      frame + COUNTED, &size, plain.data, plain.size, NULL, 0, NULL, nonce,
      (way == UP ? cipher->sending : cipher->receiving).bytes);
  arrive(way, net.route, (mw_slice){frame, COUNTED + (size_t)size}, true);
  reach("sealed by hand");
}

static void take_step(unsigned way, unsigned step, mw_reader *in) {
  switch (step) {
  case SEEK:
    fake_time += way == UP ? 1 : 11;
    seek();
    break;
  case SEND: send_text(way, mw_get_byte(in)); break;
  case PASS:
  case LOSE: pass(way, step == LOSE); break;
  case SEAL: seal(way, mw_get(in, mw_get_byte(in))); break;
  case FORGET: mw_gate_forget(&net.gate, net.route - way); break;
  default: meddle(way, step, in);
  }
}

static void recover(void) {
  mw_dialler_rest(&net.dialler);
  while (pass(DOWN, true)) continue;
  fake_time += 11;
  net.route += 4;
  seek();
  CHECK(pass(UP, false) && pass(DOWN, false));
  CHECK(mw_dialler_is_refused(&net.dialler) == net.is_stranger);
  uint32_t before = net.delivered;
  for (unsigned way = UP; way <= DOWN; way++) {
    send_text(way, 2);
    pass(way, false);
  }
  CHECK(net.delivered - before == (net.is_stranger ? 0 : 2));
}

static void run(mw_slice input) {
  mw_reader in = mw_read(input);
  unsigned settings = mw_get_byte(&in);
  memset(&net, 0, sizeof net);
  net.gate = (mw_gate){.key = {{1}}, .version = VERSION, .knows = knows, .refused = refused};
  net.dialler = (mw_dialler){.key = {{1, settings == 1}}, .version = VERSION + (settings == 2)};
  net.is_stranger = settings == 1 || settings == 2;
  CHECK(mw_gate_open(&net.gate, "tcp://wire") == 0);
  mw_dialler_open(&net.dialler);
  mw_dialler_add(&net.dialler, "tcp://wire", "the wire", false);
  for (int i = 0; i < MOST_STEPS && mw_left(&in) > 0; i++) {
    unsigned step = mw_get_byte(&in);
    take_step(step & 1, step / 2 % STEPS, &in);
    CHECK(!net.is_stranger || !net.dialler.outer);
  }
  recover();
  sender(UP)->close(sender(UP));
  sender(DOWN)->close(sender(DOWN));
  while (net.heard_count > 0) free_copy(net.heard[--net.heard_count]);
}

#define CONNECT 2 * SEEK, 2 * PASS + UP, 2 * PASS + DOWN
#define TALK(way, choice) 2 * SEND + (way), choice, 2 * PASS + (way)
#define SEED(...)                                                                                  \
  add_seed((mw_slice){(const uint8_t[]){__VA_ARGS__}, sizeof(uint8_t[]){__VA_ARGS__}})

static void prepare(void) {
  randombytes_buf(text + LARGEST, LARGEST);
  for (uint8_t settings = 0; settings <= 2; settings++)
    SEED(settings, CONNECT, TALK(UP, 2), TALK(DOWN, 4), 2 * REPLAY, 1, 1);
  SEED(0, CONNECT, TALK(UP, 7), TALK(DOWN, 15), 2 * FORGET, TALK(UP, 1), 2 * PASS + DOWN, CONNECT);
  SEED(0, CONNECT, 2 * ALTER, 2, 1, 20, 1, 0xff, 2 * MEND, 2, 2, 5, 1, 0xff);
  /* A frame of zstd that holds one byte, 100 times. */
  SEED(0, CONNECT, 2 * SEAL, 11, 1, 0x28, 0xb5, 0x2f, 0xfd, 0x20, 100, 0x23, 3, 0, 'x');
  add_random_seeds(8, 40);
}

const target HANDSHAKE = {"handshake", prepare, run, 1000,
                          (const char *[]){"connected", "resumed", "up", "down", "wrong key",
                                           "wrong version", "sealed by hand", NULL}};
