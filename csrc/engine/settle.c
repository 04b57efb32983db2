/* Storing what became of a task, for its future or its stream. */
#include <stdio.h>

#include "engine/inside.h"

/* The tasks' slices in the report being read, which are also stored in the checkpoint. */
static mw_slice fresh_results(mw_master *m, mw_tasks tasks, mw_verdict verdict) {
  mw_get_slices(&m->results, verdict.skipped - m->results_passed);
  m->results_passed = verdict.skipped + tasks.count;
  bool is_rest = m->results_passed == m->results_count;
  mw_slice slices =
      is_rest ? mw_get(&m->results, mw_left(&m->results)) : mw_get_slices(&m->results, tasks.count);
  if (call_of(tasks.job)->is_keyed) mw_checkpoint_results(m, tasks, slices);
  if (m->settings.history) mw_history_note_results(m, tasks, verdict, slices.size);
  return slices;
}

const char *mw_outcome_word(mw_outcome outcome) {
  static const char *const WORDS[] = {"done",      "error",      "crash",        "timeout",
                                      "cancelled", "dependency", "unschedulable"};
  return WORDS[outcome <= MW_UNSCHEDULABLE ? outcome : MW_ERROR];
}

mw_failure mw_failure_read(mw_slice bytes) {
  if (bytes.size == 0)
    return (mw_failure){.outcome = MW_UNSCHEDULABLE, .reason = mw_text(MW_SHORTAGE)};
  mw_reader in = mw_read(bytes);
  mw_failure record = {.outcome = mw_get_byte(&in)};
  record.attempts = mw_get_varint(&in);
  record.worker = mw_get_varint(&in);
  record.site = mw_get_varint(&in);
  record.name = mw_get_slice(&in);
  record.host = mw_get_slice(&in);
  record.reason = mw_get_slice(&in);
  record.replay = mw_get_slice(&in);
  record.thrown = mw_get_rest(&in);
  return record;
}

mw_slice mw_failure_write(mw_buf *out, const mw_failure *record) {
  mw_buf_reset(out);
  mw_put_byte(out, record->outcome);
  mw_put_varint(out, record->attempts);
  mw_put_varint(out, record->worker);
  mw_put_varint(out, record->site);
  mw_put_slice(out, record->name);
  mw_put_slice(out, record->host);
  mw_put_slice(out, record->reason);
  mw_put_slice(out, record->replay);
  mw_put(out, record->thrown.data, record->thrown.size);
  return out->failed ? mw_text("") : mw_buf_slice(out);
}

static mw_slice new_record(mw_master *m, mw_tasks tasks, mw_verdict verdict) {
  const mw_call *call = call_of(tasks.job);
  const mw_peer *p = verdict.worker ? find_peer(m, verdict.worker) : NULL;
  char reason[64] = "";
  if (verdict.outcome == MW_TIMEOUT)
    snprintf(reason, sizeof reason, "it ran past its timeout of %g s", options_of(call)->timeout);
  mw_failure record = {.outcome = verdict.outcome,
                       .attempts = options_of(call)->attempts + tasks.attempt,
                       .worker = verdict.worker,
                       .site = call->site,
                       .name = mw_text(options_of(call)->name),
                       .host = mw_text(p ? p->host : ""),
                       .reason = mw_text(m->reason ? m->reason : reason),
                       .thrown = m->thrown};
  record.replay = mw_text(m->keeper ? mw_keeper_save(m, tasks, p, &record) : "");
  return mw_failure_write(&m->scratch, &record);
}

/* A child that its parent will run again has not failed for good. */
static bool may_recur(const mw_master *m, const mw_call *call) {
  const mw_docket *docket = mw_docket_of(m, call);
  return docket && docket->has_retries;
}

static mw_slice failure_of(mw_master *m, mw_tasks tasks, mw_verdict verdict) {
  mw_slice bytes = verdict.cause   ? mw_data_bytes(&call_of(verdict.cause)->data)
                   : m->given.data ? m->given
                                   : new_record(m, tasks, verdict);
  if (verdict.outcome == MW_CANCELLED || may_recur(m, call_of(tasks.job))) return bytes;
  mw_failure record = mw_failure_read(bytes);
  record.outcome = verdict.outcome;
  record.is_inherited = verdict.outcome == MW_DEPENDENCY;
  if (m->log) mw_log_failure(m->log, tasks, &record);
  if (m->inquiries) mw_inquiries_note_failure(m, tasks, &record);
  return bytes;
}

static void settle_chunk(mw_master *m, mw_chunk *chunk, mw_tasks tasks, mw_verdict verdict) {
  mw_buf *out = &chunk->stream->reports;
  mw_put_varint(out, chunk->index + tasks.first);
  mw_put_varint(out, tasks.count);
  mw_put_byte(out, verdict.outcome);
  if (verdict.reused) {
    mw_put_slice(out, m->reused);
  } else if (verdict.outcome == MW_DONE) {
    mw_slice bytes = fresh_results(m, tasks, verdict);
    mw_put(out, bytes.data, bytes.size);
  } else {
    mw_put_slice(out, failure_of(m, tasks, verdict));
  }
  if (tasks.job->open > 0) return;
  mw_list_remove(&chunk->link);
  mw_data_set(&chunk->call.data, mw_text(""), MW_NO_NEEDS);
}

static mw_slice outcome_of(mw_master *m, mw_tasks tasks, mw_verdict verdict) {
  if (verdict.outcome != MW_DONE) return failure_of(m, tasks, verdict);
  if (verdict.reused) return m->reused;
  mw_reader in = mw_read(fresh_results(m, tasks, verdict));
  return mw_get_slice(&in);
}

/* Results that cannot be kept must not pass for none. The scheduler reads the outcome for the
 * dependents only after this. */
static void settle_call(mw_master *m, mw_call *call, mw_tasks tasks, mw_verdict verdict) {
  bool is_kept = mw_data_set(&call->data, outcome_of(m, tasks, verdict), MW_NO_NEEDS);
  if (!is_kept && verdict.outcome == MW_DONE) call->job.outcome = MW_UNSCHEDULABLE;
  m->pauses += call->job.outcome == MW_DONE && options_of(call)->pauses;
  if (!call->watched) return;
  mw_master_announce(m, (mw_news){MW_NEWS_SETTLED, (uintptr_t)call, 0});
  if (verdict.worker && options_of(call)->is_ranked && m->held_until == 0)
    m->held_until = m->now + MW_MOMENT;
}

void mw_on_settle(void *owner, mw_tasks tasks, mw_verdict verdict) {
  mw_call *call = call_of(tasks.job);
  if (options_of(call)->due > 0 && verdict.worker) mw_pattern_note_end(owner, tasks);
  if (call->is_chunk)
    settle_chunk(owner, chunk_of(call), tasks, verdict);
  else
    settle_call(owner, call, tasks, verdict);
  if (call->is_docketed) mw_docket_settled(owner, call, verdict);
  if (tasks.job->open == 0) mw_call_strip(call);
}

/* Its results belong to no report, and so take the way of those that are reused. */
void mw_settle_loan(mw_master *m, mw_span *span, mw_outcome outcome, bool is_final,
                    mw_slice bytes) {
  m->given = m->reused = bytes;
  mw_sched_repay(m->sched, span, (mw_verdict){.outcome = outcome, .reused = outcome == MW_DONE},
                 is_final);
  m->given = (mw_slice){0};
}

void mw_on_release(void *owner, mw_job *job) {
  (void)owner;
  mw_call_drop(call_of(job));
}
