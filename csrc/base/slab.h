/* Small objects of one size, kept together in pages. A great many of them, strewn by malloc among
 * Lua's objects, would make every walk of the collector miss the cache. Not for threads to share.
 */
#ifndef MW_BASE_SLAB_H
#define MW_BASE_SLAB_H

#include "base/list.h"

typedef struct {
  size_t size;
  mw_list roomy; /* the pages that are not full */
} mw_slab;

void mw_slab_init(mw_slab *slab, size_t size);
/* All its objects must have been given back. */
void mw_slab_free(mw_slab *slab);
/* NULL when memory runs out. */
void *mw_slab_take(mw_slab *slab);
void mw_slab_give(mw_slab *slab, void *object);

#endif
