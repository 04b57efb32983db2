#define _GNU_SOURCE /* NOLINT: pipe2 */
#include "os/system.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#include "os/footer.h"

double mw_clock(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

int mw_poll(struct pollfd *fds, size_t count, double seconds) {
  if (!(seconds > 0)) seconds = 0;
  if (seconds > 3600) seconds = 3600;
#ifdef __linux__
  time_t whole = (time_t)seconds;
  struct timespec limit = {whole, (long)((seconds - (double)whole) * 1e9)};
  return ppoll(fds, (nfds_t)count, &limit, NULL);
#else
  return poll(fds, (nfds_t)count, (int)(seconds * 1000 + 0.999));
#endif
}

static char host_name[256];

static void read_host_name(void) {
  if (gethostname(host_name, sizeof host_name - 1) != 0) snprintf(host_name, 10, "localhost");
}

const char *mw_host_name(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, read_host_name);
  return host_name;
}

bool mw_executable(char *path, size_t size) {
  ssize_t length = readlink("/proc/self/exe", path, size);
  if (length <= 0 || (size_t)length >= size) return false;
  path[length] = '\0';
  return access(path, X_OK) == 0;
}

bool mw_private_folder(char *path, size_t size) {
  const char *parents[] = {getenv("TMPDIR"), "/tmp", getenv("XDG_RUNTIME_DIR"), "/var/tmp"};
  for (size_t i = 0; i < sizeof parents / sizeof *parents; i++) {
    if (!parents[i] || parents[i][0] != '/') continue;
    if ((size_t)snprintf(path, size, "%s/mw-XXXXXX", parents[i]) < size && mkdtemp(path))
      return true;
  }
  path[0] = '\0';
  return false;
}

int mw_nameless_file(void) {
  char folder[PATH_MAX - sizeof "/file"], path[PATH_MAX];
  if (!mw_private_folder(folder, sizeof folder)) return -1;
  snprintf(path, sizeof path, "%s/file", folder);
  int fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600), error = errno;
  unlink(path);
  rmdir(folder);
  errno = error;
  return fd;
}

bool mw_can_allocate(size_t size) {
  void *volatile block = malloc(size);
  bool has_come = block != NULL;
  free(block);
  return has_come;
}

/* glibc raises its thresholds to fit the largest block yet freed. Until then, each message of a
 * megabyte costs hundreds of page faults. Unlike mallopt, this overrides no setting of the host. */
void mw_expect_large_blocks(void) { mw_can_allocate(16 << 20); }

bool mw_thread_start(pthread_t *thread, void *(*run)(void *), void *argument) {
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  int error = pthread_create(thread, NULL, run, argument);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  errno = error;
  return error == 0;
}

static bool write_fully(int fd, const char *at, size_t size) {
  while (size > 0) {
    ssize_t written = write(fd, at, size);
    if (written >= 0) {
      at += written;
      size -= (size_t)written;
    } else if (errno == EAGAIN) {
      mw_poll(&(struct pollfd){fd, POLLOUT, 0}, 1, 1);
    } else if (errno != EINTR) {
      return false;
    }
  }
  return true;
}

/* The signal goes to the thread that wrote, which takes it back before it can be delivered. */
bool mw_write_all(int fd, const void *data, size_t size) {
  sigset_t broken_pipe, before;
  sigemptyset(&broken_pipe);
  sigaddset(&broken_pipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &broken_pipe, &before);
  bool written = write_fully(fd, data, size);
  if (!written && errno == EPIPE) sigtimedwait(&broken_pipe, NULL, &(struct timespec){0, 0});
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return written;
}

size_t mw_word_saying(char line[MW_LONGEST_SAYING], const char *format, va_list arguments) {
  int start = snprintf(line, MW_LONGEST_SAYING, "mw: ");
  vsnprintf(line + start, (size_t)(MW_LONGEST_SAYING - start), format, arguments);
  size_t size = strlen(line);
  line[size] = '\n';
  return size + 1;
}

void mw_say(const char *format, ...) {
  char line[MW_LONGEST_SAYING];
  va_list arguments;
  va_start(arguments, format);
  size_t size = mw_word_saying(line, format, arguments);
  va_end(arguments);
  mw_footer_step_aside(STDERR_FILENO);
  mw_write_all(STDERR_FILENO, line, size);
}

void mw_fill_standard_descriptors(void) {
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
    int filler = fcntl(fd, F_GETFD) < 0 ? open("/dev/null", O_RDWR) : -1;
    if (filler > STDERR_FILENO) close(filler); /* another thread came first */
  }
}

void mw_close(int *fd) {
  if (*fd >= 0) close(*fd);
  *fd = -1;
}

bool mw_pipe(int ends[2], bool writes_block) {
#ifdef __linux__
  if (pipe2(ends, O_CLOEXEC) != 0) return false;
#else
  if (pipe(ends) != 0) return false;
  fcntl(ends[0], F_SETFD, FD_CLOEXEC);
  fcntl(ends[1], F_SETFD, FD_CLOEXEC);
#endif
  fcntl(ends[0], F_SETFL, O_NONBLOCK);
  if (!writes_block) fcntl(ends[1], F_SETFL, O_NONBLOCK);
  return true;
}

bool mw_socket_pair(int ends[2]) {
  return socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0;
}

void mw_socket_nudge(int fd) { send(fd, "", 1, MSG_NOSIGNAL | MSG_DONTWAIT); }

bool mw_bell_open(mw_bell *bell) {
  *bell = MW_NO_BELL;
  return mw_pipe(bell->ends, false);
}

void mw_bell_ring(mw_bell *bell) {
  if (!bell->ringing && bell->ends[1] >= 0) bell->ringing = write(bell->ends[1], "", 1) == 1;
}

void mw_bell_silence(mw_bell *bell) {
  char byte;
  if (bell->ringing) bell->ringing = read(bell->ends[0], &byte, 1) < 0 && errno == EINTR;
}

void mw_bell_close(mw_bell *bell) {
  mw_close(&bell->ends[0]);
  mw_close(&bell->ends[1]);
  bell->ringing = false;
}
