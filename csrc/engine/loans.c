#include "engine/loans.h"

#include <stdlib.h>

#include "base/memory.h"
#include "engine/brood.h"

static mw_master *master_of(const mw_loan *loan) { return options_of(loan->call)->master; }

static mw_loan *new_loan(mw_household *h, mw_span *span, mw_role role) {
  mw_loan *loan = mw_malloc(sizeof *loan);
  if (!loan) return NULL;
  *loan = (mw_loan){.number = ++h->last_loan, .call = call_of(span->job), .role = role};
  if (mw_map_set(&h->loans, loan->number, loan) &&
      (role != MW_METHOD || mw_map_set(&h->loan_of_method, (uintptr_t)loan->call, loan)) &&
      (loan->span = mw_sched_lend(master_of(loan)->sched, span))) {
    loan->call->users++;
    return loan;
  }
  mw_map_remove(&h->loans, loan->number);
  mw_map_remove(&h->loan_of_method, (uintptr_t)loan->call);
  free(loan);
  return NULL;
}

/* Lends the span's first task, and begins its MW_SUBMIT, which lacks the inputs. Returns false,
 * with nothing done, when memory runs out.
 *
 * A child's retries are left to its own master, which goes on counting wherever it runs. The real
 * one hears only whether any are left. */
static bool begin_loan(mw_agent *a, mw_span *span, mw_role role, uint64_t subject, uint32_t context,
                       size_t *mark) {
  const mw_loan *loan = new_loan(&a->household, span, role);
  if (!loan) return false;
  const mw_options *options = options_of(loan->call);
  mw_buf *out = &a->link.out;
  a->household.has_spoken = true;
  mw_agent_close_report(a);
  mw_supply_call(&a->household.stock, out, loan->call);
  *mark = mw_agent_begin(a, MW_SUBMIT);
  mw_put_varint(out, loan->number);
  mw_put_byte(out, role);
  mw_put_fixed(out, subject, 8);
  mw_put_varint(out, a->ticket);
  mw_put_varint(out, context);
  mw_put_varint(out, role == MW_CHILD ? loan->span->errors < options->rules.retries
                                      : options->rules.retries);
  mw_put_varint(out, options->rules.max_crashes);
  mw_put_slice(out, mw_text(options->name));
  mw_put_slice(out, options->wanted ? mw_blob_bytes(options->wanted) : mw_text(""));
  mw_put_byte(out, loan->call->job.is_parked);
  mw_put_slice(out, options->permit ? mw_blob_bytes(options->permit) : mw_text(""));
  mw_put_task(out, loan->span);
  return true;
}

bool mw_loan_child(mw_agent *a, const mw_master *m, mw_span *span) {
  const mw_job *job = span->job;
  size_t mark;
  if (!begin_loan(a, span, MW_CHILD, m->brood.frame, m->brood.context, &mark)) return false;
  mw_put_inputs(&a->link.out, job);
  mw_message_end(&a->link.out, mark);
  return true;
}

void mw_loans_send_foreign(mw_agent *a, mw_master *m) {
  for (mw_span *span; m->brood.has_foreign && (span = mw_sched_parked(m->sched));) {
    bool stays = call_of(span->job)->stays;
    if (!stays && mw_loan_child(a, m, span)) continue;
    a->link.out.failed |= !stays; /* it must not pass for having run in its group */
    span->job->is_parked = false;
    mw_sched_restore(m->sched, span);
  }
}

/* It must already be out of the map by number. */
static void end_loan(mw_agent *a, mw_loan *loan, bool tells) {
  if (tells) {
    size_t mark = mw_agent_begin(a, MW_WITHDRAW);
    mw_put_varint(&a->link.out, loan->number);
    mw_message_end(&a->link.out, mark);
  }
  if (loan->role == MW_METHOD) mw_map_remove(&a->household.loan_of_method, (uintptr_t)loan->call);
  mw_call_drop(loan->call);
  free(loan);
}

typedef struct {
  mw_agent *agent;
  const mw_master *master;
} sweeping;

static bool end_if_closed(void *context, mw_slot *slot) {
  const sweeping *sweep = context;
  mw_loan *loan = slot->pointer;
  if (master_of(loan) != sweep->master || loan->call->job.open > 0) return false;
  end_loan(sweep->agent, loan, true);
  return true;
}

