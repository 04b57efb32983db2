/* Taking the results that lingering workers finished for an earlier master of this run. */
#include <math.h>

#include "engine/remote.h"

/* A search of the open tasks is followed by a pause this many times as long. */
enum { PAUSE_FACTOR = 10 };

/* Leaves `in` at the results. */
static bool has_bounds(const mw_master *m, mw_reader *in, bool takes_them) {
  for (uint64_t count = mw_get_varint(in); count > 0 && !in->failed; count--) {
    mw_bound *bound = mw_bounds_find(m, mw_get_slice(in));
    mw_reader state = mw_read(mw_get_slice(in));
    if (!bound) return false;
    if (takes_them && mw_bound_take_state(bound, &state, false)) bound->publish(bound);
    in->failed |= state.failed;
  }
  return !in->failed;
}

/* A result may owe something to a bound, so it waits until the program has made that bound again.
 */
static bool adopt(mw_master *m, mw_slice salvage) {
  mw_reader look = mw_read(salvage), in = look;
  if (!has_bounds(m, &look, false)) return false;
  if (has_bounds(m, &in, true) && mw_checkpoint_adopt(m, mw_get_rest(&in)) > 0)
    m->listener->reuse_wanted = true;
  return true;
}

void mw_salvage_take(mw_master *m, mw_reader *in) {
  mw_listener *l = m->listener;
  uint64_t run = mw_get_fixed(in, 8), life = mw_get_fixed(in, 8);
  mw_slice salvage = mw_get_rest(in);
  if (m->closed || run == 0 || run != l->settings.run || life == l->life) return;
  if (!adopt(m, salvage)) mw_put_slice(&l->salvage, salvage);
  if (l->salvage.failed) mw_buf_free(&l->salvage);
}

static void try_again(mw_master *m) {
  mw_listener *l = m->listener;
  mw_buf waiting = {0};
  for (mw_reader in = mw_read(mw_buf_slice(&l->salvage)); mw_left(&in) > 0;) {
    mw_slice salvage = mw_get_slice(&in);
    if (!adopt(m, salvage)) mw_put_slice(&waiting, salvage);
  }
  if (waiting.failed) mw_buf_free(&waiting);
  mw_buf_free(&l->salvage);
  l->salvage = waiting;
}

double mw_salvage_review(mw_master *m) {
  mw_listener *l = m->listener;
  if (!l) return INFINITY;
  if (l->salvage.size > 0 && l->salvage_tried != m->bound_resets) try_again(m);
  l->salvage_tried = m->bound_resets;
  if (!l->reuse_wanted) return INFINITY;
  if (m->now < l->reuse_at) return l->reuse_at;
  double start = mw_clock();
  mw_checkpoint_reuse(m);
  l->reuse_wanted = false;
  l->reuse_at = start + PAUSE_FACTOR * (mw_clock() - start);
  return INFINITY;
}
