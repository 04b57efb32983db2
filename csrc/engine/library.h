/* The Lua modules that a master lends to remote workers, and saves with failed tasks. Each is read
 * once, so that an edit during a run does not give later workers other code. Any thread may use it.
 */
#ifndef MW_ENGINE_LIBRARY_H
#define MW_ENGINE_LIBRARY_H

#include <pthread.h>

#include "base/bytes.h"

typedef struct {
  pthread_mutex_t lock;
  mw_buf modules; /* a name, a zero byte and a slice for each */
} mw_library;

void mw_library_init(mw_library *library);
void mw_library_free(mw_library *library);
/* Makes it read each module anew. */
void mw_library_clear(mw_library *library);
/* Appends the name of the module's file, a zero byte and its text, unless `out` is NULL. Returns 0
 * or an errno value. */
int mw_library_find(mw_library *library, const char *search_path, const char *name, mw_buf *out);
/* Appends the name of each that has been read, and a zero byte. */
void mw_library_list(mw_library *library, mw_buf *names);

#endif