void mw_loans_withdraw(mw_agent *a, const mw_master *m) {
  mw_map_sweep(&a->household.loans, end_if_closed, &(sweeping){a, m});
}

/* The number of a line means something only in the process that gave it. */
static void put_record(mw_buf *out, mw_slice bytes, uint32_t site) {
  mw_failure record = mw_failure_read(bytes);
  record.site = site;
  mw_failure_write(out, &record);
}

static void repay(mw_master *m, const mw_loan *loan, unsigned outcome, mw_slice bytes) {
  if (outcome == MW_RETURNED || outcome == MW_REFUSED) {
    loan->call->stays |= outcome == MW_REFUSED;
    loan->call->job.is_parked &= outcome != MW_REFUSED;
    mw_sched_restore(m->sched, loan->span);
    return;
  }
  mw_buf record = {0};
  if (outcome != MW_DONE) {
    put_record(&record, bytes, outcome == MW_DEPENDENCY ? 0 : loan->call->site);
    bytes = record.failed ? mw_text("") : mw_buf_slice(&record);
  }
  bool may_recur = loan->role == MW_CHILD && (outcome == MW_ERROR || outcome == MW_TIMEOUT);
  mw_settle_loan(m, loan->span, (mw_outcome)outcome, !may_recur, bytes);
  mw_buf_free(&record);
}

/* The master keeps a method's outcome for later calls that refer to it, until it hears from here.
 */
void mw_household_take_outcome(mw_agent *a, mw_reader *in) {
  uint64_t number = mw_get_varint(in);
  mw_loan *loan = number ? mw_map_get(&a->household.loans, number) : NULL;
  if (!loan) return;
  unsigned outcome = mw_get_byte(in);
  mw_get_byte(in);
  mw_master *m = master_of(loan);
  mw_duty_lock(&m->duty);
  if (loan->call->job.open > 0) repay(m, loan, outcome, mw_get_rest(in));
  mw_loans_send_foreign(a, m);
  if (mw_sched_counts(m->sched)->queued > 0) atomic_store(&a->household.is_watched, true);
  mw_map_remove(&a->household.loans, number);
  end_loan(a, loan, loan->role == MW_METHOD);
  mw_master_unlock(m);
  a->parlour.has_news = true;
}

static void put_input(const mw_agent *a, mw_buf *out, mw_dependency input) {
  const mw_loan *loan = mw_map_get(&a->household.loan_of_method, (uintptr_t)input.call);
  bool is_open = loan && input.call->job.open > 0;
  mw_put_varint(out, input.position);
  mw_put_varint(out, is_open ? loan->number : 0);
  if (is_open) return;
  mw_put_byte(out, input.call->job.outcome);
  mw_put_slice(out, mw_data_bytes(&input.call->data));
}

/* The real master sees to the dependencies, so that the call keeps its place in the order. */
mw_call *mw_envoy_submit(uint64_t actor, mw_role role, uint32_t context, const mw_plan *plan,
                         const mw_input *input) {
  mw_master *m = plan->options->master;
  mw_agent *a = m->brood.patron;
  if (!a) return NULL;
  mw_duty_lock(&a->duty);
  mw_duty_lock(&m->duty);
  mw_call *call = mw_call_make(plan, &(mw_input){.bytes = input->bytes, .needs = input->needs});
  size_t mark;
  if (call && begin_loan(a, mw_sched_waiting(&call->job), role, actor, context, &mark)) {
    mw_put_varint(&a->link.out, input->dependency_count);
    for (size_t i = 0; i < input->dependency_count; i++)
      put_input(a, &a->link.out, input->dependencies[i]);
    mw_message_end(&a->link.out, mark);
  } else if (call) {
    mw_sched_cancel(m->sched, &call->job, MW_CANCELLED);
    mw_call_drop(call);
    call = NULL;
  }
  mw_master_unlock(m);
  mw_duty_hand_over(&a->duty);
  return call;
}

void mw_envoy_dismiss(mw_master *m, uint64_t actor) {
  mw_agent *a = m->brood.patron;
  if (!a) return;
  mw_duty_lock(&a->duty);
  size_t mark = mw_agent_begin(a, MW_DISMISS);
  mw_put_fixed(&a->link.out, actor, 8);
  mw_message_end(&a->link.out, mark);
  mw_duty_hand_over(&a->duty);
}
