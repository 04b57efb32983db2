/* The master's index of a manager's cache, which holds answers to requests by their content. The
 * cache is a ring: the newest answer replaces the oldest. */
#ifndef MW_ENGINE_SHELF_H
#define MW_ENGINE_SHELF_H

#include "base/bytes.h"
#include "base/map.h"

typedef struct {
  uint64_t halves[2];
} mw_shelf_key;

/* All zeros is a cache that takes nothing. */
typedef struct {
  uint64_t capacity;
  uint64_t end;             /* positions go on counting when the ring wraps */
  mw_map positions, checks; /* both by a key's first half */
  size_t count_kept;        /* after the last sweep */
} mw_shelf;

/* Takes no lock, and may take long. */
mw_shelf_key mw_shelf_key_of(mw_slice answer);
bool mw_shelf_suits(const mw_shelf *shelf, size_t size);
/* The offset of an answer that suits. Appends an MW_SHELVE to `out` unless it is there already. */
uint64_t mw_shelf_place(mw_shelf *shelf, mw_shelf_key key, mw_slice answer, mw_buf *out);
void mw_shelf_free(mw_shelf *shelf);

#endif
