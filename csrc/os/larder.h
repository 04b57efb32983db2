/* Much that fails for want of memory, such as a frame, is only tried again. So a loop that could
 * wait for ever looks now and then whether that goes on. */
#ifndef MW_OS_LARDER_H
#define MW_OS_LARDER_H

#include <stdbool.h>

/* All zeros is a new one. */
typedef struct {
  double look_at;
  unsigned refusals; /* as they were at the last look */
  bool was_bare;
} mw_larder;

/* Whether two looks have each found a new failed allocation, and from the first to the second no
 * megabyte was to be had. They may lie far apart, since what is tried again backs off. */
bool mw_larder_stays_bare(mw_larder *larder, double now);

#endif
