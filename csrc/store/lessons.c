#include "store/lessons.h"

#include <errno.h>
#include <float.h>
#include <math.h>
#include <sodium.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "os/files.h"

#define MAGIC "mwlua history\n"
enum { VERSION = 1, MAGIC_BYTES = sizeof MAGIC - 1, CHECKED_BYTES = 36, RECORD_BYTES = 40 };
enum { MOST_BYTES = MAGIC_BYTES + 2 + MW_MOST_LESSONS * RECORD_BYTES };

mw_lesson *mw_lessons_find(const mw_lessons *table, uint64_t key) {
  const mw_slot *slot = mw_map_find(&table->places, key);
  return slot ? mw_lessons_at(table, slot->number - 1) : NULL;
}

mw_lesson *mw_lessons_add(mw_lessons *table, uint64_t key) {
  if (!mw_buf_reserve(&table->items, sizeof(mw_lesson))) return NULL;
  mw_slot *slot = mw_map_add(&table->places, key);
  if (!slot) return NULL;
  if (slot->number == 0) {
    mw_put(&table->items, &(mw_lesson){.key = key}, sizeof(mw_lesson));
    slot->number = mw_lessons_count(table);
  }
  return mw_lessons_at(table, slot->number - 1);
}

void mw_lessons_free(mw_lessons *table) {
  mw_map_free(&table->places);
  mw_buf_free(&table->items);
}

void mw_lesson_merge(mw_lesson *into, const mw_lesson *from) {
  if (from->weight > 0) {
    into->weight += from->weight;
    double share = from->weight / into->weight;
    into->value += (from->value - into->value) * share;
    into->bytes += (from->bytes - into->bytes) * share;
  }
  if (from->file_weight > 0) {
    into->file_weight += from->file_weight;
    double share = from->file_weight / into->file_weight;
    into->input += (from->input - into->input) * share;
    into->output += (from->output - into->output) * share;
  }
}

static uint32_t check_of(const uint8_t *record) {
  static const uint8_t key[crypto_shorthash_KEYBYTES] = {0};
  uint8_t sum[crypto_shorthash_BYTES];
  crypto_shorthash(sum, record, CHECKED_BYTES, key);
  return (uint32_t)mw_load_fixed(sum, 4);
}

static double get_amount(mw_reader *in) {
  uint32_t bits = (uint32_t)mw_get_fixed(in, 4);
  float amount;
  memcpy(&amount, &bits, sizeof amount);
  in->failed |= !(amount >= 0 && amount <= FLT_MAX);
  return amount;
}

static void put_amount(mw_buf *out, double value) {
  float amount = (float)fmin(fmax(value, 0), FLT_MAX);
  uint32_t bits;
  memcpy(&bits, &amount, sizeof bits);
  mw_put_fixed(out, bits, 4);
}

static bool get_record(mw_slice bytes, mw_lesson *lesson) {
  mw_reader in = mw_read(bytes);
  *lesson = (mw_lesson){.key = mw_get_fixed(&in, 8)};
  lesson->value = get_amount(&in);
  lesson->bytes = get_amount(&in);
  lesson->weight = get_amount(&in);
  lesson->input = get_amount(&in);
  lesson->output = get_amount(&in);
  lesson->used = (uint32_t)mw_get_fixed(&in, 4);
  lesson->taught = (uint32_t)mw_get_fixed(&in, 4);
  uint64_t check = mw_get_fixed(&in, 4);
  return !in.failed && lesson->key != 0 && check == check_of(bytes.data);
}

static void put_record(mw_buf *out, const mw_lesson *lesson) {
  if (!mw_buf_reserve(out, RECORD_BYTES)) return;
  mw_put_fixed(out, lesson->key, 8);
  put_amount(out, lesson->value);
  put_amount(out, lesson->bytes);
  put_amount(out, lesson->weight);
  put_amount(out, lesson->input);
  put_amount(out, lesson->output);
  mw_put_fixed(out, lesson->used, 4);
  mw_put_fixed(out, lesson->taught, 4);
  mw_put_fixed(out, check_of(out->data + out->size - CHECKED_BYTES), 4);
}

static mw_reading refuse(const char *why) {
  return (mw_reading){.problem = why, .is_foreign = true};
}

static mw_reading parse(mw_lessons *table, mw_slice bytes) {
  if (bytes.size == 0) return (mw_reading){0};
  mw_reader in = mw_read(bytes);
  if (!mw_slice_equals(mw_get(&in, MAGIC_BYTES), mw_text(MAGIC)))
    return refuse("it holds something else");
  if (mw_get_fixed(&in, 2) > VERSION) return refuse("it is from a later version of mwlua");
  mw_reading reading = {.is_damaged = in.failed};
  while (mw_left(&in) > 0) {
    mw_lesson found;
    if (!get_record(mw_get(&in, RECORD_BYTES), &found)) {
      reading.is_damaged = true;
      continue;
    }
    mw_lesson *lesson = mw_lessons_add(table, found.key);
    if (!lesson) return (mw_reading){.problem = strerror(ENOMEM)};
    *lesson = found;
  }
  return reading;
}

mw_reading mw_lessons_read(mw_lessons *table, const char *path) {
  struct stat facts;
  if (stat(path, &facts) != 0)
    return (mw_reading){.problem = errno == ENOENT ? NULL : strerror(errno)};
  if (!S_ISREG(facts.st_mode))
    return refuse(S_ISDIR(facts.st_mode) ? "it is a folder" : "it is not a regular file");
  mw_buf bytes = {0};
  int error = mw_read_part(path, 0, MOST_BYTES, &bytes);
  mw_reading reading =
      error ? (mw_reading){.problem = strerror(error)} : parse(table, mw_buf_slice(&bytes));
  mw_buf_free(&bytes);
  return reading;
}

static int compare_worth(const void *left, const void *right) {
  const mw_lesson *a = left, *b = right;
  if (a->used != b->used) return a->used > b->used ? -1 : 1;
  return (a->key > b->key) - (a->key < b->key);
}

void mw_lessons_write(mw_lessons *table, mw_buf *out) {
  size_t count = mw_lessons_count(table);
  if (count > MW_MOST_LESSONS) qsort(table->items.data, count, sizeof(mw_lesson), compare_worth);
  mw_put(out, MAGIC, MAGIC_BYTES);
  mw_put_fixed(out, VERSION, 2);
  for (size_t i = 0; i < count && i < MW_MOST_LESSONS; i++)
    put_record(out, mw_lessons_at(table, i));
}
