/* Random histories: a storm of work and faults, then a calm in which everything must end. */
#include "sim.h"

static const char *const CASES[] = {"events checked",
                                    "outcome: done",
                                    "outcome: error",
                                    "outcome: crash",
                                    "outcome: timeout",
                                    "outcome: cancelled",
                                    "outcome: dependency",
                                    "outcome: unschedulable",
                                    "a span sent ahead",
                                    "a task sent to its group",
                                    "a task sent after its dependencies",
                                    "a ranked task sent",
                                    "a task sent under amended rules",
                                    "a job amended on a worker",
                                    "a blocked job amended",
                                    "a known task settled after its dependencies",
                                    "a known task behind one that must run",
                                    "a stall despite a lost worker",
                                    "a recall that finds nothing",
                                    "a recall that splits a span",
                                    "a recall of a whole span",
                                    "a task stopped by force",
                                    "a retry on another worker",
                                    "a retry on the same worker",
                                    "retries used up",
                                    "a final error, not retried",
                                    "a worker set aside",
                                    "a running task charged for a death",
                                    "a running task charged for yet another silence",
                                    "a task charged for being lost alone",
                                    "a bystander of a loss, not charged",
                                    "a worker lost",
                                    "a lost worker back",
                                    "a worker suspended",
                                    "a suspended worker back",
                                    "a long pause of the master",
                                    "a lost worker's success, accepted",
                                    "a lost worker's failure, ignored",
                                    "a second success, ignored",
                                    "a success after the end, ignored",
                                    "a report accepted in part",
                                    "a late packet",
                                    "a repeated report, refused",
                                    "a repeated empty return, harmless",
                                    "a busy worker drained",
                                    "a busy worker restarted",
                                    "a busy worker evicted",
                                    "a busy worker leaving its group",
                                    "open tasks abandoned",
                                    "a group with no member",
                                    "a stall ended by a join",
                                    "a wide task sent",
                                    "a task sent to its home",
                                    "a task sent to the best worker",
                                    "a task dealt in turn",
                                    "a task dealt by a plan",
                                    "a switch with tasks queued and on workers",
                                    "a worker waiting for room",
                                    "a task too large for any host",
                                    "a worker out of time",
                                    "a late result for a task on a worker",
                                    "a late result for a queued task",
                                    NULL};

static const double LONGEST_CALM = 600;

static sim_worker *any_worker(const sim *s) {
  sim_worker *chosen = NULL;
  unsigned passed = 0;
  MW_EACH(w, &s->workers, sim_worker, link) {
    if (below(++passed) == 0) chosen = w;
  }
  return chosen;
}

static double any_rank(void) {
  static const double ranks[] = {-INFINITY, -2, -0.5, 0, 0.5, 1, 1e18, INFINITY};
  return PICK(ranks);
}

static uint64_t any_known(void) {
  uint64_t known = 0;
  double share = chance(0.3) ? 1 : between(0, 1);
  for (unsigned bit = 0; bit < 64; bit++) known |= (uint64_t)chance(share) << bit;
  return known;
}

static void choose_rules(sim_job *plan) {
  static const uint16_t retries[] = {0, 0, 1, 2, 3, MW_UNLIMITED};
  static const uint16_t max_crashes[] = {1, 2, 3, 5, MW_UNLIMITED};
  plan->rules.retries = PICK(retries);
  plan->rules.max_crashes = PICK(max_crashes);
  if (chance(0.3)) plan->rules.priority = (double)below(4) - 1;
  if (chance(0.3)) plan->rules.rank = any_rank();
  if (chance(0.15)) plan->known = any_known();
  if (chance(0.3)) plan->groups = below(1 << GROUPS);
  if (chance(0.3)) plan->timeout = 2 * plan->seconds + 0.1;
}

/* Only a limit can end a task that never mends, so one without limits mends. */
static void spoil(const sim_job *job, sim_task *task) {
  static const sim_vice vices[] = {RAISES, RAISES, RAISES, RAISES_FINALLY, CRASHES, CRASHES, HANGS};
  task->vice = PICK(vices);
  unsigned limit = task->vice == CRASHES ? job->rules.max_crashes : job->rules.retries;
  task->bad_runs = limit != MW_UNLIMITED && chance(0.4) ? ALWAYS : 1 + below(3);
}

