#include "engine/bound.h"

#include <stdlib.h>

#include "base/memory.h"

static void set(mw_bound *bound, mw_number value, mw_blob *witness) {
  bound->value = value;
  mw_blob_assign(&bound->witness, witness);
  bound->version++;
}

mw_number mw_bound_read(mw_bound *bound, mw_blob **witness) {
  mw_duty_lock(bound->duty);
  mw_number value = bound->value;
  if (witness) *witness = mw_blob_retain(bound->witness);
  mw_duty_unlock(bound->duty);
  return value;
}

bool mw_bound_offer(mw_bound *bound, mw_number value, mw_blob *witness) {
  mw_duty_lock(bound->duty);
  bool better = mw_bound_is_better(bound, value, bound->value);
  if (better) {
    set(bound, value, witness);
    bound->publish(bound);
  }
  mw_duty_hand_over(bound->duty);
  return better;
}

void mw_bound_put_state(mw_buf *out, const mw_bound *bound) {
  mw_put_byte(out, bound->value.is_integer);
  mw_put_fixed(out, bound->value.bits, 8);
  if (bound->witness) mw_put(out, mw_blob_bytes(bound->witness).data, bound->witness->size);
}

bool mw_bound_take_state(mw_bound *bound, mw_reader *in, bool forced) {
  mw_number value = {.is_integer = mw_get_byte(in)};
  value.bits = mw_get_fixed(in, 8);
  if (in->failed || !(forced || mw_bound_is_better(bound, value, bound->value))) return false;
  mw_slice bytes = mw_get(in, mw_left(in));
  mw_blob *witness = bytes.size > 0 ? mw_blob_new(bytes, MW_NO_NEEDS) : NULL;
  in->failed = bytes.size > 0 && !witness;
  if (!in->failed) set(bound, value, witness);
  mw_blob_release(witness);
  return !in->failed;
}

static void free_bound(mw_bound *bound) {
  mw_blob_release(bound->witness);
  mw_blob_release(bound->name);
  free(bound);
}

static bool update(mw_bound *bound, mw_reader *in) {
  uint64_t generation = mw_get_varint(in);
  if (generation < bound->generation) return true;
  bool maximizes = mw_get_byte(in), is_reset = generation > bound->generation;
  mw_slice name = mw_get_slice(in);
  if (bound->generation == 0) bound->maximizes = maximizes;
  if (is_reset) {
    mw_blob *copy = mw_blob_new(name, MW_NO_NEEDS);
    if (!copy) return false;
    mw_blob_release(bound->name);
    bound->name = copy;
    bound->generation = generation;
  }
  mw_bound_take_state(bound, in, is_reset);
  return bound->name && !in->failed;
}

mw_bound *mw_bound_follow(mw_map *copies, mw_reader *in) {
  uint64_t id = mw_get_varint(in);
  mw_bound *bound = id ? mw_map_get(copies, id) : NULL;
  if (bound) return update(bound, in) ? bound : NULL;
  bound = id ? mw_calloc(1, sizeof *bound) : NULL;
  if (!bound) return NULL;
  bound->id = id;
  if (update(bound, in) && mw_map_set(copies, id, bound)) return bound;
  free_bound(bound);
  return NULL;
}

void mw_bound_free_all(mw_map *bounds) {
  MW_EACH_SLOT(slot, bounds) free_bound(slot->pointer);
  mw_map_free(bounds);
}
