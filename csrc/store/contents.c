#include "store/contents.h"

#include <errno.h>

static uint64_t hash_of(const uint8_t *key) { return mw_load_fixed(key, 8) | 1; }

static uint64_t sum_of(mw_slice record) {
  return mw_load_fixed(record.data + record.size - 8, 8) | 1;
}

static void add_result(mw_contents *c, const mw_record *record) {
  mw_stored result = {record->offset, hash_of(record->payload.data), sum_of(record->whole), 0};
  mw_put(&c->results, &result, sizeof result);
  c->result_bytes += record->payload.size - sizeof(mw_key);
}

static void note_result(mw_contents *c, const mw_record *record) {
  if (record->payload.size < sizeof(mw_key)) return;
  if (record->type == MW_RECORD_BOUNDED_RESULT && c->soundness.damaged > 0)
    c->discarded++;
  else
    add_result(c, record);
}

static mw_slice name_in(mw_slice payload) {
  mw_reader in = mw_read(payload);
  return mw_get_slice(&in);
}

/* A run has few bounds, and mostly the one that improves is already last. */
static void note_bound(mw_buf *bounds, mw_slice payload) {
  mw_slice name = name_in(payload);
  for (mw_reader in = mw_read(mw_buf_slice(bounds)); mw_left(&in) > 0;) {
    size_t start = bounds->size - mw_left(&in);
    mw_slice other = name_in(mw_get_slice(&in));
    if (other.size != name.size || memcmp(other.data, name.data, name.size) != 0) continue;
    memmove(bounds->data + start, in.at, mw_left(&in));
    bounds->size = start + mw_left(&in);
    break;
  }
  mw_put_slice(bounds, payload);
}

static bool index_results(mw_contents *c, size_t indexed) {
  for (size_t number = mw_contents_count(c); number > indexed; number--) {
    mw_stored *result = mw_contents_result(c, number - 1);
    mw_slot *first = mw_map_add(&c->first, result->hash);
    if (!first) return false;
    result->next = (size_t)first->number;
    first->number = number;
  }
  return true;
}

const char *mw_contents_read(mw_contents *c, int fd, uint64_t size) {
  *c = (mw_contents){.source = {.fd = fd, .size = size}, .soundness = {.end = MW_STORE_HEADER}};
  const char *problem = mw_header_check(&c->source, &c->kind);
  if (problem || !c->kind) return problem;
  for (mw_record record; mw_record_next(&c->source, &c->soundness, &record);) {
    if (record.type == MW_RECORD_RESULT || record.type == MW_RECORD_BOUNDED_RESULT) {
      note_result(c, &record);
    } else if (record.type == MW_RECORD_BOUND) {
      note_bound(&c->bounds, record.payload);
    } else if (record.type == MW_RECORD_SNAPSHOT) {
      c->snapshot.size = 0;
      mw_put(&c->snapshot, record.payload.data, record.payload.size);
    }
  }
  if (c->source.error) return strerror(c->source.error);
  bool fits = !c->results.failed && !c->bounds.failed && !c->snapshot.failed && index_results(c, 0);
  return fits ? NULL : strerror(ENOMEM);
}

void mw_contents_free(mw_contents *c) {
  mw_buf_free(&c->source.window);
  mw_buf_free(&c->results);
  mw_buf_free(&c->bounds);
  mw_buf_free(&c->snapshot);
  mw_map_free(&c->first);
  mw_map_free(&c->sums);
}

bool mw_contents_has(mw_contents *c, mw_slice record) {
  for (; c->summed < mw_contents_count(c); c->summed++)
    if (!mw_map_add(&c->sums, mw_contents_result(c, c->summed)->sum)) return true;
  return mw_map_find(&c->sums, sum_of(record)) != NULL;
}

void mw_contents_extend(mw_contents *c, uint64_t offset, uint64_t size) {
  size_t indexed = mw_contents_count(c);
  c->source.size = size;
  mw_buf_reset(&c->source.window); /* it may hold a torn record that was where these are */
  for (mw_record record; mw_record_at(&c->source, offset, &record); offset += record.whole.size)
    add_result(c, &record);
  index_results(c, indexed);
}

/* A result that can no longer be read is simply computed again. */
bool mw_contents_take(mw_contents *c, const mw_key *key, mw_slice *results) {
  mw_slot *first = mw_map_find(&c->first, hash_of(key->bytes));
  if (!first || first->number == 0) return false;
  mw_stored *result = mw_contents_result(c, (size_t)first->number - 1);
  mw_record record;
  if (!mw_record_at(&c->source, result->offset, &record) || record.payload.size < sizeof *key ||
      memcmp(record.payload.data, key, sizeof *key) != 0)
    return false;
  first->number = result->next;
  result->offset = 0;
  *results = (mw_slice){record.payload.data + sizeof *key, record.payload.size - sizeof *key};
  return true;
}
