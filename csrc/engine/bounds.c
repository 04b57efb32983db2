/* The master's bounds: taking in offers, and passing improvements on. */
#include <sodium.h>
#include <stdlib.h>

#include "base/memory.h"
#include "engine/inside.h"

/* The checkpoint has it before any worker does, and so before any result that it helps to prune. */
static void publish(mw_bound *bound) {
  mw_master *m = MW_OWNER(bound->duty, mw_master, duty);
  bound->changed_at = ++m->bound_changes;
  mw_checkpoint_bound(m, bound);
}

mw_bound *mw_master_add_bound(mw_master *m, bool maximizes) {
  mw_bound *bound = mw_calloc(1, sizeof *bound);
  if (!bound) return NULL;
  while (bound->id == 0) randombytes_buf(&bound->id, sizeof bound->id);
  bound->maximizes = maximizes;
  bound->duty = &m->duty;
  bound->publish = publish;
  mw_duty_lock(&m->duty);
  bool added = mw_map_set(&m->bounds, bound->id, bound);
  mw_duty_unlock(&m->duty);
  if (!added) free(bound);
  return added ? bound : NULL;
}

bool mw_master_reset_bound(mw_bound *bound, mw_slice name, mw_slice state, bool is_new) {
  mw_master *m = MW_OWNER(bound->duty, mw_master, duty);
  mw_blob *copy = mw_blob_new(name, MW_NO_NEEDS);
  mw_reader in = mw_read(state);
  mw_duty_lock(&m->duty);
  bool reset = copy && mw_bound_take_state(bound, &in, true);
  if (reset) {
    mw_blob_assign(&bound->name, copy);
    bound->generation++;
    m->bound_resets++;
    bound->changed_at = ++m->bound_changes;
    if (is_new) mw_checkpoint_bound(m, bound);
    MW_EACH(p, &m->peers, mw_peer, link) mw_bounds_update(m, p);
  }
  mw_master_unlock(m);
  mw_blob_release(copy);
  return reset;
}

void mw_bounds_update(const mw_master *m, mw_peer *p) {
  if (!p->greeted || p->bound_changes == m->bound_changes) return;
  mw_buf *out = &p->wire.out;
  MW_EACH_SLOT(slot, &m->bounds) {
    const mw_bound *bound = slot->pointer;
    if (bound->changed_at <= p->bound_changes) continue;
    size_t mark = mw_message_begin(out, MW_BOUND);
    mw_put_varint(out, bound->id);
    mw_put_varint(out, bound->generation);
    mw_put_byte(out, bound->maximizes);
    mw_put_slice(out, mw_blob_bytes(bound->name));
    mw_bound_put_state(out, bound);
    mw_message_end(out, mark);
  }
  p->bound_changes = m->bound_changes;
}

bool mw_bounds_take_offer(mw_master *m, mw_reader *in) {
  uint64_t id = mw_get_varint(in);
  mw_bound *bound = id ? mw_map_get(&m->bounds, id) : NULL;
  if (bound && mw_bound_take_state(bound, in, false)) publish(bound);
  return bound && !in->failed;
}

mw_bound *mw_bounds_find(const mw_master *m, mw_slice name) {
  MW_EACH_SLOT(slot, &m->bounds) {
    mw_bound *bound = slot->pointer;
    if (mw_bound_is_stored(bound) && mw_slice_equals(mw_blob_bytes(bound->name), name))
      return bound;
  }
  return NULL;
}
