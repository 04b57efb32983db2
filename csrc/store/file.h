/* A file that one process holds, appends to, and replaces atomically. An append reaches the system
 * at once, which is enough to survive a kill; a thread takes it to the disk within a second.
 * Functions that return an int give 0 or an errno value. */
#ifndef MW_STORE_FILE_H
#define MW_STORE_FILE_H

#include <pthread.h>

#include "base/bytes.h"

typedef struct {
  int fd;
  uint64_t size;
  char *path, *draft_path;
  int draft; /* its replacement, while that is being written */
  uint64_t draft_size;

  /* Shared with the thread. */
  pthread_mutex_t lock;
  pthread_cond_t changed;
  pthread_t thread;
  bool started, stopping, dirty;
  int sync_error;
} mw_file;

/* The reason that mw_file_open gives when it has waited in vain for the lock. */
extern const char MW_FILE_IS_HELD[];

/* Makes it if need be. NULL on success, and otherwise why not. It must be closed either way. */
const char *mw_file_open(mw_file *file, const char *path);
/* Returns any error from taking it to the disk. */
int mw_file_close(mw_file *file);
/* On failure the file is as it was. */
int mw_file_append(mw_file *file, mw_slice bytes);
int mw_file_truncate(mw_file *file, uint64_t size);

int mw_file_draft(mw_file *file, mw_slice bytes);
/* Puts what has been drafted in the file's place, unless `error` or a new one says to drop it. */
int mw_file_replace(mw_file *file, int error);
/* Gives the present contents a second name, which a replacement leaves alone. */
int mw_file_keep_as(const mw_file *file, const char *suffix, char *name, size_t size);
/* Undoes that, if the replacement has failed. */
void mw_file_unkeep(const mw_file *file, const char *name);

#endif
