/* The master's use of its journal, as a cache of results. */
#include <errno.h>
#include <inttypes.h>
#include <sodium.h>

#include "engine/inside.h"

static const mw_key BLANK = {{0}};

static bool is_blank(const mw_key *key) { return sodium_is_zero(key->bytes, sizeof key->bytes); }

/* NULL for a task whose results are not stored. */
static mw_key *key_of(mw_call *call, unsigned task) {
  mw_key *key = call->is_keyed ? keys_of(call) + task : NULL;
  return key && !is_blank(key) ? key : NULL;
}

static bool is_recording(const mw_master *m) { return m->settings.journal && !m->journal_failed; }

static bool holds_actor(mw_slice results) {
  mw_slice mark = mw_text(MW_ACTOR_MARK);
  for (mw_reader in = mw_read(results); mw_left(&in) >= mark.size; in.at++) {
    in.at = memchr(in.at, mark.data[0], mw_left(&in) - mark.size + 1);
    if (!in.at) return false;
    if (memcmp(in.at, mark.data, mark.size) == 0) return true;
  }
  return false;
}

/* An actor has ended with its pool, so a task that returned its proxy must make it again. */
static bool take_stored(mw_master *m, const mw_key *key) {
  return mw_contents_take(&m->settings.journal->contents, key, &m->reused) &&
         !holds_actor(m->reused);
}

/* Arguments that come from other tasks are known only now. A table or a function may refer to a
 * module by its name alone, so it counts with the key of its task, which covers that module's code.
 * If that task has no key, then neither has this one. */
static bool add_dependencies(const mw_master *m, const mw_job *job, mw_key *key) {
  for (uint32_t i = 0; i < job->edge_count; i++) {
    if (positions_of(job)[i] == 0) continue;
    uint8_t position[4];
    mw_store_fixed(position, positions_of(job)[i], sizeof position);
    mw_call *source = call_of(job->edges[i].from);
    mw_slice results = mw_data_bytes(&source->data);
    const mw_key *origin = m->settings.begins_plainly(results) ? &BLANK : key_of(source, 0);
    if (!origin) {
      *key = BLANK;
      return false;
    }
    crypto_generichash_state hash;
    crypto_generichash_init(&hash, NULL, 0, sizeof key->bytes);
    crypto_generichash_update(&hash, key->bytes, sizeof key->bytes);
    crypto_generichash_update(&hash, position, sizeof position);
    crypto_generichash_update(&hash, origin->bytes, sizeof origin->bytes);
    crypto_generichash_update(&hash, results.data, results.size);
    crypto_generichash_final(&hash, key->bytes, sizeof key->bytes);
  }
  return true;
}

/* What is stored for a task with a permit holds only while its files are as they were, which the
 * owner has judged. */
bool mw_on_known(void *owner, mw_job *job, unsigned task) {
  mw_master *m = owner;
  mw_key *key = key_of(call_of(job), task);
  if (options_of(call_of(job))->permit) {
    m->reused = m->vetted && key && memcmp(key, m->vetted->keys, sizeof *key) == 0
                    ? m->vetted->stored
                    : mw_text("");
    return m->reused.size > 0;
  }
  return key && add_dependencies(m, job, key) && take_stored(m, key);
}

static void put_result(const mw_master *m, mw_buf *out, const mw_key *key, mw_slice results) {
  mw_record_type type = m->bounds.count > 0 ? MW_RECORD_BOUNDED_RESULT : MW_RECORD_RESULT;
  mw_record_put(out, type, (mw_slice){key->bytes, sizeof key->bytes}, results);
}

void mw_checkpoint_results(mw_master *m, mw_tasks tasks, mw_slice slices) {
  if (!is_recording(m)) return;
  mw_reader in = mw_read(slices);
  for (unsigned task = tasks.first; task < tasks.first + tasks.count; task++) {
    mw_slice results = mw_get_slice(&in);
    const mw_key *key = key_of(call_of(tasks.job), task);
    if (key) put_result(m, &m->settings.journal->unwritten, key, results);
  }
}

bool mw_master_recall(mw_master *m, const mw_key *key, mw_buf *results) {
  mw_duty_lock(&m->duty);
  mw_slice stored;
  bool found =
      m->settings.journal && mw_contents_take(&m->settings.journal->contents, key, &stored);
  if (found) mw_put(results, stored.data, stored.size);
  mw_duty_unlock(&m->duty);
  return found;
}

void mw_master_record(mw_master *m, const mw_key *key, mw_slice results) {
  mw_duty_lock(&m->duty);
  if (is_recording(m)) put_result(m, &m->settings.journal->unwritten, key, results);
  mw_checkpoint_flush(m);
  mw_duty_unlock(&m->duty);
}

