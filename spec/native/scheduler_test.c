/* Directed cases for what the scheduler should do, beyond what it must never do. They run in the
 * simulation, so all its checks apply too, and the seed varies the timing. */
#include "sim.h"

static const double TINY = 1e-5, LONG = 0.5, SETTLING = 0.1;

static void start(sim *s, unsigned workers) {
  s->wanted = workers;
  s->due = s->now;
  sim_run(s, SETTLING);
}

static sim_job *submit(sim *s, sim_job plan) {
  if (plan.count == 0) plan.count = 1;
  if (plan.rules.max_crashes == 0) plan.rules.max_crashes = 5;
  return sim_submit(s, plan);
}

static void finish(sim *s, const sim_job *job) {
  while (job->open > 0) sim_run(s, SETTLING);
}

static void spoil(sim_task *task, sim_vice vice, unsigned runs) {
  task->vice = vice;
  task->bad_runs = runs;
}

static double start_of(const sim_job *job) { return job->tasks[0].started_at; }

static void runs_by_priority_then_in_order_of_submission(sim *s) {
  for (int i = 0; i < 40; i++)
    submit(s, (sim_job){.seconds = 0.001, .rules.priority = (double)below(4) - 2});
  start(s, 1);
  sim_run(s, 1);
  for (const sim_job *a = s->jobs; a < s->jobs + s->job_count; a++) {
    for (const sim_job *b = a + 1; b < s->jobs + s->job_count; b++)
      CHECK((start_of(a) < start_of(b)) == (a->rules.priority >= b->rules.priority));
  }
}

/* The only worker is left on the job's long task 5, with later ones sent ahead. */
static sim_job *hold_up(sim *s) {
  start(s, 1);
  sim_job *bulk = submit(s, (sim_job){.count = 100, .seconds = 0.001});
  bulk->tasks[5].seconds = LONG;
  sim_run(s, SETTLING);
  CHECK(sim_find(s, 1)->held > 1);
  return bulk;
}

static void lets_urgent_work_overtake_what_was_sent_ahead(sim *s) {
  sim_job *bulk = hold_up(s);
  sim_job *urgent = submit(s, (sim_job){.seconds = 0.001, .rules.priority = 1});
  finish(s, bulk);
  CHECK(start_of(urgent) < bulk->tasks[6].started_at);
}

static void runs_by_rank_within_a_priority(sim *s) {
  for (int i = 0; i < 40; i++) {
    sim_job *job = submit(s, (sim_job){.seconds = 0.001, .rules.rank = below(5)});
    if (chance(0.5)) sim_amend(s, job, below(2), job->rules.rank - 2, 0);
  }
  start(s, 1);
  sim_run(s, 1);
  for (const sim_job *a = s->jobs; a < s->jobs + s->job_count; a++) {
    for (const sim_job *b = a + 1; b < s->jobs + s->job_count; b++) {
      double lead = 100 * (a->rules.priority - b->rules.priority) + a->rules.rank - b->rules.rank;
      CHECK((start_of(a) < start_of(b)) == (lead >= 0));
    }
  }
}

static void lets_a_higher_rank_overtake_what_was_sent_ahead(sim *s) {
  sim_job *bulk = hold_up(s), *better = submit(s, (sim_job){.seconds = TINY, .rules.rank = 1});
  finish(s, bulk);
  CHECK(start_of(better) < bulk->tasks[6].started_at);
}

static void recalls_a_job_that_is_ranked_down(sim *s) {
  sim_job *bulk = hold_up(s), *other = submit(s, (sim_job){.seconds = TINY});
  sim_amend(s, bulk, 0, -1, 0);
  finish(s, bulk);
  CHECK(start_of(other) < bulk->tasks[6].started_at && bulk->tasks[5].runs == 1);
}

