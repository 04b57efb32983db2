/* The master's part in patterns and deadlines. */
#include <math.h>
#include <stdio.h>

#include "engine/inside.h"

void mw_master_choose(mw_master *m, mw_pattern pattern, bool is_reviewed, bool may_change) {
  mw_duty_lock(&m->duty);
  m->is_reviewed = is_reviewed;
  m->compares = may_change || pattern.sequence != MW_AS_SUBMITTED || pattern.by_deadline ||
                pattern.placement == MW_BY_PLAN;
  pattern.measures |= is_reviewed;
  mw_sched_choose(m->sched, pattern);
  mw_master_unlock(m);
}

mw_census mw_master_census(mw_master *m) {
  mw_duty_lock(&m->duty);
  m->awaits_census = false;
  mw_census census = mw_sched_census(m->sched);
  mw_duty_unlock(&m->duty);
  return census;
}

void mw_master_defer_census(mw_master *m, double seconds) {
  mw_duty_lock(&m->duty);
  mw_sched_defer_census(m->sched, seconds);
  mw_duty_unlock(&m->duty);
}

double mw_pattern_announce_census(mw_master *m) {
  double due = m->is_reviewed && !m->awaits_census ? mw_sched_census_due(m->sched) : INFINITY;
  if (m->now < due) return due;
  m->awaits_census = true;
  mw_master_announce(m, (mw_news){MW_NEWS_CENSUS, 0, 0});
  return INFINITY;
}

/* The first tasks of a loop of submits would go out before their rivals had been seen. */
void mw_pattern_await_burst(mw_master *m, const mw_job *job) {
  bool has_rivals = job->rules->cost > 0 || job->rules->due > 0;
  if (m->compares && has_rivals && m->held_until == 0 && mw_sched_counts(m->sched)->queued == 0)
    m->held_until = mw_clock() + MW_MOMENT;
}

void mw_pattern_note_end(mw_master *m, mw_tasks tasks) {
  mw_call *call = call_of(tasks.job);
  const mw_options *options = options_of(call);
  if (m->now <= options->due) return;
  m->missed += tasks.count;
  for (unsigned i = 0; i < tasks.count && m->misses.size < MW_MISSES_KEPT * sizeof(mw_miss); i++) {
    mw_miss miss = {.seconds = m->now - options->due,
                    .index = call->is_chunk ? chunk_of(call)->index + tasks.first + i : 0,
                    .site = call->site};
    snprintf(miss.name, sizeof miss.name, "%s", options->name);
    mw_put(&m->misses, &miss, sizeof miss);
  }
}

void mw_pattern_tell_misses(mw_master *m) {
  const mw_miss *misses = (const mw_miss *)(void *)m->misses.data, *worst = misses;
  size_t count = m->misses.size / sizeof *misses;
  if (count == 0) return;
  for (size_t i = 1; i < count; i++)
    if (misses[i].seconds > worst->seconds) worst = &misses[i];
  int decimals = worst->seconds < 1 ? 3 : worst->seconds < 100 ? 1 : 0;
  char who[sizeof worst->name + 2] = "one";
  if (*worst->name) snprintf(who, sizeof who, "'%s'", worst->name);
  if (m->missed == 1)
    mw_outlet_say(&m->errors, "%s%s missed its deadline by %.*f s", *worst->name ? "task " : "",
                  *worst->name ? who : "a task", decimals, worst->seconds);
  else
    mw_outlet_say(&m->errors, "%llu tasks missed their deadlines, %s by %.*f s",
                  (unsigned long long)m->missed, who, decimals, worst->seconds);
}

void mw_master_misses(mw_master *m, mw_buf *misses) {
  mw_duty_lock(&m->duty);
  mw_put(misses, m->misses.data, m->misses.size);
  mw_duty_unlock(&m->duty);
}
