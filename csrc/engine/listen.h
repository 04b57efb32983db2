/* Opening a master to workers on other machines. These are for its owner, and take the lock. */
#ifndef MW_ENGINE_LISTEN_H
#define MW_ENGINE_LISTEN_H

#include <limits.h>

#include "engine/master.h"
#include "engine/uplink.h"
#include "net/secret.h"
#include "os/network.h"

typedef struct {
  mw_dialect dialect;
  char name[256];
  char beacon_host[MW_HOST_MAX]; /* empty if it does not announce itself */
  unsigned port;
  bool is_public;          /* workers may come that no launcher has started */
  uint64_t run;            /* a restarted master has the same; 0 without a checkpoint */
  char run_file[PATH_MAX]; /* that keeps it, and is removed when the workers are dismissed */
  char shown[512];         /* the address to give to a worker */
} mw_listening;

/* These return 0 or an errno value. */
int mw_master_listen(mw_master *m, const char *address, const mw_secret *key,
                     const mw_listening *settings);
/* Starts the process that looks after a listening master's jobs, and gives it the settings. It can
 * bring at most `most` workers. */
int mw_master_start_steward(mw_master *m, mw_slice words, mw_slice settings, unsigned most);

/* Reads a Lua module now, for the remote workers and saved tasks that will need it. */
void mw_master_pin_module(mw_master *m, const char *search_path, const char *name);

/* Each is NAN until it has been measured. */
typedef struct {
  double load, free_memory, round_trip, flops, bandwidth;
} mw_vitals;

typedef struct {
  bool is_remote;
  mw_room size;
  mw_vitals vitals; /* of a remote one */
  char job[256], site[256];
  uint32_t site_number;
  double speed; /* of the worker, over the mean */
} mw_machine_facts;

/* Of the worker's machine. Appends the groups that its station was given, as slices. False if the
 * worker is gone. */
bool mw_master_machine(mw_master *m, mw_worker_id id, mw_machine_facts *facts, mw_buf *groups);

#endif
