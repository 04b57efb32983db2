/* Which workers a plan must look at, so that its time does not grow with the pool. */
#include "sched/state.h"

static bool is_served_before(const mw_node *a, const mw_node *b) {
  const mw_worker *x = MW_OWNER(a, mw_worker, in_free), *y = MW_OWNER(b, mw_worker, in_free);
  return x->preference != y->preference ? x->preference < y->preference : x->id < y->id;
}

void mw_roster_calm(mw_sched *s, mw_worker *w) {
  if (w->attention == WORKER_STIRRED) mw_list_remove(&w->in_stirred);
  if (w->attention == WORKER_FREE) {
    mw_heap_remove(&s->free, &w->in_free, is_served_before);
    s->free_count--;
  }
  w->attention = WORKER_CALM;
}

void mw_roster_stir(mw_sched *s, mw_worker *w) {
  if (w->attention == WORKER_STIRRED) return;
  mw_roster_calm(s, w);
  w->attention = WORKER_STIRRED;
  mw_list_add(&s->stirred, &w->in_stirred);
}

void mw_roster_want_recall(mw_sched *s, mw_worker *w) {
  w->recall_wanted = true;
  mw_roster_stir(s, w);
}

void mw_roster_change(mw_sched *s, mw_worker *w) {
  mw_deal_undo(s);
  mw_roster_stir(s, w);
}

void mw_roster_shelve(mw_sched *s, mw_worker *w) {
  if (!is_hungry(s, w) || w->lane.top) return;
  mw_roster_calm(s, w);
  w->attention = WORKER_FREE;
  w->preference = placement_of(s) == MW_TO_BEST ? -w->speed : w->spared;
  mw_heap_push(&s->free, &w->in_free, is_served_before);
  s->free_count++;
}

void mw_roster_count(mw_sched *s, mw_worker *w, bool is_present) {
  s->staff -= w->is_staff;
  w->is_staff = is_present && w->phase != WORKER_LOST && !w->draining;
  s->staff += w->is_staff;
}
