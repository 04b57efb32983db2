/* Storing what became of a task, for its future or its stream. */
#include "engine/inside.h"

/* The bytes of the next `count` results of the report being read, after `skipped` in all. */
static mw_slice results(mw_master *m, unsigned skipped, unsigned count) {
  mw_get_slices(&m->results, skipped - m->results_passed);
  m->results_passed = skipped + count;
  return mw_get_slices(&m->results, count);
}

static mw_slice record(mw_master *m, mw_tasks tasks, mw_verdict verdict) {
  if (verdict.cause) return mw_data_bytes(&call_of(verdict.cause)->data);
  const mw_call *call = call_of(tasks.job);
  const mw_peer *p = verdict.worker ? find_peer(m, verdict.worker) : NULL;
  mw_buf *out = &m->scratch;
  mw_buf_reset(out);
  mw_put_byte(out, verdict.outcome);
  mw_put_varint(out, tasks.attempt);
  mw_put_varint(out, verdict.worker);
  mw_put_varint(out, call->site);
  mw_put_slice(out, mw_text(options_of(call)->name));
  mw_put_slice(out, mw_text(p ? p->host : ""));
  mw_put_slice(out, mw_text(m->reason ? m->reason : ""));
  mw_put(out, m->thrown.data, m->thrown.size);
  return out->failed ? mw_text("") : mw_buf_slice(out);
}

static void settle_chunk(mw_master *m, mw_chunk *chunk, mw_tasks tasks, mw_verdict verdict) {
  mw_buf *out = &chunk->stream->reports;
  mw_put_varint(out, chunk->index + tasks.first);
  mw_put_varint(out, tasks.count);
  mw_put_byte(out, verdict.outcome);
  if (verdict.outcome == MW_DONE) {
    mw_slice bytes = results(m, verdict.skipped, tasks.count);
    mw_put(out, bytes.data, bytes.size);
  } else {
    mw_put_slice(out, record(m, tasks, verdict));
  }
  if (tasks.job->open > 0) return;
  mw_list_remove(&chunk->link);
  mw_data_set(&chunk->call.data, mw_text(""), MW_NO_NEEDS);
}

void mw_on_settle(void *owner, mw_tasks tasks, mw_verdict verdict) {
  mw_master *m = owner;
  mw_call *call = call_of(tasks.job);
  if (call->is_chunk) {
    settle_chunk(m, chunk_of(call), tasks, verdict);
  } else {
    bool done = verdict.outcome == MW_DONE;
    mw_data_set(&call->data, done ? mw_get_slice(&m->results) : record(m, tasks, verdict),
                MW_NO_NEEDS);
    if (call->watched) mw_master_announce(m, (mw_news){MW_NEWS_SETTLED, (uintptr_t)call});
  }
  if (tasks.job->open == 0) mw_call_strip(call);
}

void mw_on_release(void *owner, mw_job *job) {
  (void)owner;
  mw_call_drop(call_of(job));
}
