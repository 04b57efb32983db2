/* The account of each task: who holds it, what it has been charged, and when it must settle. */
#include "sim.h"

bool ledger_is_blocked(const sim_job *job) {
  for (unsigned i = 0; i < job->source_count; i++) {
    const sim_task *source = &job->sources[i]->tasks[0];
    if (!source->settled || source->outcome != MW_DONE) return true;
  }
  return false;
}

bool ledger_is_queued(const sim_job *job, unsigned task) {
  return !job->tasks[task].settled && !job->tasks[task].holder && !ledger_is_blocked(job);
}

static uint32_t cores_of(const sim_job *job) { return job->room.cores > 0 ? job->room.cores : 1; }

bool ledger_has_room(const sim *s, const sim_worker *w, const sim_job *job) {
  mw_room used = {cores_of(job), job->room.memory};
  MW_EACH(other, &s->workers, sim_worker, link) {
    const sim_note *span = MW_LAST(&other->spans, sim_note, link);
    if (other == w || other->host != w->host || !span || span->superseded) continue;
    used.cores += cores_of(span->job);
    used.memory += span->job->room.memory;
  }
  return !w->host || (used.cores <= w->host->size.cores && used.memory <= w->host->size.memory);
}

static void expect(sim *s, sim_task *task, mw_outcome outcome, mw_worker_id settler) {
  if (task->settled || task->due) return;
  task->due = true;
  task->outcome = outcome;
  task->settler = settler;
  s->tasks_due++;
}

void ledger_expect_job(sim *s, sim_job *job, mw_outcome outcome) {
  for (unsigned i = 0; i < job->count; i++) expect(s, &job->tasks[i], outcome, 0);
}

void ledger_known(sim *s, sim_task *task) { expect(s, task, MW_DONE, 0); }

/* Takes `count` tasks from number `first` off the worker. They are at one end of the span. */
static void let_go(sim *s, sim_worker *w, sim_note *span, unsigned first, unsigned count) {
  for (unsigned i = first; !span->superseded && i < first + count; i++)
    span->job->tasks[i].holder = 0;
  w->held -= count;
  s->counts.held -= count;
  if (first == span->first) span->first += count;
  span->count -= count;
  if (span->count == 0) note_remove(span);
}

static sim_note *reported_span(const sim_worker *w, const sim_note *report) {
  sim_note *span = MW_FIRST(&w->spans, sim_note, link);
  CHECK(span && span->ticket == report->ticket && span->first == report->first);
  return span;
}

void ledger_done(sim *s, sim_worker *w, const sim_note *report) {
  sim_note *span = reported_span(w, report);
  for (unsigned i = report->first; i < report->first + report->count; i++) {
    sim_task *task = &report->job->tasks[i];
    if (task->settled && task->outcome == MW_DONE) SEEN("a second success, ignored");
    if (task->settled && task->outcome != MW_DONE) SEEN("a success after the end, ignored");
    if (!task->settled && span->superseded) SEEN("a lost worker's success, accepted");
    expect(s, task, MW_DONE, w->id);
  }
  s->report_first = report->first;
  w->failures = 0;
  let_go(s, w, span, report->first, report->count);
}

static void charge_error(sim *s, sim_worker *w, const sim_note *report) {
  sim_task *task = &report->job->tasks[report->first];
  w->failures++;
  if (report->final || task->errors == report->job->rules.retries) {
    if (task->errors < report->job->rules.retries) SEEN("a final error, not retried");
    if (task->errors > 0 && !report->final) SEEN("retries used up");
    expect(s, task, report->outcome, w->id);
    return;
  }
  task->errors++;
  task->setbacks++;
  task->failed_on = w->id;
  task->failed_at = w->host;
  task->failed_in_era = s->era;
  s->counts.retried++;
}

void ledger_failed(sim *s, sim_worker *w, const sim_note *report) {
  sim_note *span = reported_span(w, report);
  if (span->superseded)
    SEEN("a lost worker's failure, ignored");
  else if (!report->job->tasks[report->first].settled)
    charge_error(s, w, report);
  let_go(s, w, span, report->first, 1);
}

void ledger_returned(sim *s, sim_worker *w, const sim_note *report) {
  w->recalling = false;
  if (!report->ticket) {
    SEEN("a recall that finds nothing");
    return;
  }
  MW_EACH(span, &w->spans, sim_note, link) {
    if (span->ticket < report->ticket || span->ticket > report->last) continue;
    unsigned first = span->ticket == report->ticket ? report->first : span->first;
    if (first > span->first) SEEN("a recall that splits a span");
    if (first == span->first) SEEN("a recall of a whole span");
    let_go(s, w, span, first, span->first + span->count - first);
  }
}

static void charge_crash(sim *s, const sim_worker *w, const sim_job *job, sim_task *task) {
  if (++task->crashes == job->rules.max_crashes)
    expect(s, task, MW_CRASH, w->id);
  else
    task->setbacks++;
}

static void lose_task(sim *s, sim_worker *w, const sim_note *span, unsigned number, sim_loss why) {
  sim_task *task = &span->job->tasks[number];
  const sim_note *running = &w->process.span;
  task->holder = 0;
  if (why == ON_PURPOSE || task->settled) return;
  if (w->blind || !running->ticket) {
    bool suspect = task->losses++ > 0 && w->held == 1;
    if (!suspect) return;
    SEEN("a task charged for being lost alone");
    charge_crash(s, w, span->job, task);
  } else if (running->ticket != span->ticket || running->first != number) {
    SEEN("a bystander of a loss, not charged");
  } else if (why == DIED) {
    SEEN("a running task charged for a death");
    charge_crash(s, w, span->job, task);
  } else if (why == FELL_SILENT && task->setbacks >= 3) {
    SEEN("a running task charged for yet another silence");
    charge_crash(s, w, span->job, task);
  } else {
    task->setbacks++;
  }
}

void ledger_lose(sim *s, sim_worker *w, sim_loss why) {
  MW_EACH(span, &w->spans, sim_note, link) {
    for (unsigned i = 0; !span->superseded && i < span->count; i++)
      lose_task(s, w, span, span->first + i, why);
    span->superseded = true;
  }
  if (why == FELL_SILENT) return;
  MW_EACH(span, &w->spans, sim_note, link) let_go(s, w, span, span->first, span->count);
}
