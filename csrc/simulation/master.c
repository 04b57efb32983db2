/* The simulated master: it passes events to the scheduler, and takes time over each. */
#include <float.h>

#include "simulation/inside.h"

static sim_job *job_of(const mw_job *job) { return MW_OWNER(job, sim_job, job); }

static void transmit(mw_simulation *sim, sim_event *message, double bytes) {
  sim_host *host = message->slot->host;
  mw_sim_spend_on_sending(sim, message);
  mw_sim_post(sim, message, mw_sim_cross(sim, host, &host->down_free_at, sim->busy_until, bytes));
}

static void on_send(void *owner, mw_worker_id id, uint32_t ticket, mw_tasks tasks) {
  mw_simulation *sim = owner;
  sim_event *span = mw_sim_event(sim, SIM_SPAN, mw_map_get(&sim->slot_by_id, id));
  if (!span) return;
  span->job = job_of(tasks.job);
  span->ticket = ticket;
  span->first = tasks.first;
  span->count = tasks.count;
  transmit(sim, span, tasks.count * task_of(sim, span->job, 0)->input);
}

static void on_recall(void *owner, mw_worker_id id) {
  mw_simulation *sim = owner;
  sim_event *recall = mw_sim_event(sim, SIM_RECALL, mw_map_get(&sim->slot_by_id, id));
  if (recall) transmit(sim, recall, 0);
}

static void on_settle(void *owner, mw_tasks tasks, mw_verdict verdict) {
  mw_simulation *sim = owner;
  if (verdict.outcome != MW_DONE) return;
  sim_job *job = job_of(tasks.job);
  const mw_simulated_task *task = task_of(sim, job, 0);
  double arrival = sim->began_at + task->arrival, ready = arrival;
  for (uint32_t i = 0; i < job->job.edge_count; i++)
    ready = fmax(ready, job_of(job->job.edges[i].from)->ended_at);
  job->ended_at = sim->busy_until;
  sim->result.makespan = sim->busy_until - sim->began_at;
  sim->result.latency += tasks.count * (sim->busy_until - ready);
  sim->result.missed += sim->busy_until > arrival + task->deadline ? tasks.count : 0;
}

static void on_release(void *owner, mw_job *job) {
  (void)job;
  ((mw_simulation *)owner)->live_jobs--;
}

/* No task is cancelled and no worker misbehaves, so these have nothing to act on. */
static void on_stop(void *owner, mw_worker_id id, uint32_t ticket, double grace) {
  (void)owner, (void)id, (void)ticket, (void)grace;
}

static void on_notice(void *owner, mw_notice notice, uint32_t subject) {
  (void)owner, (void)notice, (void)subject;
}

const mw_actions MW_SIM_ACTIONS = {.send = on_send,
                                   .recall = on_recall,
                                   .stop = on_stop,
                                   .settle = on_settle,
                                   .release = on_release,
                                   .notice = on_notice};

void mw_sim_hire(mw_simulation *sim, sim_slot *slot) {
  slot->id = mw_sched_add_worker(sim->sched);
  if (!slot->id || !mw_map_set(&sim->slot_by_id, slot->id, slot) ||
      !mw_sched_place(sim->sched, slot->id, &slot->host->host, INFINITY)) {
    sim->trouble = MW_PHASE_NO_MEMORY;
    return;
  }
  const mw_simulated_host *facts = &slot->host->facts;
  if (sim->platform.is_rated) mw_sched_rate(sim->sched, slot->id, facts->speed / (1 + facts->load));
  mw_sched_ready(sim->sched, slot->id);
  mw_sim_start_worker(sim, slot);
}

/* The master counts the setbacks, since a task may be lost on its link and never reach a worker. */
static void dismiss(mw_simulation *sim, sim_slot *slot) {
  enum { MOST_SETBACKS = 20000, MORE_A_WORKER = 20 };
  sim->setbacks += mw_sched_worker_holds(sim->sched, slot->id) > 0;
  if (sim->setbacks > MOST_SETBACKS + MORE_A_WORKER * sim->slot_count)
    sim->trouble = MW_PHASE_ENDLESS;
  mw_sched_remove_worker(sim->sched, slot->id, false);
  mw_map_remove(&sim->slot_by_id, slot->id);
  slot->id = 0;
  mw_sim_post(sim, mw_sim_event(sim, SIM_JOIN, slot), sim->now + sim->platform.outage);
}

