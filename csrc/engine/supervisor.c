/* Keeping the right number of workers alive on each machine. */
#include <errno.h>
#include <math.h>
#include <stdio.h>

#include "engine/remote.h"

/* Starting is given up after this many failures in a row for each worker wanted. */
enum { START_ROUNDS = 4 };
static const double FIRST_BACK_OFF = 0.05;
static const double LEAST_TIME_TO_START = 10, TIME_TO_LEAVE = 1;
/* Between `min` and `max`, a worker that has not been needed for this long leaves. */
static const double SPARE_FOR = 5;
/* How often a process is asked after, where the system cannot tell of its end. */
static const double UNWATCHED_CHECK = 0.05;
/* At most, in turns that no frame or descriptor has caused. */
static const double POLL_EVERY = 1e-4;

void mw_supervisor_add_crew(mw_master *m, mw_crew *crew, mw_room size) {
  mw_list_init(&crew->peers);
  crew->host.id = ++m->supervisor.last_host;
  crew->host.site = MW_OWN_SITE;
  crew->host.size = size;
  crew->expires_at = INFINITY;
  mw_list_add(&m->supervisor.crews, &crew->link);
}

/* A lost worker may never return, so another is started in its place. */
static bool counts(const mw_master *m, const mw_peer *p) {
  return p->fate != RETIRE && mw_sched_worker_state(m->sched, p->id) != MW_LOST;
}

unsigned mw_supervisor_staff(const mw_master *m, const mw_crew *crew) {
  unsigned count = 0;
  MW_EACH(p, &crew->peers, mw_peer, in_crew) count += counts(m, p);
  return count;
}

static unsigned wanted(const mw_master *m, const mw_crew *crew) {
  uint64_t work = mw_sched_demand(m->sched) + m->dockets.demand;
  if (work < m->supervisor.awaited) work = m->supervisor.awaited;
  return work < crew->least ? crew->least : work > crew->most ? crew->most : (unsigned)work;
}

static bool is_cut_off(const mw_master *m, const mw_crew *crew) {
  return crew->remote && mw_remote_is_quiet(m, crew->remote);
}

/* The order to start a worker, or its greeting, may wait behind a value or unread output. */
static bool is_held_up(const mw_master *m, const mw_crew *crew) {
  return crew->remote &&
         (is_cut_off(m, crew) || mw_link_is_congested(&topmost(crew->remote)->wire) ||
          mw_outlet_stalled(&m->output) || mw_outlet_stalled(&m->errors));
}

static bool can_hire(const mw_master *m, const mw_crew *crew) {
  return !crew->gave_up && !is_cut_off(m, crew);
}

bool mw_supervisor_owes(const mw_master *m) {
  MW_EACH(crew, &m->supervisor.crews, mw_crew, link) {
    if (can_hire(m, crew) && mw_supervisor_staff(m, crew) < wanted(m, crew)) return true;
  }
  return false;
}

static void count_failure(mw_master *m, mw_crew *crew, const char *what, mw_slice why) {
  mw_supervisor *s = &m->supervisor;
  while (why.size > 0 && why.data[why.size - 1] == '\n') why.size--;
  snprintf(s->why, sizeof s->why, "workers cannot start%s%s: %s%.*s", crew->remote ? " on " : "",
           crew->remote ? crew->remote->host : "", what,
           (int)(why.size < sizeof s->why ? why.size : sizeof s->why), (const char *)why.data);
  unsigned rounds = ++crew->failures / (wanted(m, crew) > 0 ? wanted(m, crew) : 1);
  crew->start_at = m->now + ldexp(FIRST_BACK_OFF, (int)(rounds < START_ROUNDS ? rounds : 0));
  if (rounds < START_ROUNDS || crew->gave_up) return;
  crew->gave_up = true;
  s->failed_at = m->now;
  /* The steward tells of its own jobs. */
  if (!crew->remote || !crew->remote->job[0] || !m->steward)
    mw_outlet_say(&m->errors, "%s", s->why);
}

