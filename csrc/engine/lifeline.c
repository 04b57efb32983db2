#include "engine/lifeline.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "os/files.h"
#include "os/process.h"
#include "os/shared.h"
#include "os/system.h"

#define SCHEME "ipc://"

void mw_socket_address(const char *folder, char address[MW_ADDRESS_MAX]) {
  snprintf(address, MW_ADDRESS_MAX, SCHEME "%s/master", folder);
}

bool mw_socket_folder_remove(const char *folder) {
  char address[MW_ADDRESS_MAX];
  mw_socket_address(folder, address);
  unlink(address + strlen(SCHEME));
  return rmdir(folder) == 0 || errno == ENOENT;
}

/* A print after the master's death must not end the worker before it has ended its children.
 * Unlike ignoring the signal, a handler does not pass to them. */
static void survive(int signal) { (void)signal; }

bool mw_lifeline_claim(mw_lifeline *lifeline) {
  const char *setting = getenv(MW_WORKER_VARIABLE);
  char *folder = NULL;
  if (setting) lifeline->session = strtoull(setting, &folder, 16);
  lifeline->has_shm = folder && *folder == '+';
  if (!folder || (*folder++ != ' ' && !lifeline->has_shm) ||
      strlen(folder) >= sizeof lifeline->folder) {
    errno = EINVAL;
    return false;
  }
  memcpy(lifeline->folder, folder, strlen(folder) + 1);
  unsetenv(MW_WORKER_VARIABLE);
  if (fcntl(MW_LIFELINE_FD, F_SETFD, FD_CLOEXEC) != 0) return false;
  fcntl(MW_LIFELINE_FD, F_SETFL, O_NONBLOCK);
  lifeline->fd = MW_LIFELINE_FD;
  lifeline->parent = mw_watch_parent(lifeline->fd);
  sigaction(SIGPIPE, &(struct sigaction){.sa_handler = survive}, &lifeline->old_sigpipe);
  int page = MW_PAGE_FD;
  lifeline->page = mw_shared_map(page, sizeof *lifeline->page);
  if (lifeline->page) mw_close(&page);
  return lifeline->page != NULL;
}

mw_transport *mw_lifeline_dial(const mw_lifeline *lifeline) {
  if (lifeline->has_shm) return mw_shm_dial(lifeline->fd);
  char address[MW_ADDRESS_MAX];
  mw_socket_address(lifeline->folder, address);
  return mw_nanomsg_dial(address);
}

void mw_lifeline_release(mw_lifeline *lifeline) {
  if (lifeline->fd >= 0) sigaction(SIGPIPE, &lifeline->old_sigpipe, NULL);
  mw_close(&lifeline->fd);
  mw_close(&lifeline->parent);
  mw_shared_unmap(lifeline->page, sizeof *lifeline->page);
  lifeline->page = NULL;
}

/* Other threads and workers may still be writing there, but not once it has another name. */
static void remove_files(const char *folder) {
  enum { MOST_TRIES = 10 };
  char moved[MW_FOLDER_MAX + 8];
  snprintf(moved, sizeof moved, "%s.old", folder);
  rename(folder, moved);
  for (int i = 0; i < MOST_TRIES && mw_remove_tree(moved) != 0; i++) continue;
  mw_remove_tree(folder);
}

bool mw_lifeline_dismissed(const mw_lifeline *lifeline) {
  if (lifeline->fd < 0) return false;
  struct pollfd signs[] = {{lifeline->fd, POLLIN, 0}, {lifeline->parent, POLLIN, 0}};
  if (mw_poll(signs, 2, 0) <= 0) return false;
  char byte;
  ssize_t size = signs[1].revents & POLLIN ? 0 : read(lifeline->fd, &byte, 1);
  if (size > 0 || (size < 0 && (errno == EAGAIN || errno == EINTR))) return size > 0;
  /* Any other error means that a task closed the descriptor, and the master may well be alive. */
  if ((size == 0 || errno == ECONNRESET) && !mw_socket_folder_remove(lifeline->folder)) {
    mw_kill_followers(getsid(0));
    remove_files(lifeline->folder);
  }
  mw_kill_tree(getsid(0));
  kill(getpid(), SIGKILL);
  return true;
}
