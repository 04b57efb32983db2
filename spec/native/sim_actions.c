/* The scheduler's decisions, each judged against the ledger and then carried out. */
#include <stdlib.h>

#include "sim.h"

/* A retry is compared with the worker's first choice, which a home may have put before older ones.
 */
static bool goes_before(const sim *s, const sim_worker *w, const sim_job *a, const sim_job *b,
                        bool is_retry) {
  if (a->rules.priority != b->rules.priority) return a->rules.priority > b->rules.priority;
  if (s->pattern.by_deadline && (a->rules.due > 0 || b->rules.due > 0)) return b->rules.due == 0;
  if (a->rules.rank != b->rules.rank) return a->rules.rank > b->rules.rank;
  if (s->pattern.sequence != MW_AS_SUBMITTED) return a == b && !is_retry;
  if (is_retry && w->host) return false;
  if (is_at_home(a, w) != is_at_home(b, w)) return is_at_home(a, w);
  return a->number <= b->number;
}

/* A worker may pass over a retry that failed on it. */
static bool passes_better_task(const sim *s, const sim_worker *w, const sim_job *job,
                               unsigned first) {
  for (const sim_job *other = s->jobs; other < s->jobs + s->job_count; other++) {
    if (other->open == 0 || !admits(other, w)) continue;
    for (unsigned i = 0; i < (other == job ? first : other->count); i++) {
      bool is_retry = other->tasks[i].failed_on || job->tasks[first].failed_on;
      if (ledger_is_queued(other, i) && !may_avoid(&other->tasks[i], w) &&
          goes_before(s, w, other, job, is_retry))
        return true;
    }
  }
  return false;
}

static bool has_rival(const sim *s, const sim_worker *w, const sim_job *job) {
  MW_EACH(other, &s->workers, sim_worker, link) {
    if (other != w && admits(job, other) && !other->lost && !other->suspended &&
        other->fate == STAY && !other->was_set_aside)
      return true;
  }
  return false;
}

static void hand_over(const sim *s, const sim_worker *w, sim_job *job, unsigned number,
                      unsigned attempt) {
  sim_task *task = &job->tasks[number];
  CHECK(ledger_is_queued(job, number));
  CHECK(job->asked == job->count && !is_known(job, number));
  CHECK(attempt == task->setbacks + 1);
  if (task->failed_on == w->id) {
    SEEN("a retry on the same worker");
    CHECK(task->failed_in_era != s->era || !has_rival(s, w, job));
  } else if (task->failed_on) {
    SEEN("a retry on another worker");
  }
  task->holder = w->id;
}

static void on_send(void *owner, mw_worker_id id, uint32_t ticket, mw_tasks tasks) {
  sim *s = owner;
  sim_worker *w = sim_find(s, id);
  sim_job *job = job_of(tasks.job);
  trace("%.6f   send to %u: ticket %u, job %u, %u+%u", s->now, id, ticket, job->number, tasks.first,
        tasks.count);
  CHECK(w->ready && !w->lost && !w->suspended && w->fate == STAY && !w->recalling);
  CHECK(admits(job, w) && ledger_has_room(s, w, job));
  CHECK(w->held > 0 || s->now < w->expires_at);
  if (is_at_home(job, w)) SEEN("a task sent to its home");
  if (w->host && job->room.cores > 1) SEEN("a wide task sent");
  CHECK(ticket > w->last_ticket);
  CHECK(tasks.count > 0 && tasks.first + tasks.count <= job->count);
  CHECK(deals_tasks(s) || !passes_better_task(s, w, job, tasks.first));
  if (s->pattern.placement == MW_TO_BEST) SEEN("a task sent to the best worker");
  if (s->pattern.placement == MW_BY_TURN) SEEN("a task dealt in turn");
  if (s->pattern.placement == MW_BY_PLAN) SEEN("a task dealt by a plan");
  for (unsigned i = 0; i < tasks.count; i++) hand_over(s, w, job, tasks.first + i, tasks.attempt);
  if (job->rules.rank != 0) SEEN("a ranked task sent");
  if (job->amended) SEEN("a task sent under amended rules");
  if (job->groups) SEEN("a task sent to its group");
  if (job->source_count) SEEN("a task sent after its dependencies");
  if (w->held > 0) SEEN("a span sent ahead");
  if (tasks.count > job->largest_batch) job->largest_batch = tasks.count;
  s->sends++;
  s->counts.held += tasks.count;
  if (w->held == 0) w->owed_recall = false;
  w->held += tasks.count;
  w->last_ticket = ticket;
  sim_note span = {
      .type = SPAN, .ticket = ticket, .job = job, .first = tasks.first, .count = tasks.count};
  note_add(&w->spans, span);
  agent_post(s, &w->process.down, span);
}