/* Stops listening to the worker's process, whose end is now expected. A station sees to that. */
static void end_process(mw_master *m, mw_peer *p, mw_fate fate, bool gently) {
  if (p->fate != RETIRE) p->fate = fate;
  if (m->log) mw_log_presence(m->log, p, p->fate == RETIRE ? MW_LEFT : MW_RESTARTED);
  if (is_remote(p))
    mw_remote_end_slot(p, gently);
  else if (gently)
    mw_child_dismiss(&p->child);
  mw_sched_restart(m->sched, p->id);
  mw_peer_disconnect(m, p);
  p->deadline = gently && !is_remote(p) ? m->now + TIME_TO_LEAVE : m->now;
}

void mw_supervisor_kill(mw_master *m, mw_peer *p, mw_fate fate) { end_process(m, p, fate, false); }

void mw_supervisor_failed_start(mw_master *m, mw_peer *p, mw_slice why) {
  count_failure(m, p->crew, "", why);
  end_process(m, p, RETIRE, false);
}

static double time_to_start(const mw_master *m) {
  return m->now + fmax(m->settings.policy.lost_after, LEAST_TIME_TO_START);
}

static int start_child(mw_master *m, mw_peer *p) {
  size_t newborn = 0;
  MW_EACH(each, &p->crew->peers, mw_peer, in_crew) newborn += !each->greeted;
  int error = mw_nursery_start(&m->supervisor.nursery, &p->child, p->wire.session, newborn);
  p->pid = p->child.process.pid;
  return error;
}

/* On failure the worker is removed. */
static void start_process(mw_master *m, mw_peer *p) {
  int error = mw_peer_connect(m, p) ? 0 : ENOMEM;
  p->fate = STAY;
  p->deadline = m->settings.is_inline ? INFINITY : time_to_start(m);
  if (!error && m->settings.is_inline)
    mw_master_announce(m, (mw_news){MW_NEWS_DIAL, p->wire.session, 0});
  else if (!error && is_remote(p))
    mw_remote_start_slot(p);
  else if (!error)
    error = start_child(m, p);
  if (!error) return;
  char what[320];
  snprintf(what, sizeof what, "cannot run '%s': ", m->supervisor.nursery.command[0]);
  count_failure(m, p->crew, what, mw_text(strerror(error)));
  mw_peer_remove(m, p, false);
}

static int listen_locally(mw_master *m) {
  mw_nursery *n = &m->supervisor.nursery;
  if (!m->settings.is_inline) return mw_nursery_listen(n);
  if (!n->transport) n->transport = mw_inline_listen();
  return n->transport ? 0 : ENOMEM;
}

static void hire(mw_master *m, mw_crew *crew) {
  int error = crew->remote ? 0 : listen_locally(m);
  mw_peer *p = error ? NULL : mw_peer_add(m, crew);
  if (p)
    start_process(m, p);
  else
    count_failure(m, crew,
                  "cannot open the pool's socket: ", mw_text(strerror(error ? error : ENOMEM)));
}

static void forget_failures(mw_crew *crew) {
  crew->gave_up = false;
  crew->failures = 0;
  crew->start_at = 0;
}

void mw_supervisor_mourn(mw_master *m, mw_peer *p, const char *how, mw_slice tail) {
  char text[640];
  if (p->initialized) {
    mw_outlet_say(&m->errors, "worker %u (pid %ld%s%s) %s", p->id, p->pid,
                  is_remote(p) ? " on " : "", is_remote(p) ? p->host : "", how);
    /* What it held may be just what the others lacked to start. */
    if (p->crew->gave_up) forget_failures(p->crew);
  } else {
    const char *end = tail.size > 0 ? ":\n" : "";
    if (is_remote(p))
      snprintf(text, sizeof text, "a worker %s before it was ready%s", how, end);
    else
      snprintf(text, sizeof text, "'%s' %s before it was ready%s", m->supervisor.nursery.command[0],
               how, end);
    count_failure(m, p->crew, text, tail);
  }
  snprintf(text, sizeof text, "its worker %s", how);
  m->reason = text;
  mw_peer_remove(m, p, true);
  m->reason = NULL;
}

