/* Calls, streams and their options, as the master keeps them. Functions here need its lock. */
#ifndef MW_ENGINE_CALL_INSIDE_H
#define MW_ENGINE_CALL_INSIDE_H

#include "engine/call.h"

/* Bytes that are kept in place when they are few, as most arguments and results are. */
typedef union {
  mw_blob *blob;
  struct {
    uint8_t bytes[15];
    uint8_t size; /* or MW_IN_BLOB */
  };
} mw_data;

enum { MW_IN_BLOB = 0xff };

static inline mw_blob *mw_data_blob(const mw_data *data) {
  return data->size == MW_IN_BLOB ? data->blob : NULL;
}

static inline mw_slice mw_data_bytes(const mw_data *data) {
  return mw_data_blob(data) ? mw_blob_bytes(data->blob) : (mw_slice){data->bytes, data->size};
}

struct mw_options {
  mw_rules rules;
  mw_master *master;
  mw_options *next_unused;
  /* Calls in a row that differ from their options only by one forecast share a copy. That is a user
   * of its `origin`, whose `latest` it is until it has no users itself. */
  mw_options *origin, *latest;
  mw_forecast forecast; /* that the rules include */
  size_t users;
  double timeout;
  double deadline, inner_deadline; /* as in mw_terms */
  double due;                      /* a call's deadline on the clock, or 0 */
  mw_blob *permit;                 /* may be NULL */
  unsigned attempts;               /* that were made before it came to this master */
  mw_blob *wanted;                 /* as in mw_terms, or NULL */
  bool is_ranked, pauses, is_foreign;
  char name[];
};

/* A million of these may be queued, so every byte counts. The positions of its dependencies follow
 * the job's edges, and its keys and then its kin follow it. */
struct mw_call {
  mw_job job;
  mw_blob *callee;
  mw_data data; /* its input until it is settled, then its results or record */
  uint64_t random;
  uint32_t site;
  unsigned users : 26, is_keyed : 1, has_kin : 1, watched : 1, is_chunk : 1;
  unsigned is_docketed : 1, stays : 1;
};

typedef struct {
  mw_call call;
  mw_stream *stream;
  mw_list link;
  uint64_t index;
  unsigned cursor_task; /* where the last send ended, and so the next is likely to begin */
  size_t cursor;
} mw_chunk;

struct mw_stream {
  mw_plan plan;
  mw_list chunks; /* those with open tasks */
  mw_buf reports;
};

static inline mw_call *call_of(const mw_job *job) { return MW_OWNER(job, mw_call, job); }
static inline mw_chunk *chunk_of(mw_call *call) { return MW_OWNER(call, mw_chunk, call); }
/* In their stream, or 0. */
static inline uint64_t index_of(mw_tasks tasks) {
  mw_call *call = call_of(tasks.job);
  return call->is_chunk ? chunk_of(call)->index + tasks.first : 0;
}
static inline mw_key *keys_of(mw_call *call) {
  return call->is_chunk ? (mw_key *)(chunk_of(call) + 1) : (mw_key *)(call + 1);
}

/* Who a call's tasks are in the history. */
typedef struct {
  mw_family family;
  uint64_t arguments[];
} mw_kin;

static inline mw_kin *kin_of(mw_call *call) {
  return (mw_kin *)(void *)(keys_of(call) + (call->is_keyed ? call->job.count : 0));
}
static inline size_t trailer_size(unsigned count, bool has_keys, bool has_kin) {
  return (has_keys ? count * sizeof(mw_key) : 0) +
         (has_kin ? sizeof(mw_kin) + count * sizeof(uint64_t) : 0);
}
static inline mw_options *options_of(const mw_call *call) {
  return MW_OWNER(call->job.rules, mw_options, rules);
}
static inline uint32_t *positions_of(const mw_job *job) {
  return (uint32_t *)(void *)(job->edges + job->edge_count);
}

/* call.c */
/* As mw_options_new, mw_options_release, mw_call_submit with no turn, and mw_call_mirror. */
mw_options *mw_options_make(mw_master *m, const mw_terms *terms);
void mw_options_drop(mw_options *options);
mw_call *mw_call_make(const mw_plan *plan, const mw_input *input);
mw_call *mw_call_make_settled(mw_options *options, mw_outcome outcome, mw_slice bytes);
/* After a submit by the owner: takes a turn if one is due. */
void mw_master_note_submit(mw_master *m, unsigned count);
bool mw_data_set(mw_data *data, mw_slice bytes, mw_needs needs);
void mw_call_drop(mw_call *call);
/* Lets go of what only an open call needs. */
void mw_call_strip(mw_call *call);

/* settle.c */
/* Replaces what the buffer holds. Empty when memory runs out. */
mw_slice mw_failure_write(mw_buf *out, const mw_failure *record);
/* Settles or retries a loan. `bytes` are its results, or else its whole record. */
void mw_settle_loan(mw_master *m, mw_span *span, mw_outcome outcome, bool is_final, mw_slice bytes);
void mw_on_settle(void *owner, mw_tasks tasks, mw_verdict verdict);
void mw_on_release(void *owner, mw_job *job);

#endif
