/* A transport moves frames between one listening end and the ends that dial it. It keeps their
 * order and never alters one, but may lose any. Calls need the owner's lock. */
#ifndef MW_NET_TRANSPORT_H
#define MW_NET_TRANSPORT_H

#include "base/bytes.h"

enum { MW_FRAME_MAX = (1 << 20) + (64 << 10) };

typedef struct mw_transport mw_transport;

/* How a listener reaches the sender of a frame. It changes when the sender reconnects. */
typedef uint64_t mw_route;

typedef struct {
  mw_slice bytes;
  mw_route route;
  void *memory;
} mw_frame;

struct mw_transport {
  /* Sends `head` and `body` as one frame. False means: try again when `write_fd` is readable. */
  bool (*send)(mw_transport *self, mw_route route, mw_slice head, mw_slice body);
  /* False if nothing has arrived. Otherwise the frame must be released. */
  bool (*receive)(mw_transport *self, mw_frame *frame);
  void (*release)(mw_frame *frame);
  void (*close)(mw_transport *self);
  int read_fd, write_fd; /* -1 where there is nothing to wait for */
  unsigned window;       /* how many frames may be unacknowledged */
};

/* These return NULL on failure, with the cause in errno. */
mw_transport *mw_nanomsg_listen(const char *address);
mw_transport *mw_nanomsg_dial(const char *address);

/* Both ends in one thread. They may be closed in any order. */
mw_transport *mw_inline_listen(void);
mw_transport *mw_inline_dial(mw_transport *listener);

#endif
