/* A hash map from non-zero 64-bit keys to numbers or pointers. All zeros is an empty map. */
#ifndef MW_BASE_MAP_H
#define MW_BASE_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
  uint64_t key; /* 0 in a free slot */
  union {
    void *pointer;
    uint64_t number;
  };
} mw_slot;

typedef struct {
  mw_slot *slots;
  size_t count, capacity;
} mw_map;

/* Visits each used slot as `name`. The body must not add or remove keys. */
#define MW_EACH_SLOT(name, map)                                                                    \
  for (mw_slot *name = mw_map_next(map, NULL); name; name = mw_map_next(map, name))

/* Spreads every bit of `value` over the result, one to one (the finalizer of SplitMix64). */
static inline uint64_t mw_mix(uint64_t value) {
  value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9U;
  value = (value ^ (value >> 27)) * 0x94d049bb133111ebU;
  return value ^ (value >> 31);
}

mw_slot *mw_map_find(const mw_map *map, uint64_t key);
/* The key's pointer, or NULL. */
void *mw_map_get(const mw_map *map, uint64_t key);
/* The key's slot, added with a value of zero if it is new. NULL when memory runs out. */
mw_slot *mw_map_add(mw_map *map, uint64_t key);
bool mw_map_set(mw_map *map, uint64_t key, void *pointer);
void mw_map_remove(mw_map *map, uint64_t key);
/* Removes the slots for which `unwanted` is true. It may be asked twice about one that stays. */
void mw_map_sweep(mw_map *map, bool (*unwanted)(void *context, mw_slot *slot), void *context);
mw_slot *mw_map_next(const mw_map *map, const mw_slot *after);
void mw_map_clear(mw_map *map);
void mw_map_free(mw_map *map);

#endif
