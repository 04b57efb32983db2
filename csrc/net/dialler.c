#include "net/dialler.h"

#include <errno.h>
#include <math.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"
#include "os/system.h"

/* Each address gets a head start over the next. A try is begun anew after a while, since TCP waits
 * ever longer between its own. */
static const double HEAD_START = 0.2, TRY_FOR = 10, TRY_AGAIN = 0.25, GREET_EVERY = 1;
enum { MOST_OVERHEARD = 32, MOST_STRAYS_A_CALL = 64 };

typedef struct {
  mw_list link;
  char *address, *label;
  char problem[128];
  bool overheard, refused;

  mw_transport *outer; /* while it is being tried */
  mw_handshake greeting;
  mw_secret own;
  double began_at, greet_at;
  bool blocked;
} target;

static mw_dialler *dialler_of(mw_transport *self) { return MW_OWNER(self, mw_dialler, transport); }

static void end_try(target *t) {
  if (t->outer) t->outer->close(t->outer);
  t->outer = NULL;
  sodium_memzero(&t->own, sizeof t->own);
}

static void drop(target *t) {
  end_try(t);
  mw_list_remove(&t->link);
  free(t->address);
  free(t->label);
  free(t);
}

void mw_dialler_add(mw_dialler *d, const char *address, const char *label, bool overheard) {
  size_t count = 0;
  target *oldest = NULL;
  MW_EACH(t, &d->targets, target, link) {
    if (strcmp(t->address, address) == 0) return;
    if (t->overheard && count++ == 0) oldest = t;
  }
  if (overheard && count >= MOST_OVERHEARD) drop(oldest);
  target *t = mw_calloc(1, sizeof *t);
  d->lacks_address |= !t;
  if (!t) return;
  *t = (target){.address = mw_strdup(address), .label = mw_strdup(label), .overheard = overheard};
  t->began_at = -INFINITY;
  mw_list_add(&d->targets, &t->link);
  if (t->address && t->label) return;
  d->lacks_address = true;
  drop(t);
}

void mw_dialler_add_all(mw_dialler *d, mw_slice addresses) {
  for (mw_reader in = mw_read(addresses); mw_left(&in) > 0 && !in.failed;) {
    const char *address = mw_get_text(&in), *label = mw_get_text(&in);
    if (!in.failed) mw_dialler_add(d, address, label, false);
  }
}

static void begin_try(mw_dialler *d, target *t, uint64_t session, double now) {
  const char *folder = mw_files_folder(t->address);
  t->outer = folder ? mw_files_dial(folder) : mw_nanomsg_dial(t->address);
  snprintf(t->problem, sizeof t->problem, "%s", t->outer ? "" : strerror(errno));
  t->refused = false;
  t->greeting = mw_cipher_greet(&d->key, d->version, session, &t->own);
  t->began_at = t->greet_at = now;
  d->next_try_at = now + HEAD_START;
}

static void adopt(mw_dialler *d, target *t, const mw_cipher *cipher) {
  if (d->outer) d->outer->close(d->outer);
  d->outer = t->outer;
  t->outer = NULL;
  d->cipher = *cipher;
  d->disowned = false;
  snprintf(d->label, sizeof d->label, "%s", t->label);
  d->transport.window = d->outer->window;
  d->transport.patience = d->outer->patience;
  d->transport.write_fd = d->outer->write_fd;
  mw_dialler_rest(d);
}

static mw_dial_event on_reply(mw_dialler *d, target *t, mw_slice reply) {
  mw_cipher cipher;
  mw_dial_event event = MW_DIAL_NOTHING;
  if (mw_kind_of(reply) == MW_WRONG_KEY) {
    t->refused = true;
    snprintf(t->problem, sizeof t->problem, "the master there has another key");
  } else if (!mw_cipher_accept(&cipher, &d->key, &t->greeting, &t->own, reply)) {
    return event;
  } else if (mw_handshake_version(reply) != d->version) {
    t->refused = true;
    snprintf(t->problem, sizeof t->problem,
             "the master there speaks protocol version %u, and this worker version %u",
             mw_handshake_version(reply), d->version);
  } else {
    event = mw_handshake_number(reply) ? MW_DIAL_RESUMED : MW_DIAL_NEW;
    adopt(d, t, &cipher);
  }
  sodium_memzero(&cipher, sizeof cipher);
  return event;
}

