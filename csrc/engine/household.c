/* A worker's broods: offering their spare tasks, and giving some away when they are wanted. */
#include <math.h>
#include <sodium.h>

#include "engine/brood.h"
#include "engine/loans.h"

/* The tasks of a younger frame are probably finished sooner than they are moved. */
static const double RIPE_AFTER = 0.001;
static const double COST_OF_MOVING = 1e-5; /* one task */
enum { MOST_GIVEN = 1024, MOST_BYTES_GIVEN = 4 << 20 };
/* A recall may have to wait for an acknowledgement, and then for its answer. */
enum { TURNS_TO_RECALL = 4 };
/* How far into a task's needs large blobs are looked for. */
enum { ALIAS_DEPTH = 4 };

static mw_master *master_of(const mw_brood *brood) { return MW_OWNER(brood, mw_master, brood); }

/* 0 until it has one. */
static mw_worker_id servant_of(const mw_master *m) {
  const mw_peer *p = MW_FIRST(&m->peers, mw_peer, link);
  return p && m->brood.servant ? p->id : 0;
}

/* Takes back what the brood's servant has not started. Its transport is safe under both locks. */
static void reclaim(mw_agent *a, mw_master *m) {
  mw_worker_id id = servant_of(m);
  if (!id || mw_sched_counts(m->sched)->held == 0) return;
  mw_duty *servant = &m->brood.servant->duty;
  mw_duty_lock(servant);
  m->pauses++;
  mw_sched_recall(m->sched, id);
  for (int i = 0; i < TURNS_TO_RECALL && mw_sched_is_recalling(m->sched, id); i++) {
    if (i > 0) servant->turn(servant);
    mw_master_turn(m);
  }
  m->pauses--;
  mw_duty_unlock(servant);
  mw_loans_send_foreign(a, m);
  a->parlour.has_news = true;
}

/* The span that is next in turn, if another process can run it. */
static mw_span *next_spare(mw_master *m) {
  mw_worker_id id = servant_of(m);
  mw_span *span = id ? mw_sched_next(m->sched, id) : NULL;
  return span && !call_of(span->job)->stays ? span : NULL;
}

/* Reclaims only if it must, to find any, or if it `wants_all`. */
static uint64_t count_spare(mw_agent *a, mw_master *m, bool wants_all) {
  if (wants_all || !next_spare(m)) reclaim(a, m);
  return next_spare(m) ? mw_sched_counts(m->sched)->queued : 0;
}

static void tell_spare(mw_agent *a, uint64_t spare, bool is_answer) {
  a->household.has_spoken = true;
  size_t mark = mw_agent_begin(a, MW_SPARE);
  mw_put_varint(&a->link.out, a->household.era);
  mw_put_varint(&a->link.out, spare);
  mw_put_byte(&a->link.out, is_answer);
  mw_message_end(&a->link.out, mark);
}

/* Tells how many tasks are spare, unless there is no need. */
static void offer(mw_agent *a, double now, bool is_answer) {
  mw_household *h = &a->household;
  uint64_t spare = 0;
  bool has_unripe = false;
  atomic_store(&h->is_watched, false);
  MW_EACH(brood, &h->broods, mw_brood, link) {
    mw_master *m = master_of(brood);
    mw_duty_lock(&m->duty);
    const mw_counts *counts = mw_sched_counts(m->sched);
    if (now >= brood->since + RIPE_AFTER)
      spare += count_spare(a, m, false);
    else
      has_unripe |= counts->open > counts->lent;
    mw_duty_unlock(&m->duty);
  }
  h->has_offered = spare > 0;
  h->look_at = now + RIPE_AFTER;
  if (spare > 0 || has_unripe) atomic_store(&h->is_watched, true);
  if (spare > 0 || is_answer) tell_spare(a, spare, is_answer);
}

/* An offer stands until the master has asked, so a busy pool hears one for each task at most. */
double mw_household_tend(mw_agent *a, double now) {
  mw_household *h = &a->household;
  if (h->has_offered || !atomic_load(&h->is_watched)) return INFINITY;
  if (now >= h->look_at) offer(a, now, false);
  return h->has_offered || !atomic_load(&h->is_watched) ? INFINITY : h->look_at;
}

