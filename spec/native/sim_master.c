/* The master's side: each event goes to the ledger, then to the scheduler, then to the audit. */
#include <stdlib.h>
#include <string.h>

#include "sim.h"

/* Many times what any history needs, so that to pass it is to go round in circles. */
enum { MOST_STEPS = 300000 };

/* The engine plans again after whatever its user does. */
static void changed(sim *s) {
  audit_event(s);
  s->due = s->now;
}

void sim_open(sim *s) {
  mw_list_init(&s->workers);
  s->sched = mw_sched_new(s->policy, &SIM_ACTIONS, s);
  CHECK(s->sched);
}

sim_worker *sim_find(const sim *s, mw_worker_id id) {
  MW_EACH(w, &s->workers, sim_worker, link) {
    if (w->id == id) return w;
  }
  fail(__FILE__, __LINE__, "the worker exists");
}

static mw_queue *queue_for(const sim *s, group_set set, mw_room room, uint32_t home) {
  mw_group_id groups[GROUPS];
  size_t count = 0;
  for (mw_group_id id = 1; id <= GROUPS; id++)
    if (set >> (id - 1) & 1) groups[count++] = id;
  mw_queue *queue = mw_sched_queue(s->sched, groups, count, room, (mw_siting){.home = home});
  CHECK(queue);
  return queue;
}

sim_job *sim_submit(sim *s, sim_job plan) {
  CHECK(s->job_count < MOST_JOBS);
  sim_job *job = &s->jobs[s->job_count];
  *job = plan;
  job->number = s->job_count++;
  trace("%.6f submit job %u: %u tasks of %g s, priority %g, groups %x, %u sources", s->now,
        job->number, job->count, job->seconds, job->rules.priority, job->groups, job->source_count);
  job->open = job->count;
  job->rules.queue = queue_for(s, job->groups, job->room, job->home);
  job->tasks = allocate(job->count * sizeof *job->tasks);
  for (unsigned i = 0; i < job->count; i++) job->tasks[i].seconds = job->seconds;
  sim_box *box = allocate(sizeof *box);
  box->job = job;
  job->real = &box->real;
  *job->real = (mw_job){.rules = &job->rules,
                        .edges = allocate(job->source_count * sizeof(mw_edge)),
                        .edge_count = job->source_count,
                        .bytes = 16,
                        .count = (uint16_t)job->count,
                        .kind = job->kind};
  for (unsigned i = 0; i < job->source_count; i++) {
    const sim_job *source = job->sources[i];
    job->real->edges[i].from = source->real;
    if (source->open == 0 && source->tasks[0].outcome != MW_DONE)
      ledger_expect_job(s, job, MW_DEPENDENCY);
  }
  s->counts.submitted += job->count;
  s->counts.open += job->count;
  CHECK(mw_sched_submit(s->sched, job->real));
  changed(s);
  return job;
}

/* The old rules and their queue go at once, so that a sanitizer sees any later use. */
void sim_amend(sim *s, sim_job *job, double priority, double rank, group_set groups) {
  trace("%.6f amend job %u: priority %g, rank %g, groups %x", s->now, job->number, priority, rank,
        groups);
  mw_rules rules = job->rules, *fresh = allocate(sizeof *fresh);
  mw_queue *old_queue = rules.queue;
  rules.priority = priority;
  rules.rank = rank;
  rules.queue = queue_for(s, groups, job->room, job->home);
  *fresh = rules;
  MW_EACH(w, &s->workers, sim_worker, link) {
    MW_EACH(span, &w->spans, sim_note, link) {
      if (span->job != job) continue;
      SEEN("a job amended on a worker");
      w->owed_recall = true;
    }
  }
  if (ledger_is_blocked(job)) SEEN("a blocked job amended");
  s->era += groups != job->groups;
  mw_sched_amend(s->sched, job->real, fresh);
  free(job->amended);
  job->amended = fresh;
  job->rules = rules;
  job->groups = groups;
  mw_sched_release_queue(s->sched, old_queue);
  changed(s);
}

void sim_choose(sim *s, mw_pattern pattern) {
  trace("%.6f pattern: sequence %d, placement %d", s->now, pattern.sequence, pattern.placement);
  s->pattern = pattern;
  mw_sched_choose(s->sched, pattern);
  changed(s);
}

void sim_cancel(sim *s, sim_job *job, mw_outcome outcome) {
  if (!job->real) return;
  trace("%.6f cancel job %u", s->now, job->number);
  ledger_expect_job(s, job, outcome);
  mw_sched_cancel(s->sched, job->real, outcome);
  changed(s);
}

void sim_abandon(sim *s, mw_outcome outcome) {
  trace("%.6f abandon", s->now);
  for (sim_job *job = s->jobs; job < s->jobs + s->job_count; job++)
    if (outcome == MW_CANCELLED || !ledger_is_blocked(job)) ledger_expect_job(s, job, outcome);
  mw_sched_abandon(s->sched, outcome);
  CHECK(s->counts.open == 0);
  changed(s);
}

