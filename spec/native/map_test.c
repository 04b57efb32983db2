/* The map against a plain array. */
#include "base/map.h"
#include "harness.h"

static const char *const CASES[] = {"a key added", "a key added again", "a key removed",
                                    "a key swept", "a map cleared",     "a run that wraps round",
                                    NULL};

enum { MOST_KEYS = 200, STEPS = 600 };

/* A key that is present maps to the address of its entry. */
typedef struct {
  uint64_t key;
  bool present, doomed;
} entry;

static void compare(const mw_map *map, const entry *entries, size_t count) {
  size_t present = 0, visited = 0;
  for (const entry *e = entries; e < entries + count; e++) {
    CHECK(mw_map_get(map, e->key) == (e->present ? e : NULL));
    CHECK((mw_map_find(map, e->key) != NULL) == e->present);
    present += e->present;
  }
  MW_EACH_SLOT(slot, map) {
    const entry *e = slot->pointer;
    CHECK(e->present && e->key == slot->key);
    visited++;
  }
  CHECK(map->count == present && visited == present && !mw_map_find(map, 0));
  if (present > 0 && map->slots[0].key && map->slots[map->capacity - 1].key)
    SEEN("a run that wraps round");
}

static void add(mw_map *map, entry *e) {
  if (e->present)
    SEEN("a key added again");
  else
    SEEN("a key added");
  if (chance(0.5)) {
    const mw_slot *slot = mw_map_add(map, e->key);
    CHECK(slot && slot->key == e->key && (e->present ? slot->pointer == e : slot->number == 0));
  }
  CHECK(mw_map_set(map, e->key, e));
  e->present = true;
}

/* Its callers free what they sweep, so it must not be asked twice about a slot that goes. */
static bool is_doomed(void *context, mw_slot *slot) {
  (void)context;
  entry *e = slot->pointer;
  CHECK(e->present);
  if (e->doomed) SEEN("a key swept");
  e->present = !e->doomed;
  return e->doomed;
}

static void sweep(mw_map *map, entry *entries, size_t count) {
  double share = between(0, 1);
  for (size_t i = 0; i < count; i++) entries[i].doomed = chance(share);
  mw_map_sweep(map, is_doomed, NULL);
  for (size_t i = 0; i < count; i++) CHECK(!entries[i].doomed || !entries[i].present);
}

static void run(void) {
  static const unsigned counts[] = {8, 32, MOST_KEYS}, shifts[] = {0, 4, 32, 56};
  entry entries[MOST_KEYS];
  size_t count = PICK(counts);
  unsigned shift = PICK(shifts);
  bool scattered = chance(0.5);
  for (size_t i = 0; i < count; i++)
    entries[i] = (entry){.key = scattered ? random_bits() | 1 : (uint64_t)(i + 1) << shift};
  mw_map map = {0};
  double adding = between(0.4, 0.9);
  for (int step = 0; step < STEPS; step++) {
    entry *e = &entries[below(count)];
    if (chance(0.01)) {
      sweep(&map, entries, count);
    } else if (chance(0.003)) {
      SEEN("a map cleared");
      mw_map_clear(&map);
      for (size_t i = 0; i < count; i++) entries[i].present = false;
    } else if (chance(adding)) {
      add(&map, e);
    } else {
      if (e->present) SEEN("a key removed");
      mw_map_remove(&map, e->key);
      e->present = false;
    }
    compare(&map, entries, count);
  }
  mw_map_free(&map);
}

int main(int argc, char **argv) { return run_suite(argc, argv, (suite){run, 300, CASES}); }