static void read_message(mw_simulation *sim, const sim_event *message) {
  sim_slot *slot = message->slot;
  if (message->id != slot->id) return;
  mw_sim_spend_on_reading(sim, message);
  if (message->type == SIM_JOIN) mw_sim_hire(sim, slot);
  if (message->type == SIM_GONE) dismiss(sim, slot);
  if (message->type == SIM_RETURN)
    mw_sched_returned(sim->sched, slot->id, message->ticket, message->first, message->last);
  if (message->type != SIM_DONE) return;
  sim->setbacks = 0;
  slot->done += message->count;
  sim->result.working += message->seconds - message->count * sim->platform.overhead;
  mw_sched_done(sim->sched, slot->id, message->ticket, message->first, message->count,
                message->seconds);
}

static double next_arrival(const mw_simulation *sim) {
  if (sim->submitted == sim->job_count) return INFINITY;
  return sim->began_at + task_of(sim, &sim->jobs[sim->submitted], 0)->arrival;
}

static mw_queue *queue_for(mw_simulation *sim, uint32_t cores) {
  mw_slot *slot = mw_map_add(&sim->queue_by_cores, cores + UINT64_C(1));
  if (slot && !slot->pointer)
    slot->pointer = mw_sched_queue(sim->sched, NULL, 0, (mw_room){cores, 0}, (mw_siting){0});
  return slot ? slot->pointer : NULL;
}

static bool submit(mw_simulation *sim, sim_job *job) {
  const mw_simulated_task *task = task_of(sim, job, 0);
  double due = sim->began_at + task->arrival + fmin(task->deadline, task->inner_deadline);
  job->rules = (mw_rules){.queue = queue_for(sim, task->cores),
                          .priority = task->priority,
                          .rank = task->rank,
                          .max_crashes = MW_UNLIMITED,
                          .cost = task->cost,
                          .bytes = task->input + task->output,
                          .due = isinf(due) ? 0 : fmax(due, DBL_MIN)};
  if (!job->rules.queue) return false;
  int magnitude;
  frexp(task->cost, &magnitude);
  job->job.rules = &job->rules;
  job->job.kind = mw_kind(task->kind, magnitude);
  job->job.edges = sim->edges + sim->edges_used;
  job->job.edge_count = task->parent_count;
  for (uint32_t i = 0; i < task->parent_count; i++)
    job->job.edges[i].from = &sim->jobs[sim->phase.parents[sim->edges_used++]].job;
  mw_sim_spend_on_submit(sim);
  sim->live_jobs++;
  return mw_sched_submit(sim->sched, &job->job);
}

void mw_sim_listen(mw_simulation *sim) {
  sim->turns++;
  sim->busy_until = sim->now;
  mw_sim_spend_on_turn(sim);
  mw_sched_time(sim->sched, sim->now);
  MW_EACH(message, &sim->inbox, sim_event, link) read_message(sim, message);
  mw_sim_clear(sim, &sim->inbox);
  while (next_arrival(sim) <= sim->now && !sim->trouble)
    if (!submit(sim, &sim->jobs[sim->submitted++])) sim->trouble = MW_PHASE_NO_MEMORY;
}

void mw_sim_plan(mw_simulation *sim, bool is_reviewed) {
  double planning = mw_sched_planning_time(sim->sched);
  double due = fmin(mw_sched_plan(sim->sched), next_arrival(sim));
  if (is_reviewed) due = fmin(due, mw_sched_census_due(sim->sched));
  mw_sim_spend(sim, mw_sched_planning_time(sim->sched) - planning);
  mw_sim_rest(sim);
  sim->turn_at = fmax(due, fmax(sim->busy_until, nextafter(sim->now, INFINITY)));
  if (mw_sched_exhausted(sim->sched)) sim->trouble = MW_PHASE_NO_MEMORY;
}
