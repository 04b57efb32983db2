/* An open checkpoint: what it held when it was opened, and the records being added to it.
 * Functions that return an int give 0 or an errno value. */
#ifndef MW_STORE_JOURNAL_H
#define MW_STORE_JOURNAL_H

#include "store/contents.h"
#include "store/file.h"

typedef struct {
  mw_file file;
  mw_contents contents;
  mw_buf unwritten; /* whole records */
  char name[];      /* as the user gave it */
} mw_journal;

/* Repairs what it must, and says so. With `fresh` it empties a checkpoint, but still no other file.
 * On failure returns NULL and sets `*problem`. */
mw_journal *mw_journal_open(const char *path, mw_store_kind kind, bool fresh, const char **problem);
int mw_journal_close(mw_journal *journal);
/* Appends `unwritten`, and empties it even on failure. */
int mw_journal_flush(mw_journal *journal);
/* Appends results, a key and a slice for each, and lets them be taken like those that the file had.
 * One that it has had already is passed over, since it must not serve two tasks. */
int mw_journal_adopt(mw_journal *journal, mw_record_type type, mw_slice results);
/* Replaces the file by one with these records and then, if wanted, the results not yet taken. */
int mw_journal_rewrite(mw_journal *journal, const mw_buf *records, bool keeps_results);

#endif
