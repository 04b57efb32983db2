/* Making a call of a task that a worker has submitted. */
#include <math.h>
#include <stdlib.h>

#include "engine/inside.h"
#include "engine/pantry.h"

enum { LONGEST_LINEAGE = 64 };

typedef struct {
  uint64_t number, subject;
  mw_role role;
  const mw_call *parent; /* NULL if it is no longer wanted */
  mw_slice wanted, permit;
  bool is_foreign, is_homeless, has_retries;
  unsigned attempt;
  mw_terms terms;
  mw_plan plan;
  mw_input input;
  mw_buf name, groups, needs, inputs; /* the last has a use of each call */
} submission;

/* The call that the worker runs in this context, or NULL if that is no longer wanted. */
static mw_call *context_call(const mw_master *m, const mw_peer *p, uint32_t ticket,
                             uint32_t context) {
  if (context == 0) {
    const mw_job *job = mw_sched_wanted(m->sched, p->id, ticket);
    return job ? call_of(job) : NULL;
  }
  MW_EACH(docket, &p->dealings.visits, mw_docket, in_host) {
    if (docket->visit == context) return docket->call->job.open > 0 ? docket->call : NULL;
  }
  return NULL;
}

const mw_queue *mw_heritage(const mw_master *m, const mw_call *call) {
  const mw_docket *docket = mw_docket_of(m, call);
  return docket && docket->actor ? mw_actor_queue(docket->actor) : call->job.rules->queue;
}

void mw_send_outcome(mw_peer *p, uint64_t number, unsigned outcome, mw_slice bytes) {
  mw_buf *out = &p->wire.out;
  size_t mark = mw_message_begin(out, MW_OUTCOME);
  mw_put_varint(out, number);
  mw_put_byte(out, outcome);
  mw_put_byte(out, false);
  mw_put(out, bytes.data, bytes.size);
  mw_message_end(out, mark);
}

/* A permit names files of the master's machine, so no other may give one. */
static bool read_head(const mw_master *m, const mw_peer *p, mw_reader *in, submission *s) {
  s->number = mw_get_varint(in);
  s->role = (mw_role)mw_get_byte(in);
  s->subject = mw_get_fixed(in, 8);
  uint32_t ticket = (uint32_t)mw_get_varint(in);
  s->parent = context_call(m, p, ticket, (uint32_t)mw_get_varint(in));
  s->terms = (mw_terms){.deadline = INFINITY, .inner_deadline = INFINITY};
  uint16_t retries = (uint16_t)mw_get_varint(in);
  s->has_retries = retries > 0;
  s->terms.retries = s->role == MW_CHILD ? 0 : retries;
  s->terms.max_crashes = (uint16_t)mw_get_varint(in);
  mw_slice name = mw_get_slice(in);
  mw_put(&s->name, name.data, name.size);
  mw_put_byte(&s->name, 0);
  s->terms.name = (const char *)s->name.data;
  s->wanted = mw_get_slice(in);
  s->is_foreign = mw_get_byte(in);
  s->permit = mw_get_slice(in);
  s->terms.timeout = mw_get_double(in);
  s->attempt = (unsigned)mw_get_varint(in);
  s->plan.random = mw_get_varint(in);
  s->plan.callee = mw_pantry_find(&p->dealings.uploads, in);
  if (!s->plan.callee || !mw_pantry_read_needs(&p->dealings.uploads, in, &s->needs)) return false;
  s->input = (mw_input){.bytes = mw_get_slice(in), .needs = mw_needs_in(&s->needs)};
  return !in->failed && !s->name.failed && s->number && s->subject && s->role <= MW_METHOD &&
         !mw_map_find(&p->dealings.submissions, s->number) && !(s->permit.size > 0 && is_remote(p));
}

static bool is_among(mw_slice wanted, mw_slice name) {
  for (mw_reader in = mw_read(wanted); mw_left(&in) > 0 && !in.failed;)
    if (mw_slice_equals(mw_get(&in, mw_get_fixed(&in, 4)), name)) return true;
  return false;
}

/* Those that it asks for, if the pool has any of them. Otherwise it runs where its parent could. */
static void choose_groups(const mw_master *m, submission *s) {
  const mw_group_name *names = (const mw_group_name *)(void *)m->group_names.data;
  for (mw_group_id id = 1; s->wanted.size > 0 && id <= m->group_names.size / sizeof *names; id++)
    if (is_among(s->wanted, mw_blob_bytes(names[id - 1].name))) mw_put(&s->groups, &id, sizeof id);
  s->is_homeless = s->is_foreign && s->groups.size == 0;
  const mw_queue *queue = s->parent && s->groups.size == 0 ? mw_heritage(m, s->parent) : NULL;
  mw_group_id id;
  for (size_t i = 0; queue && (id = mw_queue_group(queue, i)); i++)
    mw_put(&s->groups, &id, sizeof id);
  s->terms.groups = (const mw_group_id *)(void *)s->groups.data;
  s->terms.group_count = s->groups.size / sizeof id;
}

