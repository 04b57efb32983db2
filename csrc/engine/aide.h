/* Aides: parts that only some masters have, and that watch or steer a run from within its turns.
 * They work while the owner is busy, and a master with none pays nothing. All here needs the lock.
 */
#ifndef MW_ENGINE_AIDE_H
#define MW_ENGINE_AIDE_H

#include "engine/master.h"

typedef struct mw_aide mw_aide;

/* Any of these but `close` may be NULL. */
typedef struct {
  /* In each turn, between reading reports and handing out work. Returns when to be called again. */
  double (*tend)(mw_aide *aide, mw_master *m);
  /* Adds the descriptors that should cause a turn. */
  void (*watch)(const mw_aide *aide, mw_buf *fds);
  /* All tasks are settled and all workers gone, but the outlets are open. It frees the aide. */
  void (*close)(mw_aide *aide, mw_master *m);
} mw_aide_kind;

/* A part of the aide's own struct. */
struct mw_aide {
  mw_list link;
  const mw_aide_kind *kind;
};

/* The master must be open. */
void mw_aide_add(mw_master *m, mw_aide *aide, const mw_aide_kind *kind);

double mw_aides_tend(mw_master *m);
void mw_aides_watch(const mw_master *m, mw_buf *fds);
void mw_aides_close(mw_master *m);

#endif
