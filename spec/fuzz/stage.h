/* A real master, manager, station and workers' agents, all in one thread. Nothing here starts a
 * process, sends a signal, opens a socket or touches a path that a message names. */
#ifndef MW_SPEC_FUZZ_STAGE_H
#define MW_SPEC_FUZZ_STAGE_H

#include "engine/agent_inside.h"
#include "engine/remote.h"
#include "station/manager.h"

enum { MOST_WORKERS = 8, MOST_STATIONS = 2 };

typedef struct {
  mw_agent *agent; /* NULL once it has died */
  bool is_unreaped, is_in_span;
} worker;

typedef struct {
  mw_master *master;
  mw_station stations[MOST_STATIONS]; /* the first is a manager, and the second its ward */
  unsigned station_count;
  worker workers[MOST_WORKERS];
} cast;

extern cast stage;

void open_stage(unsigned local_workers, unsigned stations, bool has_checkpoint);
/* One turn for the master and for each station. */
void turn_stage(void);
void kill_worker(worker *w);
/* The master is closed, and yet to be released. */
void close_stage(void);

#endif
