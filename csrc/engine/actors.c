/* Actors: where each lives, the order of its calls, and what follows its loss. */
#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "engine/inside.h"

/* To one actor, ahead of its reports. */
enum { MOST_SENT = 2048, MOST_BYTES_SENT = 16 << 20 };
/* The page tells which visits have begun by 16 bits of their numbers. */
enum { MOST_VISITS = 1 << 14 };

struct mw_actor {
  uint64_t id;
  mw_list link;   /* in the busy ones */
  mw_list calls;  /* that are open, in order */
  mw_peer *host;  /* NULL while it is built, and after its end */
  mw_call *build; /* the latest run of its constructor */
  char *loss;     /* why it has ended, if not by that run's failure */
  unsigned rebuilds;
  bool is_closed;

  /* What it is built from. */
  mw_plan plan;
  mw_blob *arguments;
  size_t input_count;
  mw_dependency inputs[];
};

uint64_t mw_actor_id(const mw_actor *actor) { return actor->id; }

const mw_queue *mw_actor_queue(const mw_actor *actor) { return actor->plan.options->rules.queue; }

static void stir(mw_master *m, mw_actor *actor) {
  if (mw_list_empty(&actor->link)) mw_list_add(&m->dockets.busy_actors, &actor->link);
}

static void set_host(mw_master *m, mw_actor *actor, mw_peer *p) {
  mw_peer *changed = p ? p : actor->host;
  changed->dealings.actors += p ? 1U : -1U;
  mw_sched_spare(m->sched, changed->id, changed->dealings.actors);
  actor->host = p;
}

static void free_actor(mw_actor *actor) {
  for (size_t i = 0; i < actor->input_count; i++) mw_call_drop(actor->inputs[i].call);
  if (actor->build) mw_call_drop(actor->build);
  mw_options_drop(actor->plan.options);
  mw_blob_release(actor->plan.callee);
  mw_blob_release(actor->arguments);
  mw_list_remove(&actor->link);
  free(actor->loss);
  free(actor);
}

/* A dependency that has failed already settles the call before it can be followed. */
static mw_docket *make_docket(mw_actor *actor, mw_role role, const mw_plan *plan,
                              const mw_input *input) {
  mw_master *m = plan->options->master;
  mw_call *call = mw_call_make(plan, input);
  mw_docket *docket = call ? mw_docket_new(m, call, role, 0) : NULL;
  if (call && !docket) {
    mw_sched_cancel(m->sched, &call->job, MW_CANCELLED);
    mw_call_drop(call);
  }
  if (!docket) return NULL;
  docket->actor = actor;
  if (call->job.open == 0) mw_docket_settled(m, call, (mw_verdict){.outcome = call->job.outcome});
  return docket;
}

static mw_docket *build(mw_actor *actor) {
  mw_input input = {.bytes = mw_blob_bytes(actor->arguments),
                    .needs = mw_blob_needs(actor->arguments),
                    .dependencies = actor->inputs,
                    .dependency_count = actor->input_count};
  mw_docket *docket = make_docket(actor, MW_CONSTRUCTOR, &actor->plan, &input);
  if (!docket) return NULL;
  if (actor->build) mw_call_drop(actor->build);
  actor->build = docket->call;
  return docket;
}

static mw_docket *enter_constructor(mw_master *m, uint64_t id, const mw_plan *plan,
                                    const mw_input *input) {
  size_t count = input->dependency_count;
  mw_actor *actor = mw_calloc(1, sizeof *actor + count * sizeof actor->inputs[0]);
  if (!actor) return NULL;
  *actor = (mw_actor){.id = id, .plan = *plan, .input_count = count};
  mw_list_init(&actor->link);
  mw_list_init(&actor->calls);
  plan->options->users++;
  mw_blob_retain(plan->callee);
  for (size_t i = 0; i < count; i++) (actor->inputs[i] = input->dependencies[i]).call->users++;
  actor->arguments = mw_blob_new(input->bytes, input->needs);
  mw_docket *docket = NULL;
  if (actor->arguments && mw_map_set(&m->dockets.actors, id, actor)) docket = build(actor);
  if (docket) {
    docket->call->users++;
    return docket;
  }
  mw_map_remove(&m->dockets.actors, id);
  free_actor(actor);
  return NULL;
}

static void fail(mw_master *m, mw_call *call, mw_outcome outcome, const char *reason) {
  const char *outer = m->reason;
  m->reason = reason;
  mw_sched_cancel(m->sched, &call->job, outcome);
  m->reason = outer;
}

