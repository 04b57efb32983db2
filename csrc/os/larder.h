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

/* Whether, at two looks in a row, an allocation had failed since the look before, and a megabyte
 * was still not to be had. */
bool mw_larder_stays_bare(mw_larder *larder, double now);

#endif
