/* What must hold after every event, and what more after every plan. */
#include "sched/survey.h"
#include "sim.h"

static void audit_worker(const sim *s, const sim_worker *w) {
  mw_worker_state state = mw_sched_worker_state(s->sched, w->id);
  mw_worker_state expected = w->lost        ? MW_LOST
                             : w->suspended ? MW_SUSPENDED
                             : !w->ready    ? MW_STARTING
                             : w->held > 0  ? MW_BUSY
                                            : MW_IDLE;
  CHECK(state == expected || (state == MW_SET_ASIDE && w->was_set_aside));
  CHECK(mw_sched_worker_holds(s->sched, w->id) == w->held);
}

static void count_surveyed(void *sum, mw_tasks tasks, mw_standing standing) {
  (void)standing;
  *(uint64_t *)sum += tasks.count;
}

void audit_event(const sim *s) {
  SEEN("events checked");
  const char *broken = mw_sched_check(s->sched);
  if (broken) fail(__FILE__, __LINE__, broken);
  CHECK(s->tasks_due == 0);
  uint64_t surveyed = 0;
  mw_sched_survey(s->sched, count_surveyed, &surveyed);
  CHECK(surveyed == s->counts.open);
  const mw_counts *real = mw_sched_counts(s->sched), *own = &s->counts;
  CHECK(real->submitted == own->submitted && real->open == own->open && real->held == own->held);
  CHECK(real->done == own->done && real->failed == own->failed);
  CHECK(real->cancelled == own->cancelled && real->retried == own->retried);
  CHECK(real->workers_lost == own->workers_lost && real->reused == own->reused);
  for (const sim_job *job = s->jobs; job < s->jobs + s->job_count; job++)
    CHECK(job->asked == job->count || (job->asked == 0 && (!job->open || ledger_is_blocked(job))));
  MW_EACH(w, &s->workers, sim_worker, link) audit_worker(s, w);
}

static bool could_run_something(const sim *s, const sim_worker *w) {
  for (const sim_job *job = s->jobs; job < s->jobs + s->job_count; job++) {
    if (job->open == 0 || !admits(job, w) || ledger_is_blocked(job)) continue;
    for (unsigned i = 0; i < job->count; i++)
      if (ledger_is_queued(job, i) && !may_avoid(&job->tasks[i], w)) return true;
  }
  return false;
}

/* Only a host that is at work may keep a worker waiting. */
static bool may_wait_for_room(const sim *s, const sim_worker *w) {
  MW_EACH(other, &s->workers, sim_worker, link) {
    if (w->host && other->host == w->host && other->held > 0) return true;
  }
  return false;
}

static bool is_any_at_work(const sim *s) {
  MW_EACH(w, &s->workers, sim_worker, link) {
    if (w->held > 0 || w->recalling) return true;
  }
  return false;
}

void audit_plan(const sim *s) {
  audit_event(s);
  CHECK(s->due > s->now && s->due < s->now + s->policy.lost_after / 2);
  bool stalled = mw_sched_stalled(s->sched);
  CHECK(!stalled || s->counts.open > 0);
  MW_EACH(w, &s->workers, sim_worker, link) {
    const sim_note *span = MW_FIRST(&w->spans, sim_note, link);
    CHECK(!span || span->job->open > 0 || span->ticket == w->stopped_ticket);
    CHECK(!span || !w->owed_recall || w->recalling);
    CHECK(!w->watched || w->lost || w->suspended || w->silence < 1.001 * s->policy.lost_after);
    bool idle = mw_sched_worker_state(s->sched, w->id) == MW_IDLE;
    if (stalled && w->lost) SEEN("a stall despite a lost worker");
    if (w->lost) continue;
    CHECK(!stalled || !span);
    if (!(stalled || (idle && !w->recalling && w->fate == STAY)) || !could_run_something(s, w))
      continue;
    CHECK(!stalled);
    if (deals_tasks(s) && is_any_at_work(s)) continue;
    SEEN("a worker waiting for room");
    CHECK(may_wait_for_room(s, w));
  }
}
