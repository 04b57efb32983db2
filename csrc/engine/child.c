#include "engine/child.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "base/memory.h"
#include "os/shared.h"
#include "os/system.h"

void mw_child_init(mw_child *child, mw_outlet *output, mw_outlet *errors) {
  *child = (mw_child){.process = MW_NO_PROCESS,
                      .output = {.from = -1, .to = output},
                      .errors = {.from = -1, .to = errors},
                      .lifeline = -1};
}

static char *setting(const char *name, const char *value) {
  size_t size = strlen(name) + strlen(value) + 2;
  char *text = mw_malloc(size);
  if (text) snprintf(text, size, "%s=%s", name, value);
  return text;
}

static int spawn(mw_child *child, const mw_launch *launch, const int fds[MW_PAGE_FD]) {
  char master[MW_FOLDER_MAX + 32] = "";
  bool is_worker = launch->folder != NULL;
  if (is_worker)
    snprintf(master, sizeof master, "%" PRIx64 "%c%s", launch->session, launch->shm ? '+' : ' ',
             launch->folder);
  char *settings[] = {setting("LUA_PATH_5_4", launch->path),
                      setting("LUA_CPATH_5_4", launch->cpath),
                      is_worker ? setting(MW_WORKER_VARIABLE, master) : NULL, NULL};
  int error = ENOMEM;
  if (settings[0] && settings[1] && (settings[2] || !is_worker))
    error = mw_process_start(&child->process, launch->command, settings, fds,
                             is_worker ? MW_PAGE_FD : MW_LIFELINE_FD);
  for (int i = 0; i < 3; i++) free(settings[i]);
  return error;
}

int mw_child_start(mw_child *child, const mw_launch *launch) {
  int output[2] = {-1, -1}, errors[2] = {-1, -1}, lifeline[2] = {-1, -1}, page = -1;
  bool ready = mw_pipe(output, true) && mw_pipe(errors, true) && mw_socket_pair(lifeline);
  if (ready && launch->folder) {
    page = mw_shared_new(sizeof *child->page, launch->folder);
    ready = page >= 0 && (child->page = mw_shared_map(page, sizeof *child->page));
  }
  int theirs[] = {output[1], errors[1], lifeline[1], page};
  if (ready && launch->shm) {
    child->shm = launch->shm;
    ready = (child->route = mw_shm_invite(launch->shm, lifeline[0])) != 0;
  }
  int error = ready ? spawn(child, launch, theirs) : errno;
  for (int i = 0; i < MW_PAGE_FD; i++) mw_close(&theirs[i]);
  child->output.from = output[0];
  child->errors.from = errors[0];
  child->lifeline = lifeline[0];
  if (error) mw_child_release(child);
  return error;
}

/* Where a process cannot be watched, the end of its lifeline is the next best sign. */
void mw_child_watch(const mw_child *child, mw_buf *fds) {
  mw_watch(fds, child->process.watch >= 0 ? child->process.watch : child->lifeline);
  mw_watch(fds, mw_relay_source(&child->output));
  mw_watch(fds, mw_relay_source(&child->errors));
}

bool mw_child_tend(mw_child *child) {
  mw_relay_pass(&child->output);
  mw_relay_pass(&child->errors);
  return mw_process_ended(&child->process);
}

void mw_child_watch_talk(const mw_child *child, const mw_buf *out, mw_buf *fds) {
  short events = out->size > 0 ? POLLIN | POLLOUT : POLLIN;
  mw_child_watch(child, fds);
  mw_put(fds, &(struct pollfd){child->lifeline, events, 0}, sizeof(struct pollfd));
}

size_t mw_child_listen(mw_child *child, mw_buf *in) {
  enum { READ_BYTES = 4096 };
  ssize_t size = 1;
  while (size > 0 && mw_buf_reserve(in, READ_BYTES)) {
    size = recv(child->lifeline, in->data + in->size, READ_BYTES, MSG_DONTWAIT);
    if (size > 0) in->size += (size_t)size;
  }
  if (size == 0 || (size < 0 && errno == ECONNRESET)) mw_close(&child->lifeline);
  size_t whole = 0;
  for (mw_reader all = mw_read(mw_buf_slice(in)), body; mw_left(&all) > 0;) {
    mw_message_read(&all, &body);
    if (all.failed) break;
    whole = in->size - mw_left(&all);
  }
  return whole;
}

void mw_child_speak(const mw_child *child, mw_buf *out) {
  if (out->size == 0) return;
  ssize_t size = send(child->lifeline, out->data, out->size, MSG_DONTWAIT | MSG_NOSIGNAL);
  if (size > 0) mw_buf_drop_front(out, (size_t)size);
}

void mw_child_dismiss(const mw_child *child) { mw_socket_nudge(child->lifeline); }

void mw_child_end(mw_child *child, char *how, size_t size) {
  mw_kill_tree(child->process.pid);
  mw_process_reap(&child->process, how, size);
  mw_relay_finish(&child->output);
  mw_relay_finish(&child->errors);
}

void mw_child_release(mw_child *child) {
  mw_relay_finish(&child->output);
  mw_relay_finish(&child->errors);
  mw_close(&child->lifeline);
  mw_shared_unmap(child->page, sizeof *child->page);
  if (child->route) child->shm->forget(child->shm, child->route);
  mw_child_init(child, child->output.to, child->errors.to);
}
