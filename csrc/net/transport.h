/* A transport moves frames between one listening end and the ends that dial it. It keeps their
 * order and never alters one, but may lose any unless it says otherwise. Calls need the owner's
 * lock. */
#ifndef MW_NET_TRANSPORT_H
#define MW_NET_TRANSPORT_H

#include "base/bytes.h"

/* Between hosts a frame is smaller, so that even on a slow link one arrives every few seconds. */
enum { MW_FRAME_MAX = (1 << 20) + (64 << 10), MW_REMOTE_FRAME_MAX = 256 << 10 };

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
  /* Optional, for a listener: the dialler with this route is taken for dead. */
  void (*forget)(mw_transport *self, mw_route route);
  void (*close)(mw_transport *self);
  /* Optional: whether a frame has come, or room for a refused one. It makes no system call. */
  bool (*has_news)(mw_transport *self);
  /* With it: only after this does `read_fd` tell of such news. False if there is some already. */
  bool (*prepare_to_sleep)(mw_transport *self);
  int read_fd, write_fd; /* -1 where there is nothing to wait for */
  unsigned window;       /* how many frames may be unacknowledged, if any can be lost */
  size_t largest;        /* frame; at most MW_FRAME_MAX */
  double patience;       /* before a frame is first taken for lost; infinite if none ever is */
  double pause;          /* with no `read_fd`: how long to leave between looks, at present */
  bool is_cut;           /* for a dialler: the listener seems to have closed */
  bool is_crowded;       /* no CPU is free to spin on. A listener's owner sets it for both ends. */
};

/* Comes before a sleep on its descriptors, which false forbids. Accepts NULL. */
static inline bool mw_transport_may_sleep(mw_transport *transport) {
  return !transport || !transport->prepare_to_sleep || transport->prepare_to_sleep(transport);
}

/* These return NULL on failure, with the cause in errno. */
/* An address is "ipc://PATH" or "tcp://HOST:PORT", whose host is a number, for IPv6 in brackets. */
mw_transport *mw_nanomsg_listen(const char *address);
mw_transport *mw_nanomsg_dial(const char *address);
/* Through a folder that both ends can write. A listener fails with EADDRINUSE if it has another. */
mw_transport *mw_files_listen(const char *folder);
mw_transport *mw_files_dial(const char *folder);

/* Through shared memory. A listener fails where the system has none to give. */
mw_transport *mw_shm_listen(void);
/* Makes room for one dialler until its route, or 0 on failure, is forgotten. The invitation is one
 * byte on a Unix socket, at whose other end the dialler finds it. */
mw_route mw_shm_invite(mw_transport *listener, int socket);
mw_transport *mw_shm_dial(int socket);

/* The folder in an address "files://FOLDER", or NULL for any other. */
static inline const char *mw_files_folder(const char *address) {
  static const char scheme[] = "files://";
  return strncmp(address, scheme, sizeof scheme - 1) == 0 ? address + sizeof scheme - 1 : NULL;
}

/* Both ends in one thread. They may be closed in any order. */
mw_transport *mw_inline_listen(void);
mw_transport *mw_inline_dial(mw_transport *listener);

#endif