static void moves_what_has_not_started_to_the_amended_group(sim *s) {
  sim_job *bulk = hold_up(s);
  sim_amend(s, bulk, 0, 0, 1);
  sim_run(s, 2 * LONG);
  CHECK(s->counts.done == 6 && mw_sched_stalled(s->sched));
  start(s, 2);
  sim_join(s, sim_find(s, 2), 1);
  finish(s, bulk);
  for (unsigned i = 0; i < bulk->count; i++) CHECK(bulk->tasks[i].settler == (i < 6 ? 1 : 2));
}

static void settles_a_chain_of_known_tasks_with_no_worker(sim *s) {
  sim_job *first = submit(s, (sim_job){.seconds = TINY}), *last = first;
  for (int i = 0; i < 10; i++)
    last = submit(s, (sim_job){.sources = {last}, .source_count = 1, .known = 1, .groups = 1});
  CHECK(last->asked == 0);
  start(s, 1);
  finish(s, first);
  CHECK(last->open == 0 && s->counts.reused == 10 && s->sends == 1);
}

static void runs_only_the_unknown_tasks_of_a_range(sim *s) {
  start(s, 2);
  sim_job *job = submit(s, (sim_job){.count = 640, .seconds = TINY, .known = 0xf0000000000000f5});
  CHECK(s->counts.reused == 100);
  finish(s, job);
  for (unsigned i = 0; i < job->count; i++) CHECK(job->tasks[i].runs == !is_known(job, i));
}

static void stalls_when_a_group_has_only_a_lost_worker(sim *s) {
  start(s, 2);
  sim_join(s, sim_find(s, 1), 1);
  submit(s, (sim_job){.seconds = LONG, .groups = 1});
  sim_run(s, SETTLING);
  agent_freeze(s, sim_find(s, 1), 3 * s->policy.lost_after);
  sim_run(s, s->policy.lost_after / 2);
  CHECK(!mw_sched_stalled(s->sched));
  sim_run(s, s->policy.lost_after);
  CHECK(mw_sched_stalled(s->sched));
}

static void rushes_nothing_to_a_worker_that_is_out_of_time(sim *s) {
  for (int i = 0; i < HOSTS; i++) s->hosts[i].size.cores = 1;
  s->expiring = 1;
  start(s, 1);
  sim_run(s, 1);
  mw_sched_time(s->sched, s->now);
  mw_span *span = mw_sched_waiting(submit(s, (sim_job){.seconds = LONG})->real);
  CHECK(mw_sched_could_rush(s->sched, 1, span) && !mw_sched_rush(s->sched, 1, span, true));
  CHECK(sim_find(s, 1)->fate == RETIRE);
}

static void sends_tiny_tasks_in_large_batches(sim *s) {
  start(s, 2);
  sim_job *job = submit(s, (sim_job){.count = MW_JOB_MAX, .seconds = TINY});
  finish(s, job);
  CHECK(job->largest_batch >= 500 && s->sends < 50);
}

static void sends_long_tasks_singly(sim *s) {
  start(s, 2);
  sim_job *job = submit(s, (sim_job){.count = 12, .seconds = LONG});
  while (job->open > 0) {
    sim_run(s, SETTLING);
    CHECK(s->counts.held <= 2);
  }
  CHECK(job->largest_batch == 1 && s->recalls == 0);
}

static void spreads_long_items_of_one_batch_over_idle_workers(sim *s) {
  start(s, 4);
  sim_job *job = submit(s, (sim_job){.count = 2000, .seconds = TINY});
  sim_task *slow = &job->tasks[100];
  for (int i = 0; i < 4; i++) slow[i].seconds = 2;
  finish(s, job);
  CHECK(s->recalls > 0);
  for (int i = 1; i < 4; i++) CHECK(fabs(slow[i].started_at - slow[0].started_at) < 1);
  for (unsigned i = 0; i < job->count; i++) CHECK(job->tasks[i].runs == 1);
}

