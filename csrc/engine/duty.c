#include "engine/duty.h"

#include <math.h>
#include <sched.h>

static const double LINGER = 0.0002;
enum { HABIT = 8 }; /* short waits in a row; a few come from any burst of frames */

void mw_duty_init(mw_duty *duty) {
  pthread_mutex_init(&duty->lock, NULL);
  duty->bell = MW_NO_BELL;
}

void mw_duty_destroy(mw_duty *duty) {
  mw_buf_free(&duty->owner_fds);
  pthread_mutex_destroy(&duty->lock);
}

/* Returns how long to sleep on `fds`. */
static double look_in(mw_duty *duty, mw_buf *fds) {
  mw_bell_silence(&duty->bell);
  mw_buf_reset(fds);
  mw_watch(fds, duty->bell.ends[0]);
  duty->attentive = duty->active;
  duty->active = false;
  if (duty->waiting) return duty->attentive ? duty->nap : INFINITY;
  double due = duty->turn(duty);
  if (!duty->attentive || duty->naps_lightly) duty->watch(duty, fds);
  double seconds = due - mw_clock();
  return duty->attentive || fds->failed ? fmin(seconds, duty->nap) : seconds;
}

/* Returns how much is left of the seconds, or -1 if a signal came. */
static double rest(double until, double seconds) {
  double pause = until > 0 ? fmin(until - mw_clock(), seconds) : 0;
  if (pause <= 0) return fmax(seconds, 0);
  return mw_poll(NULL, 0, pause) < 0 ? -1 : seconds - pause;
}

static void *stand_in(void *argument) {
  mw_duty *duty = argument;
  mw_buf fds = {0};
  mw_duty_lock(duty);
  while (!duty->stopping) {
    double seconds = look_in(duty, &fds), rest_until = duty->rest_until;
    mw_duty_unlock(duty);
    mw_poll_watched(&fds, rest(rest_until, seconds));
    mw_duty_lock(duty);
  }
  mw_duty_unlock(duty);
  mw_buf_free(&fds);
  return NULL;
}

bool mw_duty_start(mw_duty *duty) {
  duty->started = mw_bell_open(&duty->bell) && mw_thread_start(&duty->thread, stand_in, duty);
  return duty->started;
}

void mw_duty_stop(mw_duty *duty) {
  mw_duty_lock(duty);
  bool started = duty->started;
  duty->started = false;
  duty->stopping = true;
  mw_bell_ring(&duty->bell);
  mw_duty_unlock(duty);
  if (started) pthread_join(duty->thread, NULL);
  mw_duty_lock(duty);
  mw_bell_close(&duty->bell);
  mw_duty_unlock(duty);
}

/* Waking an idle CPU takes longer than a small task does. So while waits are short, the owner
 * stays on its CPU for a moment, and gives way to any thread that has work. */
static int poll_owner(mw_duty *duty, double until) {
  const mw_buf *fds = &duty->owner_fds;
  double start = mw_clock(), now = start;
  int ready = 0;
  while (duty->short_waits >= HABIT && ready == 0 && now < fmin(until, start + LINGER)) {
    sched_yield();
    ready = mw_poll_watched(fds, 0);
    now = mw_clock();
  }
  if (ready == 0) ready = mw_poll_watched(fds, fds->failed ? duty->nap : until - now);
  bool was_short = mw_clock() - start < LINGER;
  duty->short_waits = was_short ? duty->short_waits + (duty->short_waits < HABIT) : 0;
  return ready;
}

bool mw_duty_sleep(mw_duty *duty, double until) {
  mw_buf *fds = &duty->owner_fds;
  mw_buf_reset(fds);
  duty->watch(duty, fds);
  duty->waiting = duty->active = true;
  double rest_until = duty->rest_until;
  mw_duty_unlock(duty);
  bool calm = rest_until == 0 || rest(rest_until, until - mw_clock()) >= 0;
  int ready = calm ? poll_owner(duty, until) : -1;
  mw_duty_lock(duty);
  duty->waiting = false;
  return ready >= 0;
}
