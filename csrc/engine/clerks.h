/* Threads that do a master's slow work on files, so that its turns stay short. */
#ifndef MW_ENGINE_CLERKS_H
#define MW_ENGINE_CLERKS_H

#include <stdatomic.h>

#include "base/list.h"
#include "os/system.h"

typedef struct mw_chore mw_chore;

/* From being given until it is taken back, it belongs to the clerks. */
struct mw_chore {
  mw_list link;
  /* `stop` becomes true when the clerks are being closed. */
  void (*run)(mw_chore *chore, const atomic_bool *stop);
};

enum { MW_MOST_CLERKS = 8 };

typedef struct {
  pthread_mutex_t lock;
  pthread_cond_t changed;
  pthread_t threads[MW_MOST_CLERKS];
  unsigned count, unfinished;
  mw_list waiting, done;
  mw_bell bell; /* rings while some chore is done */
  atomic_bool stop;
} mw_clerks;

/* False, with nothing to close, if it cannot start a thread. */
bool mw_clerks_open(mw_clerks *c);
void mw_clerks_give(mw_clerks *c, mw_chore *chore);
/* NULL if none is done. */
mw_chore *mw_clerks_take(mw_clerks *c);
/* Returns when all chores are done, and leaves them in `done`. */
void mw_clerks_close(mw_clerks *c);

#endif
