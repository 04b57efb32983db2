/* The production scheduler on a virtual clock, with a model of the master, the links and the
 * workers around it. The same input gives the same result. */
#ifndef MW_SIMULATION_SIMULATION_H
#define MW_SIMULATION_SIMULATION_H

#include "sched/pattern.h"

typedef struct mw_simulation mw_simulation;

/* Workers of one speed, which share a link to the master. */
typedef struct {
  uint32_t workers;
  double speed;
  double latency;   /* one way */
  double bandwidth; /* each way; 0 for no limit */
  double load;      /* the mean number of other processes that share a worker's core */
} mw_simulated_host;

typedef struct {
  const mw_simulated_host *hosts;
  size_t host_count;
  double overhead;    /* of a worker, for each task */
  double load_period; /* how long a load lasts */
  double lifetime;    /* the mean time until a worker is evicted; 0 for never */
  double outage;      /* until another takes its place */
  uint32_t slots;     /* workers for each station; 0 if they are the master's own */
  uint32_t managers;  /* among which the stations are spread; may be 0 */
  bool is_rated;      /* the scheduler is told the speeds */
  bool is_ideal;      /* the master takes no time, and nothing waits for a batch */
  uint64_t seed;
} mw_platform;

typedef struct {
  double seconds; /* at a speed of 1 */
  double cost;    /* as the scheduler is told, or 0 */
  double input, output;
  double priority, rank;
  double arrival;                  /* from the start of its phase; never before the last task's */
  double deadline, inner_deadline; /* from its arrival; infinity for none */
  uint32_t cores;
  uint32_t parent_count;
  uint8_t kind;
} mw_simulated_task;

/* Work that begins when all earlier work has ended. */
typedef struct {
  const mw_simulated_task *tasks;
  size_t task_count;
  const uint32_t *parents; /* task by task; each is an earlier task's index */
  size_t parent_count;
  bool is_map; /* the tasks differ only in their seconds, and are held as ranges */
} mw_phase;

typedef struct {
  double makespan;
  double working; /* seconds, of the attempts that succeeded */
  double latency; /* summed over the tasks, from being ready until the result is in */
  double bytes;
  uint64_t missed, recalled, requeued, evictions;
} mw_phase_result;

typedef enum {
  MW_PHASE_OVER,
  MW_PHASE_GOES_ON,
  MW_PHASE_CENSUS, /* one is due */
  MW_PHASE_ENDLESS,
  MW_PHASE_NO_MEMORY
} mw_phase_status;

/* NULL when memory runs out. */
mw_simulation *mw_simulation_new(const mw_platform *platform);
void mw_simulation_free(mw_simulation *sim);
/* For choosing patterns. */
mw_sched *mw_simulation_sched(mw_simulation *sim);
double mw_simulation_now(const mw_simulation *sim);
/* The last phase must be over. The caller keeps this one's arrays until it is, or until the
 * simulation is freed. False when memory runs out. */
bool mw_simulation_begin(mw_simulation *sim, const mw_phase *phase);
/* Goes on for a moment of real time. */
mw_phase_status mw_simulation_run(mw_simulation *sim, bool is_reviewed);
mw_phase_result mw_simulation_result(const mw_simulation *sim);
/* How many tasks each of the platform's workers, with its successors, has done in all phases. */
uint64_t mw_simulation_done_by(const mw_simulation *sim, size_t worker);

#endif
