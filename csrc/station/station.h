/* A station is the process behind `mw worker` and `mw manager`. It dials a master, runs the workers
 * that the master asks for, and carries their messages; see engine/uplink.h. It has one thread and
 * runs no task, so it answers whatever its workers do. */
#ifndef MW_STATION_STATION_H
#define MW_STATION_STATION_H

#include "engine/uplink.h"
#include "net/secret.h"

/* What makes a station a manager. */
typedef struct {
  const char *listen;      /* as for mw_gate_open; empty if it is no manager */
  const char *shown;       /* the address to give to a worker */
  mw_slice addresses;      /* for other managers to dial, as below */
  const char *beacon_host; /* empty if it does not announce its site */
  unsigned port;
  uint64_t cache;
  mw_slice steward, plan; /* that one's words and its settings; or none */
} mw_management;

typedef struct {
  mw_secret key;
  mw_dialect dialect;
  mw_slice addresses; /* an address and then its label, each ending in a zero byte; or none */
  const char *name;   /* of the pool, or empty; with no addresses it is looked for */
  const char *job;
  const char *site; /* or empty, for that of whoever it joins */
  mw_slice groups;  /* as slices */
  mw_slice command; /* a worker's words, each ending in a zero byte */
  const char *path, *cpath;
  bool wants_socket; /* to its workers, and not shared memory */
  unsigned slots, cores;
  uint64_t memory;
  double linger, walltime;
  mw_management management;
} mw_station_settings;

/* Serves until it is dismissed, is told to stop by a signal, or has been without a master for
 * `linger` seconds. False if it failed, which it has then explained on standard error. */
bool mw_station_serve(const mw_station_settings *settings);

#endif
