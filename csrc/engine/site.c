/* Where workers are, and how they reach each other. */
#include <limits.h>
#include <sodium.h>

#include "engine/remote.h"

static const char OWN_NAME[] = "local";

uint32_t mw_site_number(mw_master *m, const char *name) {
  if (strcmp(name, OWN_NAME) == 0) return MW_OWN_SITE;
  uint32_t number = MW_OWN_SITE + 1;
  for (mw_reader in = mw_read(mw_buf_slice(&m->sites)); mw_left(&in) > 0; number++)
    if (strcmp(mw_get_text(&in), name) == 0) return number;
  return mw_try_put(&m->sites, name, strlen(name) + 1) ? number : 0;
}

const char *mw_site_name(const mw_master *m, uint32_t number) {
  const char *name = OWN_NAME;
  for (mw_reader in = mw_read(mw_buf_slice(&m->sites)); number > MW_OWN_SITE; number--)
    name = mw_get_text(&in);
  return name;
}

static void put_links(mw_buf *out, const mw_remote *r) {
  if (!r) return;
  put_links(out, r->via);
  mw_put_fixed(out, r->wire.session, 8);
}

void mw_site_put_address(mw_buf *out, const mw_peer *p) {
  put_links(out, p->crew->remote);
  mw_put_fixed(out, p->wire.session, 8);
}

void mw_site_deliver(mw_master *m, mw_reader *post) {
  uint64_t session = mw_addressee(mw_get_slice(post));
  mw_peer *p = session ? mw_map_get(&m->peer_by_session, session) : NULL;
  if (!p || !p->greeted) return;
  mw_put(&p->wire.out, post->at, mw_left(post));
  mw_rounds_wake(m, p->crew);
}

static void put_member(const mw_master *m, mw_buf *out, const mw_peer *p) {
  const char *site = mw_site_name(m, p->crew->host.site);
  mw_put_fixed(out, p->crew->host.id, 4);
  mw_put_fixed(out, strlen(site), 4);
  mw_put(out, site, strlen(site));
  mw_put_fixed(out, 0, 4);
  size_t start = out->size;
  mw_site_put_address(out, p);
  if (!out->failed) mw_store_fixed(out->data + start - 4, out->size - start, 4);
}

/* Local workers that are about to start are no news. If they are not what it lacks and no others
 * can come, a wait for the team fails it and says why. */
void mw_site_warn_of_team(mw_master *m, uint32_t width) {
  bool is_closed = mw_prospects_most(m) < UINT_MAX;
  if (width <= m->supervisor.local.most && (is_closed || mw_supervisor_owes(m))) return;
  mw_outlet_say(&m->errors, "a team of %u waits for more workers", width);
}

void mw_on_team(void *owner, const mw_worker_id *members, size_t count) {
  mw_master *m = owner;
  uint64_t id;
  randombytes_buf(&id, sizeof id);
  mw_buf_reset(&m->scratch);
  for (size_t i = 0; i < count; i++) put_member(m, &m->scratch, find_peer(m, members[i]));
  for (uint32_t i = 0; i < count; i++) {
    mw_peer *p = find_peer(m, members[i]);
    mw_buf *out = &p->wire.out;
    size_t mark = mw_message_begin(out, MW_ROSTER);
    mw_put_fixed(out, id, 8);
    mw_put_fixed(out, i + 1, 4);
    mw_put(out, m->scratch.data, m->scratch.size);
    mw_message_end(out, mark);
    out->failed |= m->scratch.failed;
    p->rank = i;
  }
}
