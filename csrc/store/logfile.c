#include "store/logfile.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/system.h"

enum { LARGEST_BACKLOG = 16 << 20 };
static const double READER_PATIENCE = 5;

static const char *open_file(mw_file *file, const char *path) {
  const char *problem = mw_file_open(file, path);
  if (problem) return problem == MW_FILE_IS_HELD ? "another pool is writing to it" : problem;
  if (file->size == 0) return NULL;
  char head[2] = "{\"", last = '\n';
  if (pread(file->fd, head, sizeof head, 0) < 0 ||
      pread(file->fd, &last, 1, (off_t)file->size - 1) < 0)
    return strerror(errno);
  if (memcmp(head, "{\"", sizeof head) != 0) return "it holds something else";
  int error = last == '\n' ? 0 : mw_file_append(file, mw_text("\n"));
  return error ? strerror(error) : NULL;
}

int mw_logfile_standard(const char *path) {
  struct stat file, its;
  for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO && stat(path, &file) == 0; fd++)
    if (fstat(fd, &its) == 0 && its.st_dev == file.st_dev && its.st_ino == file.st_ino) return fd;
  return -1;
}

/* A pipe is opened for reading too, so that it needs no reader yet and never raises a signal. */
const char *mw_logfile_open(mw_logfile *log, const char *path) {
  struct stat facts;
  bool is_device = stat(path, &facts) == 0 && (S_ISFIFO(facts.st_mode) || S_ISCHR(facts.st_mode));
  *log = (mw_logfile){.fd = -1, .is_file = !is_device};
  if (log->is_file) return open_file(&log->file, path);
  log->fd = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC | O_NOCTTY);
  return log->fd < 0 ? strerror(errno) : NULL;
}

int mw_logfile_write(mw_logfile *log, mw_slice lines) {
  if (log->is_file) return mw_file_append(&log->file, lines);
  mw_buf *backlog = &log->backlog;
  mw_put(backlog, lines.data, lines.size);
  if (backlog->failed || backlog->size > LARGEST_BACKLOG) return ENOBUFS;
  ssize_t written = write(log->fd, backlog->data, backlog->size);
  if (written > 0) mw_buf_drop_front(backlog, (size_t)written);
  return written >= 0 || errno == EAGAIN || errno == EINTR ? 0 : errno;
}

int mw_logfile_close(mw_logfile *log) {
  if (log->is_file) return mw_file_close(&log->file);
  int error = 0;
  while (!error && log->backlog.size > 0) {
    bool has_room = mw_poll(&(struct pollfd){log->fd, POLLOUT, 0}, 1, READER_PATIENCE) > 0;
    error = has_room ? mw_logfile_write(log, mw_text("")) : ENOBUFS;
  }
  mw_buf_free(&log->backlog);
  mw_close(&log->fd);
  return error;
}
