/* The transport over nanomsg: a raw REP socket listens and raw REQ sockets dial. A frame's route is
 * its protocol header, the pipe's id and then the four bytes that the dialler chose. */
#include <errno.h>
#include <math.h>
#include <nanomsg/nn.h>
#include <nanomsg/reqrep.h>
#include <nanomsg/tcp.h>
#include <stdlib.h>

#include "base/memory.h"
#include "net/transport.h"

/* A listener's send to a pipe that is still busy is dropped, and reports success. So it must wait
 * for each frame to be acknowledged. A dialler has real back-pressure. */
enum { LISTENER_WINDOW = 1, DIALLER_WINDOW = 32 };

typedef struct {
  mw_transport base;
  int socket;
  bool listening;
} endpoint;

/* One SP_HDR control message: a native size_t length, then the header. */
typedef struct {
  struct nn_cmsghdr message;
  size_t size;
  uint8_t header[sizeof(mw_route)];
} control;

_Static_assert(offsetof(control, size) == NN_CMSG_LEN(0), "the data follows the message header");

static bool send_frame(mw_transport *self, mw_route route, mw_slice head, mw_slice body) {
  endpoint *end = (endpoint *)self;
  control extra = {{sizeof extra, PROTO_SP, SP_HDR}, 4, {0x80}};
  if (end->listening) {
    extra.size = sizeof route;
    memcpy(extra.header, &route, sizeof route);
  }
  struct nn_iovec parts[] = {{(void *)head.data, head.size}, {(void *)body.data, body.size}};
  struct nn_msghdr message = {parts, body.size ? 2 : 1, &extra, sizeof extra};
  return nn_sendmsg(end->socket, &message, NN_DONTWAIT) >= 0 || nn_errno() != EAGAIN;
}

static bool receive_frame(mw_transport *self, mw_frame *frame) {
  endpoint *end = (endpoint *)self;
  union {
    control first;
    uint8_t room[2 * sizeof(control)];
  } extra = {0};
  struct nn_iovec part = {&frame->memory, NN_MSG};
  struct nn_msghdr message = {&part, 1, &extra, sizeof extra};
  int size = nn_recvmsg(end->socket, &message, NN_DONTWAIT);
  if (size < 0) return false;
  frame->bytes = (mw_slice){frame->memory, (size_t)size};
  memcpy(&frame->route, extra.first.header, sizeof frame->route);
  return true;
}

static void release_frame(mw_frame *frame) { nn_freemsg(frame->memory); }

static void close_endpoint(mw_transport *self) {
  endpoint *end = (endpoint *)self;
  while (end->socket >= 0 && nn_close(end->socket) < 0 && nn_errno() == EINTR) continue;
  free(end);
}

static bool set_option(const endpoint *end, int option, int value) {
  return nn_setsockopt(end->socket, NN_SOL_SOCKET, option, &value, sizeof value) == 0;
}

static bool get_fd(const endpoint *end, int option, int *fd) {
  size_t size = sizeof *fd;
  return nn_getsockopt(end->socket, NN_SOL_SOCKET, option, fd, &size) == 0;
}

/* IPv6 is allowed only for such an address, since nanomsg then aborts on one of IPv4. A header of
 * more than one hop would not fit a route. */
static bool set_up_tcp(const endpoint *end, const char *address) {
  int on = 1;
  return nn_setsockopt(end->socket, NN_TCP, NN_TCP_NODELAY, &on, sizeof on) == 0 &&
         set_option(end, NN_IPV4ONLY, !strchr(address, '[')) && set_option(end, NN_MAXTTL, 1) &&
         set_option(end, NN_RCVBUF, MW_FRAME_MAX);
}

static mw_transport *open_endpoint(const char *address, bool listening) {
  endpoint *end = mw_malloc(sizeof *end);
  if (!end) return NULL;
  bool is_tcp = strncmp(address, "tcp:", 4) == 0;
  end->base = (mw_transport){.send = send_frame,
                             .receive = receive_frame,
                             .release = release_frame,
                             .close = close_endpoint,
                             .read_fd = -1,
                             .write_fd = -1,
                             .window = listening ? LISTENER_WINDOW : DIALLER_WINDOW,
                             .largest = is_tcp ? MW_REMOTE_FRAME_MAX : MW_FRAME_MAX,
                             .patience = is_tcp ? 1 : 0.25,
                             .pause = INFINITY};
  end->listening = listening;
  end->socket = nn_socket(AF_SP_RAW, listening ? NN_REP : NN_REQ);
  /* The size limit must be finite: without one, a stray length aborts the process. */
  if (end->socket >= 0 && set_option(end, NN_RCVMAXSIZE, (int)end->base.largest + 64) &&
      set_option(end, NN_SNDBUF, MW_FRAME_MAX) &&
      set_option(end, NN_RECONNECT_IVL, is_tcp ? 200 : 10) &&
      (!is_tcp || set_up_tcp(end, address)) && get_fd(end, NN_RCVFD, &end->base.read_fd) &&
      (listening || get_fd(end, NN_SNDFD, &end->base.write_fd)) &&
      (listening ? nn_bind : nn_connect)(end->socket, address) >= 0)
    return &end->base;
  int error = nn_errno();
  close_endpoint(&end->base);
  errno = error;
  return NULL;
}

mw_transport *mw_nanomsg_listen(const char *address) { return open_endpoint(address, true); }

mw_transport *mw_nanomsg_dial(const char *address) { return open_endpoint(address, false); }
