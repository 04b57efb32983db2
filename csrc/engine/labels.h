/* The members of JSON objects that the log and the status have in common. All here needs the lock.
 */
#ifndef MW_ENGINE_LABELS_H
#define MW_ENGINE_LABELS_H

#include "engine/inside.h"

/* Which task it is. `index` may be 0. */
void mw_label(mw_buf *out, mw_slice name, uint32_t site, uint64_t index);
/* The same, for the first of them. */
void mw_label_tasks(mw_buf *out, mw_tasks tasks);
/* Where it is. */
void mw_label_worker(mw_buf *out, const mw_master *m, const mw_peer *p);
void mw_label_stats(mw_buf *out, mw_master *m);
/* Its message and its traceback are each cut at `longest` bytes. */
void mw_label_failure(mw_buf *out, const mw_master *m, mw_tasks tasks, const mw_failure *record,
                      size_t longest);

#endif
