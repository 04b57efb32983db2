/* Random histories of teams, tasks that are bound to a site, and loans. Members act on each other:
 * none ends before all have begun, and one whose team has broken up hangs until it is stopped. */
#include <math.h>
#include <stdlib.h>

#include "harness.h"
#include "sched/pattern.h"

static const char *const CASES[] = {"a team done",
                                    "a team started again",
                                    "a team across sites",
                                    "a team out of retries",
                                    "a member stopped",
                                    "a member recalled before it began",
                                    "a member lost",
                                    "a task sent to its site",
                                    "a loan repaid",
                                    "a loan restored",
                                    "a loan cancelled",
                                    "a parked task lent",
                                    "a task rushed",
                                    "room borrowed",
                                    "a stall",
                                    NULL};

enum { JOBS = 40, WORKERS = 7, HOSTS = 3, SITES = 2, MOST_HELD = JOBS * 2, LONGEST_CALM = 20000 };

typedef struct {
  mw_job real;
  mw_rules rules;
  mw_siting siting;
  bool is_in_group, settled, released;
  mw_span *loan;
  /* Of a team's latest start. */
  unsigned starts, begun, sent, faults;
  bool is_broken;
  mw_worker_id members[WORKERS];
} job;

typedef struct {
  job *job;
  uint32_t ticket;
  unsigned start;
} note;

typedef struct {
  mw_worker_id id; /* 0 in a free place */
  mw_host *host;
  bool is_in_group, lost, draining, engaged, recalling, has_begun;
  uint32_t stopped;
  note spans[MOST_HELD];
  unsigned held;
} worker;

typedef struct {
  mw_sched *sched;
  double now;
  bool lends_room;
  mw_host hosts[HOSTS];
  worker workers[WORKERS];
  job jobs[JOBS];
  unsigned job_count;
} world;

static job *job_of(mw_job *real) { return MW_OWNER(real, job, real); }

static worker *find(world *s, mw_worker_id id) {
  for (worker *w = s->workers; w < s->workers + WORKERS; w++)
    if (w->id == id) return w;
  fail(__FILE__, __LINE__, "the worker exists");
}

static bool is_current(note span) {
  return span.job->siting.width > 0 && span.start == span.job->starts && !span.job->is_broken;
}

static void on_team(void *owner, const mw_worker_id *members, size_t count) {
  bool spans_sites = false;
  for (size_t i = 0; i < count; i++) {
    const worker *w = find(owner, members[i]);
    CHECK(w->held == 0);
    for (size_t k = 0; k < i; k++) CHECK(members[k] != members[i]);
    spans_sites |= w->host->site != find(owner, members[0])->host->site;
  }
  if (spans_sites) SEEN("a team across sites");
}

static void enlist(job *team, mw_worker_id id) {
  if (team->starts == 0 || team->sent == team->siting.width) {
    CHECK(team->starts == 0 || team->is_broken);
    CHECK(team->faults <= team->rules.retries);
    if (team->starts++ > 0) SEEN("a team started again");
    team->begun = team->sent = 0;
    team->is_broken = false;
  }
  team->members[team->sent++] = id;
}

static void on_send(void *owner, mw_worker_id id, uint32_t ticket, mw_tasks tasks) {
  worker *w = find(owner, id);
  job *it = job_of(tasks.job);
  trace("  send job %td to %u", it - ((world *)owner)->jobs, id);
  CHECK(!w->lost && !w->draining && !w->engaged && !w->recalling && w->held < MOST_HELD);
  CHECK(!it->settled && !it->loan && (w->is_in_group || !it->is_in_group));
  CHECK(it->siting.site == 0 || it->siting.site == w->host->site);
  CHECK(w->held == 0 || (it->siting.width == 0 && w->spans[0].job->siting.width == 0));
  if (it->siting.site) SEEN("a task sent to its site");
  if (it->siting.width) enlist(it, id);
  w->spans[w->held++] = (note){it, ticket, it->starts};
}

static void on_recall(void *owner, mw_worker_id id) { find(owner, id)->recalling = true; }

static void on_stop(void *owner, mw_worker_id id, uint32_t ticket, double grace) {
  worker *w = find(owner, id);
  CHECK(w->held > 0 && w->spans[0].ticket == ticket && grace > 0);
  CHECK(w->spans[0].job->settled || !is_current(w->spans[0]));
  w->stopped = ticket;
}

static void on_settle(void *owner, mw_tasks tasks, mw_verdict verdict) {
  (void)owner;
  job *it = job_of(tasks.job);
  CHECK(!it->settled);
  it->settled = true;
  if (it->loan && verdict.outcome == MW_CANCELLED) SEEN("a loan cancelled");
  it->loan = NULL;
  if (it->siting.width == 0) return;
  if (verdict.outcome == MW_DONE) {
    SEEN("a team done");
    CHECK(!it->is_broken && verdict.worker == it->members[0] && it->begun == it->siting.width);
    return;
  }
  if (verdict.worker) SEEN("a team out of retries");
  CHECK(!verdict.worker || it->faults > it->rules.retries);
  it->is_broken = true;
}

