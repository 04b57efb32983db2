/* A simulation's life, and its loop. */
#include <stdlib.h>

#include "base/memory.h"
#include "engine/tempo.h"
#include "simulation/inside.h"

/* Between returns to the caller. A turn counts as this many events. */
enum { EVENTS_AT_ONCE = 100000, EVENTS_A_TURN = 100 };

static void attach(mw_simulation *sim, sim_slot *slot) {
  const mw_platform *platform = &sim->platform;
  size_t place = (size_t)(slot - sim->slots) / (platform->slots ? platform->slots : 1);
  if (platform->managers) place %= platform->managers;
  slot->connection = &sim->connections[place];
  if (place == sim->connection_count) sim->connection_count++;
}

static void build(mw_simulation *sim) {
  sim_slot *slot = sim->slots;
  for (size_t i = 0; i < sim->platform.host_count; i++) {
    sim_host *host = &sim->hosts[i];
    host->facts = sim->platform.hosts[i];
    host->host = (mw_host){.id = (uint32_t)i + 1,
                           .size = {host->facts.workers, 0},
                           .round_trip = 2 * host->facts.latency,
                           .bandwidth = host->facts.bandwidth,
                           .lag = sim->platform.managers ? MW_MANAGED_LAG : 0};
    for (uint32_t left = host->facts.workers; left > 0; left--, slot++) {
      slot->host = host;
      attach(sim, slot);
      mw_list_init(&slot->inbox);
      mw_list_init(&slot->outbox);
      mw_sim_hire(sim, slot);
    }
  }
  sim->platform.hosts = NULL;
}

mw_simulation *mw_simulation_new(const mw_platform *platform) {
  mw_simulation *sim = mw_calloc(1, sizeof *sim);
  if (!sim) return NULL;
  size_t slots = 0;
  for (size_t i = 0; i < platform->host_count; i++) slots += platform->hosts[i].workers;
  sim->platform = *platform;
  mw_list_init(&sim->inbox);
  mw_slab_init(&sim->slab, sizeof(sim_event));
  sim->sched = mw_sched_new((mw_policy){.lost_after = INFINITY}, &MW_SIM_ACTIONS, sim);
  sim->hosts = mw_calloc(platform->host_count + 1, sizeof *sim->hosts);
  sim->slots = mw_calloc(slots + 1, sizeof *sim->slots);
  sim->connections = mw_calloc(slots + 1, sizeof *sim->connections);
  if (sim->sched && sim->hosts && sim->slots && sim->connections) {
    sim->slot_count = slots;
    build(sim);
    if (!sim->trouble) return sim;
  }
  mw_simulation_free(sim);
  return NULL;
}

void mw_simulation_free(mw_simulation *sim) {
  if (!sim) return;
  for (size_t i = 0; sim->slots && i < sim->slot_count; i++) {
    sim_slot *slot = &sim->slots[i];
    if (slot->id) mw_sched_remove_worker(sim->sched, slot->id, false);
    mw_sim_clear(sim, &slot->inbox);
    mw_sim_clear(sim, &slot->outbox);
  }
  if (sim->sched) mw_sched_abandon(sim->sched, MW_CANCELLED);
  for (sim_event *event; (event = mw_sim_next(sim, INFINITY));) mw_slab_give(&sim->slab, event);
  mw_sim_clear(sim, &sim->inbox);
  MW_EACH_SLOT(slot, &sim->queue_by_cores) {
    if (slot->pointer) mw_sched_release_queue(sim->sched, slot->pointer);
  }
  mw_map_free(&sim->queue_by_cores);
  mw_sched_free(sim->sched);
  mw_slab_free(&sim->slab);
  mw_map_free(&sim->slot_by_id);
  free(sim->jobs);
  free(sim->edges);
  free(sim->slots);
  free(sim->connections);
  free(sim->hosts);
  free(sim);
}

mw_sched *mw_simulation_sched(mw_simulation *sim) { return sim->sched; }

double mw_simulation_now(const mw_simulation *sim) { return sim->now; }

bool mw_simulation_begin(mw_simulation *sim, const mw_phase *phase) {
  size_t size = phase->is_map ? MW_JOB_MAX : 1, count = (phase->task_count + size - 1) / size;
  free(sim->jobs);
  free(sim->edges);
  sim->jobs = mw_calloc(count + 1, sizeof *sim->jobs);
  sim->edges = mw_calloc(phase->parent_count + 1, sizeof *sim->edges);
  sim->job_count = sim->submitted = sim->edges_used = 0;
  if (!sim->jobs || !sim->edges) return false;
  for (size_t i = 0; i < count; i++) {
    size_t left = phase->task_count - i * size;
    sim->jobs[i].first = i * size;
    sim->jobs[i].job.count = (uint16_t)(left < size ? left : size);
  }
  sim->job_count = count;
  sim->phase = *phase;
  sim->began_at = sim->turn_at = fmax(sim->now, sim->busy_until);
  sim->counts_before = *mw_sched_counts(sim->sched);
  sim->result = (mw_phase_result){0};
  return true;
}

static void happen(mw_simulation *sim, sim_event *event) {
  sim->now = event->at;
  if (event->type < SIM_DONE) {
    mw_sim_worker_event(sim, event);
    return;
  }
  mw_list_add(&sim->inbox, &event->link);
  sim->turn_at = fmin(sim->turn_at, fmax(sim->now, sim->busy_until));
}

mw_phase_status mw_simulation_run(mw_simulation *sim, bool is_reviewed) {
  for (int left = EVENTS_AT_ONCE; left > 0 && !sim->trouble; left--) {
    if (sim->submitted == sim->job_count && sim->live_jobs == 0) return MW_PHASE_OVER;
    sim_event *event = sim->is_in_turn ? NULL : mw_sim_next(sim, sim->turn_at);
    if (event) {
      happen(sim, event);
      continue;
    }
    if (isinf(sim->turn_at)) return MW_PHASE_ENDLESS;
    if (!sim->is_in_turn) {
      sim->now = sim->turn_at;
      mw_sim_listen(sim);
      sim->is_in_turn = is_reviewed && sim->now >= mw_sched_census_due(sim->sched);
      if (sim->is_in_turn) return MW_PHASE_CENSUS;
    }
    sim->is_in_turn = false;
    mw_sim_plan(sim, is_reviewed);
    left -= EVENTS_A_TURN;
  }
  return sim->trouble ? sim->trouble : MW_PHASE_GOES_ON;
}

mw_phase_result mw_simulation_result(const mw_simulation *sim) {
  mw_phase_result result = sim->result;
  const mw_counts *counts = mw_sched_counts(sim->sched);
  result.recalled = counts->recalled - sim->counts_before.recalled;
  result.requeued = counts->requeued - sim->counts_before.requeued;
  return result;
}

uint64_t mw_simulation_done_by(const mw_simulation *sim, size_t worker) {
  return sim->slots[worker].done;
}
