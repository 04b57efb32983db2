/* A local worker's process as its supervisor sees it: its pipes, its lifeline and its page. */
#ifndef MW_ENGINE_CHILD_H
#define MW_ENGINE_CHILD_H

#include "engine/protocol.h"
#include "engine/relay.h"
#include "net/transport.h"
#include "os/process.h"

typedef struct {
  mw_process process;
  mw_relay output, errors;
  int lifeline;
  mw_page *page;
  mw_transport *shm; /* the listener that has a channel for it, or NULL */
  mw_route route;
} mw_child;

typedef struct {
  char *const *command;
  const char *path, *cpath; /* Lua's search paths */
  const char *folder;       /* of the master's socket; NULL for a child that is not a worker */
  uint64_t session;
  mw_transport *shm; /* NULL if it is to dial the socket */
} mw_launch;

void mw_child_init(mw_child *child, mw_outlet *output, mw_outlet *errors);
/* Returns 0 or an errno value. */
int mw_child_start(mw_child *child, const mw_launch *launch);
static inline bool mw_child_exists(const mw_child *child) { return child->process.pid != 0; }
void mw_child_watch(const mw_child *child, mw_buf *fds);
/* What its page says, or 0. */
static inline uint64_t mw_child_running(const mw_child *child) {
  return child->page ? atomic_load(&child->page->running) : 0;
}
/* Passes on its output. Returns whether it has ended. */
bool mw_child_tend(mw_child *child);
/* For one that talks in messages over its lifeline. `out` is what has yet to be sent to it. */
void mw_child_watch_talk(const mw_child *child, const mw_buf *out, mw_buf *fds);
/* Appends what has come, and returns how much of the buffer is whole messages. */
size_t mw_child_listen(mw_child *child, mw_buf *in);
void mw_child_speak(const mw_child *child, mw_buf *out);
/* Asks it to leave. */
void mw_child_dismiss(const mw_child *child);
/* Kills what is left of its tree, passes on the last output, and tells how it ended.
 * The page and the tail of its errors can be read until it is released. */
void mw_child_end(mw_child *child, char *how, size_t size);
void mw_child_release(mw_child *child);

#endif
