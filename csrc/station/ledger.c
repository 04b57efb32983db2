#include "station/ledger.h"

#include <sodium.h>

#include "engine/bound.h"
#include "engine/uplink.h"
#include "store/record.h"

enum { LARGEST_SALVAGE = 1 << 30 };

/* What there is no room for is only computed again. */
static bool make_room(mw_fifo *fifo, size_t size) {
  bool fits = mw_buf_reserve(&fifo->bytes, size + MW_VARINT_MAX);
  fifo->bytes.failed = false;
  return fits;
}

void mw_ledger_note_keys(mw_tickets *tickets, mw_slice keys) {
  if (make_room(tickets, keys.size)) mw_put_slice(&tickets->bytes, keys);
}

/* The keys from this task on. A worker reports on its spans in order, so earlier ones are dropped.
 */
static mw_reader find_keys(mw_tickets *tickets, uint32_t ticket, unsigned task) {
  for (;;) {
    mw_reader in = mw_fifo_read(tickets), keys = mw_read(mw_get_slice(&in));
    int32_t ahead = (int32_t)((uint32_t)mw_get_varint(&keys) - ticket);
    if (keys.failed || ahead > 0) return mw_read(mw_text(""));
    if (ahead == 0) {
      mw_get(&keys, (task - mw_get_varint(&keys)) * sizeof(mw_key));
      return keys;
    }
    mw_fifo_keep_last(tickets, mw_left(&in));
  }
}

static void note_results(mw_ledger *ledger, mw_tickets *tickets, mw_reader *in, uint64_t position) {
  uint32_t ticket = (uint32_t)mw_get_fixed(in, 4);
  mw_reader keys = find_keys(tickets, ticket, (unsigned)mw_get_fixed(in, 2));
  mw_get(in, 2 + sizeof(double));
  while (mw_left(in) > 0 && mw_left(&keys) >= sizeof(mw_key)) {
    mw_slice key = mw_get(&keys, sizeof(mw_key)), results = mw_get_slice(in);
    if (sodium_is_zero(key.data, key.size) ||
        !make_room(&ledger->results, 8 + key.size + results.size))
      continue;
    mw_put_fixed(&ledger->results.bytes, position, 8);
    mw_put(&ledger->results.bytes, key.data, key.size);
    mw_put_slice(&ledger->results.bytes, results);
  }
}

static void note_offer(mw_ledger *ledger, mw_reader *in) {
  uint64_t id = mw_get_varint(in);
  mw_bound *bound = id ? mw_map_get(&ledger->bounds, id) : NULL;
  if (bound) mw_bound_take_state(bound, in, false);
  ledger->has_gap |= in->failed;
}

void mw_ledger_note_bound(mw_ledger *ledger, mw_reader order) {
  if (ledger->run) ledger->has_gap |= !mw_bound_follow(&ledger->bounds, &order);
}

void mw_ledger_note_reports(mw_ledger *ledger, mw_tickets *tickets, mw_slice messages,
                            uint64_t position) {
  for (mw_reader in = mw_read(messages), body; ledger->run && mw_left(&in) > 0;) {
    mw_message type = mw_message_read(&in, &body);
    if (type == MW_RESULTS) note_results(ledger, tickets, &body, position);
    if (type == MW_OFFER) note_offer(ledger, &body);
  }
}

static mw_slice get_result(mw_reader *in) {
  const uint8_t *start = in->at;
  mw_get(in, sizeof(mw_key));
  mw_get_slice(in);
  return (mw_slice){start, (size_t)(in->at - start)};
}

void mw_ledger_confirm(mw_ledger *ledger, uint64_t position) {
  mw_reader in = mw_fifo_read(&ledger->results);
  size_t left = mw_left(&in);
  for (; left > 0 && mw_get_fixed(&in, 8) <= position; left = mw_left(&in)) get_result(&in);
  mw_fifo_keep_last(&ledger->results, left);
}

/* Returns how many there are. */
static size_t put_bounds(const mw_ledger *ledger, mw_buf *out) {
  size_t count = 0;
  MW_EACH_SLOT(slot, &ledger->bounds) count += mw_bound_is_stored(slot->pointer);
  mw_put_varint(out, count);
  mw_buf state = {0};
  MW_EACH_SLOT(slot, &ledger->bounds) {
    const mw_bound *bound = slot->pointer;
    if (!mw_bound_is_stored(bound)) continue;
    state.size = 0;
    mw_bound_put_state(&state, bound);
    mw_put_slice(out, mw_blob_bytes(bound->name));
    mw_put_slice(out, mw_buf_slice(&state));
  }
  out->failed |= state.failed;
  mw_buf_free(&state);
  return count;
}

static void put_salvage(const mw_ledger *ledger, mw_buf *out) {
  size_t mark = mw_uplink_begin(out, MW_SALVAGE);
  mw_put_fixed(out, ledger->run, 8);
  mw_put_fixed(out, ledger->life, 8);
  size_t count = put_bounds(ledger, out);
  for (mw_reader in = mw_fifo_read(&ledger->results); mw_left(&in) > 0; count++) {
    mw_get(&in, 8);
    mw_slice result = get_result(&in);
    if (out->size - mark + result.size <= LARGEST_SALVAGE) mw_put(out, result.data, result.size);
  }
  mw_message_end(out, mark);
  if (count == 0 || out->failed) out->size = mark;
  out->failed = false;
}

void mw_ledger_close(mw_ledger *ledger, mw_buf *out) {
  if (ledger->run && !ledger->has_gap) put_salvage(ledger, out);
  mw_buf_free(&ledger->results.bytes);
  mw_bound_free_all(&ledger->bounds);
  *ledger = (mw_ledger){0};
}