mw_docket *mw_actor_enter(uint64_t id, mw_role role, const mw_plan *plan, const mw_input *input) {
  mw_master *m = plan->options->master;
  mw_actor *actor = mw_map_get(&m->dockets.actors, id);
  if (role == MW_CONSTRUCTOR) return actor ? NULL : enter_constructor(m, id, plan, input);
  if (actor && actor->is_closed) actor = NULL;
  mw_docket *docket = make_docket(actor, role, plan, input);
  if (!docket || docket->call->job.open == 0) return docket;
  if (actor) {
    mw_list_add(&actor->calls, &docket->link);
    stir(m, actor);
  } else {
    fail(m, docket->call, MW_CANCELLED, "the actor has been closed, or is another pool's");
  }
  return docket;
}

mw_call *mw_actor_submit(uint64_t actor, mw_role role, const mw_plan *plan, const mw_input *input) {
  mw_master *m = plan->options->master;
  mw_duty_lock(&m->duty);
  const mw_docket *docket = m->closed ? NULL : mw_actor_enter(actor, role, plan, input);
  mw_call *call = docket ? docket->call : NULL;
  if (call) mw_master_note_submit(m, 1);
  mw_duty_hand_over(&m->duty);
  return call;
}

void mw_actor_close(mw_master *m, uint64_t id) {
  mw_actor *actor = id ? mw_map_get(&m->dockets.actors, id) : NULL;
  if (!actor) return;
  actor->is_closed = true;
  stir(m, actor);
}

void mw_actor_dismiss(mw_master *m, uint64_t actor) {
  mw_duty_lock(&m->duty);
  mw_actor_close(m, actor);
  mw_duty_hand_over(&m->duty);
}

static void send_release(const mw_actor *actor) {
  mw_buf *out = &actor->host->wire.out;
  size_t mark = mw_message_begin(out, MW_RELEASE);
  mw_put_fixed(out, actor->id, 8);
  mw_message_end(out, mark);
}

/* It is built again only when that has been asked for, and someone may still want it. */
static void lose(mw_master *m, mw_actor *actor, const char *reason) {
  unsigned allowed = actor->plan.options->rules.retries;
  bool is_wanted = !m->closed && !(actor->is_closed && mw_list_empty(&actor->calls));
  if (is_wanted && (allowed == MW_UNLIMITED || actor->rebuilds < allowed) && build(actor)) {
    actor->rebuilds++;
    mw_outlet_say(&m->errors, "%s; it is built again, with its state as new", reason);
  } else {
    actor->loss = mw_strdup(reason);
  }
  stir(m, actor);
}

static void note_built(mw_master *m, mw_actor *actor, mw_worker_id id) {
  mw_peer *p = find_peer(m, id);
  if (!p || !p->greeted) {
    lose(m, actor, "the actor was lost: its worker ended as soon as it was built");
    return;
  }
  mw_dealings_begin(m, p);
  set_host(m, actor, p);
}

void mw_actor_note(mw_master *m, const mw_docket *docket) {
  const mw_job *job = &docket->call->job;
  if (docket->role == MW_CONSTRUCTOR && job->open == 0 && job->outcome == MW_DONE)
    note_built(m, docket->actor, docket->finisher);
  stir(m, docket->actor);
}

/* The scheduler may have forgotten the worker already. */
void mw_actors_lose(mw_master *m, mw_peer *p, const char *reason) {
  if (p->dealings.actors == 0) return;
  p->dealings.actors = 0;
  mw_sched_spare(m->sched, p->id, 0);
  MW_EACH_SLOT(slot, &m->dockets.actors) {
    mw_actor *actor = slot->pointer;
    if (actor->host != p) continue;
    send_release(actor);
    actor->host = NULL;
    lose(m, actor, reason);
  }
}

static void fail_calls(mw_master *m, mw_actor *actor) {
  for (const mw_docket *docket; (docket = MW_FIRST(&actor->calls, mw_docket, link));) {
    if (actor->build->job.outcome != MW_DONE) m->given = mw_data_bytes(&actor->build->data);
    fail(m, docket->call, m->given.data ? MW_DEPENDENCY : MW_CRASH, actor->loss);
    m->given = (mw_slice){0};
  }
}

