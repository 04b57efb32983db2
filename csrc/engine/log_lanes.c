/* The log's lines about each worker: its states, and its attempts, of which the short ones are
 * summarized. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"
#include "engine/log_inside.h"

static const char LOST[] = "lost";
static const double SHORTEST_ALONE = 0.1;
/* A worker reports a longer task at once, and a shorter one perhaps together with later ones. */
static const double LONGEST_BATCH = 0.02;
enum {
  FIRST_REPORTS = 200, /* are not summarized, so that a small run is seen whole */
  MOST_SUMMARIES = 4,  /* of a lane at once; the last is for all other successes */
  LONGEST_NAME = 63,
  LEAST_POWER = -30,
  POWERS = 28
};

typedef struct {
  const char *outcome; /* NULL for a success */
  double from, to, seconds;
  uint64_t count, index;
  unsigned attempt;
  uint32_t site;
} stretch;

typedef struct {
  stretch all;
  char name[LONGEST_NAME + 1];
  uint32_t spread[POWERS];
} summary;

struct mw_lane {
  mw_list link;
  mw_worker_id worker;
  mw_presence presence;
  double busy_until, lost_at, due;
  size_t count;
  summary summaries[MOST_SUMMARIES + 1]; /* one more, for all other errors */
};

static mw_lane *lane_of(mw_peer *p) {
  if (p->lane || !(p->lane = mw_calloc(1, sizeof *p->lane))) return p->lane;
  mw_list_init(&p->lane->link);
  p->lane->worker = p->id;
  p->lane->presence = MW_LEFT;
  return p->lane;
}

static void put_spread(mw_buf *line, const uint32_t spread[POWERS]) {
  mw_json_key(line, "spread");
  const char *lead = "[";
  for (int i = 0; i < POWERS; i++) {
    if (spread[i] == 0) continue;
    char pair[32];
    int size = snprintf(pair, sizeof pair, "%s[%d, %u]", lead, i + LEAST_POWER, spread[i]);
    mw_put(line, pair, (size_t)size);
    lead = ", ";
  }
  mw_put_byte(line, ']');
}

static mw_buf *begin_line(mw_log *log, const mw_lane *lane, const stretch *it, const char *name) {
  mw_buf *line = mw_log_begin(log, it->outcome ? "attempt" : "tasks", it->to);
  mw_json_number(line, "from", fmax(it->from - log->began, 0));
  mw_json_count(line, "worker", lane->worker);
  if (it->outcome) mw_json_text(line, "outcome", mw_text(it->outcome));
  mw_json_count(line, "count", it->count);
  mw_json_number(line, "seconds", it->seconds);
  mw_label(line, mw_text(name), it->site, it->count == 1 ? it->index : 0);
  if (it->count == 1 && it->attempt > 1) mw_json_count(line, "attempt", it->attempt);
  return line;
}

static void flush(mw_log *log, mw_lane *lane) {
  for (const summary *each = lane->summaries; each < lane->summaries + lane->count; each++) {
    mw_buf *line = begin_line(log, lane, &each->all, each->name);
    if (each->all.count > 1 && !each->all.outcome) put_spread(line, each->spread);
    mw_log_end(log);
  }
  lane->count = 0;
  mw_list_remove(&lane->link);
}

double mw_lanes_tend(mw_log *log) {
  MW_EACH(lane, &log->open_lanes, mw_lane, link) {
    if (log->master->now < lane->due) return lane->due;
    flush(log, lane);
  }
  return INFINITY;
}

static summary *find_summary(mw_lane *lane, const stretch *it, const char *name) {
  for (summary *each = lane->summaries; each < lane->summaries + lane->count; each++) {
    if (each->all.outcome == it->outcome && each->all.site == it->site &&
        strcmp(each->name, name) == 0)
      return each;
  }
  return NULL;
}

/* Past a few labels, or with a long name, tasks are gathered under none. */
static summary *summary_for(mw_lane *lane, stretch *it, const char *name) {
  if (strlen(name) > LONGEST_NAME) name = "";
  summary *found = find_summary(lane, it, name);
  if (!found && lane->count >= MOST_SUMMARIES - 1) {
    it->site = 0;
    found = find_summary(lane, it, name = "");
  }
  if (found || lane->count > MOST_SUMMARIES) return found;
  found = &lane->summaries[lane->count++];
  *found = (summary){.all = *it};
  found->all.count = 0;
  found->all.seconds = 0;
  memcpy(found->name, name, strlen(name));
  return found;
}

static void gather(mw_log *log, mw_lane *lane, stretch it, const char *name) {
  summary *sum = summary_for(lane, &it, name);
  if (!sum || sum->all.count + it.count > UINT32_MAX) {
    flush(log, lane);
    sum = summary_for(lane, &it, name);
  }
  if (mw_list_empty(&lane->link)) {
    lane->due = log->master->now + mw_log_grain(log);
    mw_list_add(&log->open_lanes, &lane->link);
  }
  double each = it.seconds / (double)it.count;
  int power = each > 0 ? ilogb(each) - LEAST_POWER : 0;
  sum->spread[power < 0 ? 0 : power < POWERS ? power : POWERS - 1] += (uint32_t)it.count;
  sum->all.to = it.to;
  sum->all.count += it.count;
  sum->all.seconds += it.seconds;
}

