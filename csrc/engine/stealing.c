/* Finding work among the children of running tasks. An idle worker may take any; it looks in its
 * own site first, and a site makes one request of another at a time. A waiting worker takes only
 * descendants of the task that waits. That task could not end before them anyway, so to run them on
 * top of it can neither deadlock nor hold it up. */
#include "engine/inside.h"
#include "engine/pantry.h"

static uint32_t site_of(const mw_peer *p) { return p->crew->host.site; }

static bool descends_from(const mw_docket *docket, uint64_t frame) {
  for (size_t i = 0; docket && i < docket->depth; i++)
    if (docket->lineage[i] == frame) return true;
  return false;
}

/* Whether some worker that is not waiting could take it, now or later. */
static bool has_other_taker(const mw_master *m, const mw_docket *docket) {
  MW_EACH(p, &m->peers, mw_peer, link) {
    mw_worker_state state = mw_sched_worker_state(m->sched, p->id);
    if (p != docket->owner && !p->dealings.waiting && p->fate != RETIRE && state <= MW_BUSY &&
        mw_sched_admits(m->sched, p->id, docket->call->job.rules->queue))
      return true;
  }
  return mw_supervisor_owes(m);
}

/* A child that has killed a worker is kept from its parent's process if at all possible. */
static void return_children(mw_master *m) {
  MW_EACH(docket, &m->dockets.children, mw_docket, link) {
    if (!docket->owner || docket->owner->dealings.waiting != docket->lineage[0]) continue;
    const mw_span *span = mw_sched_waiting(&docket->call->job);
    if (span && docket->is_foreign && !mw_has_worker_for(m, span->job->rules->queue))
      mw_docket_send_home(m, docket, MW_REFUSED);
    else if (span && !docket->is_foreign && (span->crashes == 0 || !has_other_taker(m, docket)))
      mw_docket_send_home(m, docket, MW_RETURNED);
  }
}

/* A timeout would kill the ancestor too, and files are served only to a span. */
static bool can_visit(const mw_master *m, const mw_docket *docket, const mw_peer *p) {
  const mw_options *options = options_of(docket->call);
  const mw_span *span = mw_sched_waiting(&docket->call->job);
  return span && span->crashes == 0 && options->timeout == 0 && !options->permit &&
         docket->lineage[0] != p->dealings.waiting &&
         mw_sched_is_member(m->sched, p->id, options->rules.queue);
}

static bool lend_descendant(mw_master *m, mw_peer *p) {
  uint64_t frame = p->dealings.waiting;
  MW_EACH(docket, &m->dockets.children, mw_docket, link) {
    if (descends_from(docket, frame) && can_visit(m, docket, p))
      return mw_visit_send(m, p, docket, frame);
  }
  return false;
}

static void rush_children(mw_master *m) {
  const mw_queue *refused = NULL;
  MW_EACH(docket, &m->dockets.children, mw_docket, link) {
    const mw_job *job = &docket->call->job;
    mw_span *span = job->rules->queue == refused ? NULL : mw_sched_waiting(job);
    if (span && !mw_rush(m, span)) refused = job->rules->queue;
  }
}

/* A child for a group may find all its members waiting. The newest is the deepest, and so the least
 * likely to have another put on top of it. */
static void break_standstill(mw_master *m) {
  const mw_list *children = &m->dockets.children;
  for (mw_list *at = children->prev; at != children; at = at->prev) {
    mw_docket *docket = MW_OWNER(at, mw_docket, link);
    const mw_options *options = options_of(docket->call);
    bool is_ready = docket->is_foreign && mw_sched_waiting(&docket->call->job);
    mw_peer *p = is_ready ? mw_last_resort(m, options->rules.queue) : NULL;
    if (!p) continue;
    if (options->timeout > 0 || options->permit)
      mw_docket_send_home(m, docket, MW_REFUSED);
    else
      mw_visit_send(m, p, docket, 0);
    return;
  }
}

/* The kept blobs cannot be dropped while the worker may still refer to them. */
static void ask(mw_peer *victim, const mw_peer *thief, uint32_t context, size_t idle) {
  mw_dealings *d = &victim->dealings;
  MW_EACH_SLOT(slot, &victim->stock.pinned) {
    mw_blob *blob = slot->pointer;
    if (blob->size >= MW_LARGE_BLOB && !mw_map_find(&d->kept, blob->id) && mw_blob_revive(blob))
      mw_pantry_put(&d->kept, blob->id, blob);
  }
  mw_buf *out = &victim->wire.out;
  size_t mark = mw_message_begin(out, MW_WANT);
  mw_put_varint(out, d->era);
  mw_put_varint(out, context);
  mw_put_varint(out, idle);
  MW_EACH_SLOT(slot, &d->kept) mw_put_varint(out, slot->key);
  mw_message_end(out, mark);
  d->asked_for = site_of(thief);
}

static const mw_call *span_call(const mw_master *m, const mw_peer *p) {
  const mw_job *job = mw_sched_current(m->sched, p->id);
  return job ? call_of(job) : NULL;
}

/* Whether the thief may take the children of this call. */
static bool suits(const mw_master *m, const mw_call *call, const mw_peer *thief) {
  if (!call || call->job.open == 0) return false;
  uint64_t frame = thief->dealings.waiting;
  return (!frame || descends_from(mw_docket_of(m, call), frame)) &&
         mw_sched_is_member(m->sched, thief->id, mw_heritage(m, call));
}

