/* What a master does when memory runs out where no caller can be told. If it has only failed to do
 * something, the open tasks fail and the pool goes on. If it has lost something that its owner was
 * to hear, or memory stays short, the pool is spoiled, and every wait raises an error. */
#include <math.h>

#include "engine/inside.h"

void mw_shortage_note(mw_master *m) { m->shortage.is_fresh = m->shortage.has_happened = true; }

void mw_shortage_spoil(mw_master *m) {
  if (!m->shortage.has_spoiled)
    mw_outlet_say(&m->errors, "a pool has run out of memory, and cannot go on");
  m->shortage.has_spoiled = true;
  mw_bell_ring(&m->news_bell);
}

void mw_master_spoil(mw_master *m) {
  mw_duty_lock(&m->duty);
  mw_shortage_spoil(m);
  mw_master_unlock(m);
}

double mw_shortage_tend(mw_master *m) {
  if (mw_sched_exhausted(m->sched)) mw_shortage_note(m);
  bool is_due = m->shortage.is_fresh || m->shortage.has_spoiled;
  if (!is_due) return INFINITY;
  m->shortage.is_fresh = false;
  mw_sched_forget_exhaustion(m->sched);
  if (mw_sched_counts(m->sched)->open == 0) return INFINITY;
  mw_master_abandon(m, MW_UNSCHEDULABLE, MW_SHORTAGE);
  return m->now;
}
