/* Keeping the right number of local workers alive. */
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "engine/inside.h"
#include "engine/lifeline.h"

/* Starting is given up after this many failures in a row for each worker wanted. */
enum { START_ROUNDS = 4 };
/* Short of descriptors, nanomsg aborts as it opens a socket and spins as it accepts a worker. */
enum { DESCRIPTORS_TO_LISTEN = 8, DESCRIPTORS_TO_START = 12 };
static const double FIRST_BACK_OFF = 0.05;
static const double LEAST_TIME_TO_START = 10, TIME_TO_LEAVE = 1;
/* Between `min` and `max`, a worker that has not been needed for this long leaves. */
static const double SPARE_FOR = 5;
/* How often a process is asked after, where the system cannot tell of its end. */
static const double UNWATCHED_CHECK = 0.05;

/* A lost worker may never return, so another is started in its place. */
static bool counts(const mw_master *m, const mw_peer *p) {
  return p->fate != RETIRE && mw_sched_worker_state(m->sched, p->id) != MW_LOST;
}

static unsigned staff(const mw_master *m) {
  unsigned count = 0;
  MW_EACH(p, &m->peers, mw_peer, link) count += counts(m, p);
  return count;
}

static unsigned wanted(const mw_master *m) {
  const mw_supervisor *s = &m->supervisor;
  const mw_counts *tasks = mw_sched_counts(m->sched);
  uint64_t work = tasks->queued + tasks->held;
  if (work < s->awaited) work = s->awaited;
  return work < s->least ? s->least : work > s->most ? s->most : (unsigned)work;
}

bool mw_supervisor_owes(const mw_master *m) {
  return !m->supervisor.gave_up && staff(m) < wanted(m);
}

static void count_failure(mw_master *m, const char *what, mw_slice why) {
  mw_supervisor *s = &m->supervisor;
  while (why.size > 0 && why.data[why.size - 1] == '\n') why.size--;
  snprintf(s->why, sizeof s->why, "workers cannot start: %s%.*s", what,
           (int)(why.size < sizeof s->why ? why.size : sizeof s->why), (const char *)why.data);
  unsigned rounds = ++s->failures / (wanted(m) > 0 ? wanted(m) : 1);
  s->start_at = m->now + ldexp(FIRST_BACK_OFF, (int)(rounds < START_ROUNDS ? rounds : 0));
  if (rounds < START_ROUNDS || s->gave_up) return;
  s->gave_up = true;
  mw_outlet_say(&m->errors, "%s", s->why);
}

/* Stops listening to the worker's process, whose end is now expected. */
static void end_process(mw_master *m, mw_peer *p, mw_fate fate, double grace) {
  if (p->fate != RETIRE) p->fate = fate;
  mw_sched_restart(m->sched, p->id);
  mw_peer_disconnect(m, p);
  p->deadline = m->now + grace;
}

void mw_supervisor_kill(mw_master *m, mw_peer *p, mw_fate fate) { end_process(m, p, fate, 0); }

void mw_supervisor_failed_start(mw_master *m, mw_peer *p, mw_slice why) {
  count_failure(m, "", why);
  end_process(m, p, RETIRE, 0);
}

static int listen_locally(mw_master *m) {
  mw_supervisor *s = &m->supervisor;
  if (m->settings.is_inline) {
    m->transport = mw_inline_listen();
  } else if (!mw_make_room_for_descriptors(DESCRIPTORS_TO_LISTEN)) {
    return EMFILE;
  } else if (s->folder[0] || mw_private_folder(s->folder, sizeof s->folder)) {
    char address[MW_ADDRESS_MAX];
    mw_socket_address(s->folder, address);
    m->transport = mw_nanomsg_listen(address);
  }
  return m->transport ? 0 : errno;
}

static void stop_listening(mw_master *m) {
  mw_supervisor *s = &m->supervisor;
  if (m->transport) m->transport->close(m->transport);
  m->transport = NULL;
  if (s->folder[0]) mw_socket_folder_remove(s->folder);
  s->folder[0] = '\0';
}

/* Each worker that has yet to greet will need one more descriptor. */
static bool has_room_to_start(const mw_master *m) {
  size_t count = DESCRIPTORS_TO_START;
  MW_EACH(p, &m->peers, mw_peer, link) count += !p->greeted;
  return mw_make_room_for_descriptors(count);
}

/* On failure the worker is removed. */
static void start_process(mw_master *m, mw_peer *p) {
  mw_supervisor *s = &m->supervisor;
  int error = mw_peer_connect(m, p) ? 0 : ENOMEM;
  p->fate = STAY;
  p->deadline = INFINITY;
  if (!error && m->settings.is_inline) {
    mw_master_announce(m, (mw_news){MW_NEWS_DIAL, p->wire.session, 0});
  } else if (!error) {
    mw_launch launch = {s->command, s->path, s->cpath, s->folder, p->wire.session};
    error = has_room_to_start(m) ? mw_child_start(&p->child, &launch) : EMFILE;
    p->pid = p->child.process.pid;
    p->deadline = m->now + fmax(m->settings.policy.lost_after, LEAST_TIME_TO_START);
  }
  if (!error) return;
  char what[320];
  snprintf(what, sizeof what, "cannot run '%s': ", s->command[0]);
  count_failure(m, what, mw_text(strerror(error)));
  mw_peer_remove(m, p, false);
}