static void on_release(void *owner, mw_job *real) {
  (void)owner;
  CHECK(job_of(real)->settled && !job_of(real)->released);
  job_of(real)->released = true;
}

static void break_up(note span, bool is_fault) {
  if (!is_current(span)) return;
  span.job->is_broken = true;
  span.job->faults += is_fault;
}

static void on_notice(void *owner, mw_notice notice, uint32_t subject) {
  if (notice != MW_NOTICE_LOST) return;
  worker *w = find(owner, subject);
  w->lost = true;
  w->is_in_group = false;
  if (w->held > 0 && is_current(w->spans[0])) SEEN("a member lost");
  if (w->held > 0) break_up(w->spans[0], true);
}

static const mw_actions ACTIONS = {.send = on_send,
                                   .recall = on_recall,
                                   .stop = on_stop,
                                   .settle = on_settle,
                                   .release = on_release,
                                   .notice = on_notice,
                                   .team = on_team};

static void audit(const world *s) {
  const char *broken = mw_sched_check(s->sched);
  if (broken) fail(__FILE__, __LINE__, broken);
}

static void plan(world *s) {
  audit(s);
  mw_sched_time(s->sched, s->now += 0.001);
  mw_sched_plan(s->sched);
  audit(s);
  for (const job *it = s->jobs; it < s->jobs + s->job_count; it++)
    CHECK(it->starts == 0 || it->sent == it->siting.width);
  for (const mw_host *host = s->hosts; host < s->hosts + HOSTS; host++)
    CHECK(host->used.cores <= host->size.cores || s->lends_room);
}

static void rush(world *s, const worker *w, const job *it) {
  plan(s);
  mw_span *span = it->settled ? NULL : mw_sched_waiting(&it->real);
  if (!span || !mw_sched_could_rush(s->sched, w->id, span)) return;
  if (!mw_sched_rush(s->sched, w->id, span, s->lends_room)) return;
  SEEN("a task rushed");
  if (w->host->used.cores > w->host->size.cores) SEEN("room borrowed");
  CHECK(w->held == 1 && w->spans[0].job == it);
}

static void submit(world *s) {
  static const mw_group_id group = 1;
  if (s->job_count == JOBS) return;
  job *it = &s->jobs[s->job_count++];
  if (chance(0.4)) it->siting.width = 1 + below(5);
  if (chance(0.3)) it->siting.site = 1 + below(SITES);
  if (!it->siting.width && chance(0.1)) it->siting.site = MW_NOWHERE;
  it->is_in_group = chance(0.2);
  it->rules.retries = (uint16_t)below(3);
  it->rules.max_crashes = MW_UNLIMITED;
  it->rules.priority = chance(0.2);
  mw_room room = {chance(0.15) ? 2 : 0, 0};
  it->rules.queue = mw_sched_queue(s->sched, &group, it->is_in_group, room, it->siting);
  it->real = (mw_job){.rules = &it->rules, .count = 1};
  trace("submit job %u: width %u, site %u", s->job_count - 1, it->siting.width, it->siting.site);
  CHECK(it->rules.queue && mw_sched_submit(s->sched, &it->real));
}

static void borrow(world *s, job *it) {
  mw_span *span = it->settled || it->siting.width ? NULL : mw_sched_waiting(&it->real);
  if (span) {
    if (it->siting.site == MW_NOWHERE) SEEN("a parked task lent");
    CHECK((it->loan = mw_sched_lend(s->sched, span)));
  } else if ((span = it->loan)) {
    it->loan = NULL;
    if (chance(0.3)) {
      SEEN("a loan restored");
      mw_sched_restore(s->sched, span);
      return;
    }
    SEEN("a loan repaid");
    mw_verdict verdict = {.outcome = chance(0.5) ? MW_DONE : MW_ERROR};
    mw_sched_repay(s->sched, span, verdict, false);
  }
}

static void hire(world *s, worker *w) {
  *w = (worker){.id = mw_sched_add_worker(s->sched), .host = &s->hosts[below(HOSTS)]};
  CHECK(w->id && mw_sched_place(s->sched, w->id, w->host, INFINITY));
  w->is_in_group = chance(0.5) && mw_sched_join(s->sched, w->id, 1);
  mw_sched_heard(s->sched, w->id);
  mw_sched_ready(s->sched, w->id);
}

static void end_process(world *s, worker *w, bool died, bool leaves) {
  trace("worker %u ends: died %d, leaves %d", w->id, died, leaves);
  if (w->held > 0) break_up(w->spans[0], died);
  if (leaves) {
    mw_sched_remove_worker(s->sched, w->id, died);
    w->id = w->held = 0;
    return;
  }
  mw_sched_restart(s->sched, w->id);
  *w = (worker){.id = w->id, .host = w->host, .is_in_group = w->is_in_group};
  mw_sched_heard(s->sched, w->id);
  mw_sched_ready(s->sched, w->id);
}

