/* Workers and their machines, as the master knows them. Functions here need its lock. */
#ifndef MW_ENGINE_CREW_H
#define MW_ENGINE_CREW_H

#include "engine/docket.h"
#include "engine/nursery.h"
#include "engine/stock.h"
#include "net/link.h"

typedef struct mw_remote mw_remote;
typedef struct mw_errand mw_errand;
typedef struct mw_lane mw_lane;

/* The workers of one machine: the master's own, or a station's. */
typedef struct {
  mw_list link, peers;
  mw_list in_awake;  /* a turn looks only at these; just a ward's crew is ever left out */
  mw_remote *remote; /* NULL for the master's own */
  mw_host host;
  double expires_at;
  unsigned least, most;
  unsigned failures; /* to start, in a row */
  bool gave_up;
  double start_at;  /* no process is started sooner */
  double needed_at; /* when there was last work for every worker */
} mw_crew;

typedef enum { STAY, RELOAD, RETIRE } mw_fate;

/* A worker as its master knows it. It outlasts a process that is replaced on purpose. */
typedef struct mw_peer {
  mw_list link, in_crew;
  mw_crew *crew;
  mw_worker_id id;
  mw_blob *benchmark, *data;
  mw_map groups; /* id to the blob of its value */
  double score;
  double heard_at, frozen_for;
  bool enrolled;
  uint32_t rank;   /* from 0, in the team whose task it is about to be sent */
  bool has_served; /* since it was last lost */
  mw_fate fate;
  uint64_t done; /* tasks */
  mw_lane *lane; /* NULL without a log */
  enum { NOTHING, SCORE, ENROLMENT, INIT } awaited;

  /* Of its present process. A remote one has no child, and its link only gathers messages. */
  mw_child child;
  mw_link wire;
  uint64_t running; /* as its station has last told, or 0 */
  bool quiet;       /* its station hears nothing from it */
  mw_stock stock;
  mw_dealings dealings;
  mw_errand *errand;      /* NULL unless its task has made a request */
  uint64_t requests;      /* that it has made */
  uint64_t bound_changes; /* that it has been told of */
  long pid;
  char host[256];
  bool greeted, initialized;
  bool ending;     /* it is no longer listened to, and its end is expected */
  double deadline; /* for it to greet, or to end */
  size_t fds_end;  /* in the supervisor's list */
} mw_peer;

typedef struct {
  mw_crew local;
  mw_list crews, awake;
  size_t wards, workers_of_wards;
  double round_at; /* when all crews are next woken */
  bool is_in_round;
  uint32_t last_host;
  unsigned awaited; /* workers, by the owner */
  bool has_served;  /* some worker has been ready */
  double failed_at; /* when a crew last gave up, or 0 */
  char why[2048];   /* the last worker failed to start */
  mw_nursery nursery;
  mw_buf fds;
  double polled_at; /* its children */
} mw_supervisor;

static inline bool is_remote(const mw_peer *p) { return p->crew->remote != NULL; }

/* peer.c */
mw_peer *mw_peer_add(mw_master *m, mw_crew *crew);
void mw_peer_remove(mw_master *m, mw_peer *p, bool died);
/* Begin and end the link to one process of the worker. */
bool mw_peer_connect(mw_master *m, mw_peer *p);
void mw_peer_disconnect(mw_master *m, mw_peer *p);
void mw_peer_heard(mw_master *m, mw_peer *p);
void mw_peer_greeted(mw_master *m, mw_peer *p);
/* Takes the next step toward being ready. */
void mw_peer_advance(mw_master *m, mw_peer *p);
/* Takes its groups away, and tells the owner. */
void mw_peer_lose(mw_master *m, mw_peer *p);
bool mw_on_running(void *owner, mw_worker_id worker, uint32_t *ticket, unsigned *task);

/* supervisor.c */
void mw_supervisor_add_crew(mw_master *m, mw_crew *crew, mw_room size);
/* The crew's workers that are neither lost nor leaving. */
unsigned mw_supervisor_staff(const mw_master *m, const mw_crew *crew);
/* Tells the local transport whether the master and its busy workers outnumber the CPUs. */
void mw_supervisor_judge_crowding(mw_master *m);
/* Starts, replaces and ends workers. Returns when to be called again. */
double mw_supervise(mw_master *m);
/* The master was not listening for this long, which is not held against workers that are starting.
 */
void mw_supervisor_excuse(mw_master *m, double seconds);
/* Whether it will start a worker that does not exist yet. */
bool mw_supervisor_owes(const mw_master *m);
/* Kills the worker's process. With RELOAD another takes its place. */
void mw_supervisor_kill(mw_master *m, mw_peer *p, mw_fate fate);
void mw_supervisor_failed_start(mw_master *m, mw_peer *p, mw_slice why);
/* Removes a worker whose process has ended unasked. `tail` is the last of its errors. */
void mw_supervisor_mourn(mw_master *m, mw_peer *p, const char *how, mw_slice tail);
void mw_supervisor_end_all(mw_master *m);

#endif