static void bury(mw_master *m, mw_peer *p) {
  char how[128] = "";
  if (mw_child_exists(&p->child)) mw_child_end(&p->child, how, sizeof how);
  if (!p->ending) {
    mw_supervisor_mourn(m, p, how, mw_text(p->child.errors.tail));
  } else if (p->fate == RETIRE) {
    mw_peer_remove(m, p, false);
  } else {
    mw_child_release(&p->child);
    start_process(m, p);
  }
}

/* One poll finds the children that have printed or ended. */
static void tend_children(mw_master *m) {
  mw_buf *fds = &m->supervisor.fds;
  mw_list *peers = &m->supervisor.local.peers;
  mw_buf_reset(fds);
  MW_EACH(p, peers, mw_peer, in_crew) {
    mw_child_watch(&p->child, fds);
    p->fds_end = fds->size / sizeof(struct pollfd);
  }
  bool any = fds->size > 0 && mw_poll_watched(fds, 0) > 0;
  size_t at = 0;
  MW_EACH(p, peers, mw_peer, in_crew) {
    bool stirred = p->child.process.watch < 0 || fds->failed;
    for (; at < p->fds_end; at++)
      stirred |= any && ((struct pollfd *)(void *)fds->data)[at].revents;
    if (stirred && mw_child_exists(&p->child) && mw_child_tend(&p->child)) bury(m, p);
  }
}

/* Returns when to look at the worker again. It may be gone on return. */
static double review(mw_master *m, mw_peer *p) {
  bool is_starting = !p->ending && !p->greeted;
  if (is_starting && is_held_up(m, p->crew)) p->deadline = time_to_start(m);
  if (!p->ending && p->fate != STAY && mw_sched_worker_holds(m->sched, p->id) == 0 &&
      (m->closed || p->dealings.visit_count == 0))
    end_process(m, p, p->fate, p->initialized && !m->settings.is_inline);
  else if (is_starting && m->now >= p->deadline)
    mw_supervisor_failed_start(m, p, mw_text("their command did not call mw.serve() in time"));
  if (p->ending && m->now >= p->deadline) {
    bury(m, p);
    return m->now;
  }
  bool unwatched = mw_child_exists(&p->child) && p->child.process.watch < 0;
  return fmin(p->greeted ? INFINITY : p->deadline, unwatched ? m->now + UNWATCHED_CHECK : INFINITY);
}

static void doom(mw_master *m, mw_peer *p, mw_fate fate) {
  p->fate = fate;
  if (!p->ending) mw_sched_drain(m->sched, p->id);
}

/* The newest go first, so that a worker which was lost and is back stays. */
static unsigned retire(mw_master *m, mw_crew *crew, unsigned count, bool spares_actors) {
  for (mw_list *at = crew->peers.prev; at != &crew->peers && count > 0; at = at->prev) {
    mw_peer *p = MW_OWNER(at, mw_peer, in_crew);
    if (!counts(m, p) || (spares_actors && p->dealings.actors > 0)) continue;
    doom(m, p, RETIRE);
    count--;
  }
  return count;
}

/* A station that is leaving does not wait for them to return. */
static void end_lost(mw_master *m, mw_crew *crew) {
  MW_EACH(p, &crew->peers, mw_peer, in_crew) {
    if (mw_sched_worker_state(m->sched, p->id) == MW_LOST) mw_supervisor_kill(m, p, RETIRE);
  }
}

static double adjust_staff(mw_master *m, mw_crew *crew) {
  if (crew->remote && crew->most == 0) end_lost(m, crew);
  unsigned have = mw_supervisor_staff(m, crew), want = wanted(m, crew);
  if (have <= want) crew->needed_at = m->now;
  if (have == want) return INFINITY;
  unsigned keep = m->now >= crew->needed_at + SPARE_FOR ? want : crew->most;
  unsigned hosts = have > keep ? retire(m, crew, have - keep, true) : 0;
  if (hosts > 0 && keep + hosts > crew->most) retire(m, crew, keep + hosts - crew->most, false);
  if (have > want) return hosts > 0 ? m->now + SPARE_FOR : crew->needed_at + SPARE_FOR;
  for (; have < want && can_hire(m, crew) && m->now >= crew->start_at; have++) hire(m, crew);
  return can_hire(m, crew) && mw_supervisor_staff(m, crew) < want ? crew->start_at : INFINITY;
}

