/* What a master's tasks teach its history. */
#include "engine/inside.h"

/* The scheduler puts part of the tasks' own spread down to their workers' speeds. Workers of one
 * machine are alike unless a benchmark says otherwise, and then the time as it was is the truer. */
static double seconds_of(const mw_master *m, mw_verdict verdict) {
  bool are_alike = !m->listener && !m->settings.benchmark;
  return are_alike ? m->results_seconds / m->results_count : verdict.seconds;
}

void mw_history_note_results(mw_master *m, mw_tasks tasks, mw_verdict verdict, size_t bytes) {
  if (!(verdict.seconds > 0) || !call_of(tasks.job)->has_kin) return;
  const mw_kin *kin = kin_of(call_of(tasks.job));
  const mw_rules *rules = tasks.job->rules;
  mw_sample sample = {.arguments = kin->arguments + tasks.first,
                      .count = tasks.count,
                      .seconds = seconds_of(m, verdict),
                      .bytes = (double)bytes / tasks.count,
                      .expected = rules->is_timed ? rules->cost : 0};
  mw_forecast_learn(m->settings.history, &kin->family, &sample);
}
