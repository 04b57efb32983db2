#define _GNU_SOURCE /* NOLINT: POSIX_SPAWN_SETSID */
#include "os/process.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/prctl.h>
#include <sys/syscall.h>
#endif

#include "base/memory.h"
#include "os/system.h"

#ifndef __GLIBC__
extern char **environ;
#endif

enum { MOST_FDS = 8, SPARE_DESCRIPTORS = 256 };

static size_t length_of(char *const *list) {
  size_t count = 0;
  while (list && list[count]) count++;
  return count;
}

static bool is_replaced(const char *entry, char *const *settings) {
  for (; *settings; settings++)
    if (strncmp(entry, *settings, strcspn(*settings, "=") + 1) == 0) return true;
  return false;
}

static char **environment_with(char *const *settings) {
  size_t inherited = length_of(environ), count = length_of(settings);
  char **list = mw_calloc(inherited + count + 1, sizeof *list);
  if (!list) return NULL;
  memcpy(list, settings, count * sizeof *list);
  for (size_t i = 0; i < inherited; i++)
    if (!is_replaced(environ[i], settings)) list[count++] = environ[i];
  return list;
}

/* `lifted` receives copies above every target, so that no dup2 overwrites a later source. */
static int arrange_fds(posix_spawn_file_actions_t *actions, int input, const int *fds, int *lifted,
                       int count) {
  int error = input < 0 ? posix_spawn_file_actions_addopen(actions, 0, "/dev/null", O_RDONLY, 0)
                        : posix_spawn_file_actions_adddup2(actions, input, 0);
  for (int i = 0; i < count && !error; i++) {
    lifted[i] = fcntl(fds[i], F_DUPFD_CLOEXEC, count + 1);
    error = lifted[i] < 0 ? errno : posix_spawn_file_actions_adddup2(actions, lifted[i], i + 1);
  }
  return error ? error : mw_spawn_closing(actions, count + 1);
}

int mw_spawn_closing(posix_spawn_file_actions_t *actions, int lowest) {
#if defined(__GLIBC__) && (__GLIBC__ > 2 || __GLIBC_MINOR__ >= 34)
  return posix_spawn_file_actions_addclosefrom_np(actions, lowest);
#else
  (void)actions;
  (void)lowest;
  return 0;
#endif
}

int mw_spawn_attributes(posix_spawnattr_t *attributes, int flags) {
  int error = posix_spawnattr_init(attributes);
  if (error) return error;
  sigset_t none, all;
  sigemptyset(&none);
  sigfillset(&all);
  posix_spawnattr_setsigmask(attributes, &none);
  posix_spawnattr_setsigdefault(attributes, &all);
  posix_spawnattr_setflags(attributes,
                           (short)(flags | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF));
  return 0;
}

mw_process mw_process_of(pid_t child) {
#ifdef SYS_pidfd_open
  return (mw_process){child, (int)syscall(SYS_pidfd_open, child, 0)};
#else
  return (mw_process){child, -1};
#endif
}

static int spawn(pid_t *pid, char *const *command, char *const *environment,
                 const posix_spawn_file_actions_t *actions) {
  posix_spawnattr_t attributes;
  int error = mw_spawn_attributes(&attributes, POSIX_SPAWN_SETSID);
  if (error) return error;
  error = posix_spawnp(pid, command[0], actions, &attributes, command, environment);
  posix_spawnattr_destroy(&attributes);
  return error;
}

int mw_process_start(mw_process *process, char *const *command, char *const *settings,
                     const int *fds, int fd_count) {
  return mw_process_start_reading(process, command, settings, -1, fds, fd_count);
}

int mw_process_start_reading(mw_process *process, char *const *command, char *const *settings,
                             int input, const int *fds, int fd_count) {
  *process = MW_NO_PROCESS;
  if (fd_count > MOST_FDS) return EINVAL;
  posix_spawn_file_actions_t actions;
  int error = posix_spawn_file_actions_init(&actions);
  if (error) return error;
  int lifted[MOST_FDS];
  for (int i = 0; i < fd_count; i++) lifted[i] = -1;
  char **environment = environment_with(settings);
  pid_t pid = 0;
  error = environment ? arrange_fds(&actions, input, fds, lifted, fd_count) : ENOMEM;
  if (!error) error = spawn(&pid, command, environment, &actions);
  for (int i = 0; i < fd_count; i++) mw_close(&lifted[i]);
  posix_spawn_file_actions_destroy(&actions);
  free(environment);
  if (!error) *process = mw_process_of(pid);
  return error;
}

bool mw_process_ended(const mw_process *process) {
  siginfo_t info = {0};
  if (waitid(P_PID, (id_t)process->pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0)
    return errno == ECHILD; /* the host has reaped it, or ignores SIGCHLD */
  return info.si_pid != 0;
}

bool mw_process_reap(mw_process *process, char *how, size_t size) {
  kill(-process->pid, SIGKILL);
  return mw_process_collect(process, how, size);
}

bool mw_process_collect(mw_process *process, char *how, size_t size) {
  int status = 0;
  pid_t reaped;
  do reaped = waitpid(process->pid, &status, 0);
  while (reaped < 0 && errno == EINTR);
  if (reaped < 0)
    snprintf(how, size, "ended, and the host program took its status");
  else if (WIFSIGNALED(status))
    snprintf(how, size, "was killed by signal %d (%s)", WTERMSIG(status),
             strsignal(WTERMSIG(status)));
  else
    snprintf(how, size, "exited with status %d", WEXITSTATUS(status));
  mw_close(&process->watch);
  process->pid = 0;
  return reaped > 0 && status == 0;
}

/* The kernel also sends the signal when just the thread that started this process ends, so it has
 * to be a harmless one. */
int mw_watch_parent(int fd) {
#if defined(__linux__) && defined(SYS_pidfd_open)
  prctl(PR_SET_PDEATHSIG, SIGCONT);
  struct ucred maker;
  socklen_t size = sizeof maker;
  if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &maker, &size) == 0)
    return (int)syscall(SYS_pidfd_open, maker.pid, 0);
#endif
  (void)fd;
  return -1;
}

/* The lowest numbers are taken first, so the search from the top is short. One poll tells of many.
 */
static rlim_t free_descriptors(rlim_t limit, rlim_t enough) {
  struct pollfd some[SPARE_DESCRIPTORS];
  rlim_t count = 0;
  for (int fd = limit < INT_MAX ? (int)limit : INT_MAX; fd > 0 && count < enough;) {
    size_t size = 0;
    while (size < SPARE_DESCRIPTORS && fd > 0) some[size++] = (struct pollfd){--fd, 0, 0};
    mw_poll(some, size, 0);
    while (size > 0) count += (some[--size].revents & POLLNVAL) != 0;
  }
  return count < enough ? count : enough;
}

bool mw_make_room_for_descriptors(size_t count) {
  struct rlimit limit;
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return true;
  rlim_t wanted = (rlim_t)count + SPARE_DESCRIPTORS;
  rlim_t room = free_descriptors(limit.rlim_cur, wanted);
  rlim_t allowed = limit.rlim_max - limit.rlim_cur;
  rlim_t more = wanted - room < allowed ? wanted - room : allowed;
  limit.rlim_cur += more;
  if (more > 0 && setrlimit(RLIMIT_NOFILE, &limit) == 0) room += more;
  return room >= count;
}
