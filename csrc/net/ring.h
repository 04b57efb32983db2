/* A queue of frames in memory that one writer and one reader share. A frame counts only once the
 * writer has moved `head` past it, so one that dies in the middle leaves nothing half written.
 * Each end keeps its own position to itself, and checks all that the other has stored.
 *
 *   record = size:u32 note:u32 bytes, padded to 8 | MW_RING_WRAP:u32, and on from the start
 */
#ifndef MW_NET_RING_H
#define MW_NET_RING_H

#include <stdatomic.h>

#include "base/bytes.h"

#define MW_RING_WRAP UINT32_MAX
enum { MW_RING_RECORD = 8, MW_CACHE_LINE = 64 };

/* These count bytes from the beginning. All zeros is empty. */
typedef struct {
  _Alignas(MW_CACHE_LINE) _Atomic uint64_t head;
  _Alignas(MW_CACHE_LINE) _Atomic uint64_t tail;
} mw_ring_marks;

/* One end's view. It starts with the first three set, and the rest zero. */
typedef struct {
  mw_ring_marks *marks;
  uint8_t *bytes;
  size_t size;     /* a multiple of 8, and at least two of the largest record */
  uint64_t own;    /* this end's mark */
  uint64_t other;  /* the other's, as last read */
  size_t offset;   /* of `own` in the bytes */
  bool is_spoiled; /* the writer has stored nonsense, and is no longer read */
} mw_ring;

/* Writes the two parts as one frame. False if there is no room at present. */
bool mw_ring_put(mw_ring *ring, uint32_t note, mw_slice first, mw_slice second);
/* For a writer: whether the reader has freed anything since a put was refused. */
static inline bool mw_ring_has_drained(const mw_ring *ring) {
  return atomic_load(&ring->marks->tail) != ring->other;
}

/* False if there is no frame. Otherwise it stays in place until `mw_ring_free`. */
bool mw_ring_take(mw_ring *ring, uint32_t *note, mw_slice *frame);
/* Gives the room of all that has been taken back to the writer. */
static inline void mw_ring_free(mw_ring *ring) { atomic_store(&ring->marks->tail, ring->own); }
static inline bool mw_ring_has_frame(const mw_ring *ring) {
  return atomic_load(&ring->marks->head) != ring->own && !ring->is_spoiled;
}

#endif
