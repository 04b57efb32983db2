/* The transport within one thread: each end has a list of the frames sent to it. */
#include <math.h>
#include <stdlib.h>

#include "base/list.h"
#include "base/memory.h"
#include "net/transport.h"

enum { MOST_UNREAD = 32 };

typedef struct {
  mw_list link;
  mw_route route;
  size_t size;
  uint8_t bytes[];
} letter;

typedef struct endpoint {
  mw_transport base;
  mw_list letters;
  unsigned unread;
  mw_list diallers, link;
  struct endpoint *listener; /* NULL for a listener, or once it has closed */
  mw_route route;            /* for a listener, the last one given out */
} endpoint;

static endpoint *addressee(endpoint *from, mw_route route) {
  MW_EACH(end, &from->diallers, endpoint, link) {
    if (end->route == route) return end;
  }
  return from->listener;
}

static bool send_frame(mw_transport *self, mw_route route, mw_slice head, mw_slice body) {
  endpoint *from = (endpoint *)self, *to = addressee(from, route);
  letter *sent =
      to && to->unread < MOST_UNREAD ? mw_malloc(sizeof *sent + head.size + body.size) : NULL;
  if (!sent) return !to;
  sent->route = from->route;
  sent->size = head.size + body.size;
  memcpy(sent->bytes, head.data, head.size);
  if (body.size) memcpy(sent->bytes + head.size, body.data, body.size);
  mw_list_add(&to->letters, &sent->link);
  to->unread++;
  return true;
}

static bool receive_frame(mw_transport *self, mw_frame *frame) {
  letter *first = MW_FIRST(&((endpoint *)self)->letters, letter, link);
  if (!first) return false;
  mw_list_remove(&first->link);
  ((endpoint *)self)->unread--;
  *frame = (mw_frame){{first->bytes, first->size}, first->route, first};
  return true;
}

static void release_frame(mw_frame *frame) { free(frame->memory); }

static void close_endpoint(mw_transport *self) {
  endpoint *end = (endpoint *)self;
  MW_EACH(unread, &end->letters, letter, link) free(unread);
  MW_EACH(dialler, &end->diallers, endpoint, link) {
    dialler->listener = NULL;
    mw_list_remove(&dialler->link);
  }
  mw_list_remove(&end->link);
  free(end);
}

mw_transport *mw_inline_listen(void) {
  endpoint *end = mw_calloc(1, sizeof *end);
  if (!end) return NULL;
  end->base = (mw_transport){.send = send_frame,
                             .receive = receive_frame,
                             .release = release_frame,
                             .close = close_endpoint,
                             .read_fd = -1,
                             .write_fd = -1,
                             .largest = MW_FRAME_MAX,
                             .patience = INFINITY,
                             .pause = INFINITY};
  mw_list_init(&end->letters);
  mw_list_init(&end->diallers);
  mw_list_init(&end->link);
  return &end->base;
}

mw_transport *mw_inline_dial(mw_transport *listener) {
  endpoint *end = (endpoint *)mw_inline_listen();
  if (!end) return NULL;
  end->listener = (endpoint *)listener;
  end->route = ++end->listener->route;
  mw_list_add(&end->listener->diallers, &end->link);
  return &end->base;
}
