/* The master's end of the steward, the process that submits and cancels a pool's jobs.
 * lua/mw/launch/master.lua is the other end, and says what these messages hold. */
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "engine/remote.h"

enum { ASK = 1, DISMISS, GONE, SUSPENDED, EXPECT, GIVE_UP };
enum { SERVING, QUIET, LOST, LEAVING, LEFT };
enum { READ_BYTES = 4096 };
static const double UNWATCHED_CHECK = 0.1;

struct mw_steward {
  mw_child child;
  mw_buf in, out, fds;
  mw_buf departed; /* as in a status */
  unsigned most, expected;
  uint64_t told_backlog, judged_backlog; /* in the last status, and the one behind `expected` */
  bool has_judged;
  char failure[2048];
};

bool mw_steward_is_alive(const mw_master *m) {
  return m->steward && mw_child_exists(&m->steward->child);
}

const char *mw_steward_failure(const mw_master *m) {
  return m->steward && m->steward->failure[0] ? m->steward->failure : NULL;
}

unsigned mw_steward_most(const mw_master *m) {
  return m->steward && !mw_steward_failure(m) ? m->steward->most : 0;
}

/* The local workers are not counted if none of them can run what waits. */
static uint64_t backlog(mw_master *m) {
  const mw_counts *tasks = mw_sched_counts(m->sched);
  const mw_crew *local = &m->supervisor.local;
  uint64_t work = mw_sched_demand(m->sched), at_home = local->gave_up ? 0 : local->most;
  if (work < m->supervisor.awaited) work = m->supervisor.awaited;
  work = work > at_home ? work - at_home : 0;
  return work < tasks->queued && mw_sched_stalled(m->sched) ? tasks->queued : work;
}

bool mw_steward_owes(mw_master *m) {
  const mw_steward *s = m->steward;
  if (mw_steward_most(m) == 0) return false;
  unsigned present = 0;
  MW_EACH(r, &m->listener->remotes, mw_remote, link) present += mw_supervisor_staff(m, &r->crew);
  return !s->has_judged || s->judged_backlog != backlog(m) || present < s->expected;
}

static void put_text(mw_buf *out, const char *text) { mw_put(out, text, strlen(text) + 1); }

static void put_station(const mw_master *m, mw_buf *out, const mw_remote *r, unsigned state) {
  unsigned busy = 0;
  MW_EACH(p, &r->crew.peers, mw_peer, in_crew) busy += mw_sched_worker_holds(m->sched, p->id) > 0;
  put_text(out, r->job);
  mw_put_byte(out, state);
  mw_put_byte(out, r->cause);
  mw_put_fixed(out, busy, 4);
  mw_put_fixed(out, r->reports, 8);
  mw_put_double(out, busy > 0 ? 0 : m->now - r->busy_at);
  put_text(out, r->why ? r->why : "");
}

void mw_steward_note_departure(mw_master *m, const mw_remote *r) {
  if (mw_steward_is_alive(m) && r->job[0]) put_station(m, &m->steward->departed, r, LEFT);
}

static unsigned state_of(const mw_master *m, const mw_remote *r) {
  if (m->now >= r->heard_at + m->settings.policy.lost_after) return LOST;
  return mw_remote_is_quiet(m, r) ? QUIET : r->cause ? LEAVING : SERVING;
}

static void send_status(mw_master *m) {
  mw_steward *s = m->steward;
  size_t mark = mw_message_begin(&s->out, 0);
  s->told_backlog = backlog(m);
  mw_put_byte(&s->out, m->closed);
  mw_put_fixed(&s->out, s->told_backlog, 8);
  mw_put(&s->out, s->departed.data, s->departed.size);
  mw_buf_reset(&s->departed);
  MW_EACH(r, &m->listener->remotes, mw_remote, link) {
    if (r->job[0]) put_station(m, &s->out, r, state_of(m, r));
  }
  mw_message_end(&s->out, mark);
}

static void treat_job(mw_master *m, unsigned type, mw_slice job) {
  MW_EACH(r, &m->listener->remotes, mw_remote, link) {
    if (job.size == 0 || !mw_slice_equals(job, mw_text(r->job))) continue;
    if (type == DISMISS) {
      mw_remote_drain(r, MW_DISMISSED);
    } else if (type == GONE) {
      mw_remote_remove(m, r, MW_VANISHED);
    } else {
      MW_EACH(p, &r->crew.peers, mw_peer, in_crew) mw_sched_silence(m->sched, p->id);
    }
  }
}

