/* The life of a ward, and the passes of a turn that attend to all of them. */
#include <math.h>
#include <stdlib.h>

#include "engine/inside.h"

static const double EXPLAIN_AFTER = 3;

void mw_wards_init(mw_wards *wards) {
  mw_list_init(&wards->dealers);
  mw_list_init(&wards->children);
  mw_list_init(&wards->settled);
  mw_list_init(&wards->busy_actors);
}

mw_ward *mw_ward_new(mw_master *m, mw_call *call, mw_role role, size_t depth) {
  mw_ward *ward = calloc(1, sizeof *ward + depth * sizeof ward->lineage[0]);
  if (!ward || !mw_map_set(&m->wards.by_call, (uintptr_t)call, ward)) {
    free(ward);
    return NULL;
  }
  ward->call = call;
  ward->role = role;
  ward->depth = depth;
  mw_list_init(&ward->link);
  call->users++;
  call->is_warded = m->wards.is_in_use = true;
  return ward;
}

mw_ward *mw_ward_of(const mw_master *m, const mw_call *call) {
  return call->is_warded ? mw_map_get(&m->wards.by_call, (uintptr_t)call) : NULL;
}

void mw_ward_settled(mw_master *m, mw_call *call, mw_verdict verdict) {
  mw_ward *ward = mw_ward_of(m, call);
  mw_map_remove(&m->wards.by_call, (uintptr_t)call);
  call->is_warded = false;
  ward->finisher = verdict.worker;
  ward->is_final = m->is_final;
  mw_list_remove(&ward->link);
  mw_list_add(&m->wards.settled, &ward->link);
}

void mw_ward_review(mw_ward *ward) {
  if (!ward->is_over || ward->owner || ward->host) return;
  mw_call_drop(ward->call);
  free(ward);
}

void mw_ward_send_home(mw_master *m, mw_ward *ward, mw_return way) {
  ward->way_home = way;
  mw_sched_retract(m->sched, &ward->call->job);
}

/* A child that cannot arrive elsewhere may rest on something that only its parent's process has. */
static void tell_owner(mw_ward *ward) {
  const mw_call *call = ward->call;
  if (ward->role == MW_CHILD && ward->is_final && call->job.outcome == MW_ERROR)
    ward->way_home = MW_REFUSED;
  if (ward->way_home)
    mw_send_outcome(ward->owner, ward->number, ward->way_home, mw_text(""));
  else
    mw_send_outcome(ward->owner, ward->number, call->job.outcome, mw_data_bytes(&call->data));
  if (ward->role == MW_METHOD) return;
  mw_map_remove(&ward->owner->dealings.submissions, ward->number);
  ward->owner = NULL;
}

static void conclude_settled(mw_master *m) {
  for (mw_ward *ward; (ward = MW_FIRST(&m->wards.settled, mw_ward, link));) {
    mw_list_remove(&ward->link);
    if (ward->actor) mw_actor_note(m, ward);
    if (ward->owner) tell_owner(ward);
    if (ward->host) mw_visit_withdraw(ward);
    ward->actor = NULL;
    ward->is_over = true;
    mw_ward_review(ward);
  }
}

static double follow(mw_master *m) {
  double due = INFINITY;
  do {
    conclude_settled(m);
    mw_actors_tend(m);
  } while (!mw_list_empty(&m->wards.settled));
  m->wards.demand = 0;
  MW_EACH(p, &m->wards.dealers, mw_peer, dealings.link) {
    due = fmin(due, mw_dealings_review(m, p));
    m->wards.demand += p->dealings.spare + (p->dealings.actors > 0);
  }
  return mw_list_empty(&m->wards.settled) ? due : m->now;
}

void mw_wards_follow(mw_master *m) { follow(m); }

/* Only methods have visits that last while nothing runs. */
static bool is_stuck(const mw_master *m) {
  size_t visits = 0;
  MW_EACH(p, &m->peers, mw_peer, link) {
    mw_worker_state state = mw_sched_worker_state(m->sched, p->id);
    if (state != MW_IDLE && state != MW_LOST && !p->dealings.waiting) return false;
    visits += p->dealings.visit_count;
  }
  return visits > 0;
}

static double explain_wait(mw_master *m) {
  mw_wards *wards = &m->wards;
  if (wards->actors.count == 0 || !is_stuck(m)) {
    wards->stuck_since = 0;
    return INFINITY;
  }
  if (wards->stuck_since == 0) wards->stuck_since = m->now;
  if (m->now >= wards->stuck_since + EXPLAIN_AFTER) {
    mw_outlet_say(&m->errors, "all that runs is waiting for actors; do their methods wait for each other?");
    wards->stuck_since = INFINITY;
  }
  return wards->stuck_since + EXPLAIN_AFTER;
}

double mw_wards_plan(mw_master *m) {
  if (m->held_until == 0 && m->pauses == 0) mw_actors_unblock(m);
  mw_stealing_plan(m);
  double due = follow(m);
  return fmin(due, explain_wait(m));
}

void mw_wards_close(mw_master *m) {
  conclude_settled(m);
  mw_actors_free(m);
  mw_map_free(&m->wards.by_call);
}
