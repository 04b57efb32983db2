/* The scheduler as a whole: its making, its clock and its counts. */
#include <stdlib.h>

#include "base/memory.h"
#include "sched/state.h"

mw_sched *mw_sched_new(mw_policy policy, const mw_actions *actions, void *owner) {
  mw_sched *s = mw_calloc(1, sizeof *s);
  if (!s) return NULL;
  s->policy = policy;
  s->actions = actions;
  s->owner = owner;
  mw_list_init(&s->workers);
  mw_list_init(&s->stirred);
  mw_list_init(&s->avoided);
  mw_list_init(&s->queues);
  mw_list_init(&s->unattended);
  mw_list_init(&s->teams);
  mw_list_init(&s->blocked);
  mw_list_init(&s->aside);
  return s;
}

void mw_sched_free(mw_sched *s) {
  if (!s) return;
  MW_EACH_SLOT(slot, &s->groups) free(slot->pointer);
  mw_map_free(&s->groups);
  mw_map_free(&s->queue_by_hash);
  mw_map_free(&s->worker_by_id);
  free(s);
}

/* A plan is due every quarter of `lost_after`. A much longer gap means that the master itself was
 * not listening, and that time is not held against the workers. */
void mw_sched_time(mw_sched *s, double now) {
  double gap = now - s->now;
  if (gap <= 0) return;
  s->now = now;
  if (gap < s->policy.lost_after / 2) return;
  MW_EACH(w, &s->workers, mw_worker, link) {
    w->heard += gap;
    w->progressed += gap;
  }
}

const mw_counts *mw_sched_counts(const mw_sched *s) { return &s->counts; }

bool mw_sched_exhausted(const mw_sched *s) { return s->exhausted; }

void mw_sched_forget_exhaustion(mw_sched *s) { s->exhausted = false; }
