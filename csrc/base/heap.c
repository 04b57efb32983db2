#include "base/heap.h"

#include <stddef.h>

static void adopt(mw_node *parent, mw_node *child) {
  child->prev = parent;
  child->next = parent->child;
  if (child->next) child->next->prev = child;
  parent->child = child;
}

static mw_node *meld(mw_node *a, mw_node *b, mw_before *before) {
  if (!a) return b;
  if (!b) return a;
  if (before(b, a)) {
    adopt(b, a);
    return b;
  }
  adopt(a, b);
  return a;
}

static mw_node *detach_first(mw_node **siblings) {
  mw_node *node = *siblings;
  if (!node) return NULL;
  *siblings = node->next;
  node->next = node->prev = NULL;
  return node;
}

/* Pairs from left to right, then melds the pairs from right to left. */
static mw_node *meld_siblings(mw_node *siblings, mw_before *before) {
  mw_node *pairs = NULL, *top = NULL;
  while (siblings) {
    mw_node *first = detach_first(&siblings);
    mw_node *pair = meld(first, detach_first(&siblings), before);
    pair->next = pairs;
    pairs = pair;
  }
  while (pairs) top = meld(top, detach_first(&pairs), before);
  return top;
}

void mw_heap_push(mw_heap *heap, mw_node *node, mw_before *before) {
  *node = (mw_node){0};
  if (heap->newest && !before(node, heap->newest))
    adopt(heap->newest, node);
  else
    heap->top = meld(heap->top, node, before);
  heap->newest = node;
}

void mw_heap_remove(mw_heap *heap, mw_node *node, mw_before *before) {
  if (heap->newest == node) heap->newest = NULL;
  if (heap->top == node) {
    heap->top = NULL;
  } else {
    *(node->prev->child == node ? &node->prev->child : &node->prev->next) = node->next;
    if (node->next) node->next->prev = node->prev;
  }
  heap->top = meld(heap->top, meld_siblings(node->child, before), before);
}

mw_node *mw_heap_walk(const mw_node *node) {
  if (node->child) return node->child;
  while (node && !node->next) {
    while (node->prev && node->prev->child != node) node = node->prev;
    node = node->prev;
  }
  return node ? node->next : NULL;
}
