/* Tasks that the master lends to a worker, outside its spans. */
#include "engine/inside.h"

bool mw_visit_send(mw_master *m, mw_peer *p, mw_docket *docket, uint64_t frame) {
  mw_dealings *d = &p->dealings;
  docket->span = mw_sched_lend(m->sched, mw_sched_waiting(&docket->call->job));
  if (!docket->span) return false;
  mw_dealings_begin(m, p);
  if (++d->last_visit == 0) d->last_visit = 1;
  docket->host = p;
  docket->visit = d->last_visit;
  docket->sent_at = m->now;
  mw_list_add(&d->visits, &docket->in_host);
  d->visit_count++;
  if (docket->role != MW_METHOD) d->waiting = 0;
  m->dockets.stuck_since = 0;
  mw_buf *out = &p->wire.out;
  mw_supply_call(&p->stock, out, docket->call);
  size_t mark = mw_message_begin(out, MW_VISIT);
  mw_put_varint(out, docket->visit);
  mw_put_fixed(out, frame, 8);
  uint64_t other = frame ? 0 : MW_NO_ACTOR;
  mw_put_fixed(out, docket->role == MW_METHOD ? mw_actor_id(docket->actor) : other, 8);
  mw_put_task(out, docket->span);
  mw_put_inputs(out, &docket->call->job);
  mw_message_end(out, mark);
  return true;
}

void mw_visit_withdraw(const mw_docket *docket) {
  mw_buf *out = &docket->host->wire.out;
  size_t mark = mw_message_begin(out, MW_WITHDRAW);
  mw_put_varint(out, docket->visit);
  mw_message_end(out, mark);
}

/* Returns whether its loan still stands. If not, the docket may be gone. */
static bool end_visit(mw_master *m, mw_docket *docket) {
  docket->host->dealings.visit_count--;
  docket->host = NULL;
  mw_list_remove(&docket->in_host);
  bool is_open = docket->call->job.open > 0;
  if (is_open && docket->actor) mw_actor_note(m, docket);
  if (!is_open) mw_docket_review(docket);
  return is_open;
}

static mw_docket *find_visit(const mw_peer *p, uint64_t number) {
  MW_EACH(docket, &p->dealings.visits, mw_docket, in_host) {
    if (docket->visit == number) return docket;
  }
  return NULL;
}

/* A method is never run twice. The visit is not known if its worker has been given up for lost. */
bool mw_visit_take_outcome(mw_master *m, mw_peer *p, mw_reader *in) {
  mw_docket *docket = find_visit(p, mw_get_varint(in));
  unsigned outcome = mw_get_byte(in);
  bool is_final = mw_get_byte(in);
  if (in->failed || (outcome > MW_TIMEOUT && outcome != MW_RETURNED)) return false;
  m->dockets.stuck_since = 0;
  p->done += outcome == MW_DONE;
  if (m->log && docket && outcome != MW_RETURNED)
    mw_log_visit(m->log, p, docket, (mw_outcome)outcome);
  if (!docket || !end_visit(m, docket)) return true;
  if (outcome == MW_RETURNED) {
    mw_sched_restore(m->sched, docket->span);
    return true;
  }
  mw_verdict verdict = {.outcome = (mw_outcome)outcome, .worker = p->id};
  verdict.reused = outcome == MW_DONE;
  m->reused = m->thrown = mw_get_rest(in);
  m->is_final = is_final;
  mw_sched_repay(m->sched, docket->span, verdict, is_final || docket->role == MW_METHOD);
  m->thrown = (mw_slice){0};
  m->is_final = false;
  return true;
}

static bool may_have_begun(const mw_dealings *d, const mw_docket *docket) {
  uint16_t highest = (uint16_t)(d->last_word >> 16);
  return !(d->last_word & MW_PAGE_IN_USE) || (int16_t)(uint16_t)(docket->visit - highest) <= 0;
}

void mw_visits_end(mw_master *m, mw_peer *p, const char *reason) {
  const char *outer = m->reason;
  m->reason = reason;
  MW_EACH(docket, &p->dealings.visits, mw_docket, in_host) {
    mw_visit_withdraw(docket);
    if (!end_visit(m, docket)) continue;
    if (docket->role == MW_METHOD && may_have_begun(&p->dealings, docket))
      mw_sched_repay(m->sched, docket->span, (mw_verdict){.outcome = MW_CRASH, .worker = p->id},
                     true);
    else
      mw_sched_restore(m->sched, docket->span);
  }
  m->reason = outer;
}

bool mw_has_worker_for(const mw_master *m, const mw_queue *queue) {
  MW_EACH(p, &m->peers, mw_peer, link) {
    if (p->fate != RETIRE && mw_sched_admits(m->sched, p->id, queue)) return true;
  }
  return false;
}

static bool is_member(const mw_master *m, const mw_peer *p) {
  const mw_job *job = mw_sched_current(m->sched, p->id);
  return job && mw_queue_siting(job->rules->queue).width > 0;
}

/* A team's member may be polling for the very one that waits here, and takes visits meanwhile. An
 * inline worker that seems to be at work may be the one that has made the others wait. */
mw_peer *mw_last_resort(const mw_master *m, const mw_queue *queue) {
  mw_peer *found = NULL;
  MW_EACH(p, &m->peers, mw_peer, link) {
    mw_worker_state state = mw_sched_worker_state(m->sched, p->id);
    if (state > MW_SET_ASIDE || !mw_sched_admits(m->sched, p->id, queue)) continue;
    bool is_in_team = is_member(m, p);
    bool will_be_free = state == MW_STARTING || (mw_is_at_work(m, p) && !is_in_team);
    if (will_be_free && !m->settings.is_inline) return NULL;
    if (p->dealings.waiting || (is_in_team && !found)) found = p;
  }
  return found;
}

static bool is_still(const mw_master *m, const mw_crew *crew) {
  MW_EACH(p, &crew->peers, mw_peer, in_crew) {
    if (mw_is_at_work(m, p)) return false;
  }
  return true;
}

bool mw_rush(mw_master *m, mw_span *span) {
  if (m->held_until > 0) return false;
  MW_EACH(p, &m->peers, mw_peer, link) {
    if (mw_sched_could_rush(m->sched, p->id, span) &&
        mw_sched_rush(m->sched, p->id, span, is_still(m, p->crew)))
      return true;
  }
  return false;
}
