/* Writing and reading bytes. Fixed-width numbers are little-endian; a varint is groups of seven
 * bits, lowest first, with the top bit set on all but the last.
 *
 * Both ends have a sticky failure flag, so that a run of calls needs one check at its end. */
#ifndef MW_BASE_BYTES_H
#define MW_BASE_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum { MW_VARINT_MAX = 10 };

typedef struct {
  const uint8_t *data;
  size_t size;
} mw_slice;

typedef struct {
  uint8_t *data;
  size_t size, capacity;
  bool failed; /* memory ran out, and the contents are incomplete */
} mw_buf;

typedef struct {
  const uint8_t *at, *end;
  bool failed; /* a read passed the end; it and all later reads gave zero */
} mw_reader;

bool mw_buf_grow(mw_buf *buf, size_t extra);
void mw_buf_free(mw_buf *buf);
void mw_buf_drop_front(mw_buf *buf, size_t size);

/* Empties the buffer, and gives back its memory if it has grown unusually large. */
static inline void mw_buf_reset(mw_buf *buf) {
  enum { LARGEST_KEPT = 8 << 20 };
  if (buf->capacity > LARGEST_KEPT) mw_buf_free(buf);
  buf->size = 0;
  buf->failed = false;
}

static inline void mw_store_fixed(uint8_t *to, uint64_t value, size_t width) {
#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
  memcpy(to, &value, width);
#else
  for (size_t i = 0; i < width; i++) to[i] = (uint8_t)(value >> (8 * i));
#endif
}

static inline uint64_t mw_load_fixed(const uint8_t *from, size_t width) {
  uint64_t value = 0;
#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
  memcpy(&value, from, width);
#else
  for (size_t i = 0; i < width; i++) value |= (uint64_t)from[i] << (8 * i);
#endif
  return value;
}

static inline mw_slice mw_buf_slice(const mw_buf *buf) { return (mw_slice){buf->data, buf->size}; }

static inline mw_slice mw_text(const char *text) {
  return (mw_slice){(const uint8_t *)text, strlen(text)};
}

