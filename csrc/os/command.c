#define _GNU_SOURCE /* NOLINT: posix_spawn_file_actions_addchdir_np, wait4 */
#include "os/command.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/memory.h"
#include "os/system.h"

#ifndef __GLIBC__
extern char **environ;
#endif

enum { PIPE_BYTES = 64 << 10, MOST_LAST_READS = 16 };
static const double UNWATCHED_CHECK = 0.01;

static int create(const char *file) {
  return open(file, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
}

/* These return the program's end, or -1. */
static int open_sink(mw_sink *sink) {
  int ends[2];
  if (sink->file) return create(sink->file);
  if (!mw_pipe(ends, true)) return -1;
  sink->pipe = ends[0];
  return ends[1];
}

static int open_source(mw_command *c) {
  int ends[2];
  if (c->input.size == 0)
    return open(c->input_file ? c->input_file : "/dev/null", O_RDONLY | O_CLOEXEC);
  if (!mw_pipe(ends, true)) return -1;
  fcntl(ends[0], F_SETFL, 0);
  c->input_pipe = ends[1];
  return ends[0];
}

/* As a shell does, a script with no "#!" line is given to the shell. */
static int spawn_script(mw_command *c, const posix_spawn_file_actions_t *actions,
                        const posix_spawnattr_t *attributes, char *const *environment) {
  size_t count = 0;
  while (c->words[count]) count++;
  char **words = (char **)mw_calloc(count + 4, sizeof *words);
  if (!words) return ENOMEM;
  memcpy((void *)words, (char *[]){"sh", "-c", "exec \"$0\" \"$@\"", (char *)c->program},
         4 * sizeof *words);
  memcpy((void *)(words + 4), (const void *)(c->words + 1), (count - 1) * sizeof *words);
  int error = posix_spawn(&c->group, "/bin/sh", actions, attributes, words, environment);
  free((void *)words);
  return error;
}

static int spawn(mw_command *c, const int streams[3]) {
  posix_spawn_file_actions_t actions;
  posix_spawnattr_t attributes;
  int error = mw_spawn_attributes(&attributes, POSIX_SPAWN_SETPGROUP);
  if (error) return error;
  if (!(error = posix_spawn_file_actions_init(&actions))) {
    for (int i = 0; i < 3 && !error; i++)
      error = posix_spawn_file_actions_adddup2(&actions, streams[i], i);
    if (!error && c->folder) error = posix_spawn_file_actions_addchdir_np(&actions, c->folder);
    if (!error) error = mw_spawn_closing(&actions, 3);
    char *const *environment = c->environment ? c->environment : environ;
    if (!error)
      error = posix_spawnp(&c->group, c->program, &actions, &attributes, c->words, environment);
    if (error == ENOEXEC) error = spawn_script(c, &actions, &attributes, environment);
    posix_spawn_file_actions_destroy(&actions);
  }
  posix_spawnattr_destroy(&attributes);
  if (error) c->group = 0;
  return error;
}

static int start(mw_command *c) {
  bool shares = c->output.file && c->errors.file && strcmp(c->output.file, c->errors.file) == 0;
  int streams[3] = {open_source(c), -1, -1};
  if (streams[0] >= 0) streams[1] = open_sink(&c->output);
  if (streams[1] >= 0)
    streams[2] = shares ? fcntl(streams[1], F_DUPFD_CLOEXEC, 3) : open_sink(&c->errors);
  int error = streams[2] < 0 ? errno : spawn(c, streams);
  for (int i = 0; i < 3; i++) mw_close(&streams[i]);
  if (!error) c->process = mw_process_of(c->group);
  return error;
}

static int spill(mw_sink *sink, mw_slice bytes) {
  bool is_first = sink->spill_fd < 0;
  if (is_first && (sink->spill_fd = create(sink->spill)) < 0) return errno;
  if (is_first) bytes = mw_buf_slice(&sink->kept);
  return mw_write_all(sink->spill_fd, bytes.data, bytes.size) ? 0 : errno;
}

static void keep_last(mw_sink *sink) {
  if (sink->kept.size > sink->limit) mw_buf_drop_front(&sink->kept, sink->kept.size - sink->limit);
}

/* Reads once. Returns 0 or an errno value, which is EAGAIN if there was nothing. */
static int gather(mw_sink *sink) {
  uint8_t bytes[PIPE_BYTES];
  ssize_t size = sink->pipe < 0 ? 0 : read(sink->pipe, bytes, sizeof bytes);
  if (size == 0) mw_close(&sink->pipe);
  if (size <= 0) return size == 0 || errno == EINTR ? EAGAIN : errno;
  mw_put(&sink->kept, bytes, (size_t)size);
  if (sink->kept.failed) return ENOMEM;
  sink->total += (size_t)size;
  int error =
      sink->spill && sink->total > sink->limit ? spill(sink, (mw_slice){bytes, (size_t)size}) : 0;
  if (sink->kept.size > 2 * sink->limit) keep_last(sink);
  return error;
}

static bool has_overflowed(const mw_sink *sink) {
  return sink->is_strict && sink->total > sink->limit;
}

/* A pipe with room takes this much without blocking. What the program will not read is dropped. */
static void feed(mw_command *c) {
  size_t size = c->input.size < PIPE_BUF ? c->input.size : PIPE_BUF;
  if (!mw_write_all(c->input_pipe, c->input.data, size)) size = c->input.size;
  c->input = (mw_slice){c->input.data + size, c->input.size - size};
  if (c->input.size == 0) mw_close(&c->input_pipe);
}

static int gather_ready(mw_command *c, const struct pollfd fds[2]) {
  for (int i = 0; i < 2; i++) {
    int error = fds[i].revents ? gather(i == 0 ? &c->output : &c->errors) : 0;
    if (error && error != EAGAIN) return error;
  }
  return 0;
}

static int attend(mw_command *c, double deadline) {
  for (;;) {
    struct pollfd fds[] = {{c->output.pipe, POLLIN, 0},
                           {c->errors.pipe, POLLIN, 0},
                           {c->input_pipe, POLLOUT, 0},
                           {c->process.watch, POLLIN, 0}};
    bool is_watched = c->process.watch >= 0;
    int ready =
        mw_poll(fds, 4, fmin(deadline - mw_clock(), is_watched ? INFINITY : UNWATCHED_CHECK));
    int error = gather_ready(c, fds);
    if (error) return error;
    if (fds[2].revents) feed(c);
    if (is_watched ? fds[3].revents : mw_process_ended(&c->process)) return 0;
    if (ready < 0 && c->is_interruptible) c->ending = MW_INTERRUPTED;
    if (has_overflowed(&c->output)) c->ending = MW_OVERFLOWED;
    if (mw_clock() >= deadline) c->ending = MW_TIMED_OUT;
    if (c->ending != MW_ENDED_ALONE) return 0;
  }
}

static double seconds_of(struct timeval time) {
  return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

static int reap(mw_command *c) {
  int status = 0;
  struct rusage usage = {0};
  pid_t reaped;
  do reaped = wait4(c->group, &status, 0, &usage);
  while (reaped < 0 && errno == EINTR);
  int error = reaped < 0 ? errno : 0;
  mw_close(&c->process.watch);
  c->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  c->exit_code = c->signal ? 128 + c->signal : WEXITSTATUS(status);
  c->cpu_seconds = seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime);
  return error;
}

/* What it has left running may write for ever, so only what is there now is read. */
static int gather_last(mw_sink *sink) {
  int error = 0;
  for (int i = 0; i < MOST_LAST_READS && !error; i++) error = gather(sink);
  keep_last(sink);
  return error == EAGAIN ? 0 : error;
}

int mw_command_run(mw_command *c) {
  c->input_pipe = c->output.pipe = c->errors.pipe = c->output.spill_fd = c->errors.spill_fd = -1;
  double began_at = mw_clock();
  int error = start(c);
  if (error) return error;
  error = attend(c, mw_clock() + c->timeout);
  if (error || c->ending != MW_ENDED_ALONE) mw_kill_tree(c->group);
  int reap_error = reap(c);
  c->seconds = mw_clock() - began_at;
  if (!error) error = reap_error;
  if (!error) error = gather_last(&c->output);
  if (!error) error = gather_last(&c->errors);
  if (c->ending == MW_ENDED_ALONE && has_overflowed(&c->output)) c->ending = MW_OVERFLOWED;
  return error;
}

bool mw_command_lingers(const mw_command *c) { return c->group > 0 && kill(-c->group, 0) == 0; }

static void release_sink(mw_sink *sink) {
  mw_close(&sink->pipe);
  mw_close(&sink->spill_fd);
  mw_buf_free(&sink->kept);
}

void mw_command_release(mw_command *c) {
  if (mw_command_lingers(c)) mw_kill_tree(c->group);
  c->group = 0;
  mw_close(&c->input_pipe);
  release_sink(&c->output);
  release_sink(&c->errors);
}