void mw_checkpoint_send_keys(const mw_master *m, mw_peer *p, uint32_t ticket, mw_tasks tasks) {
  mw_call *call = call_of(tasks.job);
  if (!is_recording(m) || !call->is_keyed) return;
  mw_buf *out = &p->wire.out;
  size_t mark = mw_message_begin(out, MW_KEYS);
  mw_put_varint(out, ticket);
  mw_put_varint(out, tasks.first);
  mw_put(out, keys_of(call) + tasks.first, tasks.count * sizeof(mw_key));
  mw_message_end(out, mark);
}

static void note_failure(mw_master *m, int error) {
  if (!error) return;
  m->journal_failed = true;
  m->untold_error = error;
  mw_master_announce(m, (mw_news){MW_NEWS_UNWRITTEN, (uint64_t)error, 0});
}

size_t mw_checkpoint_adopt(mw_master *m, mw_slice results) {
  if (!is_recording(m)) return 0;
  mw_journal *journal = m->settings.journal;
  size_t before = mw_contents_count(&journal->contents);
  mw_record_type type = m->bounds.count > 0 ? MW_RECORD_BOUNDED_RESULT : MW_RECORD_RESULT;
  note_failure(m, mw_journal_adopt(journal, type, results));
  return mw_contents_count(&journal->contents) - before;
}

/* A task that waits for no other has its whole key already. */
static bool is_adopted(void *owner, mw_job *job, unsigned task) {
  mw_master *m = owner;
  const mw_key *key = key_of(call_of(job), task);
  return key && take_stored(m, key);
}

void mw_checkpoint_reuse(mw_master *m) { mw_sched_reuse(m->sched, is_adopted); }

static void put_bound(mw_buf *out, const mw_bound *bound) {
  mw_buf payload = {0};
  mw_put_slice(&payload, mw_blob_bytes(bound->name));
  mw_bound_put_state(&payload, bound);
  mw_record_put(out, MW_RECORD_BOUND, mw_buf_slice(&payload), mw_text(""));
  out->failed |= payload.failed;
  mw_buf_free(&payload);
}

void mw_checkpoint_bound(mw_master *m, const mw_bound *bound) {
  if (!is_recording(m)) return;
  put_bound(&m->settings.journal->unwritten, bound);
  mw_checkpoint_flush(m);
}

/* After one failure nothing more is added: a later result might rest on a bound that is missing. */
void mw_checkpoint_flush(mw_master *m) {
  if (is_recording(m)) note_failure(m, mw_journal_flush(m->settings.journal));
}

/* What is in `unwritten` is dropped: the snapshot has absorbed it, or it is one of these calls'. */
int mw_master_snapshot(mw_master *m, mw_slice snapshot, mw_call *const *calls, size_t count,
                       bool is_last) {
  mw_buf records = {0};
  mw_record_put(&records, MW_RECORD_SNAPSHOT, snapshot, mw_text(""));
  mw_duty_lock(&m->duty);
  MW_EACH_SLOT(slot, &m->bounds) put_bound(&records, slot->pointer);
  for (size_t i = 0; i < count; i++) {
    const mw_key *key = key_of(calls[i], 0);
    mw_slice results = mw_data_bytes(&calls[i]->data);
    if (key && calls[i]->job.open == 0 && calls[i]->job.outcome == MW_DONE && results.size > 0)
      put_result(m, &records, key, results);
  }
  mw_journal *journal = m->settings.journal;
  int error = journal ? mw_journal_rewrite(journal, &records, !is_last) : EBADF;
  mw_master_unlock(m);
  mw_buf_free(&records);
  return error;
}

void mw_checkpoint_close(mw_master *m) {
  mw_journal *journal = m->settings.journal;
  if (!journal) return;
  mw_checkpoint_flush(m);
  const mw_counts *counts = m->sched ? mw_sched_counts(m->sched) : &(mw_counts){0};
  if (!m->settings.is_discreet && journal->contents.kind == MW_STORE_POOL &&
      mw_contents_count(&journal->contents) > 0)
    mw_say("resumed from '%s': reused %" PRIu64 " of %" PRIu64 " results", journal->name,
           counts->reused, counts->done);
  if (m->untold_error)
    mw_say("checkpoint '%s' lacks the later results: %s", journal->name, strerror(m->untold_error));
  m->untold_error = 0;
  int error = mw_journal_close(journal);
  if (error) mw_say("the checkpoint may not have reached the disk: %s", strerror(error));
  m->settings.journal = NULL;
}
