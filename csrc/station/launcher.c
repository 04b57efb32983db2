/* A manager's steward. Only the master knows the backlog and who is busy, so they talk through the
 * manager. */
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "station/manager.h"

static const double ASK_EVERY = 0.5, UNWATCHED_CHECK = 0.1, TIME_TO_CLEAN_UP = 60;

int mw_launcher_start(mw_manager *m) {
  const mw_station_settings *settings = m->station->settings;
  m->output.fd = STDOUT_FILENO;
  m->errors.fd = STDERR_FILENO;
  mw_child_init(&m->steward, &m->output, &m->errors);
  mw_slice words = settings->management.steward, plan = settings->management.plan;
  if (words.size == 0) return 0;
  size_t mark = mw_message_begin(&m->to_steward, 0);
  mw_put(&m->to_steward, plan.data, plan.size);
  mw_message_end(&m->to_steward, mark);
  char **command = mw_split_words(words);
  mw_launch launch = {command, settings->path, settings->cpath, NULL, 0, NULL};
  int error = command ? mw_child_start(&m->steward, &launch) : ENOMEM;
  free(command);
  return error;
}

static void tell_master(mw_station *s, unsigned type, mw_slice body) {
  mw_buf *out = &s->uplink.out;
  size_t mark = mw_uplink_begin(out, MW_STEWARD);
  mw_uplink_put(out, (mw_uplink_message)type, body);
  mw_message_end(out, mark);
}

/* What it says to one master means nothing to the next, but its question stands. */
static double converse(mw_manager *m) {
  mw_station *s = m->station;
  size_t whole = mw_child_listen(&m->steward, &m->from_steward);
  for (mw_reader in = mw_read((mw_slice){m->from_steward.data, whole}), body; mw_left(&in) > 0;) {
    unsigned type = mw_message_read(&in, &body);
    if (type == MW_JOBS_GIVE_UP) mw_say("%.*s", (int)mw_left(&body), (const char *)body.at);
    if (type == MW_JOBS_ASK) {
      m->steward_waits = true;
      m->ask_at = m->asked_at + ASK_EVERY;
    } else if (type != MW_JOBS_EXPECT && s->admitted) {
      tell_master(s, type, mw_get_rest(&body));
    }
  }
  mw_buf_drop_front(&m->from_steward, whole);
  if (m->from_steward.failed || m->to_steward.failed)
    mw_station_starve(s);
  else
    mw_child_speak(&m->steward, &m->to_steward);
  if (!m->steward_waits || !s->admitted) return INFINITY;
  if (s->now < m->ask_at) return m->ask_at;
  tell_master(s, MW_JOBS_ASK, mw_text(""));
  m->asked_at = s->now;
  return m->ask_at = INFINITY;
}

static void bury(mw_manager *m, bool is_expected) {
  char how[128];
  mw_child_end(&m->steward, how, sizeof how);
  mw_child_release(&m->steward);
  if (!is_expected) mw_say("the process that launches workers %s", how);
}

double mw_launcher_tend(mw_manager *m) {
  if (!mw_child_exists(&m->steward)) return INFINITY;
  mw_outlet_resume(&m->output);
  mw_outlet_resume(&m->errors);
  bool ended = mw_child_tend(&m->steward);
  double due = m->steward.lifeline >= 0 ? converse(m) : INFINITY;
  if (ended) bury(m, m->station->cause);
  return m->steward.process.watch < 0 ? fmin(due, m->station->now + UNWATCHED_CHECK) : due;
}

void mw_launcher_watch(const mw_manager *m, mw_buf *fds) {
  if (!mw_child_exists(&m->steward)) return;
  mw_child_watch_talk(&m->steward, &m->to_steward, fds);
  mw_outlet_watch(&m->output, fds);
  mw_outlet_watch(&m->errors, fds);
}

void mw_launcher_dismiss(mw_manager *m) { mw_close(&m->steward.lifeline); }

void mw_launcher_close(mw_manager *m) {
  mw_buf *fds = &m->station->fds;
  mw_launcher_dismiss(m);
  double until = mw_clock() + TIME_TO_CLEAN_UP;
  while (mw_child_exists(&m->steward) && !mw_child_tend(&m->steward) && mw_clock() < until) {
    mw_outlet_finish(&m->output);
    mw_outlet_finish(&m->errors);
    mw_buf_reset(fds);
    mw_child_watch(&m->steward, fds);
    mw_poll_watched(fds, UNWATCHED_CHECK);
  }
  if (mw_clock() >= until) mw_say("the launcher did not finish cleaning up; some jobs may be left");
  if (mw_child_exists(&m->steward)) bury(m, true);
  mw_outlet_finish(&m->output);
  mw_outlet_finish(&m->errors);
  mw_buf_free(&m->from_steward);
  mw_buf_free(&m->to_steward);
}
