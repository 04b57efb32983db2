/* The master's standard output or error, as the engine writes to it. The engine must go on when the
 * reader pauses, so what cannot be written soon is kept, and its source is to be held back. */
#ifndef MW_ENGINE_OUTLET_H
#define MW_ENGINE_OUTLET_H

#include "base/bytes.h"

typedef struct {
  int fd; /* -1 if the owner takes all from the backlog */
  mw_buf backlog;
  bool has_gap; /* with no descriptor: memory ran out */
} mw_outlet;

static inline bool mw_outlet_stalled(const mw_outlet *outlet) { return outlet->backlog.size > 0; }
/* Without memory it waits for the reader. */
void mw_outlet_put(mw_outlet *outlet, mw_slice bytes);
/* As mw_say. */
__attribute__((format(printf, 2, 3))) void mw_outlet_say(mw_outlet *outlet, const char *format,
                                                         ...);
void mw_outlet_watch(const mw_outlet *outlet, mw_buf *fds);
/* Goes on with the backlog if the reader is back. */
void mw_outlet_resume(mw_outlet *outlet);
/* Writes the backlog, however long that takes. */
void mw_outlet_finish(mw_outlet *outlet);

#endif
