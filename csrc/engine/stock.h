/* Keeping track of the blobs that have been sent, so that each crosses once. */
#ifndef MW_ENGINE_STOCK_H
#define MW_ENGINE_STOCK_H

#include "base/blob.h"
#include "base/map.h"

/* The blobs that one worker or station has been sent. */
typedef struct mw_stock {
  mw_map pinned;
  size_t weight, weight_kept; /* now, and after the last sweep */
  double sweep_at;
  /* For a slot or a ward: its station's or its manager's, where large blobs go instead. */
  struct mw_stock *depot;
  mw_buf *depot_out;
  bool is_managed; /* there, a small blob is worth keeping too */
} mw_stock;

/* Sends the blob, after its needs, unless the worker has it. */
void mw_stock_supply(mw_stock *stock, mw_buf *out, mw_blob *blob);
/* Now and then, tells the worker to drop the blobs that nobody here uses any more. */
void mw_stock_sweep(mw_stock *stock, mw_buf *out, double now);
void mw_stock_free(mw_stock *stock);

#endif