static bool is_adopted(void *owner, mw_job *real, unsigned task) {
  sim_job *job = job_of(real);
  CHECK(!job->tasks[task].settled && !ledger_is_blocked(job));
  if (!(job->adopted & bit_of(task))) return false;
  if (job->tasks[task].holder) SEEN("a late result for a task on a worker");
  if (!job->tasks[task].holder) SEEN("a late result for a queued task");
  ledger_known(owner, &job->tasks[task]);
  return true;
}

void sim_reuse(sim *s) {
  trace("%.6f reuse", s->now);
  for (sim_job *job = s->jobs; job < s->jobs + s->job_count; job++)
    if (ledger_is_blocked(job)) job->adopted = 0;
  mw_sched_reuse(s->sched, is_adopted);
  for (const sim_job *job = s->jobs; job < s->jobs + s->job_count; job++)
    for (unsigned i = 0; i < job->count; i++)
      CHECK(job->tasks[i].settled || !(job->adopted & bit_of(i)));
  changed(s);
}

void sim_silence(sim *s, sim_worker *w) {
  trace("%.6f worker %u is known to be stopped", s->now, w->id);
  w->troubled = true;
  w->silence = s->policy.lost_after;
  mw_sched_silence(s->sched, w->id);
  changed(s);
}

void sim_join(sim *s, sim_worker *w, mw_group_id group) {
  if (w->lost) return;
  trace("%.6f worker %u joins %u", s->now, w->id, group);
  w->groups |= 1U << (group - 1);
  s->era++;
  CHECK(mw_sched_join(s->sched, w->id, group));
  changed(s);
}

void sim_leave(sim *s, sim_worker *w, mw_group_id group) {
  trace("%.6f worker %u leaves %u", s->now, w->id, group);
  w->owed_recall |= w->held > 0 && (w->groups >> (group - 1) & 1);
  w->groups &= ~(1U << (group - 1));
  s->era++;
  mw_sched_leave(s->sched, w->id, group);
  changed(s);
}

void sim_drain(sim *s, sim_worker *w, sim_fate fate) {
  trace("%.6f drain worker %u", s->now, w->id);
  w->fate = fate;
  w->owed_recall = true;
  s->era++;
  mw_sched_drain(s->sched, w->id);
  changed(s);
}

void sim_restart(sim *s, sim_worker *w) {
  trace("%.6f restart worker %u", s->now, w->id);
  s->era += w->lost || w->suspended || w->fate != STAY;
  ledger_lose(s, w, ON_PURPOSE);
  mw_sched_restart(s->sched, w->id);
  w->ready = w->lost = w->suspended = w->watched = false;
  w->recalling = w->owed_recall = w->confused = false;
  w->fate = STAY;
  agent_end(w);
  agent_start(s, w);
  changed(s);
}

void sim_remove(sim *s, sim_worker *w, bool died) {
  trace("%.6f remove worker %u%s", s->now, w->id, died ? ", dead" : "");
  s->era++;
  s->counts.workers_lost += died && !w->lost;
  ledger_lose(s, w, died ? DIED : ON_PURPOSE);
  mw_sched_remove_worker(s->sched, w->id, died);
  agent_end(w);
  mw_list_remove(&w->link);
  free(w);
  changed(s);
}

static void hire(sim *s) {
  sim_worker *w = allocate(sizeof *w);
  w->id = mw_sched_add_worker(s->sched);
  CHECK(w->id);
  trace("%.6f hire worker %u", s->now, w->id);
  w->blind = chance(s->blindness);
  w->expires_at = INFINITY;
  if (s->hosts[0].size.cores > 0) {
    w->host = &s->hosts[below(HOSTS)];
    if (chance(s->expiring)) w->expires_at = s->now + between(0, 1);
    CHECK(mw_sched_place(s->sched, w->id, w->host, w->expires_at));
  }
  mw_list_init(&w->spans);
  mw_list_add(&s->workers, &w->link);
  agent_start(s, w);
  s->era++;
  changed(s);
  for (mw_group_id group = 1; group <= GROUPS; group++)
    if (chance(s->joining)) sim_join(s, w, group);
}

static bool tell(const sim *s, const sim_worker *w, const sim_note *report) {
  switch (report->type) {
  case DONE:
    return mw_sched_done(s->sched, w->id, report->ticket, report->first, report->count,
                         report->seconds);
  case FAILED:
    return mw_sched_failed(s->sched, w->id, report->ticket, report->first, report->outcome,
                           report->final);
  default: return mw_sched_returned(s->sched, w->id, report->ticket, report->first, report->last);
  }
}

/* An empty return names nothing, so a repeat of it cannot be told from the answer to a later
 * recall. The true answer is then out of turn, which costs the worker a restart. */
void sim_repeat(sim *s, sim_worker *w) {
  if (w->report_count == 0) return;
  sim_note report = w->reports[below(w->report_count) % REMEMBERED];
  trace("%.6f worker %u repeats a report of type %d", s->now, w->id, (int)report.type);
  bool passes = report.type == RETURN && !report.ticket && w->recalling;
  mw_counts before = *mw_sched_counts(s->sched);
  CHECK(tell(s, w, &report) == passes);
  CHECK(memcmp(&before, mw_sched_counts(s->sched), sizeof before) == 0);
  if (passes) {
    SEEN("a repeated empty return, harmless");
    w->recalling = false;
    w->confused = true;
  } else {
    SEEN("a repeated report, refused");
  }
  changed(s);
}

