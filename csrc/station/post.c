/* Routing the messages that pass from worker to worker. */
#include "engine/request.h"
#include "station/manager.h"

/* The links that lead on from this station, and the slot; or nothing if it is not on the way. */
static mw_reader way_down(const mw_station *s, mw_slice address) {
  mw_reader way = mw_read(address);
  while (mw_left(&way) > 8)
    if (mw_get_fixed(&way, 8) == s->uplink.session) return way;
  return mw_read(mw_text(""));
}

/* A post for a slot that has ended is dropped here, or it would go round for ever. */
void mw_post_route(mw_station *s, mw_slice post) {
  mw_reader in = mw_read(post);
  mw_slice address = mw_get_slice(&in);
  mw_reader way = way_down(s, address);
  if (mw_left(&way) > 8) {
    mw_ward *ward = mw_ward_find(s, mw_get_fixed(&way, 8));
    if (ward) mw_uplink_put(&ward->wire.out, (mw_uplink_message)MW_POST, post);
  } else if (mw_left(&way) > 0) {
    mw_berth *b = mw_berth_find(s, mw_addressee(address));
    if (b) mw_put(&b->wire.out, in.at, mw_left(&in));
  } else if (!s->manager || !mw_neighbours_carry(s, address, post)) {
    mw_uplink_put(&s->uplink.out, (mw_uplink_message)MW_POST, post);
    s->is_hurried = true;
  }
}

mw_asker mw_post_read_asker(mw_reader *in) {
  mw_asker asker = {.serial = mw_get_varint(in)};
  asker.address = mw_get_slice(in);
  asker.requests = mw_get_varint(in);
  return asker;
}

void mw_post_answer(mw_station *s, mw_asker asker, const mw_buf *answer) {
  bool is_granted = !answer->failed && answer->size > 0 && answer->data[0] == MW_GRANTED;
  mw_buf post = {0}, *out = &s->uplink.out;
  mw_put_slice(&post, asker.address);
  size_t mark = mw_message_begin(&post, MW_RESPONSE);
  mw_put_varint(&post, asker.requests);
  if (is_granted) mw_put(&post, answer->data, answer->size);
  mw_message_end(&post, mark);
  if (is_granted && !post.failed) {
    mw_post_route(s, mw_buf_slice(&post));
  } else {
    mark = mw_uplink_begin(out, MW_UNREAD);
    mw_put_varint(out, asker.serial);
    if (!is_granted && !answer->failed) mw_put(out, answer->data, answer->size);
    mw_message_end(out, mark);
  }
  mw_buf_free(&post);
}