/* The tasks that nobody can run make each worker's fair share look large. */
static void splits_a_short_range_among_idle_workers(sim *s) {
  start(s, 3);
  finish(s, submit(s, (sim_job){.seconds = 0.005}));
  submit(s, (sim_job){.count = 100, .groups = 1});
  sim_job *job = submit(s, (sim_job){.count = 3, .seconds = 0.005});
  finish(s, job);
  CHECK(job->largest_batch == 1 && s->recalls == 0);
}

static void shares_a_batch_that_is_on_time_with_a_newcomer(sim *s) {
  start(s, 2);
  finish(s, submit(s, (sim_job){.seconds = 0.002}));
  submit(s, (sim_job){.count = 100, .groups = 1});
  sim_join(s, sim_find(s, 1), 2);
  sim_job *job = submit(s, (sim_job){.count = 8, .seconds = 0.002, .groups = 2});
  sim_run(s, 0.001);
  CHECK(sim_find(s, 1)->held == job->count);
  sim_join(s, sim_find(s, 2), 2);
  finish(s, job);
  unsigned moved = 0;
  for (unsigned i = 0; i < job->count; i++) moved += job->tasks[i].settler == 2;
  CHECK(moved >= 2);
}

static void blames_only_the_killer_in_a_batch(sim *s) {
  start(s, 2);
  sim_job *job = submit(s, (sim_job){.count = 256, .seconds = TINY, .rules.max_crashes = 2});
  sim_task *killer = &job->tasks[10 + below(240)];
  spoil(killer, CRASHES, ALWAYS);
  finish(s, job);
  CHECK(job->largest_batch > 32);
  CHECK(killer->outcome == MW_CRASH && s->counts.done == job->count - 1);
  CHECK(s->blindness > 0 ? killer->runs <= 12 : killer->runs == 2);
}

static void halves_a_batch_that_is_lost_repeatedly(sim *s) {
  s->blindness = 1;
  blames_only_the_killer_in_a_batch(s);
}

static void sets_aside_a_worker_that_fails_everything(sim *s) {
  start(s, 4);
  sim_worker *bad = sim_find(s, 1 + below(4));
  bad->bad_runs = ALWAYS;
  sim_job *job = submit(s, (sim_job){.count = 400, .seconds = 0.002, .rules.retries = 1});
  finish(s, job);
  CHECK(s->counts.done == job->count && s->notices[MW_NOTICE_SET_ASIDE] == 1);
  CHECK(mw_sched_worker_state(s->sched, bad->id) == MW_SET_ASIDE);

  uint32_t ticket = bad->last_ticket;
  finish(s, submit(s, (sim_job){.count = 40, .seconds = 0.002}));
  CHECK(bad->last_ticket == ticket);

  bad->bad_runs = 0;
  sim_run(s, 61);
  finish(s, submit(s, (sim_job){.count = 40, .seconds = 0.002}));
  CHECK(bad->last_ticket > ticket);
}

static void sets_nobody_aside_when_the_tasks_are_at_fault(sim *s) {
  start(s, 4);
  sim_job *job = submit(s, (sim_job){.count = 200, .seconds = 0.001, .rules.retries = 1});
  for (unsigned i = 0; i < job->count; i++) spoil(&job->tasks[i], RAISES, ALWAYS);
  finish(s, job);
  CHECK(s->notices[MW_NOTICE_SET_ASIDE] == 0);
}

static void waits_for_another_worker_to_retry_a_timeout(sim *s) {
  start(s, 2);
  sim_job *job = submit(s, (sim_job){.seconds = TINY, .timeout = 0.1, .rules.retries = 1});
  spoil(job->tasks, HANGS, 1);
  submit(s, (sim_job){.seconds = LONG});
  finish(s, job);
  CHECK(job->tasks->outcome == MW_DONE && job->tasks->settler != job->tasks->failed_on);
}

