/* Blobs against reachability: one is in use just while it is held, or needed by one in use. The
 * test pins them all so that it may ask, and leaves the freeing of memory to a sanitizer. */
#include "base/blob.h"
#include "harness.h"

static const char *const CASES[] = {"a blob kept only by another", "a blob out of use", NULL};

enum { BLOBS = 40, MOST_NEEDS = 4, MOST_BYTES = 40, PLACES = 12, STEPS = 200 };
enum { LONG_CHAIN = 500000 };

typedef struct {
  mw_blob *blob;
  uint8_t bytes[MOST_BYTES];
  mw_blob *needs[MOST_NEEDS];
  size_t size, need_count;
} record;

static bool is_among(mw_blob *const *blobs, size_t count, const mw_blob *blob) {
  for (size_t i = 0; i < count; i++)
    if (blobs[i] == blob) return true;
  return false;
}

static void check_contents(const record *r) {
  mw_slice bytes = {r->bytes, r->size};
  mw_needs needs = {r->needs, r->need_count};
  CHECK(mw_blob_equals(r->blob, bytes, needs));
  CHECK(mw_blob_bytes(r->blob).size == r->size && mw_blob_needs(r->blob).count == r->need_count);
  CHECK(memcmp(mw_blob_bytes(r->blob).data, r->bytes, r->size) == 0);
  record other = *r;
  if (r->size > 0) {
    other.bytes[below(r->size)] ^= 1;
    CHECK(!mw_blob_equals(r->blob, (mw_slice){other.bytes, r->size}, needs));
    CHECK(!mw_blob_equals(r->blob, (mw_slice){r->bytes, r->size - 1}, needs));
  }
  if (r->need_count > 0) {
    other.needs[below(r->need_count)] = r->blob;
    CHECK(!mw_blob_equals(r->blob, bytes, (mw_needs){other.needs, r->need_count}));
    CHECK(!mw_blob_equals(r->blob, bytes, MW_NO_NEEDS));
  }
}

/* A blob needs only older ones, so the newest are judged first. */
static void compare(const record *records, size_t count, mw_blob *const places[PLACES]) {
  bool used[BLOBS];
  for (size_t i = count; i-- > 0;) {
    const mw_blob *blob = records[i].blob;
    bool held = is_among(places, PLACES, blob);
    used[i] = held;
    for (size_t j = i + 1; j < count && !used[i]; j++)
      used[i] = used[j] && is_among(records[j].needs, records[j].need_count, blob);
    CHECK(mw_blob_in_use(blob) == used[i]);
    if (used[i] && !held) SEEN("a blob kept only by another");
    if (!used[i]) SEEN("a blob out of use");
  }
}

static void create(record *r, mw_blob *const places[PLACES]) {
  *r = (record){.size = below(MOST_BYTES + 1)};
  for (size_t i = 0; i < r->size; i++) r->bytes[i] = (uint8_t)random_bits();
  for (unsigned left = below(MOST_NEEDS + 1); left > 0; left--) {
    mw_blob *need = places[below(PLACES)];
    if (need) r->needs[r->need_count++] = need;
  }
  r->blob = mw_blob_new((mw_slice){r->bytes, r->size}, (mw_needs){r->needs, r->need_count});
  CHECK(r->blob && r->blob->id != 0);
  mw_blob_pin(r->blob);
}

static void run(void) {
  record records[BLOBS];
  mw_blob *places[PLACES] = {0};
  size_t count = 0;
  for (int step = 0; step < STEPS; step++) {
    mw_blob **place = &places[below(PLACES)];
    if (count < BLOBS && chance(0.3)) {
      record *r = &records[count++];
      create(r, places);
      CHECK(r == records || r->blob->id != r[-1].blob->id);
      mw_blob_release(*place);
      *place = r->blob;
    } else {
      mw_blob_assign(place, chance(0.2) ? NULL : places[below(PLACES)]);
    }
    compare(records, count, places);
  }
  for (size_t i = 0; i < PLACES; i++) mw_blob_assign(&places[i], NULL);
  compare(records, count, places);
  for (size_t i = 0; i < count; i++) check_contents(&records[i]);
  for (size_t i = 0; i < count; i++) mw_blob_unpin(records[i].blob);
}

static void releases_a_chain_longer_than_the_stack_is_deep(void) {
  mw_blob *first = mw_blob_new(mw_text(""), MW_NO_NEEDS), *last = first;
  CHECK(first);
  mw_blob_pin(first);
  for (int i = 0; i < LONG_CHAIN; i++) {
    mw_blob *next = mw_blob_new(mw_text(""), (mw_needs){&last, 1});
    CHECK(next);
    mw_blob_release(last);
    last = next;
  }
  CHECK(mw_blob_in_use(first));
  mw_blob_release(last);
  CHECK(!mw_blob_in_use(first));
  mw_blob_unpin(first);
}

int main(int argc, char **argv) {
  releases_a_chain_longer_than_the_stack_is_deep();
  return run_suite(argc, argv, (suite){run, 300, CASES});
}
