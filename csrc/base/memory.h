/* The C library's allocators, with their failures counted for the whole process. Much that fails is
 * silently tried again, and the count tells a loop that waits whether that goes on. */
#ifndef MW_BASE_MEMORY_H
#define MW_BASE_MEMORY_H

#include <stdlib.h>
#include <string.h>

void mw_count_refusal(void);
unsigned mw_refusals(void);

static inline void *mw_counted(void *block) {
  if (!block) mw_count_refusal();
  return block;
}

static inline void *mw_malloc(size_t size) { return mw_counted(malloc(size)); }
static inline void *mw_calloc(size_t count, size_t size) { return mw_counted(calloc(count, size)); }
static inline void *mw_realloc(void *old, size_t size) { return mw_counted(realloc(old, size)); }
static inline char *mw_strdup(const char *text) { return mw_counted(strdup(text)); }

#endif
