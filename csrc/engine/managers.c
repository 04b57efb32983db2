/* The master's dealings with managers: their wards, and their links to each other. */
#include "engine/remote.h"

/* Each takes a socket, of which nanomsg has 512. The others are reached through the tree. */
enum { MOST_NEIGHBOURS = 64 };

static bool is_above(const mw_remote *manager, const mw_remote *r) {
  while (r && r != manager) r = r->via;
  return r != NULL;
}

static void tell_of(mw_remote *r, const mw_remote *other, mw_slice addresses) {
  size_t mark = mw_uplink_begin(&r->wire.out, MW_NEIGHBOUR);
  mw_put_varint(&r->wire.out, other->wire.session);
  mw_put(&r->wire.out, addresses.data, addresses.size);
  mw_message_end(&r->wire.out, mark);
}

static bool are_neighbours(const mw_remote *a, const mw_remote *b) {
  return b->is_manager && !is_above(a, b) && !is_above(b, a);
}

static void introduce(mw_remote *r, const mw_remote *other) {
  if (r->neighbours++ < MOST_NEIGHBOURS) tell_of(r, other, mw_buf_slice(&other->addresses));
}

bool mw_managers_admit(mw_master *m, mw_remote *r, mw_reader *in) {
  unsigned levels = 1;
  for (const mw_remote *each = r->via; each; each = each->via) levels++;
  if (r->is_manager) return false;
  if (levels >= MW_MOST_LEVELS) {
    mw_remote_part(r, MW_PART_REFUSED, "managers nest at most 15 deep");
    return true;
  }
  r->is_manager = r->wire.bursts = true;
  r->crew.host.lag = MW_MANAGED_LAG;
  r->shelf.capacity = mw_get_varint(in);
  mw_put(&r->addresses, in->at, mw_left(in));
  MW_EACH(other, &m->listener->remotes, mw_remote, link) {
    if (!are_neighbours(r, other)) continue;
    introduce(r, other);
    introduce(other, r);
  }
  return !in->failed;
}

void mw_managers_forget(mw_master *m, const mw_remote *r) {
  MW_EACH(other, &m->listener->remotes, mw_remote, link) {
    if (!are_neighbours(r, other)) continue;
    tell_of(other, r, mw_text(""));
    other->neighbours--;
  }
}

/* Messages of a ward that has been ejected may still be on their way. */
bool mw_managers_unwrap(mw_master *m, mw_remote *r, mw_reader *in) {
  uint64_t session = mw_get_varint(in);
  if (!session || !r->is_manager) return false;
  mw_remote *ward = find_remote(m->listener, session);
  mw_reader first = *in, body;
  unsigned type = ward ? 0 : mw_message_read(&first, &body);
  if (type == MW_JOIN || type == MW_INQUIRY) ward = mw_remote_add(m, session, r);
  if (ward && ward->via == r)
    mw_uplink_obey(m, ward, mw_get_rest(in));
  else
    mw_uplink_put_session(&r->wire.out, MW_EJECT, session);
  return true;
}

static void note_silence(mw_master *m, mw_remote *r, double seconds) {
  r->heard_at = m->now - seconds;
  MW_EACH(ward, &r->wards, mw_remote, in_wards) {
    if (!ward->is_hushed) note_silence(m, ward, seconds);
  }
  if (seconds < m->settings.policy.lost_after) return;
  MW_EACH(p, &r->crew.peers, mw_peer, in_crew) {
    p->heard_at = r->heard_at;
    mw_sched_silence(m->sched, p->id);
  }
}

bool mw_managers_hush(mw_master *m, mw_remote *r, mw_reader *in) {
  mw_remote *ward = find_remote(m->listener, mw_get_varint(in));
  double seconds = mw_get_double(in);
  if (!ward || ward->via != r) return true;
  ward->is_hushed = seconds > 0;
  if (ward->is_hushed)
    note_silence(m, ward, seconds);
  else
    mw_uplink_hear(m, ward);
  return !in->failed;
}

mw_remote *mw_managers_keeper(mw_remote *r) {
  mw_remote *keeper = NULL;
  for (mw_remote *each = r; each; each = each->via)
    if (each->shelf.capacity > 0 && each->crew.host.site == r->crew.host.site) keeper = each;
  return keeper;
}
