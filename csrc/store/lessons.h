/* What runs have taught, as a table and as the bytes of a history file. Numbers are little-endian.
 *
 *   file   = "mwlua history\n" version:u16 record*
 *   record = key:u64 value:f32 bytes:f32 weight:f32 input:f32 output:f32 used:u32 taught:u32
 *            check:u32
 *
 * The check is the low half of SipHash-2-4 over the rest of its record, with a key of zeros. A
 * key's top byte is its subject. Records of an unknown subject are kept like any others, so a new
 * subject needs no new version. */
#ifndef MW_STORE_LESSONS_H
#define MW_STORE_LESSONS_H

#include "base/bytes.h"
#include "base/map.h"

enum { MW_MOST_LESSONS = 200000 };

/* Among equally old records, those of a higher subject are dropped first. */
typedef enum {
  MW_OF_PATTERN = 1,
  MW_OF_SITE,
  MW_OF_CODE = 16,
  MW_OF_NAME,
  MW_OF_ARGUMENTS,
  MW_OF_TASK
} mw_subject;

static inline uint64_t mw_lesson_key(mw_subject subject, uint64_t hash) {
  return (uint64_t)subject << 56 | hash >> 8;
}

/* Two groups of means, each with the amount of evidence behind it. */
typedef struct {
  uint64_t key;
  double value, bytes, weight;       /* for tasks: seconds, bytes of results, and how many */
  double input, output, file_weight; /* bytes of files; this weight is not stored */
  uint32_t used;                     /* the last save whose run wanted it; saves count from 1 */
  uint32_t taught;                   /* the first save of the last run that gave it weight */
} mw_lesson;

/* All zeros is an empty table. */
typedef struct {
  mw_map places; /* by key, from 1 */
  mw_buf items;
} mw_lessons;

static inline size_t mw_lessons_count(const mw_lessons *table) {
  return table->items.size / sizeof(mw_lesson);
}

static inline mw_lesson *mw_lessons_at(const mw_lessons *table, size_t place) {
  return (mw_lesson *)(void *)table->items.data + place;
}

mw_lesson *mw_lessons_find(const mw_lessons *table, uint64_t key);
/* Finds it, or adds a blank one. NULL when memory runs out. */
mw_lesson *mw_lessons_add(mw_lessons *table, uint64_t key);
void mw_lessons_free(mw_lessons *table);
void mw_lesson_merge(mw_lesson *into, const mw_lesson *from);

typedef struct {
  const char *problem; /* why nothing was read, or NULL */
  bool is_foreign;     /* the path holds something that must be left alone */
  bool is_damaged;     /* some records were passed over */
} mw_reading;

/* A file that is missing or empty has no records. */
mw_reading mw_lessons_read(mw_lessons *table, const char *path);
/* Appends a file with the most recently used. The table can then only be freed. */
void mw_lessons_write(mw_lessons *table, mw_buf *out);

#endif
