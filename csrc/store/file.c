#define _DEFAULT_SOURCE /* NOLINT: flock, realpath */
#include "store/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/memory.h"
#include "os/system.h"

#define DRAFT_SUFFIX ".rewriting"
/* A master that has just been killed takes a moment to let go of its lock. */
static const double LOCK_PATIENCE = 1, LOCK_RETRY = 0.01;
static const long SYNC_NANOSECONDS = 500000000;

const char MW_FILE_IS_HELD[] = "another master is using it";

static int sync_fd(int fd) { return fdatasync(fd) == 0 || errno == EINVAL ? 0 : errno; }

static void pause_between_syncs(mw_file *file) {
  struct timespec until;
  clock_gettime(CLOCK_MONOTONIC, &until);
  until.tv_nsec += SYNC_NANOSECONDS;
  until.tv_sec += until.tv_nsec / 1000000000;
  until.tv_nsec %= 1000000000;
  while (!file->stopping && pthread_cond_timedwait(&file->changed, &file->lock, &until) == 0)
    continue;
}

static void *keep_syncing(void *argument) {
  mw_file *file = argument;
  pthread_mutex_lock(&file->lock);
  for (;;) {
    while (!file->dirty && !file->stopping) pthread_cond_wait(&file->changed, &file->lock);
    pause_between_syncs(file);
    if (file->stopping) break;
    /* A copy, since the file may be replaced meanwhile. Without one, the next round tries again. */
    int fd = fcntl(file->fd, F_DUPFD_CLOEXEC, 0);
    file->dirty = fd < 0;
    pthread_mutex_unlock(&file->lock);
    int error = fd < 0 ? 0 : sync_fd(fd);
    mw_close(&fd);
    pthread_mutex_lock(&file->lock);
    if (error) file->sync_error = error;
  }
  pthread_mutex_unlock(&file->lock);
  return NULL;
}

/* Some cluster file systems have no locks, and a checkpoint without one is better than none. */
static int lock(int fd, const char *path) {
  if (flock(fd, LOCK_EX | LOCK_NB) == 0) return 0;
  if (errno == EWOULDBLOCK || errno == EINTR) return EWOULDBLOCK;
  if (path)
    mw_say("cannot lock '%s' (%s); take care that no other run uses it", path, strerror(errno));
  return 0;
}

/* The holder may replace the file between our opening it and its letting go. */
static const char *open_and_lock(mw_file *file, const char *path) {
  for (double deadline = mw_clock() + LOCK_PATIENCE; mw_clock() < deadline; mw_close(&file->fd)) {
    struct stat held, named;
    if (stat(path, &named) == 0 && !S_ISREG(named.st_mode))
      return S_ISDIR(named.st_mode) ? "it is a folder" : "it is not a regular file";
    file->fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOCTTY, 0666);
    if (file->fd < 0) return strerror(errno);
    if (lock(file->fd, path) != 0) {
      mw_poll(NULL, 0, LOCK_RETRY);
    } else if (fstat(file->fd, &held) == 0 && stat(path, &named) == 0 &&
               held.st_ino == named.st_ino) {
      file->size = (uint64_t)held.st_size;
      return NULL;
    }
  }
  return MW_FILE_IS_HELD;
}

static void sync_folder(const char *path) {
  char folder[PATH_MAX];
  mw_copy_text(folder, sizeof folder, mw_text(path));
  strrchr(folder, '/')[1] = '\0';
  int fd = open(folder, O_RDONLY | O_CLOEXEC);
  if (fd >= 0) fsync(fd);
  mw_close(&fd);
}

const char *mw_file_open(mw_file *file, const char *path) {
  *file = (mw_file){.fd = -1, .draft = -1};
  pthread_condattr_t attributes;
  pthread_condattr_init(&attributes);
  pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
  pthread_cond_init(&file->changed, &attributes);
  pthread_condattr_destroy(&attributes);
  pthread_mutex_init(&file->lock, NULL);
  const char *problem = open_and_lock(file, path);
  if (problem) return problem;
  /* The program may change folder, and a link to the file must stay a link. */
  file->path = realpath(path, NULL);
  size_t size = file->path ? strlen(file->path) + sizeof DRAFT_SUFFIX : 0;
  file->draft_path = file->path ? mw_malloc(size) : NULL;
  if (!file->draft_path) return strerror(errno);
  snprintf(file->draft_path, size, "%s" DRAFT_SUFFIX, file->path);
  if (file->size == 0) sync_folder(file->path);
  file->started = mw_thread_start(&file->thread, keep_syncing, file);
  return file->started ? NULL : strerror(errno);
}

