/* A blob is immutable bytes, shared between threads and pools by counting references. Its bytes
 * may refer by position to other blobs, its needs, which it keeps alive.
 *
 * A pin keeps the memory but does not count as a use. It lets a holder ask later whether anybody
 * still wants the blob, so the last user need not know whom to tell. */
#ifndef MW_BASE_BLOB_H
#define MW_BASE_BLOB_H

#include <stdatomic.h>

#include "base/bytes.h"

typedef struct mw_blob mw_blob;

typedef struct {
  mw_blob *const *blobs;
  size_t count;
} mw_needs;

#define MW_NO_NEEDS ((mw_needs){NULL, 0})

struct mw_blob {
  atomic_uint users;
  atomic_uint pins; /* all users together hold one */
  uint64_t id;      /* unique in this process, never 0 */
  mw_blob *next_unused;
  size_t size, need_count;
  bool stays;       /* it is the anchor, or needs that however indirectly */
  mw_blob *needs[]; /* then the bytes */
};

/* Returns a blob with one user, or NULL when memory runs out. */
mw_blob *mw_blob_new(mw_slice bytes, mw_needs needs);
/* The empty blob that is needed by whatever makes sense only in this process. */
mw_blob *mw_blob_anchor(void);
/* Accepts NULL. */
void mw_blob_release(mw_blob *blob);
void mw_blob_unpin(mw_blob *blob);
/* About what a blob of this size costs, with what its holders keep on its account. */
static inline size_t mw_blob_weight(size_t size) { return size + 1024; }
/* The weight of all blobs of this process. */
size_t mw_blob_total(void);
bool mw_blob_equals(const mw_blob *blob, mw_slice bytes, mw_needs needs);

/* Accepts NULL. */
static inline mw_blob *mw_blob_retain(mw_blob *blob) {
  if (blob) atomic_fetch_add_explicit(&blob->users, 1, memory_order_relaxed);
  return blob;
}

/* For the holder of a pin: retains the blob, unless it is no longer in use. */
static inline bool mw_blob_revive(mw_blob *blob) {
  unsigned users = atomic_load(&blob->users);
  while (users > 0 && !atomic_compare_exchange_weak(&blob->users, &users, users + 1)) continue;
  return users > 0;
}

/* Makes `*place` a user of `blob`, and no longer of what it held. */
static inline void mw_blob_assign(mw_blob **place, mw_blob *blob) {
  mw_blob *old = *place;
  *place = mw_blob_retain(blob);
  mw_blob_release(old);
}

static inline void mw_blob_pin(mw_blob *blob) { atomic_fetch_add(&blob->pins, 1); }

static inline bool mw_blob_in_use(const mw_blob *blob) { return atomic_load(&blob->users) > 0; }

static inline mw_slice mw_blob_bytes(const mw_blob *blob) {
  return (mw_slice){(const uint8_t *)(blob->needs + blob->need_count), blob->size};
}

static inline mw_needs mw_blob_needs(const mw_blob *blob) {
  return (mw_needs){blob->needs, blob->need_count};
}

/* Views a buffer of pointers to blobs as needs. */
static inline mw_needs mw_needs_in(const mw_buf *buf) {
  return (mw_needs){(mw_blob *const *)(void *)buf->data, buf->size / sizeof(mw_blob *)};
}

#endif
