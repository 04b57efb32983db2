/* What a checkpoint file holds: where its results are, its latest bounds, and its snapshot. */
#ifndef MW_STORE_CONTENTS_H
#define MW_STORE_CONTENTS_H

#include "base/map.h"
#include "store/record.h"

typedef struct {
  uint64_t offset; /* 0 once it has been taken */
  uint64_t hash;   /* of its key */
  uint64_t sum;    /* its record's checksum */
  size_t next;     /* 1 + the index of the next with this hash, or 0 */
} mw_stored;

typedef struct {
  mw_store_kind kind; /* 0 for a new file */
  bool is_new;        /* the journal has started it afresh */
  mw_source source;
  mw_soundness soundness;
  mw_buf results; /* mw_stored, in the file's order */
  mw_map first;   /* hash to 1 + the index of a result */
  mw_map sums;    /* of the first `summed` results; made when it is first needed */
  size_t summed;
  uint64_t result_bytes;
  size_t discarded; /* results that came after damage, which may have held a bound */
  mw_buf bounds;    /* as slices, the payload of each name's last record, oldest first */
  mw_buf snapshot;
} mw_contents;

/* NULL on success, and otherwise why not. It must be freed either way, and does not own `fd`. */
const char *mw_contents_read(mw_contents *contents, int fd, uint64_t size);
void mw_contents_free(mw_contents *contents);
/* Whether it has had a result whose whole record is this. Without memory it says so too. */
bool mw_contents_has(mw_contents *contents, mw_slice record);
/* Takes in the results that were appended from `offset` to `size`. */
void mw_contents_extend(mw_contents *contents, uint64_t offset, uint64_t size);
/* Gives the oldest result with this key, and will not give it again. It lasts until the next. */
bool mw_contents_take(mw_contents *contents, const mw_key *key, mw_slice *results);

static inline size_t mw_contents_count(const mw_contents *contents) {
  return contents->results.size / sizeof(mw_stored);
}

static inline mw_stored *mw_contents_result(const mw_contents *contents, size_t index) {
  return (mw_stored *)(void *)contents->results.data + index;
}

#endif