static bool are_equal(const mw_blob *a, const mw_blob *b, int depth) {
  if (a == b) return true;
  if (depth == 0 || a->need_count != b->need_count ||
      !mw_slice_equals(mw_blob_bytes(a), mw_blob_bytes(b)))
    return false;
  for (size_t i = 0; i < a->need_count; i++)
    if (!are_equal(a->needs[i], b->needs[i], depth - 1)) return false;
  return true;
}

/* Spares a large blob its way up, if the master has it among `kept`. Each brood has its own copy
 * of a shared value, so they are compared by their contents.
 * NOLINTNEXTLINE(misc-no-recursion): the depth is bounded */
static void alias(mw_agent *a, mw_blob *blob, mw_reader kept, int depth) {
  mw_stock *stock = &a->household.stock;
  if (!blob || depth == 0 || mw_map_find(&stock->pinned, blob->id)) return;
  for (mw_reader in = kept; blob->size >= MW_LARGE_BLOB && mw_left(&in) > 0;) {
    uint64_t id = mw_get_varint(&in);
    const mw_blob *known = id ? mw_map_get(&a->blobs, id) : NULL;
    if (!known || !are_equal(blob, known, ALIAS_DEPTH)) continue;
    if (!mw_map_set(&stock->pinned, blob->id, blob)) return;
    mw_blob_pin(blob);
    stock->weight += mw_blob_weight(blob->size);
    size_t mark = mw_agent_begin(a, MW_ALIAS);
    mw_put_varint(&a->link.out, blob->id);
    mw_put_varint(&a->link.out, id);
    mw_message_end(&a->link.out, mark);
    return;
  }
  for (size_t i = 0; i < blob->need_count; i++) alias(a, blob->needs[i], kept, depth - 1);
}

static void alias_needs(mw_agent *a, const mw_call *call, mw_reader kept) {
  const mw_blob *arguments = mw_data_blob(&call->data);
  alias(a, call->callee, kept, ALIAS_DEPTH);
  for (size_t i = 0; arguments && i < arguments->need_count; i++)
    alias(a, arguments->needs[i], kept, ALIAS_DEPTH);
}

/* Whether its tasks have lately been finished faster than they could be moved. */
static bool is_too_fine(mw_master *m, double now) {
  mw_brood *brood = &m->brood;
  uint64_t done = mw_sched_counts(m->sched)->done;
  double seconds = now - fmax(brood->last_want.at, brood->since);
  bool is_fine = (double)(done - brood->last_want.done) * COST_OF_MOVING > seconds;
  brood->last_want.at = now;
  brood->last_want.done = done;
  return is_fine;
}

/* Half is given, so that a long list takes few requests. Returns whether there were any. */
static bool give(mw_agent *a, mw_master *m, uint64_t idle, mw_reader kept) {
  uint64_t spare = count_spare(a, m, true), count = (spare + 1) / 2, given = 0;
  if (is_too_fine(m, mw_clock())) return false;
  if (count < idle) count = idle;
  if (idle == 0 || count > MOST_GIVEN) count = idle == 0 ? 1 : MOST_GIVEN;
  const mw_job *last = NULL;
  size_t full = a->link.out.size + MOST_BYTES_GIVEN;
  for (mw_span *span; given < count && a->link.out.size < full && (span = next_spare(m)); given++) {
    if (span->job != last) alias_needs(a, call_of(span->job), kept);
    last = span->job;
    if (!mw_loan_child(a, m, span)) break;
  }
  return given > 0;
}