static void on_recall(void *owner, mw_worker_id id) {
  sim *s = owner;
  sim_worker *w = sim_find(s, id);
  trace("%.6f   recall from %u", s->now, id);
  CHECK(!w->recalling && w->held > 0);
  w->recalling = true;
  w->owed_recall = false;
  s->recalls++;
  agent_post(s, &w->process.down, (sim_note){.type = RECALL});
}

static void on_stop(void *owner, mw_worker_id id, uint32_t ticket, double grace) {
  sim *s = owner;
  sim_worker *w = sim_find(s, id);
  const sim_note *span = MW_FIRST(&w->spans, sim_note, link);
  trace("%.6f   stop on %u: ticket %u", s->now, id, ticket);
  CHECK(span && span->ticket == ticket && span->job->open == 0);
  CHECK(ticket != w->stopped_ticket);
  w->stopped_ticket = ticket;
  agent_post(s, &w->process.down, (sim_note){.type = STOP, .ticket = ticket, .seconds = grace});
}

static void count_outcome(sim *s, mw_outcome outcome) {
  s->counts.open--;
  s->counts.done += outcome == MW_DONE;
  s->counts.cancelled += outcome == MW_CANCELLED;
  s->counts.failed += outcome != MW_DONE && outcome != MW_CANCELLED;
  switch (outcome) {
  case MW_DONE: SEEN("outcome: done"); break;
  case MW_ERROR: SEEN("outcome: error"); break;
  case MW_CRASH: SEEN("outcome: crash"); break;
  case MW_TIMEOUT: SEEN("outcome: timeout"); break;
  case MW_CANCELLED: SEEN("outcome: cancelled"); break;
  case MW_DEPENDENCY: SEEN("outcome: dependency"); break;
  case MW_UNSCHEDULABLE: SEEN("outcome: unschedulable"); break;
  }
}

static bool depends_on(const sim_job *job, const sim_job *source) {
  for (unsigned i = 0; i < job->source_count; i++)
    if (job->sources[i] == source) return true;
  return false;
}

static void close_job(sim *s, sim_job *job, mw_outcome outcome) {
  /* As the engine does, so that a sanitizer sees any later use. */
  free(job->real->edges);
  job->real->edges = NULL;
  job->real->edge_count = 0;
  for (sim_job *other = job; outcome != MW_DONE && other < s->jobs + s->job_count; other++)
    if (depends_on(other, job)) ledger_expect_job(s, other, MW_DEPENDENCY);
  MW_EACH(w, &s->workers, sim_worker, link) {
    MW_EACH(span, &w->spans, sim_note, link) w->owed_recall |= span->job == job;
  }
}

static void on_settle(void *owner, mw_tasks tasks, mw_verdict verdict) {
  sim *s = owner;
  sim_job *job = job_of(tasks.job);
  trace("%.6f   settle job %u, %u+%u: outcome %d", s->now, job->number, tasks.first, tasks.count,
        (int)verdict.outcome);
  CHECK(!job->released && tasks.count > 0 && tasks.first + tasks.count <= job->count);
  for (sim_task *task = job->tasks + tasks.first; task < job->tasks + tasks.first + tasks.count;
       task++) {
    CHECK(!task->settled);
    CHECK(task->due && task->outcome == verdict.outcome && task->settler == verdict.worker);
    CHECK(verdict.reused == (verdict.outcome == MW_DONE && !task->settler));
    if (verdict.reused)
      s->counts.reused++;
    else if (verdict.outcome == MW_DONE)
      CHECK(task->succeeded_on & bit_of(verdict.worker));
    else if (verdict.worker)
      CHECK(tasks.attempt == task->setbacks + 1);
    task->settled = true;
    s->tasks_due--;
    count_outcome(s, verdict.outcome);
  }
  if (verdict.outcome == MW_DONE && !verdict.reused) {
    CHECK(verdict.skipped == tasks.first - s->report_first);
    if (verdict.skipped > 0) SEEN("a report accepted in part");
  }
  if (verdict.outcome == MW_DEPENDENCY) {
    const sim_job *cause = job_of(verdict.cause);
    CHECK(depends_on(job, cause) && cause->open == 0 && cause->tasks[0].outcome != MW_DONE);
  }
  job->open -= tasks.count;
  CHECK(tasks.job->open == job->open);
  if (job->open == 0) close_job(s, job, verdict.outcome);
}

