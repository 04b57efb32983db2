/* The simulation's insides, shared by its files. */
#ifndef MW_SIMULATION_INSIDE_H
#define MW_SIMULATION_INSIDE_H

#include <math.h>

#include "base/map.h"
#include "base/slab.h"
#include "simulation/simulation.h"

typedef struct {
  mw_job job;
  mw_rules rules;
  size_t first; /* task of the phase */
  double ended_at;
} sim_job;

typedef struct {
  mw_simulated_host facts;
  mw_host host;
  double down_free_at, up_free_at;
} sim_host;

/* One of the master's own connections: to a local worker, a station or a manager. */
typedef struct {
  uint64_t written_in, read_in; /* the master's last turns with a frame to it; from it */
  double framed_at;             /* when a manager's last frame came */
  double free_at;               /* a manager has passed on all that it has had */
} sim_connection;

typedef struct sim_slot sim_slot;

typedef enum {
  /* These happen at a worker. */
  SIM_SPAN,
  SIM_RECALL,
  SIM_END,
  SIM_FLUSH,
  SIM_EVICTION,
  /* These reach the master. */
  SIM_DONE,
  SIM_RETURN,
  SIM_GONE,
  SIM_JOIN
} sim_type;

/* Something that will happen, or a message that waits somewhere. */
typedef struct {
  union {
    mw_node node;
    mw_list link;
  };
  double at;
  uint64_t number;
  sim_type type;
  sim_slot *slot;
  mw_worker_id id; /* it is void once the slot has another worker */
  sim_job *job;
  uint32_t ticket, last;
  unsigned first, count;
  double seconds;
} sim_event;

/* A place for one worker after another. */
struct sim_slot {
  sim_host *host;
  mw_worker_id id; /* 0 while the master knows of none */
  bool is_alive, is_running, will_flush;
  mw_list inbox; /* spans; it runs the first task of the first */
  mw_list outbox;
  sim_connection *connection;
  uint64_t evictions, done;
};

struct mw_simulation {
  mw_platform platform;
  mw_sched *sched;
  sim_host *hosts;
  sim_slot *slots;
  sim_connection *connections;
  size_t slot_count, connection_count;
  mw_map slot_by_id, queue_by_cores;

  double now;
  mw_slab slab;
  mw_heap events;
  uint64_t event_count;
  mw_phase_status trouble; /* or MW_PHASE_OVER for none */

  mw_list inbox;
  uint64_t turns;
  double turn_at, last_turn_at, round_at;
  double busy_until; /* within a turn, the master's own time */
  bool is_in_turn;   /* one has been broken off for a census */

  mw_phase phase;
  double began_at;
  sim_job *jobs;
  mw_edge *edges;
  size_t job_count, submitted, live_jobs, edges_used;
  size_t setbacks; /* evictions of workers that held tasks, since the last result */
  mw_counts counts_before;
  mw_phase_result result;
};

static inline const mw_simulated_task *task_of(const mw_simulation *sim, const sim_job *job,
                                               unsigned task) {
  return &sim->phase.tasks[job->first + task];
}

/* events.c */
/* NULL, with the trouble noted, when memory runs out. */
sim_event *mw_sim_event(mw_simulation *sim, sim_type type, sim_slot *slot);
/* Accepts NULL. */
void mw_sim_post(mw_simulation *sim, sim_event *event, double at);
/* Takes the next event if it happens by then. */
sim_event *mw_sim_next(mw_simulation *sim, double until);
void mw_sim_clear(mw_simulation *sim, mw_list *events);
/* When bytes that are ready at `at` will have crossed one direction of the host's link. */
double mw_sim_cross(mw_simulation *sim, const sim_host *host, double *free_at, double at,
                    double bytes);

/* worker.c */
void mw_sim_start_worker(mw_simulation *sim, sim_slot *slot);
/* Takes over the event. */
void mw_sim_worker_event(mw_simulation *sim, sim_event *event);

/* costs.c: the master's time, and a manager's. */
void mw_sim_spend(mw_simulation *sim, double seconds);
void mw_sim_spend_on_turn(mw_simulation *sim);
void mw_sim_rest(mw_simulation *sim);
void mw_sim_spend_on_submit(mw_simulation *sim);
void mw_sim_spend_on_sending(mw_simulation *sim, const sim_event *message);
void mw_sim_spend_on_reading(mw_simulation *sim, const sim_event *message);
/* When a report that the worker sends now leaves its site. */
double mw_sim_pass_up(const mw_simulation *sim, const sim_slot *slot);

/* master.c */
extern const mw_actions MW_SIM_ACTIONS;
void mw_sim_hire(mw_simulation *sim, sim_slot *slot);
/* The two halves of a turn. */
void mw_sim_listen(mw_simulation *sim);
void mw_sim_plan(mw_simulation *sim, bool is_reviewed);

#endif