static void note(mw_log *log, mw_lane *lane, mw_tasks tasks, stretch it) {
  const mw_call *call = call_of(tasks.job);
  const char *name = options_of(call)->name;
  it.count = tasks.count;
  it.index = index_of(tasks);
  it.attempt = options_of(call)->attempts + tasks.attempt;
  it.site = call->site;
  lane->busy_until = it.to;
  bool is_alone = it.count == 1 && (log->settings.itemizes || it.seconds >= SHORTEST_ALONE);
  if (!is_alone && log->reports < FIRST_REPORTS) {
    log->reports++;
    is_alone = it.count == 1;
  }
  if (!is_alone) {
    gather(log, lane, it, name);
    return;
  }
  flush(log, lane);
  begin_line(log, lane, &it, name);
  mw_log_end(log);
}

static const char *word_for(mw_outcome outcome) {
  return outcome == MW_DONE ? NULL : mw_outcome_word(outcome);
}

/* A team's other members may end after the first has settled their task. */
static bool is_of_team(mw_tasks tasks) {
  return mw_queue_siting(tasks.job->rules->queue).width > 0;
}

static const char *word_for_report(mw_tasks tasks, mw_outcome outcome) {
  if (outcome != MW_DONE || is_of_team(tasks) || !mw_job_is_settled(tasks.job, tasks.first))
    return word_for(outcome);
  return tasks.job->outcome == MW_CANCELLED ? mw_outcome_word(MW_CANCELLED) : LOST;
}

/* Workers tell how long their tasks took, but not when. */
void mw_log_report(mw_log *log, mw_peer *p, unsigned count, mw_outcome outcome, double seconds) {
  double now = log->master->now, since;
  mw_tasks tasks = mw_sched_front(log->master->sched, p->id, &since);
  mw_lane *lane = lane_of(p);
  if (!lane || !tasks.job || count == 0 || !isfinite(seconds) || seconds < 0) return;
  tasks.count = count;
  stretch it = {.outcome = word_for_report(tasks, outcome),
                .from = now - seconds,
                .to = now,
                .seconds = seconds};
  if (log->master->settings.is_inline) {
    it.from = fmin(it.from, fmax(log->inline_until, since));
    log->inline_until = it.to = it.from + seconds;
  } else if (it.from < lane->lost_at) { /* the time until then has had its line */
    it.from = fmin(now, lane->busy_until);
    it.seconds = now - it.from;
  } else if (seconds < LONGEST_BATCH) {
    it.from = fmax(lane->busy_until, since < now ? fmin(since, it.from) : 0);
    it.to = fmin(now, it.from + seconds);
  } else if (lane->busy_until - it.from < LONGEST_BATCH) {
    it.from = fmax(it.from, lane->busy_until);
  }
  note(log, lane, tasks, it);
}

void mw_log_visit(mw_log *log, mw_peer *p, const mw_docket *docket, mw_outcome outcome) {
  mw_lane *lane = lane_of(p);
  if (!lane) return;
  double now = log->master->now, from = fmin(now, fmax(lane->busy_until, docket->sent_at));
  note(log, lane, (mw_tasks){&docket->call->job, 0, 1, 1},
       (stretch){.outcome = word_for(outcome), .from = from, .to = now, .seconds = now - from});
}

/* A worker that is restarted on purpose has not begun the tasks that are still wanted of it. */
static void note_loss(mw_log *log, mw_lane *lane, const mw_peer *p, mw_presence presence) {
  mw_master *m = log->master;
  double since;
  uint32_t ticket;
  unsigned task;
  mw_tasks tasks = mw_sched_front(m->sched, p->id, &since);
  bool is_wanted = mw_sched_current(m->sched, p->id) != NULL;
  if (!tasks.job || (is_wanted && presence == MW_RESTARTED)) return;
  bool is_known = is_wanted && mw_on_running(m, p->id, &ticket, &task);
  if (is_known && mw_sched_wanted(m->sched, p->id, ticket)) tasks.first = task;
  tasks.count = 1;
  const char *outcome = !is_wanted                        ? mw_outcome_word(MW_CANCELLED)
                        : is_known && presence == MW_DIED ? mw_outcome_word(MW_CRASH)
                                                          : LOST;
  if (is_of_team(tasks) && tasks.job->open == 0 && tasks.job->outcome == MW_DONE) outcome = NULL;
  double from = fmin(m->now, fmax(since, lane->busy_until));
  note(log, lane, tasks,
       (stretch){.outcome = outcome, .from = from, .to = m->now, .seconds = m->now - from});
}

void mw_log_presence(mw_log *log, mw_peer *p, mw_presence presence) {
  static const char *const WORDS[] = {"ready", "suspended", "lost", "restarted", "died", "left"};
  mw_master *m = log->master;
  mw_lane *lane = lane_of(p);
  if (!lane || lane->presence == presence ||
      (lane->presence == MW_LEFT && presence == MW_RESTARTED))
    return;
  if (lane->presence <= MW_ASLEEP && presence > MW_ASLEEP) note_loss(log, lane, p, presence);
  flush(log, lane);
  lane->presence = presence;
  if (presence == MW_SILENT) lane->lost_at = m->now;
  lane->busy_until = fmax(lane->busy_until, presence == MW_READY ? m->now : 0);
  log->is_stirred = true;
  mw_buf *line = mw_log_begin(log, "worker", m->now);
  mw_json_count(line, "worker", p->id);
  mw_json_text(line, "state", mw_text(WORDS[presence]));
  mw_label_worker(line, m, p);
  if (presence >= MW_DIED && m->reason) mw_json_text(line, "reason", mw_text(m->reason));
  mw_log_end(log);
}

void mw_log_forget(mw_log *log, mw_peer *p) {
  if (p->lane) flush(log, p->lane);
  free(p->lane);
  p->lane = NULL;
}
