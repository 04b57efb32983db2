#include "wire.h"

#include <math.h>
#include <stdlib.h>

#include "fuzz.h"

typedef struct {
  mw_list link;
  mw_frame frame;
} letter;

wire *listening, *dialling;
mw_transport *(*open_address)(const char *address, bool listens);

static void push(mw_list *list, mw_route route, mw_slice head, mw_slice body) {
  letter *l = malloc(sizeof *l);
  uint8_t *bytes = malloc(head.size + body.size);
  CHECK(l && bytes);
  if (head.size > 0) memcpy(bytes, head.data, head.size);
  if (body.size > 0) memcpy(bytes + head.size, body.data, body.size);
  l->frame = (mw_frame){.bytes = {bytes, head.size + body.size}, .route = route};
  mw_list_add(list, &l->link);
}

static bool pop(mw_list *list, mw_frame *frame) {
  letter *first = MW_FIRST(list, letter, link);
  if (!first) return false;
  *frame = first->frame;
  mw_list_remove(&first->link);
  free(first);
  return true;
}

bool take_sent(wire *w, mw_frame *frame) { return w && pop(&w->sent, frame); }

void deliver(wire *w, mw_route route, mw_slice bytes) {
  if (w) push(&w->arrived, route, bytes, mw_text(""));
}

static bool send_frame(mw_transport *self, mw_route route, mw_slice head, mw_slice body) {
  wire *w = (wire *)self;
  CHECK(head.size + body.size <= self->largest);
  if (!w->is_full) push(&w->sent, route, head, body);
  return !w->is_full;
}

static bool receive_frame(mw_transport *self, mw_frame *frame) {
  return pop(&((wire *)self)->arrived, frame);
}

static void release_frame(mw_frame *frame) { free_copy(frame->bytes); }

static void clear(mw_list *list) {
  MW_EACH(each, list, letter, link) {
    release_frame(&each->frame);
    free(each);
  }
}

static void close_wire(mw_transport *self) {
  wire *w = (wire *)self;
  clear(&w->sent);
  clear(&w->arrived);
  if (w == listening) listening = NULL;
  if (w == dialling) dialling = NULL;
  free(w);
}

wire *open_wire(void) {
  wire *w = calloc(1, sizeof *w);
  CHECK(w);
  w->transport = (mw_transport){.send = send_frame,
                                .receive = receive_frame,
                                .release = release_frame,
                                .close = close_wire,
                                .read_fd = -1,
                                .write_fd = -1,
                                .window = 8,
                                .largest = MW_REMOTE_FRAME_MAX,
                                .patience = 1,
                                .pause = INFINITY};
  mw_list_init(&w->sent);
  mw_list_init(&w->arrived);
  return w;
}

static mw_transport *open_as(wire **role, const char *address) {
  if (open_address) return open_address(address, role == &listening);
  *role = open_wire();
  return &(*role)->transport;
}

WRAP(mw_nanomsg_listen);
mw_transport *wrap_mw_nanomsg_listen(const char *address) { return open_as(&listening, address); }

WRAP(mw_files_listen);
mw_transport *wrap_mw_files_listen(const char *folder) { return open_as(&listening, folder); }

WRAP(mw_nanomsg_dial);
mw_transport *wrap_mw_nanomsg_dial(const char *address) { return open_as(&dialling, address); }

WRAP(mw_files_dial);
mw_transport *wrap_mw_files_dial(const char *folder) { return open_as(&dialling, folder); }