static mw_dial_event go_on(mw_dialler *d, target *t, double now) {
  mw_transport *outer = t->outer;
  if (now >= t->greet_at) {
    t->blocked = !outer->send(outer, 0, mw_handshake_bytes(&t->greeting), mw_text(""));
    if (!t->blocked) t->greet_at = now + GREET_EVERY;
  }
  mw_dial_event event = MW_DIAL_NOTHING;
  mw_frame frame;
  for (int i = 0; !event && i < MOST_STRAYS_A_CALL && outer->receive(outer, &frame); i++) {
    event = on_reply(d, t, frame.bytes);
    outer->release(&frame);
  }
  return event;
}

mw_dial_event mw_dialler_seek(mw_dialler *d, uint64_t session, double now) {
  target *idlest = NULL;
  MW_EACH(t, &d->targets, target, link) {
    if (t->outer && now >= t->began_at + TRY_FOR) end_try(t);
    if (!t->outer && (!idlest || t->began_at < idlest->began_at)) idlest = t;
  }
  if (idlest && now >= d->next_try_at && now >= idlest->began_at + TRY_AGAIN)
    begin_try(d, idlest, session, now);
  MW_EACH(t, &d->targets, target, link) {
    mw_dial_event event = t->outer ? go_on(d, t, now) : MW_DIAL_NOTHING;
    if (event) return event;
  }
  return MW_DIAL_NOTHING;
}

void mw_dialler_rest(mw_dialler *d) { MW_EACH(t, &d->targets, target, link) end_try(t); }

double mw_dialler_watch(const mw_dialler *d, mw_buf *fds) {
  double pause = d->outer ? d->outer->pause : INFINITY;
  if (d->outer) mw_watch(fds, d->outer->read_fd);
  MW_EACH(t, &d->targets, target, link) {
    if (!t->outer) continue;
    mw_watch(fds, t->outer->read_fd);
    if (t->blocked) mw_watch(fds, t->outer->write_fd);
    pause = fmin(pause, t->outer->pause);
  }
  return pause;
}

bool mw_dialler_is_refused(const mw_dialler *d) {
  MW_EACH(t, &d->targets, target, link) {
    if (!t->refused) return false;
  }
  return !mw_list_empty(&d->targets);
}

void mw_dialler_describe(const mw_dialler *d, mw_buf *text) {
  static const char SHORTAGE[] = "\n  not enough memory";
  if (d->lacks_address) mw_put(text, SHORTAGE, strlen(SHORTAGE));
  MW_EACH(t, &d->targets, target, link) {
    const char *parts[] = {"\n  ", t->label, ": ", *t->problem ? t->problem : "no answer"};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
      mw_put(text, parts[i], strlen(parts[i]));
  }
}

static bool send_frame(mw_transport *self, mw_route route, mw_slice head, mw_slice body) {
  mw_dialler *d = dialler_of(self);
  mw_slice sealed = d->outer ? mw_cipher_seal(&d->cipher, &d->bench, head, body) : mw_text("");
  return sealed.size == 0 || d->outer->send(d->outer, route, sealed, mw_text(""));
}

static bool receive_frame(mw_transport *self, mw_frame *frame) {
  mw_dialler *d = dialler_of(self);
  bool found = false;
  mw_frame raw;
  for (int i = 0; d->outer && !found && i < MOST_STRAYS_A_CALL && d->outer->receive(d->outer, &raw);
       i++) {
    *frame = (mw_frame){0};
    found = mw_cipher_open(&d->cipher, &d->bench, raw.bytes, &frame->bytes);
    if (found || mw_kind_of(raw.bytes) == MW_UNKNOWN) d->disowned = !found;
    d->outer->release(&raw);
  }
  if (d->outer && d->outer->is_cut) d->disowned = true;
  return found;
}

static void release_frame(mw_frame *frame) { (void)frame; }

static void close_dialler(mw_transport *self) {
  mw_dialler *d = dialler_of(self);
  MW_EACH(t, &d->targets, target, link) drop(t);
  if (d->outer) d->outer->close(d->outer);
  mw_workbench_free(&d->bench);
  sodium_memzero(d, sizeof *d);
}

void mw_dialler_open(mw_dialler *d) {
  mw_list_init(&d->targets);
  d->transport = (mw_transport){.send = send_frame,
                                .receive = receive_frame,
                                .release = release_frame,
                                .close = close_dialler,
                                .read_fd = -1,
                                .write_fd = -1,
                                .largest = MW_REMOTE_FRAME_MAX - MW_SEAL_BYTES};
}