static void submit(sim *s) {
  static const double paces[] = {2e-5, 3e-4, 0.003, 0.02, 0.15};
  static const unsigned most_tasks[] = {200, 100, 30, 12, 4};
  if (s->job_count == MOST_JOBS) return;
  sim_job plan = {.kind = (uint8_t)below(COUNT_OF(paces)), .count = 1};
  plan.seconds = paces[plan.kind];
  if (chance(0.5)) plan.count += below(most_tasks[plan.kind]);
  if (chance(0.1)) plan.kind = 0; /* its pace is then a surprise */
  choose_rules(&plan);
  if (chance(0.4)) plan.rules.cost = plan.seconds * between(0.2, 5);
  if (chance(0.2)) plan.rules.due = s->now + between(0.001, 1);
  if (s->hosts[0].size.cores > 0) plan.home = below(HOSTS + 1);
  if (s->hosts[0].size.cores > 0 && chance(0.4)) plan.room = (mw_room){below(4), below(3)};
  while (s->job_count > 0 && plan.source_count < MOST_SOURCES && chance(0.4)) {
    sim_job *source = &s->jobs[s->job_count - 1 - below(s->job_count) % 6];
    if (source->count == 1) plan.sources[plan.source_count++] = source;
  }
  sim_job *job = sim_submit(s, plan);
  while (chance(0.35)) spoil(job, &job->tasks[below(job->count)]);
  sim_task *straggler = &job->tasks[below(job->count)];
  if (job->timeout == 0 && chance(0.15)) straggler->seconds = between(0.1, 2);
}

static void submit_several(sim *s) {
  for (unsigned left = 1 + below(5); left > 0; left--) submit(s);
}

static void cancel(sim *s) {
  if (s->job_count > 0) sim_cancel(s, &s->jobs[below(s->job_count)], MW_CANCELLED);
}

static void amend(sim *s) {
  for (sim_job *job = s->jobs; job < s->jobs + s->job_count; job++) {
    if (job->open == 0 || chance(0.5)) continue;
    double priority = chance(0.2) ? (double)below(4) - 1 : job->rules.priority;
    double rank = any_rank();
    sim_amend(s, job, priority, rank, chance(0.3) ? below(1 << GROUPS) : job->groups);
  }
}

static void abandon(sim *s) {
  if (!chance(0.2)) return;
  if (s->counts.open > 0) SEEN("open tasks abandoned");
  sim_abandon(s, chance(0.5) ? MW_CANCELLED : MW_UNSCHEDULABLE);
}

static void reuse(sim *s) {
  for (sim_job *job = s->jobs; job < s->jobs + s->job_count; job++)
    job->adopted = chance(0.3) ? any_known() : 0;
  sim_reuse(s);
}

static void switch_pattern(sim *s) {
  static const mw_placement placements[] = {MW_TO_ANY, MW_TO_BEST, MW_BY_TURN, MW_BY_PLAN};
  mw_pattern pattern = {.placement = PICK(placements)};
  pattern.sequence = (mw_sequence)below(MW_SHORTEST_FIRST + 1);
  pattern.heuristic = (mw_heuristic)below(MW_PLAN_BEST + 1);
  pattern.by_deadline = chance(0.3);
  pattern.ahead = chance(0.3) ? 0.001 : 0;
  if (s->counts.held > 0 && mw_sched_counts(s->sched)->queued > 0)
    SEEN("a switch with tasks queued and on workers");
  sim_choose(s, pattern);
}

static void resize(sim *s) {
  s->wanted = below(6);
  s->due = s->now;
}

static void pause_master(sim *s) {
  double seconds = between(0, 3 * s->policy.lost_after);
  trace("%.6f the master pauses for %g s", s->now, seconds);
  s->paused_until = s->now + seconds;
  sim_run(s, seconds);
}

static void kill_worker(sim *s, sim_worker *w) {
  agent_die(s, w, chance(0.8) ? 0.001 : between(0, 3 * s->policy.lost_after));
}

static void freeze(sim *s, sim_worker *w) {
  agent_freeze(s, w, between(0, 2.5 * s->policy.lost_after));
}

static void cut_off(sim *s, sim_worker *w) {
  agent_cut_off(s, w, between(0, 2.5 * s->policy.lost_after));
}

/* It works through new tasks unheard, and reports them at about the time that another does. */
static void cut_off_briefly(sim *s, sim_worker *w) {
  mw_worker_id id = w->id;
  submit_several(s);
  sim_run(s, s->latency);
  MW_EACH(same, &s->workers, sim_worker, link) {
    if (same->id == id) agent_cut_off(s, same, s->policy.lost_after + between(-0.005, 0.02));
  }
}

static void join(sim *s, sim_worker *w) { sim_join(s, w, 1 + below(GROUPS)); }

static void leave(sim *s, sim_worker *w) {
  group_set before = w->groups;
  sim_leave(s, w, 1 + below(GROUPS));
  if (w->held > 0 && w->groups != before) SEEN("a busy worker leaving its group");
}

static void drain(sim *s, sim_worker *w) {
  if (w->held > 0) SEEN("a busy worker drained");
  sim_drain(s, w, chance(0.5) ? RELOAD : RETIRE);
}

static void restart(sim *s, sim_worker *w) {
  if (w->held > 0) SEEN("a busy worker restarted");
  sim_restart(s, w);
}