/* The outermost tasks are the oldest, and in a recursion the largest. */
void mw_household_take_want(mw_agent *a, mw_reader *in) {
  mw_household *h = &a->household;
  if (mw_get_varint(in) != h->era) return;
  uint64_t context = mw_get_varint(in), idle = mw_get_varint(in);
  double now = mw_clock();
  bool has_given = false;
  MW_EACH(brood, &h->broods, mw_brood, link) {
    mw_master *m = master_of(brood);
    if (has_given || brood->context < context || now < brood->since + RIPE_AFTER) continue;
    mw_duty_lock(&m->duty);
    has_given = give(a, m, idle, *in);
    mw_duty_unlock(&m->duty);
  }
  mw_agent_close_report(a);
  mw_stock_sweep(&h->stock, &a->link.out, now);
  if (has_given) {
    offer(a, now, true);
    return;
  }
  /* What is spare may not suit. To offer it again at once would bring the same request. */
  tell_spare(a, 0, true);
  h->has_offered = false;
  h->look_at = now + MW_REPORT_EVERY;
  atomic_store(&h->is_watched, true);
}

void mw_household_end_era(mw_agent *a) {
  mw_household *h = &a->household;
  mw_message_end(&a->link.out, mw_agent_begin(a, MW_FORGET));
  mw_stock_free(&h->stock);
  h->era++;
  h->has_offered = h->has_spoken = false;
}

bool mw_brood_begin(mw_master *m, mw_agent *a, uint32_t context) {
  if (m->brood.patron) return false;
  mw_household *h = &a->household;
  mw_duty_lock(&a->duty);
  if (h->last_frame == 0) randombytes_buf(&h->last_frame, sizeof h->last_frame);
  m->brood.patron = a;
  m->brood.frame = ++h->last_frame | (uint64_t)1 << 63;
  m->brood.context = context;
  m->brood.since = mw_clock();
  mw_list_add(&h->broods, &m->brood.link);
  mw_duty_unlock(&a->duty);
  return true;
}

static void end_frame(mw_agent *a, mw_master *m) {
  mw_duty_lock(&m->duty);
  m->brood.last_want.done = mw_sched_counts(m->sched)->done;
  if (mw_sched_counts(m->sched)->open > 0) {
    mw_master_abandon(m, MW_CANCELLED, "the task that submitted it has ended");
    reclaim(a, m);
  }
  if (a->household.loans.count > 0) mw_loans_withdraw(a, m);
  if (a->parlour.frame == m->brood.frame) a->parlour.frame = 0;
  mw_list_remove(&m->brood.link);
  m->brood.patron = NULL;
  m->brood.has_foreign = false;
  mw_master_unlock(m);
}

void mw_brood_end(mw_master *m) {
  mw_agent *a = m->brood.patron;
  if (!a) return;
  mw_duty_lock(&a->duty);
  end_frame(a, m);
  mw_duty_hand_over(&a->duty);
}

void mw_household_free(mw_agent *a) {
  mw_household *h = &a->household;
  MW_EACH(brood, &h->broods, mw_brood, link) end_frame(a, master_of(brood));
  mw_map_free(&h->loans);
  mw_map_free(&h->loan_of_method);
  mw_stock_free(&h->stock);
}

mw_agent *mw_brood_patron(const mw_master *m) { return m->brood.patron; }

uint64_t mw_brood_frame(const mw_master *m) { return m->brood.frame; }

double mw_brood_since(const mw_master *m) { return m->brood.since; }

bool mw_brood_is_open(mw_master *m) {
  mw_duty_lock(&m->duty);
  bool is_open = mw_sched_counts(m->sched)->open > 0;
  mw_duty_unlock(&m->duty);
  return is_open;
}

void mw_brood_stir(mw_master *m) {
  mw_agent *a = m->brood.patron;
  if (atomic_load(&a->household.is_watched) && !m->brood.has_foreign) return;
  mw_duty_lock(&a->duty);
  atomic_store(&a->household.is_watched, true);
  if (m->brood.has_foreign) {
    mw_duty_lock(&m->duty);
    mw_loans_send_foreign(a, m);
    mw_duty_unlock(&m->duty);
  }
  mw_duty_hand_over(&a->duty);
}

void mw_brood_withdraw(mw_master *m) {
  mw_agent *a = m->brood.patron;
  mw_duty_lock(&a->duty);
  mw_duty_lock(&m->duty);
  reclaim(a, m);
  mw_loans_withdraw(a, m);
  mw_master_unlock(m);
  mw_duty_hand_over(&a->duty);
}
