#include "base/map.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

/* Linear probing in a table that is at most half full. */
enum { SMALLEST = 16, LARGEST_KEPT = 64 };

static size_t home(const mw_map *map, uint64_t key) {
  return (size_t)((key * 0x9e3779b97f4a7c15U) >> 32) & (map->capacity - 1);
}

static mw_slot *probe(const mw_map *map, uint64_t key) {
  size_t i = home(map, key);
  while (map->slots[i].key && map->slots[i].key != key) i = (i + 1) & (map->capacity - 1);
  return &map->slots[i];
}

static bool grow(mw_map *map) {
  size_t capacity = map->capacity ? map->capacity * 4 : SMALLEST;
  mw_map larger = {mw_calloc(capacity, sizeof(mw_slot)), map->count, capacity};
  if (!larger.slots) return false;
  for (size_t i = 0; i < map->capacity; i++)
    if (map->slots[i].key) *probe(&larger, map->slots[i].key) = map->slots[i];
  free(map->slots);
  *map = larger;
  return true;
}

mw_slot *mw_map_find(const mw_map *map, uint64_t key) {
  if (map->count == 0) return NULL;
  mw_slot *slot = probe(map, key);
  return slot->key ? slot : NULL;
}

void *mw_map_get(const mw_map *map, uint64_t key) {
  mw_slot *slot = mw_map_find(map, key);
  return slot ? slot->pointer : NULL;
}

mw_slot *mw_map_add(mw_map *map, uint64_t key) {
  if (map->count >= map->capacity / 2 && !grow(map)) return NULL;
  mw_slot *slot = probe(map, key);
  if (!slot->key) {
    slot->key = key;
    slot->number = 0;
    map->count++;
  }
  return slot;
}

bool mw_map_set(mw_map *map, uint64_t key, void *pointer) {
  mw_slot *slot = mw_map_add(map, key);
  if (slot) slot->pointer = pointer;
  return slot != NULL;
}

/* Later members of the run move back, so that no probe stops short at the gap. */
static void vacate(mw_map *map, size_t gap) {
  size_t mask = map->capacity - 1;
  for (size_t i = (gap + 1) & mask; map->slots[i].key; i = (i + 1) & mask) {
    if (((i - home(map, map->slots[i].key)) & mask) < ((i - gap) & mask)) continue;
    map->slots[gap] = map->slots[i];
    gap = i;
  }
  map->slots[gap].key = 0;
  map->count--;
}

void mw_map_remove(mw_map *map, uint64_t key) {
  mw_slot *slot = mw_map_find(map, key);
  if (slot) vacate(map, (size_t)(slot - map->slots));
}

void mw_map_sweep(mw_map *map, bool (*unwanted)(void *context, mw_slot *slot), void *context) {
  for (size_t i = 0; i < map->capacity; i++)
    while (map->slots[i].key && unwanted(context, &map->slots[i])) vacate(map, i);
}

mw_slot *mw_map_next(const mw_map *map, const mw_slot *after) {
  for (size_t i = after ? (size_t)(after - map->slots) + 1 : 0; i < map->capacity; i++)
    if (map->slots[i].key) return &map->slots[i];
  return NULL;
}

void mw_map_clear(mw_map *map) {
  if (map->capacity > LARGEST_KEPT) mw_map_free(map);
  if (map->count) memset(map->slots, 0, map->capacity * sizeof(mw_slot));
  map->count = 0;
}

void mw_map_free(mw_map *map) {
  free(map->slots);
  *map = (mw_map){0};
}