/* False if the report is out of turn. */
static bool take_report(sim *s, sim_worker *w, const sim_note *report) {
  trace("%.6f worker %u reports type %d: ticket %u, %u+%u, last %u", s->now, w->id,
        (int)report->type, report->ticket, report->first, report->count, report->last);
  bool in_turn = report->type != RETURN || w->recalling;
  CHECK(in_turn || w->confused);
  if (report->type == DONE) ledger_done(s, w, report);
  if (report->type == FAILED) ledger_failed(s, w, report);
  if (report->type == RETURN && in_turn) ledger_returned(s, w, report);
  CHECK(tell(s, w, report) == in_turn);
  w->reports[w->report_count++ % REMEMBERED] = *report;
  return in_turn;
}

static void hear(sim *s, sim_worker *w) {
  bool greet = w->lost || !w->watched;
  s->era += w->suspended;
  if (w->suspended) SEEN("a suspended worker back");
  w->watched = true;
  w->suspended = false;
  w->silence = 0;
  mw_sched_heard(s->sched, w->id);
  if (greet) agent_post(s, &w->process.down, (sim_note){.type = INIT});
}

static void receive(sim *s, sim_worker *w) {
  while (agent_arrival(w, &w->process.up) <= s->now) {
    sim_note *arrived = MW_FIRST(&w->process.up, sim_note, link), note = *arrived;
    note_remove(arrived);
    hear(s, w);
    if (note.type == READY) {
      w->ready = true;
      mw_sched_ready(s->sched, w->id);
    } else if (note.type == RESTART || (note.type != BEAT && !take_report(s, w, &note))) {
      sim_restart(s, w);
    }
    audit_event(s);
  }
}

static void supervise(sim *s) {
  unsigned staff = 0;
  MW_EACH(w, &s->workers, sim_worker, link) {
    if (s->now >= w->process.buried_at) {
      sim_remove(s, w, true);
    } else if (w->fate == RETIRE && w->held == 0) {
      sim_remove(s, w, false);
    } else {
      if (w->fate == RELOAD && w->held == 0) sim_restart(s, w);
      if (w->fate != RETIRE && !w->lost && ++staff > s->wanted) sim_drain(s, w, RETIRE);
    }
  }
  for (; staff < s->wanted; staff++) hire(s);
}

/* A queue goes with its last job, so that queues come and go while workers do. */
static void release_queues(sim *s) {
  for (sim_job *job = s->jobs; job < s->jobs + s->job_count; job++) {
    if (!job->released || !job->rules.queue) continue;
    mw_sched_release_queue(s->sched, job->rules.queue);
    job->rules.queue = NULL;
  }
}

static void turn(sim *s) {
  double gap = s->now - s->turned_at;
  s->turned_at = s->now;
  if (gap >= s->policy.lost_after / 2) {
    SEEN("a long pause of the master");
  } else {
    MW_EACH(w, &s->workers, sim_worker, link) w->silence += gap;
  }
  mw_sched_time(s->sched, s->now);
  MW_EACH(w, &s->workers, sim_worker, link) receive(s, w);
  supervise(s);
  s->due = mw_sched_plan(s->sched);
  release_queues(s);
  audit_plan(s);
}

static double master_due(const sim *s) {
  double due = s->due;
  MW_EACH(w, &s->workers, sim_worker, link) {
    due = fmin(due, fmin(agent_arrival(w, &w->process.up), w->process.buried_at));
  }
  return fmax(due, s->paused_until);
}

void sim_run(sim *s, double seconds) {
  for (double end = s->now + seconds;;) {
    double master = master_due(s), next = master;
    MW_EACH(w, &s->workers, sim_worker, link) next = fmin(next, agent_due(w));
    s->now = fmax(s->now, fmin(next, end));
    if (next > end) return;
    if (++s->steps > MOST_STEPS) fail(__FILE__, __LINE__, "the history makes progress");
    if (master <= s->now) turn(s);
    MW_EACH(w, &s->workers, sim_worker, link) {
      if (agent_due(w) <= s->now) agent_turn(s, w);
    }
  }
}

void sim_close(sim *s) {
  CHECK(s->counts.open == 0);
  MW_EACH(w, &s->workers, sim_worker, link) sim_remove(s, w, false);
  release_queues(s);
  for (const mw_host *host = s->hosts; host < s->hosts + HOSTS; host++)
    CHECK(host->used.cores == 0 && host->used.memory == 0);
  for (sim_job *job = s->jobs; job < s->jobs + s->job_count; job++) {
    CHECK(job->released);
    free(job->real);
    free(job->amended);
    free(job->tasks);
  }
  CHECK(!mw_sched_exhausted(s->sched));
  mw_sched_free(s->sched);
}
