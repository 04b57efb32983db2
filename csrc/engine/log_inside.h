/* What the files of the log share. All here needs the lock. */
#ifndef MW_ENGINE_LOG_INSIDE_H
#define MW_ENGINE_LOG_INSIDE_H

#include "base/json.h"
#include "engine/aide.h"
#include "engine/labels.h"
#include "engine/log.h"
#include "store/logfile.h"

struct mw_log {
  mw_aide aide;
  mw_master *master;
  mw_log_settings settings;
  mw_outlet *outlet; /* or NULL, and: */
  mw_logfile file;
  bool has_failed;
  double began;
  mw_buf line;
  unsigned failures[MW_UNSCHEDULABLE + 1]; /* that have lines, by outcome */

  mw_counts sampled;
  double sampled_at;
  bool is_stirred; /* there may be news that the counts do not show */

  double inline_until; /* the workers of an inline pool take turns */
  mw_list open_lanes;  /* in the order of their first tasks that have no line yet */
  unsigned reports;    /* that have had lines of their own though they were short */
  char path[];
};

/* log.c */
/* Gives the line, for more fields to be added. `time` is on the engine's clock. */
mw_buf *mw_log_begin(mw_log *log, const char *event, double time);
void mw_log_end(mw_log *log);
/* How long like things are gathered for one line. It grows with the run, so the log barely does. */
double mw_log_grain(const mw_log *log);

/* log_lanes.c */
/* Writes the summaries that are due, and returns when the next is. */
double mw_lanes_tend(mw_log *log);

#endif