static void evict(sim *s, sim_worker *w) {
  if (w->held > 0) SEEN("a busy worker evicted");
  sim_remove(s, w, false);
}

static void turn_bad(sim *s, sim_worker *w) {
  trace("%.6f worker %u turns bad", s->now, w->id);
  MW_EACH(other, &s->workers, sim_worker, link) other->bad_runs = other == w ? 500 : 0;
}

static const struct {
  unsigned weight;
  void (*to_pool)(sim *s);
  void (*to_worker)(sim *s, sim_worker *w);
} EVENTS[] = {{10, submit, NULL},     {6, submit_several, NULL},  {3, cancel, NULL},
              {1, abandon, NULL},     {1, resize, NULL},          {1, pause_master, NULL},
              {3, NULL, kill_worker}, {3, NULL, freeze},          {3, NULL, cut_off},
              {3, NULL, join},        {3, NULL, leave},           {1, NULL, drain},
              {1, NULL, restart},     {1, NULL, evict},           {1, NULL, turn_bad},
              {6, NULL, sim_repeat},  {4, NULL, cut_off_briefly}, {4, amend, NULL},
              {2, reuse, NULL},       {1, NULL, sim_silence},     {6, switch_pattern, NULL}};

/* Each history leaves out some kinds of event, since frequent ones would hide the effects of the
 * rest. It always has the first, which brings work. */
static void storm(sim *s) {
  static const double gaps[] = {0, 0.0005, 0.005, 0.03, 0.3};
  unsigned weights[COUNT_OF(EVENTS)], total = 0;
  for (size_t i = 0; i < COUNT_OF(EVENTS); i++)
    total += weights[i] = i == 0 || chance(0.6) ? EVENTS[i].weight : 0;
  for (unsigned left = 10 + below(50); left > 0; left--) {
    size_t i = 0;
    for (unsigned lot = below(total); lot >= weights[i]; i++) lot -= weights[i];
    sim_worker *w = any_worker(s);
    if (EVENTS[i].to_pool)
      EVENTS[i].to_pool(s);
    else if (w)
      EVENTS[i].to_worker(s, w);
    double gap = PICK(gaps);
    if (gap > 0) sim_run(s, between(0, 2 * gap));
  }
}

static bool is_endless(const sim_job *job) {
  for (unsigned i = 0; job->timeout == 0 && i < job->count; i++)
    if (job->tasks[i].vice == HANGS) return true;
  return false;
}

/* What a user does about tasks that no worker can run. */
static void end_stall(sim *s) {
  sim_job *job = s->jobs;
  while (job->open == 0) job++;
  if (chance(0.5)) {
    sim_cancel(s, job, MW_UNSCHEDULABLE);
    return;
  }
  SEEN("a stall ended by a join");
  sim_worker *w = any_worker(s);
  for (mw_group_id group = 1; w && group <= GROUPS; group++)
    if (job->groups >> (group - 1) & 1) sim_join(s, w, group);
}

static void calm(sim *s) {
  trace("%.6f calm", s->now);
  s->lateness = 0;
  if (s->wanted == 0) s->wanted = 1;
  MW_EACH(w, &s->workers, sim_worker, link) w->bad_runs = 0;
  for (sim_job *job = s->jobs; job < s->jobs + s->job_count; job++)
    if (is_endless(job)) sim_cancel(s, job, MW_CANCELLED);
  for (double end = s->now + LONGEST_CALM; s->counts.open > 0 || s->counts.held > 0;) {
    if (s->now > end) fail(__FILE__, __LINE__, "the history ends");
    sim_run(s, 0.1);
    if (mw_sched_stalled(s->sched)) end_stall(s);
  }
}

static void run_history(void) {
  static const double latencies[] = {1e-4, 1e-3, 0.01, 0.04}, shares[] = {0, 0, 0.5, 1};
  /* With little patience, a lost worker is often back while its tasks are being run again. */
  sim s = {.policy.lost_after = chance(0.7) ? 1 : 0.06};
  s.policy.wait_for_suspended = chance(0.3);
  s.wanted = 1 + below(5);
  s.latency = PICK(latencies) * s.policy.lost_after;
  s.lateness = PICK(shares) / 20;
  s.blindness = PICK(shares);
  s.joining = between(0, 1);
  s.expiring = PICK(shares) / 2;
  bool has_hosts = chance(0.4);
  for (mw_host *host = s.hosts; has_hosts && host < s.hosts + HOSTS; host++)
    *host = (mw_host){.id = 1 + (uint32_t)(host - s.hosts),
                      .size = {1 + below(4), below(5)},
                      .round_trip = 2 * s.latency};
  sim_open(&s);
  storm(&s);
  calm(&s);
  sim_close(&s);
}

int main(int argc, char **argv) { return run_suite(argc, argv, (suite){run_history, 2000, CASES}); }