static void on_release(void *owner, mw_job *real) {
  const sim *s = owner;
  sim_job *job = job_of(real);
  CHECK(!job->released && job->open == 0);
  MW_EACH(w, &s->workers, sim_worker, link) {
    MW_EACH(span, &w->spans, sim_note, link) CHECK(span->job != job);
  }
  job->released = true;
  if (job->count == 1) return; /* a later job may depend on it */
  free(real);
  job->real = NULL;
}

static void fall_silent(sim *s, sim_worker *w, bool suspended) {
  CHECK(suspended == s->policy.wait_for_suspended);
  CHECK(w->troubled && w->watched && !w->lost && !w->suspended);
  CHECK(w->silence > 0.999 * s->policy.lost_after);
  w->suspended = suspended;
  if (suspended) {
    SEEN("a worker suspended");
    return;
  }
  SEEN("a worker lost");
  w->lost = w->owed_recall = true;
  w->ready = false;
  w->groups = 0;
  s->counts.workers_lost++;
  ledger_lose(s, w, FELL_SILENT);
}

static void on_notice(void *owner, mw_notice notice, uint32_t subject) {
  sim *s = owner;
  trace("%.6f   notice %d of %u", s->now, (int)notice, subject);
  s->notices[notice]++;
  if (notice == MW_NOTICE_NO_MEMBER) {
    SEEN("a group with no member");
    MW_EACH(w, &s->workers, sim_worker, link) CHECK(!(w->groups >> (subject - 1) & 1));
    return;
  }
  if (notice == MW_NOTICE_NO_ROOM) {
    SEEN("a task too large for any host");
    return;
  }
  sim_worker *w = sim_find(s, subject);
  s->era++;
  if (notice == MW_NOTICE_RETURNED) {
    SEEN("a lost worker back");
    CHECK(w->lost);
    w->lost = false;
  } else if (notice == MW_NOTICE_EXPIRING) {
    SEEN("a worker out of time");
    CHECK(w->held == 0 && w->expires_at < INFINITY);
    w->fate = RETIRE;
  } else if (notice == MW_NOTICE_SET_ASIDE) {
    SEEN("a worker set aside");
    CHECK(w->failures >= 5);
    w->was_set_aside = w->owed_recall = true;
  } else {
    fall_silent(s, w, notice == MW_NOTICE_SUSPENDED);
  }
}

static bool on_running(void *owner, mw_worker_id id, uint32_t *ticket, unsigned *task) {
  const sim_worker *w = sim_find(owner, id);
  if (w->blind) return false;
  *ticket = w->process.span.ticket;
  *task = w->process.span.first;
  return *ticket != 0;
}

static bool on_known(void *owner, mw_job *real, unsigned task) {
  sim_job *job = job_of(real);
  CHECK(task == job->asked++ && ledger_is_queued(job, task));
  if (!is_known(job, task)) return false;
  if (job->source_count > 0) SEEN("a known task settled after its dependencies");
  if (task > 0 && !is_known(job, task - 1)) SEEN("a known task behind one that must run");
  ledger_known(owner, &job->tasks[task]);
  return true;
}

const mw_actions SIM_ACTIONS = {.send = on_send,
                                .recall = on_recall,
                                .stop = on_stop,
                                .settle = on_settle,
                                .release = on_release,
                                .notice = on_notice,
                                .running = on_running,
                                .known = on_known};
