#define _GNU_SOURCE /* NOLINT: accept4, struct ucred */
#include "os/hatch.h"

#include <errno.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "os/system.h"

enum { BACKLOG = 64, MOST_TRIES = 64, NAME_MOST = 48 };

static int fail(int fd) {
  int error = errno;
  mw_close(&fd);
  errno = error;
  return -1;
}

/* Linux's abstract names begin with a zero byte. */
static socklen_t address_of(struct sockaddr_un *address, const char *name) {
  *address = (struct sockaddr_un){.sun_family = AF_UNIX};
  int size = snprintf(address->sun_path + 1, sizeof address->sun_path - 1, "mw/%u/%.*s", geteuid(),
                      NAME_MOST, name);
  return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)size);
}

static int new_socket(void) {
  return socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

static bool is_ours(int fd) {
  struct ucred peer;
  socklen_t size = sizeof peer;
  return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid();
}

/* Containers that share a network may have the same process ids. */
int mw_hatch_open(void) {
  static atomic_uint last;
  int fd = new_socket();
  for (int i = 0; fd >= 0 && i < MOST_TRIES; i++) {
    char name[NAME_MOST];
    struct sockaddr_un address;
    snprintf(name, sizeof name, "%ld/%u", (long)getpid(), ++last);
    socklen_t size = address_of(&address, name);
    if (bind(fd, (struct sockaddr *)&address, size) == 0 && listen(fd, BACKLOG) == 0) return fd;
    if (errno != EADDRINUSE) break;
  }
  return fail(fd);
}

int mw_hatch_accept(int hatch) {
  for (int i = 0; i < BACKLOG; i++) {
    int fd = accept4(hatch, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (fd < 0 || is_ours(fd)) return fd;
    close(fd);
  }
  errno = EAGAIN;
  return -1;
}

/* A socket that listens has this flag. Those that it has accepted go by the same name. */
void mw_hatch_list(mw_buf *names) {
  char line[512], start[32];
  size_t size = (size_t)snprintf(start, sizeof start, " @mw/%u/", geteuid());
  FILE *table = fopen("/proc/net/unix", "re");
  while (table && fgets(line, sizeof line, table)) {
    const char *name = strstr(line, " 00010000 ") ? strstr(line, start) : NULL;
    if (!name) continue;
    mw_put(names, name + size, strspn(name + size, "0123456789/"));
    mw_put_byte(names, 0);
  }
  if (table) fclose(table);
}

int mw_hatch_connect(const char *name) {
  struct sockaddr_un address;
  socklen_t size = address_of(&address, name);
  int fd = new_socket();
  if (fd < 0 || connect(fd, (struct sockaddr *)&address, size) != 0) return fail(fd);
  if (is_ours(fd)) return fd;
  errno = EACCES;
  return fail(fd);
}

bool mw_hatch_read(int fd, mw_buf *in) {
  uint8_t bytes[1 << 16];
  ssize_t count = recv(fd, bytes, sizeof bytes, 0);
  if (count > 0) mw_put(in, bytes, (size_t)count);
  return count > 0 || (count < 0 && (errno == EAGAIN || errno == EINTR));
}

bool mw_hatch_write(int fd, mw_buf *out) {
  ssize_t count = send(fd, out->data, out->size, MSG_NOSIGNAL);
  if (count > 0) mw_buf_drop_front(out, (size_t)count);
  bool goes_on = out->size > 0 && (count >= 0 || errno == EAGAIN || errno == EINTR);
  if (!goes_on) shutdown(fd, SHUT_WR);
  return goes_on;
}