static void fail(mw_master *m, mw_slice why) {
  mw_steward *s = m->steward;
  if (s->failure[0] || m->closed) return;
  mw_copy_text(s->failure, sizeof s->failure, why.size > 0 ? why : mw_text("the launcher gave up"));
  mw_outlet_say(&m->errors, "%s", s->failure);
}

static void obey(mw_master *m, unsigned type, mw_reader *body) {
  mw_steward *s = m->steward;
  if (type == ASK) {
    send_status(m);
  } else if (type == EXPECT) {
    s->expected = (unsigned)mw_get_fixed(body, 4);
    s->most = (unsigned)mw_get_fixed(body, 4);
    s->judged_backlog = s->told_backlog;
    s->has_judged = true;
  } else if (type == GIVE_UP) {
    fail(m, mw_get_rest(body));
  } else {
    treat_job(m, type, mw_get_rest(body));
  }
}

static void listen_to(mw_master *m) {
  mw_steward *s = m->steward;
  ssize_t size = 1;
  while (size > 0 && mw_buf_reserve(&s->in, READ_BYTES)) {
    size = recv(s->child.lifeline, s->in.data + s->in.size, READ_BYTES, MSG_DONTWAIT);
    if (size > 0) s->in.size += (size_t)size;
  }
  if (size == 0 || (size < 0 && errno == ECONNRESET)) mw_close(&s->child.lifeline);
  size_t taken = 0;
  for (mw_reader in = mw_read(mw_buf_slice(&s->in)), body; mw_left(&in) > 0;) {
    unsigned type = mw_message_read(&in, &body);
    if (in.failed) break;
    taken = s->in.size - mw_left(&in);
    obey(m, type, &body);
  }
  mw_buf_drop_front(&s->in, taken);
}

static void speak_to(mw_steward *s) {
  if (s->out.size == 0) return;
  ssize_t size = send(s->child.lifeline, s->out.data, s->out.size, MSG_DONTWAIT | MSG_NOSIGNAL);
  if (size > 0) mw_buf_drop_front(&s->out, (size_t)size);
}

void mw_steward_watch(const mw_master *m, mw_buf *fds) {
  if (!mw_steward_is_alive(m)) return;
  const mw_steward *s = m->steward;
  short events = s->out.size > 0 ? POLLIN | POLLOUT : POLLIN;
  mw_child_watch(&s->child, fds);
  mw_put(fds, &(struct pollfd){s->child.lifeline, events, 0}, sizeof(struct pollfd));
}

static void bury(mw_master *m) {
  char how[128], why[192];
  mw_child_end(&m->steward->child, how, sizeof how);
  mw_child_release(&m->steward->child);
  snprintf(why, sizeof why, "the process that launches workers %s", how);
  fail(m, mw_text(why));
}

double mw_steward_tend(mw_master *m) {
  if (!mw_steward_is_alive(m)) return INFINITY;
  mw_steward *s = m->steward;
  bool is_watched = s->child.process.watch >= 0;
  mw_buf_reset(&s->fds);
  mw_steward_watch(m, &s->fds);
  if (is_watched && mw_poll_watched(&s->fds, 0) == 0) return INFINITY;
  bool ended = mw_child_tend(&s->child);
  listen_to(m);
  speak_to(s);
  if (ended) bury(m);
  return is_watched ? INFINITY : m->now + UNWATCHED_CHECK;
}

int mw_master_start_steward(mw_master *m, mw_slice words, mw_slice settings, unsigned most) {
  mw_steward *s = calloc(1, sizeof *s);
  char **command = mw_split_words(words);
  int error = ENOMEM;
  mw_duty_lock(&m->duty);
  const mw_nursery *n = &m->supervisor.nursery;
  if (m->steward || !m->listener) {
    error = EINVAL;
  } else if (s && command) {
    mw_child_init(&s->child, &m->output, &m->errors);
    error = mw_child_start(&s->child, &(mw_launch){command, n->path, n->cpath, NULL, 0});
  }
  if (!error) {
    size_t mark = mw_message_begin(&s->out, 0);
    mw_put(&s->out, settings.data, settings.size);
    mw_message_end(&s->out, mark);
    s->most = most;
    m->steward = s;
    speak_to(s);
  }
  mw_master_unlock(m);
  if (error) free(s);
  free(command);
  return error;
}

void mw_steward_free(mw_master *m) {
  mw_steward *s = m->steward;
  if (!s) return;
  if (mw_steward_is_alive(m)) {
    mw_outlet_say(&m->errors, "the launcher did not finish cleaning up; some jobs may be left");
    bury(m);
  }
  mw_buf_free(&s->in);
  mw_buf_free(&s->out);
  mw_buf_free(&s->fds);
  mw_buf_free(&s->departed);
  free(s);
  m->steward = NULL;
}
