/* The master's end of the steward, the process that submits and cancels a pool's jobs. */
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"
#include "engine/remote.h"

static const double UNWATCHED_CHECK = 0.1;

struct mw_steward {
  mw_child child;
  mw_buf in, out, fds;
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

bool mw_steward_owes(mw_master *m) {
  const mw_steward *s = m->steward;
  if (mw_steward_most(m) == 0) return false;
  unsigned present = 0;
  MW_EACH(r, &m->listener->direct, mw_remote, in_wards) present += mw_supervisor_staff(m, &r->crew);
  return !s->has_judged || s->judged_backlog != mw_jobs_backlog(m) || present < s->expected;
}

static void fail(mw_master *m, mw_slice why) {
  mw_steward *s = m->steward;
  if (s->failure[0] || m->closed) return;
  mw_copy_text(s->failure, sizeof s->failure, why.size > 0 ? why : mw_text("the launcher gave up"));
  mw_outlet_say(&m->errors, "%s", s->failure);
}

static void obey(mw_master *m, unsigned type, mw_reader *body) {
  mw_steward *s = m->steward;
  if (type == MW_JOBS_ASK) {
    s->told_backlog = mw_jobs_backlog(m);
    mw_jobs_put_status(m, NULL, &s->out);
  } else if (type == MW_JOBS_EXPECT) {
    s->expected = (unsigned)mw_get_fixed(body, 4);
    s->most = (unsigned)mw_get_fixed(body, 4);
    s->judged_backlog = s->told_backlog;
    s->has_judged = true;
  } else if (type == MW_JOBS_GIVE_UP) {
    fail(m, mw_get_rest(body));
  } else {
    mw_jobs_treat(m, NULL, type, mw_get_rest(body));
  }
}

void mw_steward_watch(const mw_master *m, mw_buf *fds) {
  if (!mw_steward_is_alive(m)) return;
  const mw_steward *s = m->steward;
  mw_child_watch_talk(&s->child, &s->out, fds);
}

/* When its lifeline closes, it cancels its jobs and ends. */
static void speak(mw_master *m) {
  mw_steward *s = m->steward;
  if (s->in.failed || s->out.failed) {
    fail(m, mw_text("no more workers are launched, since " MW_SHORTAGE));
    mw_close(&s->child.lifeline);
  }
  mw_child_speak(&s->child, &s->out);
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
  if (is_watched && !s->fds.failed && mw_poll_watched(&s->fds, 0) == 0) return INFINITY;
  bool ended = mw_child_tend(&s->child);
  size_t whole = mw_child_listen(&s->child, &s->in);
  for (mw_reader in = mw_read((mw_slice){s->in.data, whole}), body; mw_left(&in) > 0;) {
    unsigned type = mw_message_read(&in, &body);
    obey(m, type, &body);
  }
  mw_buf_drop_front(&s->in, whole);
  speak(m);
  if (ended) bury(m);
  return is_watched ? INFINITY : m->now + UNWATCHED_CHECK;
}

int mw_master_start_steward(mw_master *m, mw_slice words, mw_slice settings, unsigned most) {
  mw_steward *s = mw_calloc(1, sizeof *s);
  char **command = mw_split_words(words);
  int error = ENOMEM;
  mw_duty_lock(&m->duty);
  const mw_nursery *n = &m->supervisor.nursery;
  if (m->steward || !m->listener) {
    error = EINVAL;
  } else if (s && command) {
    mw_child_init(&s->child, &m->output, &m->errors);
    error = mw_child_start(&s->child, &(mw_launch){command, n->path, n->cpath, NULL, 0, NULL});
  }
  if (!error) {
    size_t mark = mw_message_begin(&s->out, 0);
    mw_put(&s->out, settings.data, settings.size);
    mw_message_end(&s->out, mark);
    s->most = most;
    m->steward = s;
    speak(m);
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
  free(s);
  m->steward = NULL;
}