static void give_back(world *s, worker *w) {
  unsigned kept = w->has_begun, held = w->held;
  trace("worker %u gives back %u", w->id, held - kept);
  w->recalling = false;
  w->held = kept;
  if (held > kept && is_current(w->spans[kept])) SEEN("a member recalled before it began");
  if (held > kept) break_up(w->spans[kept], false);
  CHECK(mw_sched_returned(s->sched, w->id, held > kept ? w->spans[kept].ticket : 0, 0,
                          held > 0 ? w->spans[held - 1].ticket : 0));
}

static void report(world *s, worker *w, bool fails) {
  note span = w->spans[0];
  trace("worker %u reports on job %td: fails %d", w->id, span.job - s->jobs, fails);
  w->has_begun = false;
  w->held--;
  for (unsigned i = 0; i < w->held; i++) w->spans[i] = w->spans[i + 1];
  if (fails) break_up(span, true);
  CHECK(fails ? mw_sched_failed(s->sched, w->id, span.ticket, 0, MW_ERROR, false)
              : mw_sched_done(s->sched, w->id, span.ticket, 0, 1, 1e-3));
}

static bool can_succeed(note span) {
  return span.job->siting.width == 0 ||
         (is_current(span) && span.job->begun == span.job->siting.width);
}

static void work(world *s, worker *w, double failures) {
  if (w->lost) {
    mw_sched_heard(s->sched, w->id);
    mw_sched_ready(s->sched, w->id);
    w->lost = false;
  } else if (w->recalling && chance(0.7)) {
    give_back(s, w);
  } else if (w->held == 0) {
    if (w->draining) end_process(s, w, false, true);
  } else if (!w->has_begun) {
    w->has_begun = true;
    w->spans[0].job->begun += is_current(w->spans[0]);
  } else if (chance(failures)) {
    report(s, w, true);
  } else if (can_succeed(w->spans[0])) {
    report(s, w, false);
  } else if (w->stopped == w->spans[0].ticket) {
    SEEN("a member stopped");
    end_process(s, w, false, false);
  }
}

static void upset(world *s, worker *w) {
  job *it = s->job_count > 0 ? &s->jobs[below(s->job_count)] : NULL;
  switch (below(10)) {
  case 0: end_process(s, w, true, true); break;
  case 1: end_process(s, w, false, chance(0.5)); break;
  case 2: mw_sched_silence(s->sched, w->id); break;
  case 3: mw_sched_drain(s->sched, w->id), w->draining = true; break;
  case 4: mw_sched_engage(s->sched, w->id, w->engaged = !w->engaged); break;
  case 5: mw_sched_recall(s->sched, w->id); break;
  case 6:
    if (it) mw_sched_cancel(s->sched, &it->real, MW_CANCELLED);
    break;
  case 7: mw_sched_choose(s->sched, (mw_pattern){.placement = below(MW_BY_PLAN + 1)}); break;
  default:
    if (it) chance(0.5) ? borrow(s, it) : rush(s, w, it);
  }
}

static void storm(world *s) {
  double upsets = between(0, 0.2), failures = between(0, 0.2);
  for (unsigned left = 400; left > 0; left--) {
    worker *w = &s->workers[below(WORKERS)];
    if (chance(0.1))
      submit(s);
    else if (!w->id)
      hire(s, w);
    else if (chance(upsets))
      upset(s, w);
    else
      work(s, w, failures);
    if (chance(0.7)) plan(s);
  }
}

static void calm(world *s) {
  trace("calm");
  for (unsigned step = 0; mw_sched_counts(s->sched)->open + mw_sched_counts(s->sched)->held > 0;
       step++) {
    if (step == LONGEST_CALM) fail(__FILE__, __LINE__, "the history ends");
    worker *w = &s->workers[step % WORKERS];
    job *it = &s->jobs[step % s->job_count];
    if (w->id) mw_sched_engage(s->sched, w->id, w->engaged = false);
    if (w->id) work(s, w, 0);
    if (it->loan) borrow(s, it);
    plan(s);
    if (!mw_sched_stalled(s->sched)) continue;
    SEEN("a stall");
    mw_sched_cancel(s->sched, &it->real, MW_UNSCHEDULABLE);
  }
}

static void run_history(void) {
  world *s = allocate(sizeof *s);
  s->sched = mw_sched_new((mw_policy){.lost_after = 1e6}, &ACTIONS, s);
  s->lends_room = chance(0.3);
  for (uint32_t i = 0; i < HOSTS; i++)
    s->hosts[i] = (mw_host){.id = i + 1, .site = 1 + i % SITES, .size = {2 + below(4), 0}};
  storm(s);
  calm(s);
  for (const worker *w = s->workers; w < s->workers + WORKERS; w++)
    if (w->id) mw_sched_remove_worker(s->sched, w->id, false);
  for (const job *it = s->jobs; it < s->jobs + s->job_count; it++) {
    CHECK(it->released);
    mw_sched_release_queue(s->sched, it->rules.queue);
  }
  mw_sched_free(s->sched);
  free(s);
}

int main(int argc, char **argv) { return run_suite(argc, argv, (suite){run_history, 500, CASES}); }
