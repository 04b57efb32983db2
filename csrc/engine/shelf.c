#include "engine/shelf.h"

mw_blob *mw_read_shelved(const mw_map *shelf, mw_reader *in) {
  uint64_t id = mw_get_varint(in);
  return id ? mw_map_get(shelf, id) : NULL;
}

bool mw_read_shelved_needs(const mw_map *shelf, mw_reader *in, mw_buf *needs) {
  for (uint64_t left = mw_get_varint(in); left > 0; left--) {
    mw_blob *need = mw_read_shelved(shelf, in);
    if (!need) return false;
    mw_put(needs, &need, sizeof(mw_blob *));
  }
  return !needs->failed && !in->failed;
}

mw_blob *mw_read_blob(const mw_map *shelf, mw_reader *in) {
  mw_buf needs = {0};
  mw_blob *blob = NULL;
  if (mw_read_shelved_needs(shelf, in, &needs))
    blob = mw_blob_new(mw_get_rest(in), mw_needs_in(&needs));
  mw_buf_free(&needs);
  return blob;
}

bool mw_shelve_blob(mw_map *shelf, uint64_t id, mw_blob *blob) {
  mw_slot *slot = blob && id ? mw_map_add(shelf, id) : NULL;
  mw_blob_release(slot ? slot->pointer : blob);
  if (slot) slot->pointer = blob;
  return slot != NULL;
}

void mw_unshelve_blob(mw_map *shelf, uint64_t id) {
  mw_blob *blob = id ? mw_map_get(shelf, id) : NULL;
  if (blob) mw_map_remove(shelf, id);
  mw_blob_release(blob);
}

void mw_clear_shelf(mw_map *shelf) {
  MW_EACH_SLOT(slot, shelf) mw_blob_release(slot->pointer);
  mw_map_free(shelf);
}