/* Finds the outermost context of the victim that suits. */
static bool find_context(const mw_master *m, const mw_peer *victim, const mw_peer *thief,
                         uint32_t *context) {
  *context = 0;
  if (suits(m, span_call(m, victim), thief)) return true;
  MW_EACH(docket, &victim->dealings.visits, mw_docket, in_host) {
    *context = docket->visit;
    if (suits(m, docket->call, thief)) return true;
  }
  return false;
}

typedef struct {
  mw_peer *victim; /* the one with the most to spare, of those that have not been asked */
  uint32_t context;
  bool is_promised; /* one that suits has been asked for the thief's site already */
} choice;

static choice choose(const mw_master *m, const mw_peer *thief, bool is_far) {
  choice best = {0};
  MW_EACH(p, &m->dockets.dealers, mw_peer, dealings.link) {
    const mw_dealings *d = &p->dealings;
    uint32_t context;
    if (d->spare == 0 || p == thief || (site_of(p) != site_of(thief)) != is_far ||
        mw_sched_worker_state(m->sched, p->id) != MW_BUSY || !find_context(m, p, thief, &context))
      continue;
    best.is_promised |= d->asked_for == site_of(thief);
    if (d->asked_for || (best.victim && best.victim->dealings.spare >= d->spare)) continue;
    best.victim = p;
    best.context = context;
  }
  return best;
}

static bool is_thief(mw_master *m, const mw_peer *p) {
  return p->dealings.waiting > MW_NO_FRAME ? mw_sched_worker_state(m->sched, p->id) == MW_BUSY
                                           : mw_sched_is_idle(m->sched, p->id);
}

static size_t idle_beside(mw_master *m, const mw_peer *thief) {
  size_t count = 0;
  if (thief->dealings.waiting) return 0;
  MW_EACH(p, &m->peers, mw_peer, link) {
    count += site_of(p) == site_of(thief) && mw_sched_is_idle(m->sched, p->id);
  }
  return count;
}

static size_t requests_for(const mw_master *m, uint32_t site) {
  size_t count = 0;
  MW_EACH(p, &m->dockets.dealers, mw_peer, dealings.link) count += p->dealings.asked_for == site;
  return count;
}

/* Children that were taken for one site may have to wait there, while another has run dry. */
static void release_hoard(mw_master *m, const mw_peer *thief) {
  MW_EACH(docket, &m->dockets.children, mw_docket, link) {
    const mw_queue *queue = docket->call->job.rules->queue;
    const mw_span *span = mw_sched_waiting(&docket->call->job);
    if (span && span->crashes == 0 && !docket->is_foreign &&
        mw_queue_siting(queue).site != site_of(thief) &&
        mw_sched_is_member(m->sched, thief->id, queue))
      mw_docket_send_home(m, docket, MW_RETURNED);
  }
}

static void steal_near(mw_master *m, const mw_peer *thief) {
  choice near = choose(m, thief, false);
  if (!near.victim) return;
  size_t idle = idle_beside(m, thief);
  if (!near.is_promised || requests_for(m, site_of(thief)) < idle)
    ask(near.victim, thief, near.context, idle);
}

static void steal_far(mw_master *m, const mw_peer *thief) {
  choice near = choose(m, thief, false), far = choose(m, thief, true);
  if (near.victim || near.is_promised || far.is_promised) return;
  if (far.victim) ask(far.victim, thief, far.context, idle_beside(m, thief));
}

/* Thieves of one crew mostly fare alike, but their groups may differ, so each is tried. All the
 * near ones choose before any far one. */
static void steal(mw_master *m) {
  bool has_victim = false;
  MW_EACH(p, &m->dockets.dealers, mw_peer, dealings.link) {
    has_victim |= p->dealings.spare > 0 && !p->dealings.asked_for;
  }
  if (!has_victim) return;
  MW_EACH(p, &m->peers, mw_peer, link) {
    if (is_thief(m, p)) steal_near(m, p);
  }
  MW_EACH(p, &m->peers, mw_peer, link) {
    if (m->sites.size > 0 && is_thief(m, p)) steal_far(m, p);
  }
}

static void share_hoards(mw_master *m) {
  if (m->sites.size == 0 || mw_sched_counts(m->sched)->queued == 0) return;
  MW_EACH(p, &m->peers, mw_peer, link) {
    if (!mw_sched_is_idle(m->sched, p->id) || requests_for(m, site_of(p)) > 0) continue;
    release_hoard(m, p);
    return;
  }
}

void mw_stealing_plan(mw_master *m) {
  bool has_waiter = false, has_queued = mw_sched_counts(m->sched)->queued > 0;
  MW_EACH(p, &m->dockets.dealers, mw_peer, dealings.link) {
    has_waiter |= p->dealings.waiting > MW_NO_FRAME;
  }
  if (has_waiter && has_queued) {
    return_children(m);
    rush_children(m);
    MW_EACH(p, &m->dockets.dealers, mw_peer, dealings.link) {
      if (p->dealings.waiting > MW_NO_FRAME && is_thief(m, p)) lend_descendant(m, p);
    }
    if (mw_list_empty(&m->dockets.settled) && mw_all_wait(m)) break_standstill(m);
  }
  if (has_waiter || mw_sched_has_idle(m->sched)) steal(m);
  if (mw_sched_has_idle(m->sched) && !mw_list_empty(&m->dockets.children)) share_hoards(m);
}
