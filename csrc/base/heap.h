/* A pairing heap whose nodes live inside its members, so that it never allocates.
 * Members pushed in order form a chain: first in, first out costs constant time at any size. */
#ifndef MW_BASE_HEAP_H
#define MW_BASE_HEAP_H

#include <stdbool.h>

typedef struct mw_node {
  struct mw_node *child, *next;
  struct mw_node *prev; /* the previous sibling, or for a first child the parent */
} mw_node;

typedef struct {
  mw_node *top;
  mw_node *newest; /* the last one pushed, while it is a member */
} mw_heap;

typedef bool mw_before(const mw_node *a, const mw_node *b);

void mw_heap_push(mw_heap *heap, mw_node *node, mw_before *before);
void mw_heap_remove(mw_heap *heap, mw_node *node, mw_before *before);
/* The node after this one in a walk over the whole heap from its top, in no useful order. */
mw_node *mw_heap_walk(const mw_node *node);

#endif
