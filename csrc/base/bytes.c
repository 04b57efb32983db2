#include "base/bytes.h"

#include <stdlib.h>

#include "base/memory.h"

enum { SMALLEST = 256 };

bool mw_buf_grow(mw_buf *buf, size_t extra) {
  if (buf->failed || extra > SIZE_MAX / 4 - buf->size) {
    buf->failed = true;
    return false;
  }
  size_t capacity = buf->capacity + buf->capacity / 2;
  if (capacity < buf->size + extra + SMALLEST) capacity = buf->size + extra + SMALLEST;
  uint8_t *data = mw_realloc(buf->data, capacity);
  if (!data) {
    buf->failed = true;
    return false;
  }
  buf->data = data;
  buf->capacity = capacity;
  return true;
}

void mw_buf_free(mw_buf *buf) {
  free(buf->data);
  *buf = (mw_buf){0};
}

void mw_buf_drop_front(mw_buf *buf, size_t size) {
  if (size == 0) return;
  buf->size -= size;
  memmove(buf->data, buf->data + size, buf->size);
  if (buf->size == 0 && !buf->failed) mw_buf_reset(buf);
}