/* Returns whether calls are left that no report of its worker will bring to mind. */
static bool send_calls(mw_master *m, mw_actor *actor) {
  size_t sent = 0, bytes = 0;
  MW_EACH(docket, &actor->calls, mw_docket, link) {
    if (++sent > MOST_SENT || bytes > MOST_BYTES_SENT) return false;
    bytes += docket->call->job.bytes;
    if (docket->host) continue;
    if (actor->host->dealings.visit_count >= MOST_VISITS || !mw_sched_waiting(&docket->call->job) ||
        !mw_visit_send(m, actor->host, docket, 0))
      return true;
  }
  return false;
}

static void end(mw_master *m, mw_actor *actor) {
  if (actor->host) {
    send_release(actor);
    set_host(m, actor, NULL);
  }
  mw_map_remove(&m->dockets.actors, actor->id);
  free_actor(actor);
}

/* No settled docket may be left that refers to an actor which ends, or to a build that has. */
void mw_actors_tend(mw_master *m) {
  MW_EACH(actor, &m->dockets.busy_actors, mw_actor, link) {
    if (!mw_list_empty(&m->dockets.settled)) return;
    bool is_building = actor->build->job.open > 0, has_calls = !mw_list_empty(&actor->calls);
    if (actor->is_closed && !has_calls && !is_building)
      end(m, actor);
    else if (has_calls && !is_building && !actor->host)
      fail_calls(m, actor);
    else if (!has_calls || (actor->host && !send_calls(m, actor)))
      mw_list_remove(&actor->link);
  }
}

static mw_job *first_unsent(const mw_actor *actor) {
  if (actor->build->job.open > 0) return &actor->build->job;
  MW_EACH(docket, &actor->calls, mw_docket, link) {
    if (!docket->host) return &docket->call->job;
  }
  return NULL;
}

mw_job *mw_actor_obstacle(const mw_master *m, const mw_call *call) {
  const mw_docket *docket = mw_docket_of(m, call);
  if (!docket || docket->role != MW_METHOD || docket->host) return NULL;
  mw_job *first = first_unsent(docket->actor);
  return first == &call->job ? NULL : first;
}

bool mw_actor_has_earlier_call(const mw_master *m, const mw_call *call) {
  const mw_docket *docket = mw_docket_of(m, call);
  return docket->role == MW_METHOD && MW_FIRST(&docket->actor->calls, mw_docket, link) != docket;
}

static void unblock(mw_master *m, mw_job *job) {
  mw_call *call = call_of(job);
  const mw_queue *queue = job->rules->queue;
  mw_span *span = mw_sched_waiting(job);
  if (!span || mw_queue_siting(queue).width || mw_rush(m, span)) return;
  mw_peer *p = mw_last_resort(m, queue);
  if (p && is_remote(p) && options_of(call)->permit) return; /* files are served only to a span */
  mw_docket *docket = mw_docket_of(m, call);
  if (p && !docket) docket = mw_docket_new(m, call, MW_BYSTANDER, 0);
  if (p && docket) mw_visit_send(m, p, docket, 0);
}

static bool is_called_by_a_worker(const mw_actor *actor) {
  MW_EACH(docket, &actor->calls, mw_docket, link) {
    if (docket->owner) return true;
  }
  return false;
}

/* The job that the workers which call the actor are waiting for, or NULL. */
static mw_job *callers_obstacle(const mw_master *m, const mw_actor *actor) {
  mw_job *first = first_unsent(actor);
  return first && is_called_by_a_worker(actor) ? mw_obstacle(m, first) : NULL;
}

void mw_actors_unblock(mw_master *m) {
  if (mw_sched_counts(m->sched)->queued == 0) return;
  MW_EACH(actor, &m->dockets.busy_actors, mw_actor, link) {
    mw_job *job = callers_obstacle(m, actor);
    if (job) unblock(m, job);
  }
}

mw_job *mw_actors_impasse(const mw_master *m) {
  if (!isinf(m->dockets.stuck_since)) return NULL;
  MW_EACH(p, &m->peers, mw_peer, link) {
    if (mw_sched_worker_state(m->sched, p->id) == MW_STARTING) return NULL;
  }
  MW_EACH(actor, &m->dockets.busy_actors, mw_actor, link) {
    mw_job *job = callers_obstacle(m, actor);
    if (!job || !mw_sched_waiting(job)) continue;
    const mw_queue *queue = job->rules->queue;
    if (mw_queue_siting(queue).site != MW_NOWHERE && !mw_has_worker_for(m, queue)) return job;
  }
  return NULL;
}

void mw_actors_free(mw_master *m) {
  MW_EACH_SLOT(slot, &m->dockets.actors) free_actor(slot->pointer);
  mw_map_free(&m->dockets.actors);
}
