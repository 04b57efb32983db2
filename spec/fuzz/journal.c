/* Checkpoint files. The real writer makes one, so that checksums hold whatever the payloads are,
 * and the input damages it. No good record may be lost, and a repaired file must be sound.
 *
 *   input = kind:u8 step* */
#include "store/journal.h"

#include <fcntl.h>
#include <unistd.h>

#include "fuzz.h"
#include "os/files.h"
#include "os/system.h"

/* A record has a type:u8 and a payload:slice. FLIP has a place:u16 and a mask:u8. */
enum { RECORD, LARGE_RECORD, JUNK, FLIP, CUT, ADOPT, STEPS };
enum { LARGE = 256 << 10, RESULT_AT = 8 + sizeof(mw_key), SUM = 8 };

typedef struct {
  size_t offset, size;
} extent;

typedef struct {
  mw_buf bytes;
  mw_buf intact;  /* the extents of records that no step has touched */
  mw_buf results; /* the extents of those that must be served */
  mw_slice adopted;
  bool is_harmed;
} specimen;

#define EACH_EXTENT(e, list)                                                                       \
  for (extent *e = (extent *)(void *)(list)->data;                                                 \
       e && (uint8_t *)e < (list)->data + (list)->size; e++)

static void put_record(specimen *s, unsigned type, mw_slice first, mw_slice second) {
  size_t offset = s->bytes.size;
  mw_record_put(&s->bytes, (mw_record_type)type, first, second);
  mw_put(&s->intact, &(extent){offset, s->bytes.size - offset}, sizeof(extent));
}

static void harm(specimen *s, size_t from, size_t to) {
  s->is_harmed = true;
  EACH_EXTENT(e, &s->intact) if (e->offset < to && from < e->offset + e->size) e->size = 0;
}

static void take_step(specimen *s, mw_reader *in) {
  static const uint8_t zeros[LARGE];
  unsigned step = mw_get_byte(in) % STEPS;
  if (step == RECORD || step == LARGE_RECORD) {
    unsigned type = mw_get_byte(in);
    mw_slice payload = mw_get(in, mw_get_byte(in));
    bool is_large = step == LARGE_RECORD && payload.size == 20 && s->bytes.size < LARGE / 2;
    put_record(s, type, payload, (mw_slice){zeros, is_large ? LARGE - payload.data[0] : 0});
  } else if (step == JUNK) {
    mw_slice junk = mw_get(in, mw_get_byte(in));
    mw_put(&s->bytes, junk.data, junk.size);
    s->is_harmed = true;
  } else if (step == ADOPT) {
    s->adopted = mw_get(in, mw_get_byte(in));
  } else if (s->bytes.size > 0) {
    size_t at = s->bytes.size - 1 - mw_get_fixed(in, 2) % s->bytes.size;
    harm(s, at, step == FLIP ? at + 1 : SIZE_MAX);
    if (step == FLIP) s->bytes.data[at] ^= (uint8_t)mw_get_byte(in);
    if (step == CUT) s->bytes.size = at;
  }
}

/* Good records may be missed only inside another, which takes a forged checksum. */
static mw_soundness walk(specimen *s, const char *path) {
  mw_source source = {.fd = open(path, O_RDONLY), .size = s->bytes.size};
  mw_soundness soundness = {.end = MW_STORE_HEADER};
  for (mw_record record; mw_record_next(&source, &soundness, &record);) {
    extent found = {(size_t)record.offset, record.whole.size};
    CHECK(mw_slice_equals(record.whole, (mw_slice){s->bytes.data + found.offset, found.size}));
    EACH_EXTENT(e, &s->intact) if (e->offset - found.offset < found.size) e->size = 0;
    bool counts = record.type == MW_RECORD_RESULT ||
                  (record.type == MW_RECORD_BOUNDED_RESULT && soundness.damaged == 0);
    if (counts && found.size >= RESULT_AT + SUM) mw_put(&s->results, &found, sizeof found);
  }
  EACH_EXTENT(e, &s->intact) CHECK(e->size == 0 || e->offset < MW_STORE_HEADER);
  CHECK(!source.error && (s->is_harmed || soundness.damaged + soundness.torn == 0));
  mw_buf_free(&source.window);
  mw_close(&source.fd);
  return soundness;
}

static void take_results(const specimen *s, mw_contents *contents) {
  EACH_EXTENT(e, &s->results) {
    const uint8_t *record = s->bytes.data + e->offset;
    mw_key key;
    mw_slice results;
    memcpy(&key, record + RESULT_AT - sizeof key, sizeof key);
    CHECK(mw_contents_take(contents, &key, &results));
    CHECK(mw_slice_equals(results, (mw_slice){record + RESULT_AT, e->size - RESULT_AT - SUM}));
    reach("result");
  }
}

