#define _GNU_SOURCE /* NOLINT: memfd_create, mkostemp */
#include "os/shared.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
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
