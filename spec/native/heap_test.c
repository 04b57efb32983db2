/* The heap against a plain array. */
#include "base/heap.h"
#include "base/list.h"
#include "harness.h"

static const char *const CASES[] = {"the top removed", "the newest removed", "another removed",
                                    NULL};

enum { ITEMS = 100, STEPS = 600 };

typedef struct {
  mw_node node;
  unsigned key, walked_at;
  bool member;
} item;

static uint64_t comparisons;

static item *item_at(const mw_node *node) { return MW_OWNER(node, item, node); }

static bool before(const mw_node *a, const mw_node *b) {
  comparisons++;
  return item_at(a)->key < item_at(b)->key;
}

static void compare(const mw_heap *heap, const item items[ITEMS], unsigned step) {
  for (const mw_node *node = heap->top; node; node = mw_heap_walk(node)) {
    CHECK(item_at(node)->member && item_at(node)->walked_at != step);
    item_at(node)->walked_at = step;
  }
  for (const item *each = items; each < items + ITEMS; each++)
    CHECK(!each->member || (each->walked_at == step && item_at(heap->top)->key <= each->key));
}

static void remove_item(mw_heap *heap, item *chosen) {
  if (&chosen->node == heap->top)
    SEEN("the top removed");
  else if (&chosen->node == heap->newest)
    SEEN("the newest removed");
  else
    SEEN("another removed");
  mw_heap_remove(heap, &chosen->node, before);
  chosen->member = false;
}

static void mix_operations(void) {
  item items[ITEMS] = {0};
  mw_heap heap = {0};
  unsigned keys = 1 + below(300), drift = below(2);
  double popping = between(0, 0.5);
  for (unsigned step = 1; step <= STEPS; step++) {
    item *chosen = heap.top && chance(popping) ? item_at(heap.top) : &items[below(ITEMS)];
    if (chosen->member) {
      remove_item(&heap, chosen);
    } else {
      chosen->key = below(keys) + drift * step;
      chosen->member = true;
      mw_heap_push(&heap, &chosen->node, before);
    }
    compare(&heap, items, step);
  }
}

static void first_in_first_out_costs_one_comparison(void) {
  item items[ITEMS];
  mw_heap heap = {0};
  comparisons = 0;
  for (unsigned i = 0; i < ITEMS; i++) {
    items[i].key = i;
    mw_heap_push(&heap, &items[i].node, before);
  }
  for (unsigned i = 0; i < ITEMS; i++) {
    CHECK(heap.top == &items[i].node);
    mw_heap_remove(&heap, heap.top, before);
  }
  CHECK(!heap.top && comparisons <= ITEMS);
}

static void run(void) {
  mix_operations();
  first_in_first_out_costs_one_comparison();
}

int main(int argc, char **argv) { return run_suite(argc, argv, (suite){run, 300, CASES}); }
