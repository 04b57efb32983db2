/* A worker's record on the master, and the steps that make it ready. */
#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"
#include "engine/remote.h"

mw_peer *mw_peer_add(mw_master *m, mw_crew *crew) {
  mw_peer *p = mw_calloc(1, sizeof *p);
  if (p) p->id = mw_sched_add_worker(m->sched);
  if (!p || !p->id || !mw_sched_place(m->sched, p->id, &crew->host, crew->expires_at) ||
      !mw_map_set(&m->peer_by_id, p->id, p)) {
    if (p && p->id) mw_sched_remove_worker(m->sched, p->id, false);
    free(p);
    return NULL;
  }
  p->crew = crew;
  mw_dealings_init(&p->dealings);
  mw_child_init(&p->child, &m->output, &m->errors);
  snprintf(p->host, sizeof p->host, "%s", crew->remote ? crew->remote->host : mw_host_name());
  mw_list_add(&m->peers, &p->link);
  mw_list_add(&crew->peers, &p->in_crew);
  m->supervisor.workers_of_wards += is_of_ward(crew);
  mw_vitals_rate(m, p);
  return p;
}

bool mw_peer_connect(mw_master *m, mw_peer *p) {
  uint64_t session = mw_new_session();
  mw_remote *r = p->crew->remote;
  if (r) {
    p->wire = (mw_link){.session = session};
    p->stock =
        (mw_stock){.depot = &r->depot, .depot_out = &r->wire.out, .is_managed = is_managed(r)};
  } else {
    mw_link_open(&p->wire, m->supervisor.nursery.transport, session);
  }
  p->ending = p->quiet = false;
  p->running = 0;
  p->requests = p->bound_changes = 0;
  return mw_map_set(&m->peer_by_session, session, p);
}

static uint64_t page_word(const mw_peer *p) {
  return is_remote(p) ? p->running : mw_child_running(&p->child);
}

void mw_peer_disconnect(mw_master *m, mw_peer *p) {
  mw_dealings_end(m, p);
  if (p->wire.session) mw_map_remove(&m->peer_by_session, p->wire.session);
  m->past.bytes_sent += p->wire.bytes_sent;
  m->past.bytes_received += p->wire.bytes_received;
  mw_link_close(&p->wire);
  p->wire = (mw_link){0};
  mw_stock_free(&p->stock);
  mw_errand_end(m, p);
  p->greeted = p->initialized = false;
  p->ending = true;
  if (p->awaited != ENROLMENT) p->awaited = NOTHING;
}

void mw_peer_lose(mw_master *m, mw_peer *p) {
  if (!m->closed && (p->has_served || p->enrolled || p->groups.count > 0))
    mw_master_announce(m, (mw_news){MW_NEWS_LOST, p->id, (uint64_t)p->pid});
  mw_groups_clear(m, p);
  p->enrolled = p->has_served = false;
}

void mw_peer_remove(mw_master *m, mw_peer *p, bool died) {
  if (died) p->dealings.last_word = page_word(p);
  if (m->log) mw_log_presence(m->log, p, died ? MW_DIED : MW_LEFT);
  mw_vitals_record(m, p);
  mw_sched_remove_worker(m->sched, p->id, died);
  mw_peer_disconnect(m, p);
  mw_peer_lose(m, p);
  if (m->log) mw_log_forget(m->log, p);
  mw_child_release(&p->child);
  mw_blob_release(p->benchmark);
  mw_blob_release(p->data);
  mw_map_remove(&m->peer_by_id, p->id);
  mw_list_remove(&p->link);
  mw_list_remove(&p->in_crew);
  m->supervisor.workers_of_wards -= is_of_ward(p->crew);
  free(p);
}

void mw_peer_heard(mw_master *m, mw_peer *p) {
  mw_worker_state was = mw_sched_worker_state(m->sched, p->id);
  if (was == MW_LOST || was == MW_SUSPENDED) p->frozen_for = m->now - p->heard_at;
  p->heard_at = m->now;
  mw_sched_heard(m->sched, p->id);
  if (was == MW_LOST) mw_peer_advance(m, p);
  if (m->log && was == MW_SUSPENDED && p->initialized) mw_log_presence(m->log, p, MW_READY);
}

/* The owner also puts a worker in the groups that its station was given. */
static bool needs_enrolment(const mw_master *m, const mw_peer *p) {
  return !p->enrolled && (m->settings.enrols || (is_remote(p) && p->crew->remote->groups.size > 0));
}

