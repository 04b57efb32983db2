/* Tasks that the master lends to a worker, outside its spans. */
#include "engine/inside.h"

bool mw_visit_send(mw_master *m, mw_peer *p, mw_ward *ward, uint64_t frame) {
  mw_dealings *d = &p->dealings;
  ward->span = mw_sched_lend(m->sched, mw_sched_waiting(&ward->call->job));
  if (!ward->span) return false;
  mw_dealings_begin(m, p);
  if (++d->last_visit == 0) d->last_visit = 1;
  ward->host = p;
  ward->visit = d->last_visit;
  mw_list_add(&d->visits, &ward->in_host);
  d->visit_count++;
  if (frame) d->waiting = 0;
  mw_buf *out = &p->wire.out;
  mw_supply_call(&p->stock, out, ward->call);
  size_t mark = mw_message_begin(out, MW_VISIT);
  mw_put_varint(out, ward->visit);
  mw_put_fixed(out, frame, 8);
  mw_put_fixed(out, frame ? 0 : mw_actor_id(ward->actor), 8);
  mw_put_task(out, ward->span);
  mw_put_inputs(out, &ward->call->job);
  mw_message_end(out, mark);
  return true;
}

void mw_visit_withdraw(const mw_ward *ward) {
  mw_buf *out = &ward->host->wire.out;
  size_t mark = mw_message_begin(out, MW_WITHDRAW);
  mw_put_varint(out, ward->visit);
  mw_message_end(out, mark);
}

/* Returns whether its loan still stands. If not, the ward may be gone. */
static bool end_visit(mw_master *m, mw_ward *ward) {
  ward->host->dealings.visit_count--;
  ward->host = NULL;
  mw_list_remove(&ward->in_host);
  bool is_open = ward->call->job.open > 0;
  if (is_open && ward->actor) mw_actor_note(m, ward);
  if (!is_open) mw_ward_review(ward);
  return is_open;
}

static mw_ward *find_visit(const mw_peer *p, uint64_t number) {
  MW_EACH(ward, &p->dealings.visits, mw_ward, in_host) {
    if (ward->visit == number) return ward;
  }
  return NULL;
}

/* A method is never run twice. The visit is not known if its worker has been given up for lost. */
bool mw_visit_take_outcome(mw_master *m, mw_peer *p, mw_reader *in) {
  mw_ward *ward = find_visit(p, mw_get_varint(in));
  unsigned outcome = mw_get_byte(in);
  bool is_final = mw_get_byte(in);
  if (in->failed || (outcome > MW_TIMEOUT && outcome != MW_RETURNED)) return false;
  if (!ward || !end_visit(m, ward)) return true;
  if (outcome == MW_RETURNED) {
    mw_sched_restore(m->sched, ward->span);
    return true;
  }
  mw_verdict verdict = {.outcome = (mw_outcome)outcome, .worker = p->id};
  verdict.reused = outcome == MW_DONE;
  m->reused = m->thrown = mw_get_rest(in);
  m->is_final = is_final;
  mw_sched_repay(m->sched, ward->span, verdict, is_final || ward->role == MW_METHOD);
  m->thrown = (mw_slice){0};
  m->is_final = false;
  return true;
}

static bool may_have_begun(const mw_dealings *d, const mw_ward *ward) {
  uint16_t highest = (uint16_t)(d->last_word >> 16);
  return !(d->last_word & MW_PAGE_IN_USE) || (int16_t)(uint16_t)(ward->visit - highest) <= 0;
}

void mw_visits_end(mw_master *m, mw_peer *p, const char *reason) {
  const char *outer = m->reason;
  m->reason = reason;
  for (mw_ward *ward; (ward = MW_FIRST(&p->dealings.visits, mw_ward, in_host));) {
    mw_visit_withdraw(ward);
    if (!end_visit(m, ward)) continue;
    if (ward->role == MW_METHOD && may_have_begun(&p->dealings, ward))
      mw_sched_repay(m->sched, ward->span, (mw_verdict){.outcome = MW_CRASH, .worker = p->id}, true);
    else
      mw_sched_restore(m->sched, ward->span);
  }
  m->reason = outer;
}
