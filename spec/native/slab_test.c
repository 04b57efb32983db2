/* A slab against a list: live objects never overlap, and its pages go when they are empty. */
#include <string.h>

#include "base/slab.h"
#include "harness.h"

static const char *const CASES[] = {"an object given back among others", NULL};

enum { PLACES = 1000, STEPS = 20000, LARGEST = 400 };

static void give(mw_slab *slab, uint8_t **objects, size_t place, size_t size) {
  for (size_t i = 0; i < size; i++) CHECK(objects[place][i] == (uint8_t)place);
  mw_slab_give(slab, objects[place]);
  objects[place] = NULL;
}

static void run(void) {
  uint8_t *objects[PLACES] = {NULL};
  size_t size = 1 + below(LARGEST);
  mw_slab slab;
  mw_slab_init(&slab, size);
  for (int step = 0; step < STEPS; step++) {
    size_t place = below(PLACES);
    if (objects[place]) {
      SEEN("an object given back among others");
      give(&slab, objects, place, size);
    } else {
      objects[place] = mw_slab_take(&slab);
      CHECK(objects[place] && (uintptr_t)objects[place] % sizeof(void *) == 0);
      memset(objects[place], (uint8_t)place, size);
    }
  }
  for (size_t place = 0; place < PLACES; place++)
    if (objects[place]) give(&slab, objects, place, size);
  CHECK(slab.roomy.next->next->next == &slab.roomy || slab.roomy.next == slab.roomy.prev);
  mw_slab_free(&slab);
}

int main(int argc, char **argv) { return run_suite(argc, argv, (suite){run, 50, CASES}); }