void mw_peer_greeted(mw_master *m, mw_peer *p) {
  p->greeted = true;
  mw_send_welcome(m, p);
  mw_bounds_update(m, p);
  if (m->context) mw_send_control(p, "context", m->context, NULL);
  mw_groups_replay(m, p);
  mw_peer_advance(m, p);
}

/* Even with no `init` a reply is awaited, so that a worker which cannot get this far counts as a
 * failure to start and not as the fault of some task. */
void mw_peer_advance(mw_master *m, mw_peer *p) {
  if (!p->greeted || p->awaited != NOTHING) return;
  if (m->settings.benchmark && !p->benchmark) {
    p->awaited = SCORE;
    mw_send_control(p, "benchmark", m->settings.benchmark, NULL);
  } else if (needs_enrolment(m, p)) {
    p->awaited = ENROLMENT;
    mw_master_announce(m, (mw_news){MW_NEWS_ENROL, p->id, 0});
  } else if (!p->initialized) {
    p->awaited = INIT;
    mw_send_control(p, "init", m->settings.init, p->data);
  } else {
    p->has_served = m->supervisor.has_served = true;
    if (m->log) mw_log_presence(m->log, p, MW_READY);
    mw_sched_ready(m->sched, p->id);
  }
}

void mw_master_enrol(mw_master *m, mw_worker_id id, mw_blob *data) {
  mw_duty_lock(&m->duty);
  mw_peer *p = find_peer(m, id);
  if (p && p->awaited == ENROLMENT) {
    mw_blob_assign(&p->data, data);
    p->awaited = NOTHING;
    p->enrolled = mw_sched_worker_state(m->sched, id) != MW_LOST;
    p->initialized = false;
    if (p->enrolled) mw_peer_advance(m, p);
  }
  mw_master_unlock(m);
}

bool mw_on_running(void *owner, mw_worker_id worker, uint32_t *ticket, unsigned *task) {
  const mw_peer *p = find_peer(owner, worker);
  uint64_t running = page_word(p);
  *ticket = (uint32_t)(running >> 32);
  *task = (unsigned)running & (MW_PAGE_IN_USE - 1);
  return *ticket != 0;
}

mw_agent *mw_master_dial(mw_master *m, uint64_t session) {
  mw_duty_lock(&m->duty);
  mw_transport *transport = m->supervisor.nursery.transport;
  mw_transport *end = transport ? mw_inline_dial(transport) : NULL;
  mw_duty_unlock(&m->duty);
  mw_agent *agent = end ? mw_agent_inline(end, session) : NULL;
  mw_duty_lock(&m->duty);
  m->brood.servant = agent;
  mw_duty_unlock(&m->duty);
  return agent;
}

const char *mw_worker_word(mw_worker_state state, bool is_leaving) {
  static const char *const WORDS[] = {"starting", "idle", "busy", "set aside", "suspended", "lost"};
  return is_leaving ? "leaving" : WORDS[state];
}

static bool has_left(const mw_peer *p) { return p->ending && p->fate == RETIRE; }

void mw_master_workers(mw_master *m, mw_buf *ids) {
  mw_duty_lock(&m->duty);
  MW_EACH(p, &m->peers, mw_peer, link) {
    if (!has_left(p)) mw_put(ids, &p->id, sizeof p->id);
  }
  mw_duty_unlock(&m->duty);
}

bool mw_master_worker(mw_master *m, mw_worker_id id, mw_worker_facts *facts, mw_buf *groups) {
  mw_duty_lock(&m->duty);
  mw_peer *p = id ? find_peer(m, id) : NULL;
  const mw_map none = {0};
  bool present = p && !has_left(p);
  if (present) {
    *facts = (mw_worker_facts){.id = id,
                               .state = mw_sched_worker_state(m->sched, id),
                               .leaving = p->fate == RETIRE,
                               .pid = p->pid,
                               .benchmark = mw_blob_retain(p->benchmark)};
    memcpy(facts->host, p->host, sizeof facts->host);
    MW_EACH_SLOT(slot, groups ? &p->groups : &none) {
      mw_put(groups, &(mw_group_id){(mw_group_id)slot->key}, sizeof(mw_group_id));
    }
  }
  mw_duty_unlock(&m->duty);
  return present;
}
