#include "base/blob.h"

#include <stdlib.h>

#include "base/memory.h"

static _Atomic uint64_t last_id;
static atomic_size_t total;

size_t mw_blob_total(void) { return atomic_load_explicit(&total, memory_order_relaxed); }

mw_blob *mw_blob_new(mw_slice bytes, mw_needs needs) {
  mw_blob *blob = mw_malloc(sizeof *blob + needs.count * sizeof(mw_blob *) + bytes.size);
  if (!blob) return NULL;
  atomic_init(&blob->users, 1);
  atomic_init(&blob->pins, 1);
  blob->id = atomic_fetch_add_explicit(&last_id, 1, memory_order_relaxed) + 1;
  atomic_fetch_add_explicit(&total, mw_blob_weight(bytes.size), memory_order_relaxed);
  blob->size = bytes.size;
  blob->need_count = needs.count;
  blob->stays = false;
  for (size_t i = 0; i < needs.count; i++) {
    blob->needs[i] = mw_blob_retain(needs.blobs[i]);
    blob->stays |= needs.blobs[i]->stays;
  }
  if (bytes.size) memcpy(blob->needs + needs.count, bytes.data, bytes.size);
  return blob;
}

mw_blob *mw_blob_anchor(void) {
  static mw_blob anchor = {.users = 1, .pins = 1, .id = INT64_MAX, .stays = true};
  return &anchor;
}

void mw_blob_unpin(mw_blob *blob) {
  if (atomic_fetch_sub(&blob->pins, 1) != 1) return;
  atomic_fetch_sub_explicit(&total, mw_blob_weight(blob->size), memory_order_relaxed);
  free(blob);
}

static void drop_user(mw_blob *blob, mw_blob **unused) {
  if (atomic_fetch_sub(&blob->users, 1) != 1) return;
  blob->next_unused = *unused;
  *unused = blob;
}

/* A loop, since a chain of needs can be longer than the stack is deep. */
void mw_blob_release(mw_blob *blob) {
  mw_blob *unused = NULL;
  if (blob) drop_user(blob, &unused);
  while ((blob = unused)) {
    unused = blob->next_unused;
    for (size_t i = 0; i < blob->need_count; i++) drop_user(blob->needs[i], &unused);
    mw_blob_unpin(blob);
  }
}

bool mw_blob_equals(const mw_blob *blob, mw_slice bytes, mw_needs needs) {
  if (blob->size != bytes.size || blob->need_count != needs.count) return false;
  for (size_t i = 0; i < needs.count; i++)
    if (blob->needs[i] != needs.blobs[i]) return false;
  return bytes.size == 0 || memcmp(mw_blob_bytes(blob).data, bytes.data, bytes.size) == 0;
}
