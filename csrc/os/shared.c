#define _GNU_SOURCE /* NOLINT: memfd_create, mkostemp */
#include "os/shared.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/eventfd.h>
#endif

static int nameless_file(const char *folder) {
  errno = ENOSYS;
#ifdef MFD_CLOEXEC
  int memory = memfd_create("mw", MFD_CLOEXEC);
  if (memory >= 0) return memory;
#endif
  if (!folder) return -1;
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/page-XXXXXX", folder);
  int fd = mkostemp(path, O_CLOEXEC);
  if (fd >= 0) unlink(path);
  return fd;
}

/* The limit on files holds for this one too, and to pass it would raise a signal. */
int mw_shared_new(size_t size, const char *folder) {
  struct rlimit limit;
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < size) {
    errno = EFBIG;
    return -1;
  }
  int fd = nameless_file(folder);
  if (fd < 0 || ftruncate(fd, (off_t)size) == 0) return fd;
  int error = errno;
  close(fd);
  errno = error;
  return -1;
}

void *mw_shared_map(int fd, size_t size) {
  struct stat facts;
  if (fstat(fd, &facts) != 0) return NULL;
  errno = EINVAL;
  if (facts.st_size < (off_t)size) return NULL;
  void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  return memory == MAP_FAILED ? NULL : memory;
}

void mw_shared_unmap(void *memory, size_t size) {
  if (memory) munmap(memory, size);
}

typedef struct {
  struct msghdr message;
  struct iovec part;
  char byte;
  _Alignas(struct cmsghdr) char control[CMSG_SPACE(MW_MOST_HANDED * sizeof(int))];
} envelope;

static struct cmsghdr *prepare(envelope *e, size_t count) {
  *e = (envelope){.part = {&e->byte, 1}};
  e->message = (struct msghdr){.msg_iov = &e->part,
                               .msg_iovlen = 1,
                               .msg_control = e->control,
                               .msg_controllen = CMSG_SPACE(count * sizeof(int))};
  return CMSG_FIRSTHDR(&e->message);
}

bool mw_descriptors_send(int socket, const int *fds, size_t count) {
  envelope e;
  struct cmsghdr *rights = prepare(&e, count);
  rights->cmsg_len = CMSG_LEN(count * sizeof *fds);
  rights->cmsg_level = SOL_SOCKET;
  rights->cmsg_type = SCM_RIGHTS;
  memcpy(CMSG_DATA(rights), fds, count * sizeof *fds);
  return sendmsg(socket, &e.message, MSG_DONTWAIT | MSG_NOSIGNAL) == 1;
}

bool mw_descriptors_receive(int socket, int *fds, size_t count) {
  envelope e;
  const struct cmsghdr *rights = prepare(&e, count);
  if (recvmsg(socket, &e.message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC) < 0) return false;
  errno = e.message.msg_flags & MSG_CTRUNC ? EMFILE : EPROTO;
  if (rights->cmsg_len != CMSG_LEN(count * sizeof *fds)) return false;
  memcpy(fds, CMSG_DATA(rights), count * sizeof *fds);
  return true;
}

#ifdef __linux__
int mw_doorbell_new(void) { return eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK); }

void mw_doorbell_ring(int fd) { eventfd_write(fd, 1); }

void mw_doorbell_hush(int fd) { eventfd_read(fd, &(eventfd_t){0}); }
#else
int mw_doorbell_new(void) {
  errno = ENOSYS;
  return -1;
}

void mw_doorbell_ring(int fd) { (void)fd; }

void mw_doorbell_hush(int fd) { (void)fd; }
#endif
