/* The life of a docket, and the passes of a turn that attend to all of them. */
#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "engine/inside.h"

static const double EXPLAIN_AFTER = 3;

void mw_dockets_init(mw_dockets *dockets) {
  mw_list_init(&dockets->dealers);
  mw_list_init(&dockets->children);
  mw_list_init(&dockets->settled);
  mw_list_init(&dockets->busy_actors);
}

mw_docket *mw_docket_new(mw_master *m, mw_call *call, mw_role role, size_t depth) {
  mw_docket *docket = mw_calloc(1, sizeof *docket + depth * sizeof docket->lineage[0]);
  if (!docket || !mw_map_set(&m->dockets.by_call, (uintptr_t)call, docket)) {
    free(docket);
    return NULL;
  }
  docket->call = call;
  docket->role = role;
  docket->depth = depth;
  mw_list_init(&docket->link);
  call->users++;
  call->is_docketed = m->dockets.is_in_use = true;
  return docket;
}

mw_docket *mw_docket_of(const mw_master *m, const mw_call *call) {
  return call->is_docketed ? mw_map_get(&m->dockets.by_call, (uintptr_t)call) : NULL;
}

void mw_docket_settled(mw_master *m, mw_call *call, mw_verdict verdict) {
  mw_docket *docket = mw_docket_of(m, call);
  mw_map_remove(&m->dockets.by_call, (uintptr_t)call);
  call->is_docketed = false;
  docket->finisher = verdict.worker;
  docket->is_final = m->is_final;
  mw_list_remove(&docket->link);
  mw_list_add(&m->dockets.settled, &docket->link);
}

void mw_docket_review(mw_docket *docket) {
  if (!docket->is_over || docket->owner || docket->host) return;
  mw_call_drop(docket->call);
  free(docket);
}

void mw_docket_send_home(mw_master *m, mw_docket *docket, mw_return way) {
  docket->way_home = way;
  mw_sched_retract(m->sched, &docket->call->job);
}

/* A child that cannot arrive elsewhere may rest on something that only its parent's process has. */
static void judge_child(mw_master *m, mw_docket *docket) {
  unsigned outcome = docket->call->job.outcome;
  bool is_refused = docket->is_final && outcome == MW_ERROR;
  bool recurs = docket->has_retries && (outcome == MW_ERROR || outcome == MW_TIMEOUT);
  if (is_refused) docket->way_home = MW_REFUSED;
  if (is_refused || recurs) mw_sched_pardon(m->sched, !is_refused);
}

static void tell_owner(mw_master *m, mw_docket *docket) {
  const mw_call *call = docket->call;
  if (docket->role == MW_CHILD) judge_child(m, docket);
  if (docket->way_home)
    mw_send_outcome(docket->owner, docket->number, docket->way_home, mw_text(""));
  else
    mw_send_outcome(docket->owner, docket->number, call->job.outcome, mw_data_bytes(&call->data));
  if (docket->role == MW_METHOD) return;
  mw_map_remove(&docket->owner->dealings.submissions, docket->number);
  docket->owner = NULL;
}

static void conclude_settled(mw_master *m) {
  /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): a docket leaves the list before it is freed */
  for (mw_docket *docket; (docket = MW_FIRST(&m->dockets.settled, mw_docket, link));) {
    mw_list_remove(&docket->link);
    if (docket->actor) mw_actor_note(m, docket);
    if (docket->owner) tell_owner(m, docket);
    if (docket->host) mw_visit_withdraw(docket);
    docket->actor = NULL;
    docket->is_over = true;
    mw_docket_review(docket);
  }
}

static double follow(mw_master *m) {
  double due = INFINITY;
  do {
    conclude_settled(m);
    mw_actors_tend(m);
  } while (!mw_list_empty(&m->dockets.settled));
  m->dockets.demand = 0;
  MW_EACH(p, &m->dockets.dealers, mw_peer, dealings.link) {
    due = fmin(due, mw_dealings_review(m, p));
    m->dockets.demand += p->dealings.spare + (p->dealings.actors > 0);
  }
  return mw_list_empty(&m->dockets.settled) ? due : m->now;
}

void mw_dockets_follow(mw_master *m) { follow(m); }

bool mw_is_at_work(const mw_master *m, const mw_peer *p) {
  return mw_sched_worker_state(m->sched, p->id) <= MW_SET_ASIDE && !p->dealings.waiting &&
         (p->dealings.visit_count > 0 || mw_sched_worker_holds(m->sched, p->id) > 0);
}

bool mw_all_wait(const mw_master *m) {
  MW_EACH(p, &m->peers, mw_peer, link) {
    if (mw_is_at_work(m, p)) return false;
  }
  return true;
}

/* Only methods have visits that last while nothing runs. A busy actor has calls that it cannot yet
 * be sent. */
static bool is_stuck(const mw_master *m) {
  bool is_held_up = !mw_list_empty(&m->dockets.busy_actors), has_waiter = false;
  MW_EACH(p, &m->dockets.dealers, mw_peer, dealings.link) {
    has_waiter |= p->dealings.visit_count > 0 || (is_held_up && p->dealings.waiting);
  }
  return has_waiter && mw_all_wait(m);
}

static double explain_wait(mw_master *m) {
  mw_dockets *dockets = &m->dockets;
  if (dockets->actors.count == 0 || !is_stuck(m)) {
    dockets->stuck_since = 0;
    return INFINITY;
  }
  if (dockets->stuck_since == 0) dockets->stuck_since = m->now;
  if (m->now >= dockets->stuck_since + EXPLAIN_AFTER) {
    mw_outlet_say(&m->errors,
                  "all that runs is waiting for actors; do their methods wait for each other,"
                  " or does a call wait for a task that cannot run or that calls the same actor?");
    dockets->stuck_since = INFINITY;
  }
  return dockets->stuck_since + EXPLAIN_AFTER;
}

double mw_dockets_plan(mw_master *m) {
  if (m->held_until == 0 && m->pauses == 0) mw_actors_unblock(m);
  mw_stealing_plan(m);
  double due = follow(m);
  return fmin(due, explain_wait(m));
}

void mw_dockets_close(mw_master *m) {
  conclude_settled(m);
  mw_actors_free(m);
  mw_map_free(&m->dockets.by_call);
}
