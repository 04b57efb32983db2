/* One run's use of a history file: what that held at the start, and what the run adds.
 *
 * A save locks the file, merges the new lessons into what it holds by then, and replaces it. So
 * runs can share a file. No trouble with it after the opening is more than a warning. */
#ifndef MW_STORE_HISTORY_H
#define MW_STORE_HISTORY_H

#include "store/lessons.h"

typedef struct mw_history mw_history;

/* Reads the file, and changes nothing. `path` is absolute, and `label` is for messages. NULL, with
 * the reason, if the path holds something else. It has one user. */
mw_history *mw_history_open(const char *path, const char *label, const char **problem);
/* These accept NULL. The last release does not save. */
mw_history *mw_history_retain(mw_history *h);
void mw_history_release(mw_history *h);

/* From here on a thread saves it now and then. */
void mw_history_begin(mw_history *h);
/* Ends that thread, and saves. */
void mw_history_end(mw_history *h);

/* What earlier runs taught, or NULL. It then counts as used. Takes no lock. */
const mw_lesson *mw_history_find(mw_history *h, uint64_t key);
/* Returns the mean value for its key since the last save. Any thread may call it. */
double mw_history_learn(mw_history *h, const mw_lesson *lesson);

#endif
