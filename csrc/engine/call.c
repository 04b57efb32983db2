/* Making and freeing calls, streams and their options. */
#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "engine/brood.h"
#include "engine/inside.h"

/* While the owner keeps submitting, it sends what has gathered this often. */
enum { SUBMITS_A_TURN = 1024 };

mw_options *mw_options_make(mw_master *m, const mw_terms *terms) {
  size_t name_size = strlen(terms->name) + 1;
  mw_options *options = mw_malloc(sizeof *options + name_size);
  mw_blob *wanted = terms->wanted.size > 0 ? mw_blob_new(terms->wanted, MW_NO_NEEDS) : NULL;
  bool has_memory = options && (wanted || terms->wanted.size == 0);
  mw_queue *queue = !has_memory ? NULL
                                : mw_sched_queue(m->sched, terms->groups, terms->group_count,
                                                 terms->room, terms->siting);
  m->users += queue != NULL;
  if (!queue) {
    mw_blob_release(wanted);
    free(options);
    return NULL;
  }
  *options = (mw_options){.rules = {.queue = queue,
                                    .priority = terms->priority,
                                    .retries = terms->retries,
                                    .max_crashes = terms->max_crashes,
                                    .cost = terms->cost,
                                    .bytes = terms->bytes},
                          .master = m,
                          .users = 1,
                          .wanted = wanted,
                          .is_foreign = terms->is_foreign,
                          .timeout = terms->timeout,
                          .deadline = terms->deadline,
                          .inner_deadline = fmin(terms->deadline, terms->inner_deadline)};
  memcpy(options->name, terms->name, name_size);
  return options;
}

mw_options *mw_options_new(mw_master *m, const mw_terms *terms) {
  mw_duty_lock(&m->duty);
  mw_options *options = mw_options_make(m, terms);
  mw_duty_unlock(&m->duty);
  return options;
}

/* A time that has passed must not be taken for none. */
static double time_in(double seconds) {
  return isinf(seconds) ? 0 : fmax(mw_clock() + seconds, DBL_MIN);
}

/* The files that a task will read may be known better than by a forecast. */
static void heed_forecast(mw_options *own, const mw_forecast *forecast) {
  own->forecast = *forecast;
  own->rules.bytes = fmax(own->rules.bytes, forecast->input) + forecast->output;
  own->rules.is_timed = forecast->seconds > 0;
  if (own->rules.is_timed) own->rules.cost = forecast->seconds;
}

/* Adds a user to the plan's options, or makes a copy with what is the call's own. The forecast may
 * be NULL. Needs the lock. */
static mw_options *take_options(const mw_plan *plan, const mw_forecast *forecast) {
  mw_options *options = plan->options;
  bool starts_clock = !isinf(options->inner_deadline) && options->rules.due == 0;
  bool can_share = !plan->is_ranked && !plan->permit && !plan->pauses && !starts_clock;
  bool is_forecast = forecast && !mw_forecast_equals(forecast, &options->forecast);
  mw_options *shared = is_forecast ? options->latest : options;
  if (can_share && shared && (!is_forecast || mw_forecast_equals(forecast, &shared->forecast))) {
    shared->users++;
    return shared;
  }
  size_t size = sizeof *options + strlen(options->name) + 1;
  mw_options *own = mw_malloc(size);
  if (!own) return NULL;
  memcpy(own, options, size);
  own->users = 1;
  own->origin = can_share ? options : NULL;
  own->latest = NULL;
  if (can_share) {
    options->latest = own;
    options->users++;
  }
  if (is_forecast) heed_forecast(own, forecast);
  own->rules.rank = plan->rank;
  own->is_ranked = plan->is_ranked;
  own->permit = mw_blob_retain(plan->permit);
  mw_blob_retain(own->wanted);
  own->pauses = plan->pauses;
  if (starts_clock) {
    own->due = time_in(own->deadline);
    own->rules.due = time_in(own->inner_deadline);
  }
  mw_sched_keep_queue(options->rules.queue);
  options->master->users++;
  return own;
}

const char *mw_options_name(const mw_options *options) { return options->name; }