static void hire(mw_master *m) {
  int error = m->transport ? 0 : listen_locally(m);
  mw_peer *p = error ? NULL : mw_peer_add(m);
  if (p)
    start_process(m, p);
  else
    count_failure(m, "cannot open the pool's socket: ", mw_text(strerror(error ? error : ENOMEM)));
}

static void forget_failures(mw_supervisor *s) {
  s->gave_up = false;
  s->failures = 0;
  s->start_at = 0;
}

static void mourn(mw_master *m, mw_peer *p, const char *how) {
  char text[320];
  if (p->initialized) {
    mw_outlet_say(&m->errors, "worker %u (pid %ld) %s", p->id, p->pid, how);
    /* What it held may be just what the others lacked to start. */
    if (m->supervisor.gave_up) forget_failures(&m->supervisor);
  } else {
    const char *tail = p->child.errors.tail;
    snprintf(text, sizeof text, "'%s' %s before it was ready%s", m->supervisor.command[0], how,
             *tail ? ":\n" : "");
    count_failure(m, text, mw_text(tail));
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
    mourn(m, p, how);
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
  mw_buf_reset(fds);
  MW_EACH(p, &m->peers, mw_peer, link) {
    mw_child_watch(&p->child, fds);
    p->fds_end = fds->size / sizeof(struct pollfd);
  }
  bool any = fds->size > 0 && mw_poll_watched(fds, 0) > 0;
  size_t at = 0;
  MW_EACH(p, &m->peers, mw_peer, link) {
    bool stirred = p->child.process.watch < 0 || fds->failed;
    for (; at < p->fds_end; at++)
      stirred |= any && ((struct pollfd *)(void *)fds->data)[at].revents;
    if (stirred && mw_child_exists(&p->child) && mw_child_tend(&p->child)) bury(m, p);
  }
}

/* Returns when to look at the worker again. It may be gone on return. */
static double review(mw_master *m, mw_peer *p) {
  if (!p->ending && p->fate != STAY && mw_sched_worker_holds(m->sched, p->id) == 0) {
    bool listens = p->initialized && mw_child_exists(&p->child);
    if (listens) mw_child_dismiss(&p->child);
    end_process(m, p, p->fate, listens ? TIME_TO_LEAVE : 0);
  } else if (!p->ending && !p->greeted && m->now >= p->deadline) {
    mw_supervisor_failed_start(m, p, mw_text("their command did not call mw.serve() in time"));
  }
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
static void retire(mw_master *m, unsigned count) {
  for (mw_list *at = m->peers.prev; at != &m->peers && count > 0; at = at->prev) {
    mw_peer *p = MW_OWNER(at, mw_peer, link);
    if (!counts(m, p)) continue;
    doom(m, p, RETIRE);
    count--;
  }
}

static double adjust_staff(mw_master *m) {
  mw_supervisor *s = &m->supervisor;
  unsigned have = staff(m), want = wanted(m);
  if (have <= want) s->needed_at = m->now;
  unsigned keep = m->now >= s->needed_at + SPARE_FOR ? want : s->most;
  if (have > keep) retire(m, have - keep);
  for (; have < want && !s->gave_up && m->now >= s->start_at; have++) hire(m);
  if (s->gave_up && staff(m) == 0 && mw_sched_counts(m->sched)->open > 0)
    mw_master_abandon(m, MW_UNSCHEDULABLE, s->why);
  if (have > want) return s->needed_at + SPARE_FOR;
  return mw_supervisor_owes(m) ? s->start_at : INFINITY;
}

double mw_supervise(mw_master *m) {
  tend_children(m);
  double due = adjust_staff(m);
  MW_EACH(p, &m->peers, mw_peer, link) due = fmin(due, review(m, p));
  /* Only a worker could remove the folder after a killed master. */
  if (mw_list_empty(&m->peers) && !m->settings.is_inline) stop_listening(m);
  return due;
}

void mw_supervisor_excuse(mw_master *m, double seconds) {
  MW_EACH(p, &m->peers, mw_peer, link) {
    if (!p->ending) p->deadline += seconds;
  }
}

/* A change by the user is a reason to try again. */
static void start_afresh(mw_master *m) {
  forget_failures(&m->supervisor);
  mw_master_turn(m);
}

void mw_master_resize(mw_master *m, unsigned least, unsigned most) {
  mw_duty_lock(&m->duty);
  m->supervisor.least = least;
  m->supervisor.most = most;
  start_afresh(m);
  mw_master_unlock(m);
}

void mw_master_reload(mw_master *m) {
  mw_duty_lock(&m->duty);
  MW_EACH(p, &m->peers, mw_peer, link) {
    if (p->fate == STAY) doom(m, p, RELOAD);
  }
  start_afresh(m);
  mw_master_unlock(m);
}

/* An idle worker leaves by itself, which flushes its files; a busy one is killed. */
void mw_supervisor_end_all(mw_master *m) {
  mw_supervisor *s = &m->supervisor;
  s->least = s->most = 0;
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
  stop_listening(m);
  mw_buf_free(&s->fds);
  free(s->command);
  free(s->path);
  free(s->cpath);
}