static void expect_file(const char *path, const mw_buf *bytes) {
  mw_buf found = {0};
  CHECK(mw_read_part(path, 0, bytes->size + 1, &found) == 0);
  CHECK(mw_slice_equals(mw_buf_slice(&found), mw_buf_slice(bytes)));
  mw_buf_free(&found);
}

static void reopen(const specimen *s, mw_journal *first, mw_store_kind kind) {
  mw_contents *c = &first->contents;
  CHECK(mw_contents_count(c) == s->results.size / sizeof(extent));
  take_results(s, c);
  CHECK(mw_journal_adopt(first, MW_RECORD_RESULT, s->adopted) == 0);
  size_t count = mw_contents_count(c);
  CHECK(mw_journal_adopt(first, MW_RECORD_RESULT, s->adopted) == 0);
  CHECK(mw_contents_count(c) == count);
  if (count > s->results.size / sizeof(extent)) reach("adopted");
  mw_slice bounds = exact_copy(mw_buf_slice(&c->bounds));
  mw_slice snapshot = exact_copy(mw_buf_slice(&c->snapshot));
  CHECK(mw_journal_close(first) == 0);
  const char *problem;
  mw_journal *second = mw_journal_open(scratch_path("journal"), kind, false, &problem);
  CHECK(second);
  c = &second->contents;
  CHECK(c->soundness.damaged + c->soundness.torn == 0 && mw_contents_count(c) == count);
  CHECK(mw_slice_equals(bounds, mw_buf_slice(&c->bounds)));
  CHECK(mw_slice_equals(snapshot, mw_buf_slice(&c->snapshot)));
  take_results(s, c);
  CHECK(mw_journal_close(second) == 0);
  free_copy(bounds);
  free_copy(snapshot);
}

static void run(mw_slice input) {
  specimen s = {0};
  mw_reader in = mw_read(input);
  mw_store_kind kind = mw_get_byte(&in) & 1 ? MW_STORE_POOL : MW_STORE_DRIVER;
  mw_header_put(&s.bytes, kind);
  while (mw_left(&in) > 0) take_step(&s, &in);
  write_file(scratch_path("journal"), mw_buf_slice(&s.bytes));
  mw_soundness soundness = walk(&s, scratch_path("journal"));
  const char *problem;
  mw_journal *journal = mw_journal_open(scratch_path("journal"), kind, false, &problem);
  reach(!journal ? "refused" : soundness.damaged ? "repaired" : soundness.torn ? "torn" : "sound");
  if (!journal) {
    CHECK(s.is_harmed);
    expect_file(scratch_path("journal"), &s.bytes);
  } else {
    if (soundness.damaged) expect_file(scratch_path("journal.damaged"), &s.bytes);
    unlink(scratch_path("journal.damaged"));
    reopen(&s, journal, kind);
  }
  mw_buf_free(&s.bytes);
  mw_buf_free(&s.intact);
  mw_buf_free(&s.results);
}

static void seed(const char *last_step, size_t size) {
  static const char *const payloads[] = {"Sixteen byte key\1\3\2", "Sixteen byte key\1\3\4\1",
                                         "\4best\1\3\6", "a snapshot"};
  mw_buf input = {0};
  mw_put_byte(&input, 1);
  for (unsigned i = 0; i < 2 * COUNT_OF(payloads); i++) {
    mw_put_byte(&input, RECORD);
    mw_put_byte(&input, MW_RECORD_RESULT + i % COUNT_OF(payloads));
    mw_put_slice(&input, mw_text(payloads[i % COUNT_OF(payloads)]));
  }
  mw_put(&input, last_step, size);
  add_seed(mw_buf_slice(&input));
  mw_buf_free(&input);
}

static void prepare(void) {
  seed("", 0);
  seed((const char[]){FLIP, 90, 0, 1}, 4);
  seed((const char[]){CUT, 5, 0}, 3);
  seed((const char[]){JUNK, 2, (char)0xc7, 0x4d}, 4);
  seed((const char[]){ADOPT, 18, [18] = 1, 0}, 20);
  seed((const char[]){CUT, 5, 0, ADOPT, 18, [21] = 1, 0}, 23); /* where the torn record was */
  seed((const char[]){LARGE_RECORD, MW_RECORD_RESULT, 20, [23] = RECORD, MW_RECORD_BOUND, 0}, 26);
  add_seed((mw_slice){(const uint8_t[]){0, FLIP, 3, 0, 2}, 5});
}

const target JOURNAL = {
    "journal", prepare, run, 500,
    (const char *[]){"sound", "torn", "repaired", "refused", "result", "adopted", NULL}};
