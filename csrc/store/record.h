/* The checkpoint file, as bytes. docs/checkpoints.md describes it for users; a change here needs a
 * new version, and every older one must still open.
 *
 *   file   = magic:8 version:u16 kind:u16 record*
 *   record = 0xC7 0x4D type:u8 size:u32 head_check:u8 payload checksum:u64
 */
#ifndef MW_STORE_RECORD_H
#define MW_STORE_RECORD_H

#include "base/bytes.h"

enum { MW_STORE_VERSION = 1, MW_STORE_HEADER = 12 };

typedef enum { MW_STORE_POOL = 1, MW_STORE_DRIVER } mw_store_kind;

typedef enum {
  MW_RECORD_RESULT = 1,     /* key:16, results */
  MW_RECORD_BOUNDED_RESULT, /* the same, from a run that has a bound */
  MW_RECORD_BOUND,          /* name:slice, value, witness */
  MW_RECORD_SNAPSHOT
} mw_record_type;

typedef struct {
  uint8_t bytes[16];
} mw_key;

/* Reads a file through a window. A failed read leaves its errno value in `error`. */
typedef struct {
  int fd, error;
  unsigned version; /* in its header */
  uint64_t size, window_at;
  mw_buf window;
} mw_source;

/* Its bytes last until the source is next read. */
typedef struct {
  mw_record_type type;
  uint64_t offset;
  mw_slice whole, payload;
} mw_record;

typedef struct {
  uint64_t end;     /* of the last good record */
  uint64_t damaged; /* bytes that are neither a good record nor a torn tail */
  uint64_t torn;    /* bytes of a last record that was cut short */
} mw_soundness;

void mw_header_put(mw_buf *out, mw_store_kind kind);
/* NULL if the file can be read, and otherwise why not. `*kind` is 0 if it has no header yet. */
const char *mw_header_check(mw_source *source, mw_store_kind *kind);

/* The payload is the two parts together, and must be less than 4 GiB. */
void mw_record_put(mw_buf *out, mw_record_type type, mw_slice first, mw_slice second);
/* False unless a good record begins there. */
bool mw_record_at(mw_source *source, uint64_t offset, mw_record *record);
/* Finds the next good record, past any damage. Start with `end` at MW_STORE_HEADER. */
bool mw_record_next(mw_source *source, mw_soundness *soundness, mw_record *record);

#endif
