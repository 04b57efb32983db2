/* A simulated worker. It runs, reports and gives back tasks as engine/agent.c does. */
#include "engine/tempo.h"
#include "simulation/inside.h"

/* Over more periods than this, a task meets the average load. */
enum { MOST_PERIODS = 64 };

/* A turn for each tiny task would change little, and make the simulation slow. */
static const double IDEAL_REPORT_EVERY = 1e-4;

/* Between 0 and 1. It depends on no other event, so that all patterns meet the same platform. */
static double draw(const mw_simulation *sim, const sim_slot *slot, uint64_t purpose) {
  uint64_t stream = mw_mix(mw_mix(sim->platform.seed) + (uint64_t)(slot - sim->slots));
  return ((double)(mw_mix(stream ^ mw_mix(purpose + 1)) >> 11) + 0.5) * 0x1p-53;
}

/* In each period, the load is drawn evenly from 0 to twice its mean. */
static double time_to_run(const mw_simulation *sim, const sim_slot *slot, double work) {
  double load = slot->host->facts.load, period = sim->platform.load_period;
  work /= slot->host->facts.speed;
  if (load == 0) return work;
  double position = fmin(sim->now / period, 1e15) + draw(sim, slot, 0), seconds = 0;
  double left = (1 - fmod(position, 1)) * period;
  for (uint64_t i = 0; i < MOST_PERIODS; i++) {
    double slowdown = 1 + 2 * load * draw(sim, slot, 2 * ((uint64_t)position + i) + 2);
    if (work * slowdown <= left) return seconds + work * slowdown;
    work -= left / slowdown;
    seconds += left;
    left = period;
  }
  return seconds + work * 2 * load / log1p(2 * load);
}

static sim_event *span_in_hand(const sim_slot *slot) {
  return MW_FIRST(&slot->inbox, sim_event, link);
}

static void flush(mw_simulation *sim, sim_slot *slot) {
  if (mw_list_empty(&slot->outbox)) return;
  double at = mw_sim_pass_up(sim, slot);
  MW_EACH(report, &slot->outbox, sim_event, link) {
    double bytes = 0;
    if (report->type == SIM_DONE) bytes = report->count * task_of(sim, report->job, 0)->output;
    mw_sim_post(sim, report, mw_sim_cross(sim, slot->host, &slot->host->up_free_at, at, bytes));
  }
  mw_list_init(&slot->outbox);
}

static void start_task(mw_simulation *sim, sim_slot *slot) {
  const sim_event *span = span_in_hand(slot);
  slot->is_running = span != NULL;
  sim_event *end = span ? mw_sim_event(sim, SIM_END, slot) : NULL;
  if (!end) return;
  end->seconds = time_to_run(sim, slot, task_of(sim, span->job, span->first)->seconds);
  mw_sim_post(sim, end, sim->now + end->seconds + sim->platform.overhead);
}

static void report_success(mw_simulation *sim, sim_slot *slot, const sim_event *span,
                           double seconds) {
  sim_event *report = MW_LAST(&slot->outbox, sim_event, link);
  if (!report || report->type != SIM_DONE || report->ticket != span->ticket) {
    report = mw_sim_event(sim, SIM_DONE, slot);
    if (!report) return;
    report->job = span->job;
    report->ticket = span->ticket;
    report->first = span->first;
    mw_list_add(&slot->outbox, &report->link);
  }
  report->count++;
  report->seconds += seconds;
}

static void end_task(mw_simulation *sim, sim_slot *slot, double seconds) {
  sim_event *span = span_in_hand(slot);
  report_success(sim, slot, span, seconds + sim->platform.overhead);
  span->first++;
  if (--span->count == 0) {
    mw_list_remove(&span->link);
    mw_slab_give(&sim->slab, span);
  }
  start_task(sim, slot);
  double lag = slot->host->host.lag;
  double delay = sim->platform.is_ideal ? IDEAL_REPORT_EVERY : lag > 0 ? lag : MW_REPORT_EVERY;
  if (!slot->is_running || (sim->platform.is_ideal && seconds >= delay)) {
    flush(sim, slot);
  } else if (!slot->will_flush) {
    slot->will_flush = true;
    mw_sim_post(sim, mw_sim_event(sim, SIM_FLUSH, slot), sim->now + delay);
  }
}

static void give_back(mw_simulation *sim, sim_slot *slot) {
  sim_event *answer = mw_sim_event(sim, SIM_RETURN, slot);
  if (!answer) return;
  const sim_event *in_hand = span_in_hand(slot);
  MW_EACH(span, &slot->inbox, sim_event, link) {
    unsigned kept = span == in_hand;
    if (!answer->ticket && span->count > kept) {
      answer->ticket = span->ticket;
      answer->first = span->first + kept;
    }
    answer->last = span->ticket;
    span->count = kept;
    if (kept) continue;
    mw_list_remove(&span->link);
    mw_slab_give(&sim->slab, span);
  }
  mw_list_add(&slot->outbox, &answer->link);
  flush(sim, slot);
}

/* The master is told, as it is of an announced eviction. */
static void evict(mw_simulation *sim, sim_slot *slot) {
  mw_sim_clear(sim, &slot->inbox);
  mw_sim_clear(sim, &slot->outbox);
  slot->is_alive = slot->is_running = slot->will_flush = false;
  slot->evictions++;
  sim->result.evictions++;
  mw_sim_post(sim, mw_sim_event(sim, SIM_GONE, slot), sim->now + slot->host->facts.latency);
}

void mw_sim_start_worker(mw_simulation *sim, sim_slot *slot) {
  slot->is_alive = true;
  if (sim->platform.lifetime == 0) return;
  double life = -sim->platform.lifetime * log(draw(sim, slot, 2 * slot->evictions + 1));
  mw_sim_post(sim, mw_sim_event(sim, SIM_EVICTION, slot), sim->now + life);
}

void mw_sim_worker_event(mw_simulation *sim, sim_event *event) {
  sim_slot *slot = event->slot;
  bool is_void = !slot->is_alive || event->id != slot->id;
  if (!is_void && event->type == SIM_SPAN) {
    mw_list_add(&slot->inbox, &event->link);
    if (!slot->is_running) start_task(sim, slot);
    return;
  }
  sim_type type = event->type;
  double seconds = event->seconds;
  mw_slab_give(&sim->slab, event);
  if (is_void) return;
  if (type == SIM_RECALL) give_back(sim, slot);
  if (type == SIM_END) end_task(sim, slot, seconds);
  if (type == SIM_EVICTION) evict(sim, slot);
  if (type == SIM_FLUSH) {
    slot->will_flush = false;
    flush(sim, slot);
  }
}