static void reports_an_empty_group_once_and_serves_it_later(sim *s) {
  start(s, 2);
  sim_job *job = submit(s, (sim_job){.seconds = TINY, .groups = 2});
  sim_run(s, 1);
  submit(s, (sim_job){.seconds = TINY, .groups = 2, .rules.priority = 1});
  sim_run(s, 1);
  CHECK(s->notices[MW_NOTICE_NO_MEMBER] == 1 && mw_sched_stalled(s->sched));
  sim_join(s, sim_find(s, 2), 2);
  finish(s, job);
  CHECK(job->tasks->settler == 2);
}

static void refuses_reports_that_make_no_sense(sim *s) {
  start(s, 1);
  finish(s, submit(s, (sim_job){.seconds = TINY}));
  for (int i = 0; i < 3; i++) submit(s, (sim_job){.count = 2, .seconds = LONG});
  sim_run(s, SETTLING);
  sim_worker *w = sim_find(s, 1);
  uint32_t first = MW_FIRST(&w->spans, sim_note, link)->ticket, last = w->last_ticket;
  CHECK(last == first + 2);
  CHECK(!mw_sched_done(s->sched, 1, last, 0, 1, TINY));
  CHECK(!mw_sched_done(s->sched, 1, first, 1, 1, TINY));
  CHECK(!mw_sched_done(s->sched, 1, first, 0, 0, TINY));
  CHECK(!mw_sched_done(s->sched, 1, first, 0, 3, TINY));
  CHECK(!mw_sched_failed(s->sched, 1, last, 0, MW_ERROR, false));
  CHECK(!mw_sched_returned(s->sched, 1, last, 0, last));
  sim_drain(s, w, RELOAD);
  sim_run(s, 0);
  CHECK(w->recalling);
  CHECK(!mw_sched_returned(s->sched, 1, first, 2, last));
  CHECK(!mw_sched_returned(s->sched, 1, last + 1, 0, last + 1));
  CHECK(!mw_sched_returned(s->sched, 1, first, 1, last + 1));
  CHECK(!mw_sched_returned(s->sched, 1, last, 0, first));
  audit_event(s);
}

static void run_cases(void) {
  static void (*const cases[])(sim *) = {runs_by_priority_then_in_order_of_submission,
                                         lets_urgent_work_overtake_what_was_sent_ahead,
                                         runs_by_rank_within_a_priority,
                                         lets_a_higher_rank_overtake_what_was_sent_ahead,
                                         recalls_a_job_that_is_ranked_down,
                                         moves_what_has_not_started_to_the_amended_group,
                                         settles_a_chain_of_known_tasks_with_no_worker,
                                         runs_only_the_unknown_tasks_of_a_range,
                                         stalls_when_a_group_has_only_a_lost_worker,
                                         rushes_nothing_to_a_worker_that_is_out_of_time,
                                         sends_tiny_tasks_in_large_batches,
                                         sends_long_tasks_singly,
                                         spreads_long_items_of_one_batch_over_idle_workers,
                                         splits_a_short_range_among_idle_workers,
                                         shares_a_batch_that_is_on_time_with_a_newcomer,
                                         blames_only_the_killer_in_a_batch,
                                         halves_a_batch_that_is_lost_repeatedly,
                                         sets_aside_a_worker_that_fails_everything,
                                         sets_nobody_aside_when_the_tasks_are_at_fault,
                                         waits_for_another_worker_to_retry_a_timeout,
                                         reports_an_empty_group_once_and_serves_it_later,
                                         refuses_reports_that_make_no_sense};
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    trace("case %zu", i + 1);
    sim s = {.policy.lost_after = 10, .latency = between(5e-5, 5e-4)};
    sim_open(&s);
    cases[i](&s);
    sim_abandon(&s, MW_CANCELLED);
    sim_close(&s);
  }
}

int main(int argc, char **argv) { return run_suite(argc, argv, (suite){run_cases, 50, NULL}); }
