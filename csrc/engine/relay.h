/* Passes a worker's output to ours in whole lines, so that workers never garble each other. */
#ifndef MW_ENGINE_RELAY_H
#define MW_ENGINE_RELAY_H

#include "engine/outlet.h"

typedef struct {
  int from;
  mw_outlet *to;
  mw_buf line;      /* what has come since the last newline */
  bool is_mid_line; /* a part of it has been passed on */
  char tail[1024];  /* the last that was passed, as a string */
} mw_relay;

/* The pipe to read, or -1. While the outlet is stalled it is left to fill, which holds the worker.
 */
static inline int mw_relay_source(const mw_relay *relay) {
  return mw_outlet_stalled(relay->to) ? -1 : relay->from;
}
/* Reads what has come, which is at most a pipe's worth, without waiting for more. */
void mw_relay_pass(mw_relay *relay);
/* Passes the rest, ends its last line, and closes the pipe. May be repeated. */
void mw_relay_finish(mw_relay *relay);

#endif
