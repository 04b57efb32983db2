/* A run's log, which the engine writes so that it keeps up while the owner is busy. Its format is
 * in docs/log.md. These are for the owner, and take the lock themselves. */
#ifndef MW_ENGINE_LOG_H
#define MW_ENGINE_LOG_H

#include "engine/master.h"

typedef struct {
  const char *path;
  bool itemizes; /* each task has a line, however short it is */
} mw_log_settings;

/* NULL on success, and otherwise why not. `start` is a JSON object with the first line's fields. */
const char *mw_log_open(mw_master *m, const mw_log_settings *settings, mw_slice start);
/* `fields` is a JSON object. Does nothing without a log. */
void mw_log_event(mw_master *m, const char *event, mw_slice fields);
/* The time in the log, or 0 without one. */
double mw_log_time(mw_master *m);

#endif