double mw_supervise(mw_master *m) {
  mw_supervisor *s = &m->supervisor;
  if (m->now >= s->polled_at + POLL_EVERY) {
    s->polled_at = m->now;
    tend_children(m);
  }
  double due = INFINITY;
  MW_EACH(crew, &s->awake, mw_crew, in_awake) due = fmin(due, adjust_staff(m, crew));
  MW_EACH_AWAKE(p, m) {
    if (!p->greeted || p->fate != STAY || !is_remote(p)) due = fmin(due, review(m, p));
  }
  /* Only a worker could remove the folder after a killed master. */
  if (mw_list_empty(&s->local.peers) && !m->settings.is_inline)
    mw_nursery_stop_listening(&s->nursery);
  return due;
}

void mw_supervisor_judge_crowding(mw_master *m) {
  mw_transport *transport = m->supervisor.nursery.transport;
  uint64_t held = mw_sched_counts(m->sched)->held, workers = m->supervisor.local.most;
  if (transport)
    transport->is_crowded = (held < workers ? held : workers) >= m->settings.room.cores;
}

void mw_supervisor_excuse(mw_master *m, double seconds) {
  MW_EACH(p, &m->peers, mw_peer, link) {
    if (!p->ending) p->deadline += seconds;
  }
}

/* A change by the user is a reason to try again. */
static void start_afresh(mw_master *m) {
  forget_failures(&m->supervisor.local);
  m->supervisor.failed_at = 0;
  mw_master_turn(m);
}

/* A user who asks for more workers than there are CPUs means them all to run. */
void mw_master_resize(mw_master *m, unsigned least, unsigned most) {
  mw_duty_lock(&m->duty);
  mw_crew *crew = &m->supervisor.local;
  crew->least = least;
  crew->most = most;
  uint32_t cores = most > m->settings.room.cores ? most : m->settings.room.cores;
  if (cores != crew->host.size.cores) {
    crew->host.size.cores = cores;
    MW_EACH(p, &crew->peers, mw_peer, in_crew) {
      if (!mw_sched_place(m->sched, p->id, &crew->host, INFINITY)) mw_shortage_spoil(m);
    }
  }
  start_afresh(m);
  mw_master_unlock(m);
}

void mw_master_reload(mw_master *m) {
  mw_duty_lock(&m->duty);
  mw_library_clear(&m->library);
  MW_EACH(p, &m->peers, mw_peer, link) {
    if (p->fate == STAY) doom(m, p, RELOAD);
  }
  start_afresh(m);
  mw_master_unlock(m);
}

/* An idle worker leaves by itself, which flushes its files; a busy one is killed. */
void mw_supervisor_end_all(mw_master *m) {
  mw_supervisor *s = &m->supervisor;
  s->local.least = s->local.most = 0;
  mw_nursery_withdraw(&s->nursery); /* while there are workers to do it, should we be killed */
  m->now = mw_clock();
  MW_EACH(p, &m->peers, mw_peer, link) {
    p->fate = RETIRE;
    mw_worker_state state = mw_sched_worker_state(m->sched, p->id);
    if (!p->ending && state != MW_IDLE) mw_supervisor_kill(m, p, RETIRE);
  }
  while (!mw_list_empty(&m->peers)) {
    double due = m->now + TIME_TO_LEAVE;
    MW_EACH(p, &m->peers, mw_peer, link) due = fmin(due, review(m, p));
    tend_children(m);
    if (!mw_list_empty(&m->peers)) mw_poll_watched(&s->fds, due - m->now);
    m->now = mw_clock();
  }
  mw_errands_close(m);
  mw_listener_close(m);
  mw_nursery_free(&s->nursery);
  mw_buf_free(&s->fds);
}
