/* What a worker tells the master of its tasks' own tasks, and what its end does to them. */
#include <math.h>
#include <stdio.h>

#include "engine/inside.h"
#include "engine/pantry.h"

/* Tasks that wait behind an actor's calls for this long are recalled. */
static const double RECALL_AFTER = 0.01;

void mw_dealings_init(mw_dealings *d) {
  *d = (mw_dealings){0};
  mw_list_init(&d->link);
  mw_list_init(&d->visits);
}

void mw_dealings_begin(mw_master *m, mw_peer *p) {
  m->dockets.is_in_use = true;
  if (mw_list_empty(&p->dealings.link)) mw_list_add(&m->dockets.dealers, &p->dealings.link);
}

static void forget(mw_dealings *d) {
  mw_pantry_clear(&d->uploads);
  mw_pantry_clear(&d->kept);
  d->spare = d->asked_for = 0;
}

static bool take_blob(mw_dealings *d, mw_message type, mw_reader *in) {
  uint64_t id = mw_get_varint(in);
  mw_blob *blob = type == MW_ALIAS ? mw_blob_retain(mw_pantry_find(&d->kept, in))
                                   : mw_pantry_read_blob(&d->uploads, in);
  return mw_pantry_put(&d->uploads, id, blob);
}

static void disown(mw_master *m, mw_docket *docket, bool cancels) {
  docket->owner = NULL;
  if (cancels) mw_sched_cancel(m->sched, &docket->call->job, MW_CANCELLED);
  mw_docket_review(docket);
}

static void take_withdrawal(mw_master *m, mw_dealings *d, uint64_t number) {
  mw_docket *docket = number ? mw_map_get(&d->submissions, number) : NULL;
  if (!docket) return;
  mw_map_remove(&d->submissions, number);
  disown(m, docket, true);
}

bool mw_dealings_take(mw_master *m, mw_peer *p, mw_message type, mw_reader *in) {
  mw_dealings *d = &p->dealings;
  if (!p->greeted) return false;
  mw_dealings_begin(m, p);
  switch (type) {
  case MW_BLOB:
  case MW_ALIAS: return take_blob(d, type, in);
  case MW_SUBMIT: return mw_submission_take(m, p, in);
  case MW_OUTCOME: return mw_visit_take_outcome(m, p, in);
  case MW_DROP: mw_pantry_drop(&d->uploads, mw_get_varint(in)); break;
  case MW_FORGET: forget(d); break;
  case MW_WITHDRAW: take_withdrawal(m, d, mw_get_varint(in)); break;
  case MW_DISMISS: mw_actor_close(m, mw_get_fixed(in, 8)); break;
  case MW_WAITING:
    d->waiting = mw_get_fixed(in, 8);
    m->dockets.stuck_since = 0;
    if (d->waiting) d->recall_at = m->now;
    break;
  case MW_SPARE:
    d->era = mw_get_varint(in);
    d->spare = (uint32_t)mw_get_varint(in);
    if (mw_get_byte(in)) d->asked_for = 0;
    break;
  default: return false;
  }
  return !in->failed;
}

void mw_dealings_note_silence(mw_master *m, mw_peer *p) {
  mw_dealings_begin(m, p);
  p->dealings.fell_silent = true;
}

static void lose_actors(mw_master *m, mw_peer *p, const char *why) {
  char reason[768];
  snprintf(reason, sizeof reason, "the actor was lost: %s", why);
  mw_visits_end(m, p, reason);
  mw_actors_lose(m, p, reason);
}

/* It may yet come back, and its task must then find its children where it can run them. */
static void mourn(mw_master *m, mw_peer *p) {
  p->dealings.fell_silent = false;
  p->dealings.spare = 0;
  MW_EACH_SLOT(slot, &p->dealings.submissions) {
    mw_docket *docket = slot->pointer;
    if (docket->role == MW_CHILD && docket->call->job.open > 0)
      mw_docket_send_home(m, docket, MW_RETURNED);
  }
  lose_actors(m, p, "its worker fell silent");
}

double mw_dealings_review(mw_master *m, mw_peer *p) {
  mw_dealings *d = &p->dealings;
  if (d->fell_silent) mourn(m, p);
  bool is_engaged = d->visit_count > 0 || d->waiting;
  mw_sched_engage(m->sched, p->id, is_engaged);
  if (!is_engaged) {
    d->recall_at = 0;
    return INFINITY;
  }
  if (d->recall_at == 0) d->recall_at = m->now + RECALL_AFTER;
  if (mw_sched_worker_holds(m->sched, p->id) == 0) return INFINITY;
  if (m->now < d->recall_at) return d->recall_at;
  mw_sched_recall(m->sched, p->id);
  d->recall_at = INFINITY;
  return m->now;
}

static const char *cause_of_end(const mw_master *m, const mw_peer *p) {
  if (m->reason) return m->reason;
  if (p->fate == RETIRE) return "its worker left the pool";
  return p->dealings.last_word ? "its worker was restarted for a timeout, a cancel or a failed team"
                               : "its worker was restarted";
}

/* A call of an actor is a message that has been sent, and outlives its sender. */
void mw_dealings_end(mw_master *m, mw_peer *p) {
  mw_dealings *d = &p->dealings;
  if (!mw_list_empty(&d->link) || m->dockets.actors.count > 0) {
    lose_actors(m, p, cause_of_end(m, p));
    MW_EACH_SLOT(slot, &d->submissions) {
      mw_docket *docket = slot->pointer;
      disown(m, docket, docket->role == MW_CHILD);
    }
  }
  mw_map_free(&d->submissions);
  forget(d);
  mw_list_remove(&d->link);
  mw_dealings_init(d);
}
