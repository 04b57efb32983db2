/* Bytes that are added at the end and taken from the front. */
#ifndef MW_BASE_FIFO_H
#define MW_BASE_FIFO_H

#include "base/bytes.h"

typedef struct {
  mw_buf bytes;
  size_t taken;
} mw_fifo;

static inline mw_reader mw_fifo_read(const mw_fifo *fifo) {
  mw_reader in = mw_read(mw_buf_slice(&fifo->bytes));
  mw_get(&in, fifo->taken);
  return in;
}

/* Moves no more than it frees. */
static inline void mw_fifo_keep_last(mw_fifo *fifo, size_t size) {
  fifo->taken = fifo->bytes.size - size;
  if (fifo->taken < size) return;
  mw_buf_drop_front(&fifo->bytes, fifo->taken);
  fifo->taken = 0;
  if (size == 0) mw_buf_reset(&fifo->bytes);
}

#endif