void mw_options_drop(mw_options *options) {
  for (; options && --options->users == 0; options = options->origin) {
    if (options->origin && options->origin->latest == options) options->origin->latest = NULL;
    options->next_unused = options->master->unused_options;
    options->master->unused_options = options;
  }
}

void mw_options_release(mw_options *options) {
  mw_master *m = options->master;
  mw_duty_lock(&m->duty);
  mw_options_drop(options);
  mw_master_unlock(m);
}

/* The bytes may be the data's own. */
bool mw_data_set(mw_data *data, mw_slice bytes, mw_needs needs) {
  mw_data fresh = {.size = 0};
  bool small = bytes.size <= sizeof fresh.bytes && needs.count == 0;
  if (small) {
    if (bytes.size > 0) memcpy(fresh.bytes, bytes.data, bytes.size);
    fresh.size = (uint8_t)bytes.size;
  } else if ((fresh.blob = mw_blob_new(bytes, needs))) {
    fresh.size = MW_IN_BLOB;
  }
  mw_blob_release(mw_data_blob(data));
  *data = fresh;
  return small || fresh.blob;
}

void mw_call_drop(mw_call *call) {
  call->users -= 1U;
  if (call->users > 0) return;
  mw_blob_release(mw_data_blob(&call->data));
  mw_options *options = options_of(call);
  mw_options_drop(options);
  if (call->is_chunk)
    free(call);
  else
    mw_slab_give(&options->master->calls, call);
}

void mw_call_strip(mw_call *call) {
  mw_job *job = &call->job;
  mw_blob_assign(&call->callee, NULL);
  for (uint32_t i = 0; i < job->edge_count; i++) mw_call_drop(call_of(job->edges[i].from));
  free(job->edges);
  job->edges = NULL;
  job->edge_count = 0;
}

/* Closures of one function share their code, which is a callee's first need. */
static uint8_t kind_of(const mw_plan *plan, const mw_forecast *forecast) {
  const mw_blob *code = plan->callee->need_count > 0 ? plan->callee->needs[0] : plan->callee;
  double cost = forecast && forecast->seconds > 0 ? forecast->seconds : plan->options->rules.cost;
  int magnitude = 0;
  if (cost > 0) frexp(cost, &magnitude);
  return mw_kind(code->id, magnitude);
}

/* Needs no lock. */
static bool prepare(mw_call *call, const mw_plan *plan, unsigned count, const mw_input *input) {
  mw_job *job = &call->job;
  size_t edges = input->dependency_count;
  size_t bytes = input->bytes.size / count;
  job->rules = &plan->options->rules;
  job->count = (uint16_t)count;
  job->bytes = bytes < UINT32_MAX ? (uint32_t)bytes : UINT32_MAX;
  job->kind = kind_of(plan, input->forecast);
  job->edges = edges > 0 ? mw_calloc(edges, sizeof(mw_edge) + sizeof(uint32_t)) : NULL;
  job->edge_count = (uint32_t)edges;
  if ((edges > 0 && !job->edges) || !mw_data_set(&call->data, input->bytes, input->needs)) {
    free(job->edges);
    return false;
  }
  for (size_t i = 0; i < edges; i++) {
    job->edges[i].from = &input->dependencies[i].call->job;
    positions_of(job)[i] = input->dependencies[i].position;
  }
  call->callee = mw_blob_retain(plan->callee);
  call->random = plan->random;
  call->site = plan->site;
  call->watched = plan->watched;
  const mw_blob *arguments = mw_data_blob(&call->data);
  call->stays = plan->stays || plan->callee->stays || (arguments && arguments->stays);
  call->has_kin = input->family != NULL;
  call->is_keyed = input->keys != NULL;
  if (input->keys) memcpy(keys_of(call), input->keys, count * sizeof(mw_key));
  if (input->family) {
    kin_of(call)->family = *input->family;
    memcpy(kin_of(call)->arguments, input->arguments, count * sizeof(uint64_t));
  }
  return true;
}

/* The first submits after a wait go out at once, since each may find a worker idle. */
static bool is_among_first(const mw_master *m) {
  size_t workers = m->peer_by_id.count;
  return m->unturned <= (workers <= MW_FEW_WORKERS ? workers : 1);
}

