/* Obeying the master's messages. */
#include <math.h>

#include "base/blob.h"
#include "engine/request.h"
#include "station/manager.h"

static void on_admit(mw_station *s, mw_reader *in) {
  s->beat = mw_get_double(in);
  s->lost_after = mw_get_double(in);
  s->ledger.run = mw_get_fixed(in, 8);
  s->ledger.life = mw_get_fixed(in, 8);
  unsigned slots = s->settings->slots;
  if (s->has_served)
    mw_say("joined the master anew");
  else
    mw_say("serving %s with %u slot%s", s->dialler.label, slots, slots == 1 ? "" : "s");
  s->admitted = s->has_served = true;
  s->misses_master = false;
  mw_buf_free(&s->salvage);
}

static void on_end(mw_station *s, mw_reader *in) {
  mw_berth *b = mw_berth_find(s, mw_get_varint(in));
  if (b) mw_berth_end(s, b, mw_get_byte(in));
}

static void stock_blob(mw_station *s, mw_reader *in) {
  mw_blob *copy = mw_blob_new((mw_slice){in->at, mw_left(in)}, MW_NO_NEEDS);
  uint64_t id = mw_get_varint(in);
  if (copy && id && mw_map_set(&s->depot, id, copy)) return;
  mw_blob_release(copy);
  s->uplink.in.failed = true;
}

static void drop_blob(mw_station *s, mw_reader *in) {
  uint64_t id = mw_get_varint(in);
  if (!id) return;
  mw_blob_release(mw_map_get(&s->depot, id));
  mw_map_remove(&s->depot, id);
}

void mw_orders_forget(mw_station *s) {
  MW_EACH_SLOT(slot, &s->depot) mw_blob_release(slot->pointer);
  mw_map_free(&s->depot);
  char kept[PATH_MAX];
  if (s->nursery.folder[0] && mw_join_path(kept, s->nursery.folder, MW_KEPT_FOLDER) == 0)
    mw_remove_tree(kept);
}

void mw_orders_supply(const mw_station *s, mw_buf *out, uint64_t id) {
  const mw_blob *body = id ? mw_map_get(&s->depot, id) : NULL;
  size_t mark = mw_message_begin(out, MW_BLOB);
  if (body) mw_put(out, mw_blob_bytes(body).data, body->size);
  out->failed |= !body;
  mw_message_end(out, mark);
}

static void on_relay(mw_station *s, mw_reader *in) {
  mw_berth *b = mw_berth_find(s, mw_get_varint(in));
  for (mw_reader body; b && mw_left(in) > 0;) {
    const uint8_t *start = in->at;
    mw_message type = mw_message_read(in, &body);
    if (type == MW_WELCOME) {
      b->welcomed = true;
      b->heard_at = s->now;
    }
    if (type == MW_BOUND) mw_ledger_note_bound(&s->ledger, body);
    if (type == MW_KEYS)
      mw_ledger_note_keys(&b->tickets, mw_get_rest(&body));
    else if (type == MW_SUPPLY)
      mw_orders_supply(s, &b->wire.out, mw_get_varint(&body));
    else
      mw_put(&b->wire.out, start, (size_t)(in->at - start));
  }
}

/* The first round trip is reported at once. A pulse may have waited behind a large value, so one
 * slow answer counts for little. */
static void on_echo(mw_station *s, mw_reader *in) {
  if (mw_left(in) > 0) {
    s->is_ward = true;
    s->stored = mw_get_varint(in);
  }
  if (!s->pulsing) return;
  double seconds = mw_clock() - s->pulse_at;
  bool is_first = isnan(s->round_trip);
  s->round_trip = is_first ? seconds : (s->round_trip + fmin(seconds, 2 * s->round_trip)) / 2;
  s->pulse_at += is_first ? 0 : s->beat;
  s->pulsing = false;
}

static void on_probe(mw_station *s) {
  mw_uplink_put(&s->uplink.out, MW_PROBED, mw_text(""));
  s->is_hurried = true;
}

static void on_read(mw_station *s, mw_reader *in) {
  mw_asker asker = mw_post_read_asker(in);
  mw_buf answer = {0};
  char path[PATH_MAX];
  if (mw_kept_path(path, s->nursery.folder, mw_get_text(in)))
    mw_answer_read(&answer, path, in);
  else
    mw_answer_with(&answer, MW_MISSING, "its host no longer has it");
  mw_post_answer(s, asker, &answer);
  mw_buf_free(&answer);
}

static void on_discard(const mw_station *s, mw_reader *in) {
  char path[PATH_MAX];
  if (mw_kept_path(path, s->nursery.folder, mw_get_text(in))) mw_remove_tree(path);
}

static void on_farewell(mw_station *s, mw_reader *in) {
  mw_parting parting = (mw_parting)mw_get_byte(in);
  s->misnamed = parting == MW_PART_MISNAMED && s->settings->addresses.size == 0;
  if (s->misnamed) return;
  s->failed = parting != MW_PART_DISMISSED;
  if (s->failed)
    mw_say("%s: %.*s", s->admitted ? "sent away by the master" : "refused by the master",
           (int)mw_left(in), (const char *)in->at);
  mw_station_leave(s, MW_DISMISSED);
}

void mw_orders_obey(mw_station *s, mw_slice messages) {
  for (mw_reader in = mw_read(messages), body; mw_left(&in) > 0;) {
    unsigned type = mw_message_read(&in, &body);
    switch (type) {
    case MW_POST: mw_post_route(s, mw_get_rest(&body)); break;
    case MW_ADMIT: on_admit(s, &body); break;
    case MW_START: mw_berth_start(s, mw_get_varint(&body)); break;
    case MW_END: on_end(s, &body); break;
    case MW_RELAY: on_relay(s, &body); break;
    case MW_BLOB: stock_blob(s, &body); break;
    case MW_DROP: drop_blob(s, &body); break;
    case MW_ECHO: on_echo(s, &body); break;
    case MW_PROBE: on_probe(s); break;
    case MW_PRINTED: s->unprinted -= mw_get_varint(&body); break;
    case MW_READ: on_read(s, &body); break;
    case MW_DISCARD: on_discard(s, &body); break;
    case MW_FAREWELL: on_farewell(s, &body); break;
    default:
      if (s->manager) mw_manager_obey(s, type, &body);
    }
  }
}
