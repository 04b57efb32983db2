#include "engine/pantry.h"

mw_blob *mw_pantry_find(const mw_map *pantry, mw_reader *in) {
  uint64_t id = mw_get_varint(in);
  return id ? mw_map_get(pantry, id) : NULL;
}

bool mw_pantry_read_needs(const mw_map *pantry, mw_reader *in, mw_buf *needs) {
  for (uint64_t left = mw_get_varint(in); left > 0; left--) {
    mw_blob *need = mw_pantry_find(pantry, in);
    if (!need) return false;
    mw_put(needs, &need, sizeof(mw_blob *));
  }
  return !needs->failed && !in->failed;
}

mw_blob *mw_pantry_read_blob(const mw_map *pantry, mw_reader *in) {
  mw_buf needs = {0};
  mw_blob *blob = NULL;
  if (mw_pantry_read_needs(pantry, in, &needs))
    blob = mw_blob_new(mw_get_rest(in), mw_needs_in(&needs));
  mw_buf_free(&needs);
  return blob;
}

bool mw_pantry_put(mw_map *pantry, uint64_t id, mw_blob *blob) {
  mw_slot *slot = blob && id ? mw_map_add(pantry, id) : NULL;
  mw_blob_release(slot ? slot->pointer : blob);
  if (slot) slot->pointer = blob;
  return slot != NULL;
}

void mw_pantry_drop(mw_map *pantry, uint64_t id) {
  mw_blob *blob = id ? mw_map_get(pantry, id) : NULL;
  if (blob) mw_map_remove(pantry, id);
  mw_blob_release(blob);
}

void mw_pantry_clear(mw_map *pantry) {
  MW_EACH_SLOT(slot, pantry) mw_blob_release(slot->pointer);
  mw_map_free(pantry);
}
