#include "store/record.h"

#include <errno.h>
#include <sodium.h>
#include <unistd.h>

#include "base/map.h"

/* As in PNG, the magic shows at once if the file has been treated as text. */
static const uint8_t MAGIC[8] = {0x89, 'M', 'W', 'J', '\r', '\n', 0x1a, '\n'};
enum { MARKER = 0x4dc7, HEAD = 8, SUM = crypto_shorthash_BYTES, WINDOW = 256 << 10 };

static bool fill_window(mw_source *source, uint64_t offset, size_t size) {
  mw_buf *window = &source->window;
  mw_buf_reset(window);
  source->window_at = offset;
  if (size < WINDOW)
    size = source->size - offset < WINDOW ? (size_t)(source->size - offset) : WINDOW;
  if (!mw_buf_reserve(window, size)) source->error = ENOMEM;
  while (!source->error && window->size < size) {
    ssize_t got = pread(source->fd, window->data + window->size, size - window->size,
                        (off_t)(offset + window->size));
    if (got == 0 || (got < 0 && errno != EINTR)) source->error = got < 0 ? errno : EIO;
    if (got > 0) window->size += (size_t)got;
  }
  return !source->error;
}

/* NULL if the file does not have these bytes. */
static const uint8_t *bytes_at(mw_source *source, uint64_t offset, uint64_t size) {
  if (size == 0 || offset > source->size || size > source->size - offset) return NULL;
  bool in_window =
      offset >= source->window_at && offset + size <= source->window_at + source->window.size;
  if (!in_window && !fill_window(source, offset, (size_t)size)) return NULL;
  return source->window.data + (offset - source->window_at);
}

void mw_header_put(mw_buf *out, mw_store_kind kind) {
  mw_put(out, MAGIC, sizeof MAGIC);
  mw_put_fixed(out, MW_STORE_VERSION, 2);
  mw_put_fixed(out, kind, 2);
}

const char *mw_header_check(mw_source *source, mw_store_kind *kind) {
  *kind = 0;
  source->version = MW_STORE_VERSION;
  if (source->size == 0) return NULL;
  size_t size = source->size < MW_STORE_HEADER ? (size_t)source->size : MW_STORE_HEADER;
  const uint8_t *header = bytes_at(source, 0, size);
  if (!header) return strerror(source->error);
  if (memcmp(header, MAGIC, size < sizeof MAGIC ? size : sizeof MAGIC) != 0)
    return "it is some other file, not a checkpoint";
  if (size < MW_STORE_HEADER) return NULL;
  uint64_t version = mw_load_fixed(header + 8, 2), found = mw_load_fixed(header + 10, 2);
  if (version > MW_STORE_VERSION) return "its format is that of a later version of mwlua";
  if (version == 0 || found < MW_STORE_POOL || found > MW_STORE_DRIVER)
    return "its header is damaged";
  *kind = (mw_store_kind)found;
  source->version = (unsigned)version;
  return NULL;
}

/* The check makes a search through damage cheap: few false heads get as far as a checksum. */
static uint64_t head_of(unsigned type, uint64_t size) {
  uint64_t head = MARKER | type << 16 | size << 24;
  return head | mw_mix(head) << 56;
}

static void checksum(const uint8_t *bytes, size_t size, uint8_t sum[SUM]) {
  static const uint8_t key[crypto_shorthash_KEYBYTES] = {0};
  crypto_shorthash(sum, bytes, size, key);
}

void mw_record_put(mw_buf *out, mw_record_type type, mw_slice first, mw_slice second) {
  size_t start = out->size, size = first.size + second.size;
  if (size > UINT32_MAX) out->failed = true;
  if (out->failed || !mw_buf_reserve(out, HEAD + size + SUM)) return;
  mw_put_fixed(out, head_of(type, size), HEAD);
  mw_put(out, first.data, first.size);
  mw_put(out, second.data, second.size);
  checksum(out->data + start, HEAD + size, out->data + out->size);
  out->size += SUM;
}

/* The length of the whole record that a sound head announces, or 0. */
static uint64_t length_at(mw_source *source, uint64_t offset) {
  const uint8_t *bytes = bytes_at(source, offset, HEAD);
  uint64_t head = bytes ? mw_load_fixed(bytes, HEAD) : 0, size = head >> 24 & UINT32_MAX;
  return (head & 0xffff) == MARKER && head == head_of(head >> 16 & 0xff, size) ? HEAD + size + SUM
                                                                               : 0;
}

bool mw_record_at(mw_source *source, uint64_t offset, mw_record *record) {
  uint64_t length = length_at(source, offset);
  const uint8_t *bytes = bytes_at(source, offset, length);
  if (!bytes) return false;
  uint8_t sum[SUM];
  checksum(bytes, (size_t)length - SUM, sum);
  *record = (mw_record){
      bytes[2], offset, {bytes, (size_t)length}, {bytes + HEAD, (size_t)length - HEAD - SUM}};
  return memcmp(sum, bytes + length - SUM, SUM) == 0;
}

bool mw_record_next(mw_source *source, mw_soundness *soundness, mw_record *record) {
  for (uint64_t at = soundness->end; at < source->size && !source->error; at++) {
    if (!mw_record_at(source, at, record)) continue;
    soundness->damaged += at - soundness->end;
    soundness->end = at + record->whole.size;
    return true;
  }
  if (source->size <= soundness->end) return false;
  uint64_t rest = source->size - soundness->end;
  if (rest < HEAD || length_at(source, soundness->end) > rest)
    soundness->torn = rest;
  else
    soundness->damaged += rest;
  return false;
}