/* It runs just before its parent's like, so that trees are finished before more are begun. A child
 * that was asked for is for the site that asked. */
static bool make_options(mw_master *m, const mw_peer *p, submission *s) {
  if (s->role != MW_METHOD) choose_groups(m, s);
  if (s->role == MW_METHOD) s->terms.siting.site = MW_NOWHERE;
  if (s->role == MW_CHILD && !s->is_foreign) s->terms.siting.site = p->dealings.asked_for;
  if (s->parent) s->terms.priority = nextafter(s->parent->job.rules->priority, INFINITY);
  mw_options *options = s->plan.options = s->groups.failed ? NULL : mw_options_make(m, &s->terms);
  if (!options) return false;
  options->rules.is_undealt = true;
  options->attempts = s->attempt > 0 ? s->attempt - 1 : 0;
  return s->permit.size == 0 || (options->permit = mw_blob_new(s->permit, MW_NO_NEEDS));
}

static mw_call *read_input(const mw_peer *p, mw_reader *in, mw_options *options) {
  uint64_t number = mw_get_varint(in);
  if (number) {
    const mw_docket *source = mw_map_get(&p->dealings.submissions, number);
    if (source) source->call->users++;
    return source ? source->call : NULL;
  }
  unsigned outcome = mw_get_byte(in);
  mw_slice bytes = mw_get_slice(in);
  if (in->failed || outcome > MW_UNSCHEDULABLE) return NULL;
  return mw_call_make_settled(options, (mw_outcome)outcome, bytes);
}

static bool read_inputs(const mw_peer *p, mw_reader *in, submission *s) {
  for (uint64_t left = mw_get_varint(in); left > 0; left--) {
    mw_dependency input = {.position = (uint32_t)mw_get_varint(in)};
    if (!mw_buf_reserve(&s->inputs, sizeof input)) return false;
    input.call = read_input(p, in, s->plan.options);
    if (!input.call) return false;
    mw_put(&s->inputs, &input, sizeof input);
    s->input.dependencies = (const mw_dependency *)(void *)s->inputs.data;
    s->input.dependency_count++;
  }
  return !in->failed;
}

static mw_docket *enter_child(mw_master *m, const submission *s) {
  const mw_docket *parent = mw_docket_of(m, s->parent);
  size_t inherited = parent ? parent->depth - (parent->depth == LONGEST_LINEAGE) : 0;
  mw_call *call = mw_call_make(&s->plan, &s->input);
  if (!call) return NULL;
  mw_docket *docket = call->job.open > 0 ? mw_docket_new(m, call, MW_CHILD, inherited + 1) : NULL;
  if (!docket) {
    mw_sched_retract(m->sched, &call->job);
    mw_call_drop(call);
    return NULL;
  }
  docket->is_foreign = s->is_foreign;
  docket->has_retries = s->has_retries;
  docket->lineage[0] = s->subject;
  for (size_t i = 0; i < inherited; i++) docket->lineage[i + 1] = parent->lineage[i];
  mw_list_add(&m->dockets.children, &docket->link);
  return docket;
}

static bool enter(mw_master *m, mw_peer *p, const submission *s) {
  const mw_queue *queue = s->plan.options->rules.queue;
  /* The group's workers may be members of its parent's team, and be waiting for that parent. */
  bool is_of_team = s->parent && mw_queue_siting(s->parent->job.rules->queue).width > 0;
  bool is_hopeless =
      s->is_homeless || (s->is_foreign && (is_of_team || !mw_has_worker_for(m, queue)));
  if (s->role == MW_CHILD && (!s->parent || is_hopeless)) {
    mw_send_outcome(p, s->number, MW_REFUSED, mw_text(""));
    return true;
  }
  mw_docket *docket = s->role == MW_CHILD
                          ? enter_child(m, s)
                          : mw_actor_enter(s->subject, s->role, &s->plan, &s->input);
  if (!docket) return false;
  mw_call_drop(docket->call);
  if (!mw_map_set(&p->dealings.submissions, s->number, docket)) return false;
  docket->owner = p;
  docket->number = s->number;
  return true;
}

bool mw_submission_take(mw_master *m, mw_peer *p, mw_reader *in) {
  submission s = {0};
  bool taken = read_head(m, p, in, &s) && make_options(m, p, &s) && read_inputs(p, in, &s) &&
               enter(m, p, &s);
  for (size_t i = 0; i < s.input.dependency_count; i++)
    mw_call_drop(((mw_dependency *)(void *)s.inputs.data)[i].call);
  mw_options_drop(s.plan.options);
  mw_buf_free(&s.name);
  mw_buf_free(&s.groups);
  mw_buf_free(&s.needs);
  mw_buf_free(&s.inputs);
  return taken;
}
