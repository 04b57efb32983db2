#include "net/ring.h"

/* An empty ring starts over from here on, so that light traffic touches few pages. */
enum { EARLY_WRAP = 32 << 10 };

static size_t record_size(size_t bytes) { return MW_RING_RECORD + (bytes + 7) / 8 * 8; }

static void move(mw_ring *ring, size_t bytes) {
  ring->own += bytes;
  ring->offset += bytes;
  if (ring->offset == ring->size) ring->offset = 0;
}

static bool has_room(const mw_ring *ring, size_t bytes) {
  uint64_t used = ring->own - ring->other;
  return used <= ring->size && bytes <= ring->size - used;
}

bool mw_ring_put(mw_ring *ring, uint32_t note, mw_slice first, mw_slice second) {
  size_t size = first.size + second.size, record = record_size(size);
  size_t rest = ring->size - ring->offset;
  bool may_wrap = ring->offset >= EARLY_WRAP && record <= ring->offset;
  if (may_wrap || record > rest || !has_room(ring, record))
    ring->other = atomic_load(&ring->marks->tail);
  bool wraps = record > rest || (may_wrap && ring->other == ring->own);
  if (!has_room(ring, wraps ? rest + record : record)) return false;
  if (wraps) {
    mw_store_fixed(ring->bytes + ring->offset, MW_RING_WRAP, 4);
    move(ring, rest);
  }
  uint8_t *at = ring->bytes + ring->offset;
  mw_store_fixed(at, size | (uint64_t)note << 32, MW_RING_RECORD);
  if (first.size > 0) memcpy(at + MW_RING_RECORD, first.data, first.size);
  if (second.size > 0) memcpy(at + MW_RING_RECORD + first.size, second.data, second.size);
  move(ring, record);
  atomic_store(&ring->marks->head, ring->own);
  return true;
}

bool mw_ring_take(mw_ring *ring, uint32_t *note, mw_slice *frame) {
  if (ring->other == ring->own) ring->other = atomic_load(&ring->marks->head);
  while (ring->other != ring->own && !ring->is_spoiled) {
    const uint8_t *at = ring->bytes + ring->offset;
    uint64_t word = *(const volatile uint64_t *)(const void *)at, written = ring->other - ring->own;
    word = mw_load_fixed((const uint8_t *)&word, sizeof word);
    size_t size = (uint32_t)word, rest = ring->size - ring->offset;
    size_t record = size == MW_RING_WRAP ? rest : record_size(size < rest ? size : rest);
    ring->is_spoiled = written > ring->size || record > written || record > rest;
    if (ring->is_spoiled) break;
    move(ring, record);
    if (size == MW_RING_WRAP) continue;
    *note = (uint32_t)(word >> 32);
    *frame = (mw_slice){at + MW_RING_RECORD, size};
    return true;
  }
  return false;
}
