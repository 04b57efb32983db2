/* Writing the master's messages. */
#include "engine/inside.h"

static mw_peer *addressee(mw_master *m, mw_worker_id worker) {
  mw_peer *p = find_peer(m, worker);
  mw_rounds_wake(m, p->crew);
  return p;
}

void mw_send_welcome(const mw_master *m, mw_peer *p) {
  mw_buf *out = &p->wire.out;
  size_t mark = mw_message_begin(out, MW_WELCOME);
  mw_put_varint(out, p->id);
  mw_put_double(out, m->settings.policy.lost_after / 5);
  mw_put_varint(out, m->settings.largest_value);
  mw_put_byte(out, is_remote(p));
  mw_put_varint(out, p->crew->host.id);
  double lag = p->crew->host.lag;
  mw_put_double(out, lag > 0 ? lag : MW_REPORT_EVERY);
  mw_put_double(out, lag > 0 && !m->settings.history ? lag : MW_TIMED_ALONE);
  mw_put_slice(out, mw_text(mw_site_name(m, p->crew->host.site)));
  mw_message_end(out, mark);
}

void mw_send_control(mw_peer *p, const char *verb, mw_blob *first, mw_blob *second) {
  if (!p->greeted) return;
  mw_buf *out = &p->wire.out;
  mw_stock_supply(&p->stock, out, first);
  mw_stock_supply(&p->stock, out, second);
  size_t mark = mw_message_begin(out, MW_CONTROL);
  mw_put_slice(out, mw_text(verb));
  mw_put_varint(out, first ? first->id : 0);
  mw_put_varint(out, second ? second->id : 0);
  mw_message_end(out, mark);
}

/* The results that become an argument, or NULL for an edge that only orders. */
static const mw_data *carried_by(const mw_job *job, uint32_t edge) {
  return positions_of(job)[edge] ? &call_of(job->edges[edge].from)->data : NULL;
}

static void put_dependencies(mw_buf *out, const mw_job *job) {
  size_t count = 0;
  for (uint32_t i = 0; i < job->edge_count; i++) count += carried_by(job, i) != NULL;
  mw_put_varint(out, count);
  for (uint32_t i = 0; i < job->edge_count; i++) {
    const mw_data *results = carried_by(job, i);
    if (!results) continue;
    mw_put_varint(out, positions_of(job)[i]);
    mw_put_varint(out, mw_data_blob(results) ? results->blob->id : 0);
    if (!mw_data_blob(results)) mw_put_slice(out, mw_data_bytes(results));
  }
}

/* A slice for each task. */
static mw_slice items_of(mw_chunk *chunk, mw_tasks tasks) {
  mw_slice all = mw_data_bytes(&chunk->call.data);
  mw_reader in = mw_read(all);
  bool onward = tasks.first >= chunk->cursor_task;
  if (onward) mw_get(&in, chunk->cursor);
  mw_get_slices(&in, tasks.first - (onward ? chunk->cursor_task : 0));
  chunk->cursor_task = tasks.first + tasks.count;
  bool rest = chunk->cursor_task == tasks.job->count;
  mw_slice items = rest ? mw_get(&in, mw_left(&in)) : mw_get_slices(&in, tasks.count);
  chunk->cursor = all.size - mw_left(&in);
  return items;
}

static inline void put_arguments(mw_buf *out, mw_tasks tasks) {
  mw_call *call = call_of(tasks.job);
  if (call->is_chunk) {
    mw_slice items = items_of(chunk_of(call), tasks);
    mw_put(out, items.data, items.size);
  } else {
    mw_put_slice(out, mw_data_bytes(&call->data));
  }
}

static mw_needs needs_of(const mw_call *call) {
  return mw_data_blob(&call->data) ? mw_blob_needs(call->data.blob) : MW_NO_NEEDS;
}

static inline void put_blobs(mw_buf *out, const mw_call *call) {
  mw_needs needs = needs_of(call);
  mw_put_varint(out, call->callee->id);
  mw_put_varint(out, needs.count);
  for (size_t i = 0; i < needs.count; i++) mw_put_varint(out, needs.blobs[i]->id);
}

void mw_supply_call(mw_stock *stock, mw_buf *out, const mw_call *call) {
  mw_needs needs = needs_of(call);
  mw_stock_supply(stock, out, call->callee);
  for (size_t i = 0; i < needs.count; i++) mw_stock_supply(stock, out, needs.blobs[i]);
}

void mw_put_task(mw_buf *out, const mw_span *span) {
  const mw_call *call = call_of(span->job);
  mw_put_double(out, options_of(call)->timeout);
  mw_put_varint(out, options_of(call)->attempts + span->setbacks + 1U);
  mw_put_varint(out, call->random ? call->random + span->first : 0);
  put_blobs(out, call);
  put_arguments(out, (mw_tasks){span->job, span->first, 1, 0});
}

void mw_put_inputs(mw_buf *out, const mw_job *job) {
  size_t count = 0;
  for (uint32_t i = 0; i < job->edge_count; i++) count += carried_by(job, i) != NULL;
  mw_put_varint(out, count);
  for (uint32_t i = 0; i < job->edge_count; i++) {
    if (!carried_by(job, i)) continue;
    mw_put_varint(out, positions_of(job)[i]);
    mw_put_varint(out, 0);
    mw_put_byte(out, MW_DONE);
    mw_put_slice(out, mw_data_bytes(carried_by(job, i)));
  }
}

void mw_on_send(void *owner, mw_worker_id worker, uint32_t ticket, mw_tasks tasks) {
  mw_peer *p = addressee(owner, worker);
  mw_call *call = call_of(tasks.job);
  mw_buf *out = &p->wire.out;
  mw_bounds_update(owner, p); /* this turn may have passed it over */
  mw_supply_call(&p->stock, out, call);
  for (uint32_t i = 0; i < tasks.job->edge_count; i++) {
    const mw_data *results = carried_by(tasks.job, i);
    if (results) mw_stock_supply(&p->stock, out, mw_data_blob(results));
  }
  /* Only a team's first member returns the task's results. */
  if (is_remote(p) && p->rank == 0) mw_checkpoint_send_keys(owner, p, ticket, tasks);
  size_t mark = mw_message_begin(out, MW_SPAN);
  mw_put_varint(out, ticket);
  mw_put_varint(out, tasks.first);
  mw_put_varint(out, tasks.count);
  mw_put_double(out, options_of(call)->timeout);
  mw_put_varint(out, options_of(call)->attempts + tasks.attempt);
  mw_put_varint(out, call->random ? call->random + p->rank : 0);
  p->rank = 0;
  put_blobs(out, call);
  put_dependencies(out, tasks.job);
  put_arguments(out, tasks);
  mw_message_end(out, mark);
}

void mw_on_recall(void *owner, mw_worker_id worker) {
  mw_buf *out = &addressee(owner, worker)->wire.out;
  mw_message_end(out, mw_message_begin(out, MW_RECALL));
}

void mw_on_stop(void *owner, mw_worker_id worker, uint32_t ticket, double grace) {
  mw_buf *out = &addressee(owner, worker)->wire.out;
  size_t mark = mw_message_begin(out, MW_STOP);
  mw_put_varint(out, ticket);
  mw_put_double(out, grace);
  mw_message_end(out, mark);
}
