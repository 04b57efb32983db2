/* A master's status, as members of a JSON object. All here needs the lock. */
#ifndef MW_ENGINE_PORTRAIT_H
#define MW_ENGINE_PORTRAIT_H

#include "engine/inside.h"
#include "sched/survey.h"

/* Its statistics and its workers. */
void mw_portray(mw_master *m, mw_buf *out);
/* Why its tasks wait. `more` is empty, or a JSON array of others that do. */
void mw_portray_waiting(mw_master *m, mw_buf *out, mw_slice more);

enum { MW_OBITUARIES = 5 };

/* The latest failures, as the members of a JSON object each. */
typedef struct {
  mw_buf members[MW_OBITUARIES];
  double times[MW_OBITUARIES];
  uint64_t count;
} mw_obituaries;

void mw_obituaries_add(mw_obituaries *list, const mw_master *m, mw_tasks tasks,
                       const mw_failure *record);
void mw_obituaries_free(mw_obituaries *list);
void mw_portray_failures(const mw_obituaries *list, double now, mw_buf *out);

#endif