static bool enter(mw_master *m, mw_call *call, const mw_plan *plan, const mw_input *input) {
  mw_options *options = take_options(plan, input->forecast);
  if (options)
    call->job.rules = &options->rules;
  else
    plan->options->users++;
  call->users++;
  for (uint32_t i = 0; i < call->job.edge_count; i++) call_of(call->job.edges[i].from)->users++;
  mw_pattern_await_burst(m, &call->job);
  if (plan->options->is_foreign && m->brood.servant && m->brood.patron)
    call->job.is_parked = m->brood.has_foreign = true;
  bool is_chunk = call->is_chunk;
  if (!options || m->closed || !mw_sched_submit(m->sched, &call->job)) {
    if (is_chunk) mw_list_remove(&chunk_of(call)->link);
    mw_call_strip(call);
    call->users = 1;
    mw_call_drop(call);
    return false;
  }
  return true;
}

void mw_master_note_submit(mw_master *m, unsigned count) {
  m->unturned++;
  if (m->settings.is_inline)
    mw_bell_ring(&m->news_bell);
  else if (count >= SUBMITS_A_TURN || is_among_first(m) || m->unturned % SUBMITS_A_TURN == 0)
    mw_master_turn(m);
}

mw_call *mw_call_make(const mw_plan *plan, const mw_input *input) {
  mw_master *m = plan->options->master;
  mw_call *call = mw_slab_take(&m->calls);
  if (call) *call = (mw_call){.users = 1};
  bool prepared = call && prepare(call, plan, 1, input);
  if (call && !prepared) mw_slab_give(&m->calls, call);
  m->vetted = input->stored.size > 0 && input->keys ? input : NULL;
  bool entered = prepared && enter(m, call, plan, input);
  m->vetted = NULL;
  return entered ? call : NULL;
}

mw_call *mw_call_submit(const mw_plan *plan, const mw_input *input) {
  mw_master *m = plan->options->master;
  mw_duty_lock(&m->duty);
  mw_call *call = mw_call_make(plan, input);
  if (call) mw_master_note_submit(m, 1);
  mw_duty_hand_over(&m->duty);
  if (m->brood.patron) mw_brood_stir(m);
  return call;
}

mw_call *mw_call_make_settled(mw_options *options, mw_outcome outcome, mw_slice bytes) {
  mw_call *call = mw_slab_take(&options->master->calls);
  if (!call) return NULL;
  *call = (mw_call){.job = {.rules = &options->rules, .count = 1, .outcome = (uint8_t)outcome},
                    .users = 1};
  options->users++;
  if (mw_data_set(&call->data, bytes, MW_NO_NEEDS)) return call;
  mw_call_drop(call);
  return NULL;
}

mw_call *mw_call_mirror(mw_options *options, mw_call *other) {
  mw_status status = mw_call_status(other);
  mw_duty_lock(&options->master->duty);
  mw_call *call = mw_call_make_settled(options, status.outcome, status.bytes);
  mw_duty_unlock(&options->master->duty);
  return call;
}

bool mw_call_stays(mw_call *call) {
  mw_master *m = mw_call_master(call);
  mw_duty_lock(&m->duty);
  bool stays = call->stays;
  mw_duty_unlock(&m->duty);
  return stays;
}

/* Only the owner changes a call's options, so it can read them with no lock. */
mw_master *mw_call_master(const mw_call *call) { return options_of(call)->master; }

void mw_call_release(mw_call *call) {
  mw_master *m = mw_call_master(call);
  mw_duty_lock(&m->duty);
  mw_call_drop(call);
  if (m->unused_options)
    mw_master_unlock(m);
  else
    mw_duty_unlock(&m->duty);
}

bool mw_call_cancel(mw_call *call) {
  mw_master *m = mw_call_master(call);
  mw_duty_lock(&m->duty);
  bool open = call->job.open > 0;
  mw_sched_cancel(m->sched, &call->job, MW_CANCELLED);
  mw_master_unlock(m);
  if (open && m->brood.patron) mw_brood_withdraw(m);
  return open;
}

