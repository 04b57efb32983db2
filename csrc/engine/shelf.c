#include "engine/shelf.h"

#include <sodium.h>

#include "engine/uplink.h"

enum { WORTH_SHELVING = 512, LEAST_GROWTH = 1024 };

mw_shelf_key mw_shelf_key_of(mw_slice answer) {
  mw_shelf_key key;
  crypto_generichash((uint8_t *)key.halves, sizeof key.halves, answer.data, answer.size, NULL, 0);
  key.halves[0] |= 1;
  return key;
}

bool mw_shelf_suits(const mw_shelf *shelf, size_t size) {
  return size >= WORTH_SHELVING && size <= shelf->capacity;
}

static bool is_overwritten(void *context, mw_slot *position) {
  const mw_shelf *shelf = context;
  return shelf->end - position->number > shelf->capacity;
}

static bool has_no_position(void *context, mw_slot *check) {
  return !mw_map_find(&((const mw_shelf *)context)->positions, check->key);
}

/* Without memory the answer is only not found again. */
static void note(mw_shelf *shelf, mw_shelf_key key, uint64_t position) {
  mw_slot *check = mw_map_add(&shelf->checks, key.halves[0]);
  mw_slot *slot = check ? mw_map_add(&shelf->positions, key.halves[0]) : NULL;
  if (!slot) return;
  check->number = key.halves[1];
  slot->number = position;
  if (shelf->positions.count < 2 * shelf->count_kept + LEAST_GROWTH) return;
  mw_map_sweep(&shelf->positions, is_overwritten, shelf);
  mw_map_sweep(&shelf->checks, has_no_position, shelf);
  shelf->count_kept = shelf->positions.count;
}

uint64_t mw_shelf_place(mw_shelf *shelf, mw_shelf_key key, mw_slice answer, mw_buf *out) {
  mw_slot *found = mw_map_find(&shelf->positions, key.halves[0]);
  if (found && !is_overwritten(shelf, found) &&
      mw_map_find(&shelf->checks, key.halves[0])->number == key.halves[1])
    return found->number % shelf->capacity;
  uint64_t left = shelf->capacity - shelf->end % shelf->capacity;
  uint64_t position = shelf->end + (answer.size > left ? left : 0);
  shelf->end = position + answer.size;
  note(shelf, key, position);
  size_t mark = mw_uplink_begin(out, MW_SHELVE);
  mw_put_varint(out, position % shelf->capacity);
  mw_put(out, answer.data, answer.size);
  mw_message_end(out, mark);
  return position % shelf->capacity;
}

void mw_shelf_free(mw_shelf *shelf) {
  mw_map_free(&shelf->positions);
  mw_map_free(&shelf->checks);
  *shelf = (mw_shelf){0};
}
