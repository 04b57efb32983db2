/* Sending each blob to a worker once, and having it dropped there when it is no longer used. */
#include "engine/inside.h"

/* A sweep is due when the stock has doubled, so its cost for each blob is constant. */
enum { LEAST_GROWTH = 256 << 10 };
/* A blob of this size crosses to a station once, for all its slots. */
enum { WORTH_KEEPING = 4 << 10, WORTH_KEEPING_AT_A_SITE = 64 };
static const double SWEEP_EVERY = 1;

typedef struct {
  mw_blob *blob;
  size_t next_need;
} visit;

static bool note(mw_stock *stock, mw_buf *out, mw_blob *blob) {
  if (!mw_map_set(&stock->pinned, blob->id, blob)) {
    out->failed = true;
    return false;
  }
  mw_blob_pin(blob);
  stock->weight += mw_blob_weight(blob->size);
  return true;
}

static void put_blob(mw_buf *out, const mw_blob *blob) {
  size_t mark = mw_message_begin(out, MW_BLOB);
  mw_put_varint(out, blob->id);
  mw_put_varint(out, blob->need_count);
  for (size_t i = 0; i < blob->need_count; i++) mw_put_varint(out, blob->needs[i]->id);
  mw_put(out, mw_blob_bytes(blob).data, blob->size);
  mw_message_end(out, mark);
}

static void send_blob(mw_stock *stock, mw_buf *out, mw_blob *blob) {
  if (!note(stock, out, blob)) return;
  if (!stock->depot || blob->size < (stock->is_managed ? WORTH_KEEPING_AT_A_SITE : WORTH_KEEPING)) {
    put_blob(out, blob);
    return;
  }
  if (!mw_map_find(&stock->depot->pinned, blob->id))
    send_blob(stock->depot, stock->depot_out, blob);
  size_t mark = mw_message_begin(out, MW_SUPPLY);
  mw_put_varint(out, blob->id);
  mw_message_end(out, mark);
}

void mw_stock_supply(mw_stock *stock, mw_buf *out, mw_blob *blob) {
  if (!blob || mw_map_find(&stock->pinned, blob->id)) return;
  mw_buf path = {0};
  mw_put(&path, &(visit){blob, 0}, sizeof(visit));
  while (path.size > 0 && !path.failed && !out->failed) {
    visit *last = (visit *)(void *)(path.data + path.size) - 1;
    if (last->next_need == last->blob->need_count) {
      send_blob(stock, out, last->blob);
      path.size -= sizeof *last;
      continue;
    }
    mw_blob *need = last->blob->needs[last->next_need++];
    if (!mw_map_find(&stock->pinned, need->id)) mw_put(&path, &(visit){need, 0}, sizeof(visit));
  }
  out->failed |= path.failed;
  mw_buf_free(&path);
}

typedef struct {
  mw_stock *stock;
  mw_buf *out;
} sweeping;

static bool drop_if_unused(void *context, mw_slot *slot) {
  sweeping *sweep = context;
  mw_blob *blob = slot->pointer;
  if (mw_blob_in_use(blob)) return false;
  size_t mark = mw_message_begin(sweep->out, MW_DROP);
  mw_put_varint(sweep->out, blob->id);
  mw_message_end(sweep->out, mark);
  sweep->stock->weight -= mw_blob_weight(blob->size);
  mw_blob_unpin(blob);
  return true;
}

void mw_stock_sweep(mw_stock *stock, mw_buf *out, double now) {
  if (now < stock->sweep_at && stock->weight < 2 * stock->weight_kept + LEAST_GROWTH) return;
  mw_map_sweep(&stock->pinned, drop_if_unused, &(sweeping){stock, out});
  stock->weight_kept = stock->weight;
  stock->sweep_at = now + SWEEP_EVERY;
}

void mw_stock_free(mw_stock *stock) {
  MW_EACH_SLOT(slot, &stock->pinned) mw_blob_unpin(slot->pointer);
  mw_map_free(&stock->pinned);
  *stock = (mw_stock){0};
}
