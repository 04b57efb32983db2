/* Faults that a master brings on its own workers and on itself, as a rehearsal. They are tied to
 * its count of settled tasks and not to the clock, so that they strike even the shortest run. */
#ifndef MW_ENGINE_CHAOS_H
#define MW_ENGINE_CHAOS_H

#include "engine/master.h"

typedef struct {
  /* A delay and a freeze differ only in their words. A worker that is to be killed is first
   * stopped, so that it dies with a task. */
  enum { MW_DELAY, MW_FREEZE, MW_KILL, MW_KILL_MASTER } kind;
  uint64_t after; /* so many tasks have settled */
  double seconds; /* for which the worker is stopped */
  uint64_t pick;  /* chooses among the workers */
} mw_mishap;

typedef struct {
  const mw_mishap *mishaps;
  size_t count;
  unsigned bursts; /* so many times, the first worker of a pool that was idle is delayed */
  double delay;
  /* Gets a line for each fault, with its kind or "master POOL", and at the end "settled POOL
   * COUNT". */
  const char *diary;
  unsigned pool;
} mw_chaos;

/* For the owner; it takes the lock. What tasks print then goes to standard error. Returns 0 or an
 * errno value. */
int mw_chaos_open(mw_master *m, const mw_chaos *plan);

#endif
