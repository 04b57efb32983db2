/* Where a log's lines go: the end of a file that no other run has open, or a pipe or terminal,
 * whose reader may lag without holding the run up. Functions that return an int give 0 or an errno
 * value. */
#ifndef MW_STORE_LOGFILE_H
#define MW_STORE_LOGFILE_H

#include "store/file.h"

typedef struct {
  bool is_file;
  mw_file file;
  int fd; /* if it is no file */
  mw_buf backlog;
} mw_logfile;

/* The program's standard output or error, if the path leads there; otherwise -1. Such a path must
 * not be opened, or the log and the program's prints would cut into each other. */
int mw_logfile_standard(const char *path);
/* NULL on success, and otherwise why not. It must be closed either way. */
const char *mw_logfile_open(mw_logfile *log, const char *path);
/* With no bytes, it goes on with the backlog. ENOBUFS means that the reader lags too far. */
int mw_logfile_write(mw_logfile *log, mw_slice lines);
/* Waits for a reader, as long as that keeps reading. */
int mw_logfile_close(mw_logfile *log);

#endif