static inline bool mw_slice_equals(mw_slice a, mw_slice b) {
  return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

/* Makes it a string, cut short if it must be. */
static inline void mw_copy_text(char *text, size_t room, mw_slice bytes) {
  size_t size = bytes.size < room ? bytes.size : room - 1;
  if (size > 0) memcpy(text, bytes.data, size);
  text[size] = '\0';
}

static inline bool mw_buf_reserve(mw_buf *buf, size_t extra) {
  return buf->capacity - buf->size >= extra || mw_buf_grow(buf, extra);
}

static inline void mw_put(mw_buf *buf, const void *data, size_t size) {
  if (size == 0 || !mw_buf_reserve(buf, size)) return;
  memcpy(buf->data + buf->size, data, size);
  buf->size += size;
}

/* For a buffer that is whole without these bytes, and so stays usable if they do not fit. */
static inline bool mw_try_put(mw_buf *buf, const void *data, size_t size) {
  mw_put(buf, data, size);
  bool fits = !buf->failed;
  buf->failed = false;
  return fits;
}

static inline void mw_put_byte(mw_buf *buf, unsigned byte) {
  if (mw_buf_reserve(buf, 1)) buf->data[buf->size++] = (uint8_t)byte;
}

static inline void mw_put_fixed(mw_buf *buf, uint64_t value, size_t width) {
  if (!mw_buf_reserve(buf, width)) return;
  mw_store_fixed(buf->data + buf->size, value, width);
  buf->size += width;
}

/* Returns the end of what it has stored. */
static inline uint8_t *mw_store_varint(uint8_t *to, uint64_t value) {
  for (; value >= 0x80; value >>= 7) *to++ = (uint8_t)(value | 0x80);
  *to++ = (uint8_t)value;
  return to;
}

static inline void mw_put_varint(mw_buf *buf, uint64_t value) {
  if (!mw_buf_reserve(buf, MW_VARINT_MAX)) return;
  uint8_t *data = buf->data;
  buf->size = (size_t)(mw_store_varint(data + buf->size, value) - data);
}

static inline uint8_t *mw_store_double(uint8_t *to, double value) {
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  mw_store_fixed(to, bits, sizeof bits);
  return to + sizeof bits;
}

static inline void mw_put_double(mw_buf *buf, double value) {
  if (!mw_buf_reserve(buf, sizeof value)) return;
  mw_store_double(buf->data + buf->size, value);
  buf->size += sizeof value;
}

/* The size as a varint, then the bytes. */
static inline void mw_put_slice(mw_buf *buf, mw_slice slice) {
  /* The last bit shows the analyzer that the sum is not 0, for which an empty buffer has room. */
  if (!mw_buf_reserve(buf, (MW_VARINT_MAX + slice.size) | 1)) return;
  uint8_t *data = buf->data, *to = mw_store_varint(data + buf->size, slice.size);
  if (slice.size > 0) memcpy(to, slice.data, slice.size);
  buf->size = (size_t)(to - data) + slice.size;
}

static inline mw_reader mw_read(mw_slice slice) {
  return (mw_reader){slice.data, slice.size ? slice.data + slice.size : slice.data, false};
}

static inline size_t mw_left(const mw_reader *in) { return (size_t)(in->end - in->at); }

static inline bool mw_has(mw_reader *in, uint64_t size) {
  if (size <= mw_left(in)) return true;
  in->at = in->end;
  in->failed = true;
  return false;
}

static inline unsigned mw_get_byte(mw_reader *in) { return mw_has(in, 1) ? *in->at++ : 0; }

static inline uint64_t mw_get_fixed(mw_reader *in, size_t width) {
  if (!mw_has(in, width)) return 0;
  in->at += width;
  return mw_load_fixed(in->at - width, width);
}

static inline uint64_t mw_get_varint(mw_reader *in) {
  const uint8_t *at = in->at, *end = in->end;
  uint64_t value = 0;
  for (unsigned shift = 0; shift < 64 && at < end; shift += 7) {
    unsigned byte = *at++;
    value |= (uint64_t)(byte & 0x7f) << shift;
    if (byte >= 0x80) continue;
    in->at = at;
    return value;
  }
  mw_has(in, UINT64_MAX);
  return 0;
}

static inline double mw_get_double(mw_reader *in) {
  uint64_t bits = mw_get_fixed(in, 8);
  double value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

static inline mw_slice mw_get(mw_reader *in, uint64_t size) {
  if (size == 0 || !mw_has(in, size)) return mw_text("");
  in->at += size;
  return (mw_slice){in->at - size, (size_t)size};
}

/* Up to a zero byte, which is passed over too. */
static inline const char *mw_get_text(mw_reader *in) {
  const uint8_t *end = mw_left(in) > 0 ? memchr(in->at, 0, mw_left(in)) : NULL;
  return (const char *)mw_get(in, end ? (uint64_t)(end - in->at) + 1 : UINT64_MAX).data;
}

static inline mw_slice mw_get_rest(mw_reader *in) { return mw_get(in, mw_left(in)); }

static inline mw_slice mw_get_slice(mw_reader *in) { return mw_get(in, mw_get_varint(in)); }

/* Passes over `count` slices, and returns the bytes that they took. */
static inline mw_slice mw_get_slices(mw_reader *in, size_t count) {
  const uint8_t *start = in->at;
  while (count > 0 && !in->failed) {
    const uint8_t *at = in->at, *end = in->end;
    for (; count > 0 && at < end && *at < 0x80 && *at < end - at; count--) at += 1 + *at;
    in->at = at;
    if (count == 0) break;
    mw_get_slice(in);
    count--;
  }
  return (mw_slice){start, (size_t)(in->at - start)};
}

#endif
