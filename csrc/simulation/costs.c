/* What its work costs the simulated master, and a manager. */
#include "engine/tempo.h"
#include "simulation/inside.h"

/* Seconds, from the benchmarks of round trips, `submit` and `map`. */
static const double A_TURN = 5e-6, A_FRAME = 1e-5, A_MESSAGE = 3e-7, A_TASK = 3e-8;
/* From `bench/tree.lua costs`: a frame between machines, and a turn's look at one worker. */
static const double A_REMOTE_FRAME = 9e-5, A_LOOK = 3e-7;
/* A frame from the master is acknowledged by another. A pulse takes one each way. */
enum { FRAMES_DOWN = 2, FRAMES_BOTH_WAYS = 3 };
static const double PULSE_EVERY = 1;

void mw_sim_spend(mw_simulation *sim, double seconds) {
  if (!sim->platform.is_ideal) sim->busy_until += seconds;
}

static size_t looks_a_turn(const mw_simulation *sim) {
  size_t workers = sim->slot_by_id.count;
  return sim->platform.managers ? workers / sim->platform.slots / MW_GLANCES_A_LOOK : workers;
}

void mw_sim_rest(mw_simulation *sim) { mw_sim_spend(sim, mw_rest_after_turn(looks_a_turn(sim))); }

/* A station sends no pulse until its last has been answered. */
void mw_sim_spend_on_turn(mw_simulation *sim) {
  double pulses = fmin((sim->now - sim->last_turn_at) / PULSE_EVERY, 1);
  pulses *= sim->platform.slots ? (double)sim->connection_count : 0;
  sim->last_turn_at = sim->now;
  size_t looks = sim->platform.slots ? looks_a_turn(sim) : 0;
  if (sim->platform.managers && sim->now >= sim->round_at) {
    looks += sim->slot_by_id.count;
    sim->round_at = sim->now + mw_time_between_rounds(sim->slot_by_id.count);
  }
  mw_sim_spend(sim, A_TURN + A_LOOK * (double)looks + pulses * FRAMES_BOTH_WAYS * A_REMOTE_FRAME);
}

void mw_sim_spend_on_submit(mw_simulation *sim) { mw_sim_spend(sim, A_MESSAGE); }

static void spend_on_message(mw_simulation *sim, const sim_event *message, double frame) {
  mw_sim_spend(sim, frame + A_MESSAGE + A_TASK * message->count);
}

/* All that goes over one connection in one turn shares a frame. */
void mw_sim_spend_on_sending(mw_simulation *sim, const sim_event *message) {
  sim_connection *c = message->slot->connection;
  double frame = sim->platform.slots ? FRAMES_DOWN * A_REMOTE_FRAME : A_FRAME;
  spend_on_message(sim, message, c->written_in == sim->turns ? 0 : frame);
  c->written_in = sim->turns;
}

/* A station passes each report on as it comes, and a manager gathers them. */
void mw_sim_spend_on_reading(mw_simulation *sim, const sim_event *message) {
  sim_connection *c = message->slot->connection;
  double gathering = !sim->platform.managers     ? 0
                     : message->slot->is_running ? MW_GATHER_AT_LEISURE
                                                 : MW_GATHER_FOR;
  bool is_new_frame =
      sim->platform.slots ? message->at > c->framed_at + gathering : c->read_in != sim->turns;
  double frame = sim->platform.slots ? A_REMOTE_FRAME : A_FRAME;
  spend_on_message(sim, message, is_new_frame ? frame : 0);
  if (sim->platform.managers) mw_sim_spend(sim, A_LOOK * sim->platform.slots);
  if (is_new_frame) c->framed_at = message->at;
  c->read_in = sim->turns;
}

/* The manager's time for the frame that will refill the worker is counted here too. */
double mw_sim_pass_up(const mw_simulation *sim, const sim_slot *slot) {
  if (!sim->platform.managers) return sim->now;
  sim_connection *c = slot->connection;
  c->free_at = fmax(c->free_at, sim->now) + FRAMES_BOTH_WAYS * A_REMOTE_FRAME;
  return c->free_at + (slot->is_running ? MW_GATHER_AT_LEISURE : MW_GATHER_FOR) / 2;
}
