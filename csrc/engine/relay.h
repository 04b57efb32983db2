/* Passes a worker's output to ours in whole lines, so that workers never garble each other. */
#ifndef MW_ENGINE_RELAY_H
#define MW_ENGINE_RELAY_H

#include "base/bytes.h"

typedef struct {
  int from, to;
  mw_buf line;     /* what has come since the last newline */
  char tail[1024]; /* the last that was passed, as a string */
} mw_relay;

/* Reads what has come, which is at most a pipe's worth, without waiting for more. */
void mw_relay_pass(mw_relay *relay);
/* Passes the rest, ends its last line, and closes the pipe. May be repeated. */
void mw_relay_finish(mw_relay *relay);

#endif