int mw_file_close(mw_file *file) {
  pthread_mutex_lock(&file->lock);
  file->stopping = true;
  pthread_cond_signal(&file->changed);
  pthread_mutex_unlock(&file->lock);
  if (file->started) pthread_join(file->thread, NULL);
  int error = file->dirty ? sync_fd(file->fd) : 0;
  mw_close(&file->fd);
  free(file->path);
  free(file->draft_path);
  pthread_cond_destroy(&file->changed);
  pthread_mutex_destroy(&file->lock);
  return error ? error : file->sync_error;
}

/* Writing past the limit on a file's size would raise a signal that ends the program. */
static int write_at(int fd, uint64_t offset, mw_slice bytes) {
  struct rlimit limit;
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY &&
      offset + bytes.size > limit.rlim_cur)
    return EFBIG;
  for (size_t done = 0; done < bytes.size;) {
    ssize_t written = pwrite(fd, bytes.data + done, bytes.size - done, (off_t)(offset + done));
    if (written < 0 && errno != EINTR) return errno;
    if (written > 0) done += (size_t)written;
  }
  return 0;
}

static int mark_dirty(mw_file *file) {
  pthread_mutex_lock(&file->lock);
  if (!file->dirty) pthread_cond_signal(&file->changed);
  file->dirty = true;
  int error = file->sync_error;
  file->sync_error = 0;
  pthread_mutex_unlock(&file->lock);
  return error;
}

int mw_file_truncate(mw_file *file, uint64_t size) {
  if (ftruncate(file->fd, (off_t)size) != 0) return errno;
  file->size = size;
  return mark_dirty(file);
}

int mw_file_append(mw_file *file, mw_slice bytes) {
  int error = write_at(file->fd, file->size, bytes);
  if (error) {
    mw_file_truncate(file, file->size);
    return error;
  }
  file->size += bytes.size;
  return mark_dirty(file);
}

int mw_file_draft(mw_file *file, mw_slice bytes) {
  if (file->draft < 0) {
    struct stat old;
    unlink(file->draft_path);
    file->draft = open(file->draft_path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file->draft < 0) return errno;
    if (fstat(file->fd, &old) == 0) fchmod(file->draft, old.st_mode & 0777);
    lock(file->draft, NULL);
    file->draft_size = 0;
  }
  file->draft_size += bytes.size;
  return write_at(file->draft, file->draft_size - bytes.size, bytes);
}

int mw_file_replace(mw_file *file, int error) {
  if (!error) error = sync_fd(file->draft);
  if (!error && rename(file->draft_path, file->path) != 0) error = errno;
  if (error) {
    unlink(file->draft_path);
    mw_close(&file->draft);
    return error;
  }
  sync_folder(file->path);
  pthread_mutex_lock(&file->lock);
  mw_close(&file->fd);
  file->fd = file->draft;
  file->dirty = false;
  pthread_mutex_unlock(&file->lock);
  file->size = file->draft_size;
  file->draft = -1;
  return 0;
}

/* Where there are no hard links, it is moved, and its replacement follows at once. */
int mw_file_keep_as(const mw_file *file, const char *suffix, char *name, size_t size) {
  for (unsigned number = 1;; number++) {
    int length = number == 1 ? snprintf(name, size, "%s%s", file->path, suffix)
                             : snprintf(name, size, "%s%s-%u", file->path, suffix, number);
    if ((size_t)length >= size) return ENAMETOOLONG;
    if (link(file->path, name) == 0) return 0;
    if (errno == ENOSPC || errno == EDQUOT || errno == EIO) return errno;
    if (errno != EEXIST && access(name, F_OK) != 0)
      return rename(file->path, name) == 0 ? 0 : errno;
  }
}

void mw_file_unkeep(const mw_file *file, const char *name) {
  if (access(file->path, F_OK) == 0)
    unlink(name);
  else
    rename(name, file->path);
}
