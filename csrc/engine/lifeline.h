/* What ties a local worker to the process that started it. */
#ifndef MW_ENGINE_LIFELINE_H
#define MW_ENGINE_LIFELINE_H

#include <signal.h>

#include "engine/protocol.h"
#include "net/transport.h"

typedef struct {
  int fd;     /* -1 if there is none */
  int parent; /* tells of the supervisor's end even if a child that it forked holds `fd` open */
  uint64_t session;
  bool has_shm;
  mw_page *page;
  struct sigaction old_sigpipe;
  char folder[MW_FOLDER_MAX];
} mw_lifeline;

enum { MW_ADDRESS_MAX = MW_FOLDER_MAX + 32 };

/* Where the master that owns this folder listens. */
void mw_socket_address(const char *folder, char address[MW_ADDRESS_MAX]);
/* Removes the socket, and the folder unless tasks have left files there. Returns whether it did. */
bool mw_socket_folder_remove(const char *folder);

/* Takes what the supervisor left for this process, and hides it from this process's children. */
bool mw_lifeline_claim(mw_lifeline *lifeline);
/* The transport to the supervisor. NULL on failure, with the cause in errno. */
mw_transport *mw_lifeline_dial(const mw_lifeline *lifeline);
void mw_lifeline_release(mw_lifeline *lifeline);
/* Whether the supervisor has asked this worker to leave. If the supervisor is dead, cleans up
 * after it and ends this process with all its descendants. */
bool mw_lifeline_dismissed(const mw_lifeline *lifeline);

#endif
