/* The shared ring: against a model, against a writer that is killed, and against nonsense. */
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness.h"
#include "net/ring.h"
#include "os/shared.h"

enum { LARGEST = 40000, BYTES = 2 * (LARGEST + MW_RING_RECORD), STEPS = 300 };

typedef struct {
  mw_ring_marks marks;
  uint8_t bytes[BYTES];
} memory;

static uint8_t pattern[LARGEST + 256];

static mw_ring view_of(memory *shared) {
  return (mw_ring){.marks = &shared->marks, .bytes = shared->bytes, .size = BYTES};
}

/* A frame's size and bytes follow from its number. */
static mw_slice frame_of(uint32_t number) {
  uint32_t mixed = number * 2654435761U >> 8;
  size_t size = mixed % 11 == 0 ? LARGEST : mixed % (mixed % 3 == 0 ? LARGEST : 200);
  return (mw_slice){pattern + number % 256, size};
}

static bool put(mw_ring *ring, uint32_t number) {
  mw_slice all = frame_of(number), first = {all.data, all.size / 3};
  return mw_ring_put(ring, number, first, (mw_slice){all.data + first.size, all.size - first.size});
}

static bool take(mw_ring *ring, uint32_t number) {
  uint32_t note;
  mw_slice frame;
  if (!mw_ring_take(ring, &note, &frame)) return false;
  CHECK(note == number && mw_slice_equals(frame, frame_of(number)));
  mw_ring_free(ring);
  return true;
}

static void follow_model(memory *shared) {
  mw_ring writer = view_of(shared), reader = writer;
  uint32_t written = below(1 << 20), read = written;
  double eagerness = between(0.2, 0.8);
  for (int step = 0; step < STEPS; step++) {
    CHECK(mw_ring_has_frame(&reader) == (read != written));
    size_t offset = writer.offset;
    if (!chance(eagerness)) {
      CHECK(take(&reader, read) == (read != written));
      read += read != written;
    } else if (put(&writer, written)) {
      written++;
      if (writer.offset < offset) SEEN("wrap");
    } else {
      SEEN("full");
      CHECK(read != written && !mw_ring_has_drained(&writer));
      CHECK(take(&reader, read++) && mw_ring_has_drained(&writer));
    }
  }
}

/* The writer spends nearly all its time copying, so that is where the signal finds it. */
static void outlive_writer(memory *shared) {
  mw_ring ring = view_of(shared);
  uint32_t next = below(1 << 20), last = next + below(12);
  pid_t parent = getpid(), writer = fork();
  CHECK(writer >= 0);
  while (writer == 0) {
    if (put(&ring, next))
      next++;
    else if (getppid() != parent)
      _exit(1);
  }
  while (next != last) next += take(&ring, next);
  CHECK(kill(writer, SIGKILL) == 0 && waitpid(writer, NULL, 0) == writer);
  while (take(&ring, next)) next++;
  CHECK(!ring.is_spoiled && !mw_ring_has_frame(&ring));
  SEEN("killed");
}

static void withstand_nonsense(memory *shared) {
  mw_ring writer = view_of(shared), reader = writer;
  for (uint32_t number = below(1 << 20), step = 0; step < STEPS && !reader.is_spoiled; step++) {
    size_t offset = writer.offset;
    number += put(&writer, number);
    if (chance(0.02)) mw_store_fixed(shared->bytes + offset, random_bits() >> 44, 4);
    if (chance(0.01)) mw_store_fixed(shared->bytes + offset, MW_RING_WRAP, 4);
    if (chance(0.01)) shared->marks.head += below((size_t)BYTES * 2);
    uint32_t note;
    for (mw_slice frame; mw_ring_take(&reader, &note, &frame); mw_ring_free(&reader))
      CHECK(frame.data > shared->bytes && frame.data + frame.size <= shared->bytes + BYTES);
    if (chance(0.05)) shared->marks.tail = random_bits();
  }
  if (reader.is_spoiled) SEEN("spoiled");
  CHECK(!mw_ring_has_frame(&reader));
}

static void with_memory(void (*test)(memory *)) {
  int fd = mw_shared_new(sizeof(memory), NULL);
  memory *shared = mw_shared_map(fd, sizeof(memory));
  CHECK(shared != NULL);
  test(shared);
  mw_shared_unmap(shared, sizeof(memory));
  close(fd);
}

static void run(void) {
  for (size_t i = 0; i < sizeof pattern; i++) pattern[i] = (uint8_t)random_bits();
  with_memory(follow_model);
  with_memory(withstand_nonsense);
  if (chance(0.2)) with_memory(outlive_writer);
}

int main(int argc, char **argv) {
  static const char *const cases[] = {"wrap", "full", "killed", "spoiled", NULL};
  return run_suite(argc, argv, (suite){run, 200, cases});
}