bool mw_call_amend(mw_call *call, const mw_plan *plan) {
  mw_master *m = plan->options->master;
  mw_duty_lock(&m->duty);
  bool open = call->job.open > 0;
  mw_options *old = options_of(call), *options = NULL;
  if (open) { /* a command keeps its files and its pause */
    mw_plan kept = *plan;
    kept.permit = old->permit;
    kept.pauses = old->pauses;
    options = take_options(&kept, &old->forecast);
  }
  if (options) {
    if (options->due > 0 && old->due > 0) options->rules.due = options->due = old->due;
    mw_sched_amend(m->sched, &call->job, &options->rules);
    mw_options_drop(old);
  }
  mw_master_unlock(m);
  return options || !open; /* NOLINT(clang-analyzer-unix.Malloc): the job has the options */
}

bool mw_call_watch(mw_call *call) {
  mw_master *m = mw_call_master(call);
  mw_duty_lock(&m->duty);
  bool open = call->job.open > 0;
  call->watched = open;
  mw_duty_unlock(&m->duty);
  return open;
}

mw_status mw_call_status(mw_call *call) {
  mw_master *m = mw_call_master(call);
  mw_duty_lock(&m->duty);
  mw_status status = {.settled = call->job.open == 0,
                      .needs_wait = m->news_taken < m->news.size || mw_outlet_stalled(&m->output) ||
                                    mw_outlet_stalled(&m->errors),
                      .outcome = call->job.outcome,
                      .site = call->site,
                      .name = options_of(call)->name};
  if (status.settled)
    status.bytes = mw_data_bytes(&call->data);
  else
    status.running = !m->settings.is_inline && mw_sched_running(m->sched, &call->job) &&
                     !(call->is_docketed && mw_actor_has_earlier_call(m, call));
  mw_duty_unlock(&m->duty);
  return status;
}

mw_stream *mw_stream_open(const mw_plan *plan) {
  mw_stream *stream = mw_calloc(1, sizeof *stream);
  if (!stream) return NULL;
  stream->plan = *plan;
  mw_list_init(&stream->chunks);
  mw_duty *duty = &plan->options->master->duty;
  mw_duty_lock(duty);
  stream->plan.options = take_options(plan, NULL); /* all its tasks have one deadline */
  mw_duty_unlock(duty);
  if (!stream->plan.options) {
    free(stream);
    return NULL;
  }
  mw_blob_retain(plan->callee);
  return stream;
}

bool mw_stream_add(mw_stream *stream, uint64_t index, unsigned count, const mw_input *input) {
  mw_chunk *chunk = mw_calloc(1, sizeof *chunk + trailer_size(count, input->keys, input->family));
  if (chunk) chunk->call.is_chunk = true;
  if (!chunk || !prepare(&chunk->call, &stream->plan, count, input)) {
    free(chunk);
    return false;
  }
  if (chunk->call.random) chunk->call.random += index;
  chunk->stream = stream;
  chunk->index = index;
  mw_master *m = stream->plan.options->master;
  mw_duty_lock(&m->duty);
  mw_list_add(&stream->chunks, &chunk->link);
  bool entered = enter(m, &chunk->call, &stream->plan, input);
  if (entered) mw_master_note_submit(m, count);
  mw_duty_hand_over(&m->duty);
  if (m->brood.patron) mw_brood_stir(m);
  return entered;
}

void mw_stream_take(mw_stream *stream, mw_buf *reports) {
  mw_duty *duty = &stream->plan.options->master->duty;
  mw_duty_lock(duty);
  mw_buf empty = *reports;
  *reports = stream->reports;
  stream->reports = empty;
  mw_duty_unlock(duty);
}

void mw_stream_close(mw_stream *stream) {
  mw_master *m = stream->plan.options->master;
  mw_duty_lock(&m->duty);
  bool withdraws = m->brood.patron && !mw_list_empty(&stream->chunks);
  for (mw_chunk *chunk; (chunk = MW_FIRST(&stream->chunks, mw_chunk, link));)
    mw_sched_cancel(m->sched, &chunk->call.job, MW_CANCELLED);
  mw_options_drop(stream->plan.options);
  mw_master_unlock(m);
  if (withdraws) mw_brood_withdraw(m);
  mw_blob_release(stream->plan.callee);
  mw_buf_free(&stream->reports);
  free(stream);
}
