#include "net/gate.h"

#include <errno.h>
#include <sodium.h>
#include <stdlib.h>

#include "base/memory.h"

/* Replayed greetings must cost neither memory without end nor a whole turn. */
enum { MOST_UNPROVEN = 8192, MOST_STRAYS_A_CALL = 64 };

typedef struct {
  mw_list link; /* while it is unproven */
  mw_route route;
  mw_cipher cipher;
  mw_handshake answer;
} connection;

static mw_gate *gate_of(mw_transport *self) { return MW_OWNER(self, mw_gate, transport); }

static bool is_proven(const connection *c) { return mw_list_empty(&c->link); }

static void unlist(mw_gate *gate, connection *c) {
  gate->unproven_count -= !is_proven(c);
  mw_list_remove(&c->link);
}

static void discard(connection *c) {
  sodium_memzero(c, sizeof *c);
  free(c);
}

void mw_gate_forget(mw_gate *gate, mw_route route) {
  connection *c = route ? mw_map_get(&gate->connections, route) : NULL;
  if (!c) return;
  unlist(gate, c);
  mw_map_remove(&gate->connections, route);
  discard(c);
}

static bool say(mw_gate *gate, mw_route route, mw_slice bytes) {
  gate->bytes_sent += bytes.size;
  gate->frames_sent++;
  bool sent = gate->outer->send(gate->outer, route, bytes, mw_text(""));
  gate->transport.pause = gate->outer->pause;
  return sent;
}

static void deny(mw_gate *gate, mw_route route, uint8_t why) {
  say(gate, route, (mw_slice){&why, 1});
}

/* NULL if no connection comes of it. */
static connection *admit(mw_gate *gate, const mw_frame *greeting) {
  uint32_t version = mw_handshake_version(greeting->bytes);
  bool known = gate->knows(gate, mw_handshake_number(greeting->bytes));
  connection *c = mw_calloc(1, sizeof *c);
  if (!c) return NULL;
  bool agreed =
      mw_cipher_answer(&c->cipher, &gate->key, greeting->bytes, gate->version, known, &c->answer);
  if (agreed && version != gate->version) {
    say(gate, greeting->route, mw_handshake_bytes(&c->answer));
    gate->refused(gate, version);
  } else if (agreed && mw_map_set(&gate->connections, greeting->route, c)) {
    c->route = greeting->route;
    mw_list_add(&gate->unproven, &c->link);
    if (++gate->unproven_count > MOST_UNPROVEN)
      mw_gate_forget(gate, MW_FIRST(&gate->unproven, connection, link)->route);
    return c;
  }
  discard(c);
  return NULL;
}

/* A route keeps its first handshake, so no greeting can disturb a connection. */
static void on_greeting(mw_gate *gate, const mw_frame *frame, const connection *c) {
  if (frame->bytes.size != MW_HANDSHAKE_BYTES || (c && is_proven(c))) return;
  if (!mw_cipher_is_greeting(&gate->key, frame->bytes)) {
    deny(gate, frame->route, MW_WRONG_KEY);
    gate->refused(gate, 0);
    return;
  }
  if (!c) c = admit(gate, frame);
  if (c) say(gate, frame->route, mw_handshake_bytes(&c->answer));
}

static bool take(mw_gate *gate, const mw_frame *frame, mw_slice *bytes) {
  connection *c = mw_map_get(&gate->connections, frame->route);
  unsigned kind = mw_kind_of(frame->bytes);
  if (kind == MW_GREETING) on_greeting(gate, frame, c);
  if (kind == MW_SEALED && !c) deny(gate, frame->route, MW_UNKNOWN);
  if (!c || !mw_cipher_open(&c->cipher, &gate->bench, frame->bytes, bytes)) return false;
  unlist(gate, c);
  gate->bytes_received += frame->bytes.size;
  gate->frames_received++;
  return true;
}

static bool receive_frame(mw_transport *self, mw_frame *frame) {
  mw_gate *gate = gate_of(self);
  bool found = false;
  mw_frame raw;
  for (int i = 0; !found && i < MOST_STRAYS_A_CALL && gate->outer->receive(gate->outer, &raw);
       i++) {
    *frame = (mw_frame){.route = raw.route};
    found = raw.route && take(gate, &raw, &frame->bytes);
    gate->outer->release(&raw);
  }
  self->pause = gate->outer->pause;
  return found;
}

static bool send_frame(mw_transport *self, mw_route route, mw_slice head, mw_slice body) {
  mw_gate *gate = gate_of(self);
  connection *c = route ? mw_map_get(&gate->connections, route) : NULL;
  mw_slice sealed = c ? mw_cipher_seal(&c->cipher, &gate->bench, head, body) : mw_text("");
  return sealed.size == 0 || say(gate, route, sealed);
}

static void release_frame(mw_frame *frame) { (void)frame; }

static void close_gate(mw_transport *self) {
  mw_gate *gate = gate_of(self);
  gate->outer->close(gate->outer);
  MW_EACH_SLOT(slot, &gate->connections) discard(slot->pointer);
  mw_map_free(&gate->connections);
  mw_workbench_free(&gate->bench);
  sodium_memzero(&gate->key, sizeof gate->key);
}

int mw_gate_open(mw_gate *gate, const char *address) {
  const char *folder = mw_files_folder(address);
  gate->outer = folder ? mw_files_listen(folder) : mw_nanomsg_listen(address);
  if (!gate->outer) return errno;
  mw_list_init(&gate->unproven);
  gate->transport = *gate->outer;
  gate->transport.send = send_frame;
  gate->transport.receive = receive_frame;
  gate->transport.release = release_frame;
  gate->transport.close = close_gate;
  gate->transport.largest -= MW_SEAL_BYTES;
  return 0;
}

void mw_gate_follow(mw_gate *gate, mw_link *link, const mw_frame *frame, double now) {
  if (link && link->route == frame->route) return;
  mw_gate_forget(gate, link ? link->route : frame->route);
  if (link) mw_link_resend(link, now);
}
