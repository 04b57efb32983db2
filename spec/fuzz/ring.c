/* The ring in shared memory. Frames must come out as they went in. Once the input has scribbled on
 * the memory or the marks, as a crashing worker may, each end must still stay within the ring.
 *
 *   input = is_large:u8 step* */
#include "net/ring.h"

#include <stdlib.h>

#include "base/map.h"
#include "fuzz.h"

enum { PUT, PUT_AGAIN, TAKE, TAKE_ALL, FREE, SCRIBBLE, STEPS };
enum { SMALL = 256, LARGE = 96 << 10, MOST_STEPS = 300 };

typedef struct {
  mw_ring writer, reader;
  size_t sizes[MOST_STEPS];
  uint32_t put, taken;
  bool is_scribbled;
} pair;

static uint8_t pattern[LARGE];

static void put(pair *p, mw_reader *in) {
  size_t size = mw_get_fixed(in, 2) % (p->writer.size / 2 - MW_RING_RECORD + 1), half = size / 3;
  const uint8_t *bytes = pattern + p->put;
  size_t offset = p->writer.offset;
  bool is_empty = atomic_load(&p->writer.marks->tail) == p->writer.own;
  if (mw_ring_put(&p->writer, p->put, (mw_slice){bytes, half},
                  (mw_slice){bytes + half, size - half})) {
    p->sizes[p->put++] = size;
    if (p->writer.offset < offset) reach("wrapped");
  } else {
    CHECK(!is_empty || p->is_scribbled);
    reach("full");
  }
}

static bool take(pair *p) {
  uint32_t note;
  mw_slice frame;
  if (!mw_ring_take(&p->reader, &note, &frame)) {
    CHECK(p->is_scribbled || (p->taken == p->put && !mw_ring_has_frame(&p->reader)));
    if (p->reader.is_spoiled) reach("spoiled");
    return false;
  }
  CHECK(frame.data >= p->reader.bytes && frame.size <= p->reader.size);
  CHECK(frame.data + frame.size <= p->reader.bytes + p->reader.size);
  if (p->is_scribbled) return true;
  CHECK(note == p->taken++ && note < p->put);
  CHECK(mw_slice_equals(frame, (mw_slice){pattern + note, p->sizes[note]}));
  return true;
}

static void scribble(pair *p, mw_reader *in) {
  unsigned where = mw_get_byte(in);
  if (where < 0xc0) return;
  uint64_t value = mw_get_fixed(in, where & 4 ? 8 : 2);
  mw_ring_marks *marks = p->reader.marks;
  if (where & 1)
    atomic_fetch_add(where & 2 ? &marks->head : &marks->tail, value);
  else
    mw_store_fixed(p->reader.bytes + (where & 2 ? p->reader : p->writer).offset, value, 8);
  p->is_scribbled = true;
}

static void run(mw_slice input) {
  mw_reader in = mw_read(input);
  size_t size = mw_get_byte(&in) & 1 ? LARGE : SMALL;
  mw_ring_marks marks = {0};
  mw_ring ring = {.marks = &marks, .bytes = calloc(1, size), .size = size};
  CHECK(ring.bytes);
  pair p = {.writer = ring, .reader = ring};
  for (int i = 0; i < MOST_STEPS && mw_left(&in) > 0; i++) {
    unsigned step = mw_get_byte(&in) % STEPS;
    if (step == PUT || step == PUT_AGAIN) put(&p, &in);
    if (step == TAKE) take(&p);
    for (size_t count = 0; step == TAKE_ALL && take(&p); count++) CHECK(count < size);
    if (step == TAKE_ALL || step == FREE) mw_ring_free(&p.reader);
    if (step == SCRIBBLE) scribble(&p, &in);
  }
  free(ring.bytes);
}

static void prepare(void) {
  for (size_t i = 0; i < sizeof pattern; i++) pattern[i] = (uint8_t)mw_mix(i);
  add_random_seeds(40, 100);
}

const target RING = {"ring", prepare, run, 5000,
                     (const char *[]){"wrapped", "full", "spoiled", NULL}};
