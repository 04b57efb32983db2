/* Routing the messages that pass from worker to worker. */
#include "station/inside.h"

/* A post for a slot that has ended is dropped here, or it would go round for ever. */
void mw_post_route(mw_station *s, mw_slice post) {
  mw_reader in = mw_read(post);
  mw_slice address = mw_get_slice(&in);
  for (mw_reader links = mw_read(address); mw_left(&links) > 8;) {
    if (mw_get_fixed(&links, 8) != s->uplink.session) continue;
    mw_berth *b = mw_berth_find(s, mw_addressee(address));
    if (b) mw_put(&b->wire.out, in.at, mw_left(&in));
    return;
  }
  mw_uplink_put(&s->uplink.out, (mw_uplink_message)MW_POST, post);
}
