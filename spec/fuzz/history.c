/* History files. What is read must be usable as a forecast, and must survive being written again.
 *
 *   input = a bit for each of eight records in turn, whose check is then mended:u8, file */
#include <math.h>
#include <sodium.h>

#include "fuzz.h"
#include "os/files.h"
#include "store/lessons.h"

enum { HEADER = 16, CHECKED = 36, RECORD = 40, LARGEST = 8 << 10 };

static bool is_history;

/* To make room for the largest of histories would take most of a run's time. */
WRAP(mw_read_part);
int wrap_mw_read_part(const char *path, uint64_t offset, size_t most, mw_buf *out) {
  return real_mw_read_part(path, offset, is_history && most > LARGEST ? LARGEST : most, out);
}

static void mend(uint8_t *record) {
  static const uint8_t key[crypto_shorthash_KEYBYTES];
  uint8_t sum[crypto_shorthash_BYTES];
  crypto_shorthash(sum, record, CHECKED, key);
  memcpy(record + CHECKED, sum, RECORD - CHECKED);
}

static mw_reading read_and_write(mw_slice file, mw_buf *written) {
  mw_lessons table = {0};
  write_file(scratch_path("history"), file);
  mw_reading reading = mw_lessons_read(&table, scratch_path("history"));
  for (size_t i = 0; i < mw_lessons_count(&table); i++) {
    mw_lesson *lesson = mw_lessons_at(&table, i), sum = *mw_lessons_at(&table, 0);
    CHECK(mw_lessons_find(&table, lesson->key) == lesson);
    mw_lesson_merge(&sum, lesson);
    CHECK(isfinite(sum.value + sum.bytes + sum.weight + sum.input + sum.output));
    CHECK(lesson->value >= 0 && lesson->bytes >= 0 && lesson->weight >= 0);
  }
  mw_lessons_write(&table, written);
  mw_lessons_free(&table);
  return reading;
}

static void run(mw_slice input) {
  mw_reader in = mw_read(input);
  unsigned mended = mw_get_byte(&in);
  mw_slice file = exact_copy(mw_get_rest(&in));
  for (size_t i = 0; HEADER + (i + 1) * RECORD <= file.size; i++)
    if (mended >> i % 8 & 1) mend((uint8_t *)file.data + HEADER + i * RECORD);
  mw_buf first = {0}, second = {0};
  mw_reading reading = read_and_write(file, &first);
  CHECK(reading.is_foreign == (reading.problem != NULL));
  reach(reading.is_foreign ? "refused" : reading.is_damaged ? "damaged" : "sound");
  if (reading.is_damaged && first.size > HEADER) reach("records beside damage");
  reading = read_and_write(mw_buf_slice(&first), &second);
  CHECK(!reading.problem && !reading.is_damaged && first.size == second.size);
  mw_buf_free(&first);
  mw_buf_free(&second);
  free_copy(file);
}

static void prepare(void) {
  is_history = true;
  mw_lessons table = {0};
  for (unsigned i = 1; i <= 4; i++) {
    uint64_t key = mw_lesson_key(MW_OF_CODE, (uint64_t)i << 8);
    *mw_lessons_add(&table, key) = (mw_lesson){key, 0.5 * i, 100, i, .used = i, .taught = 1};
  }
  mw_buf input = {0};
  mw_put_byte(&input, 0xf7);
  mw_lessons_write(&table, &input);
  add_seed(mw_buf_slice(&input));
  mw_buf_free(&input);
  mw_lessons_free(&table);
}

const target HISTORY = {
    "history", prepare, run, 2000,
    (const char *[]){"sound", "damaged", "records beside damage", "refused", NULL}};
