#include "engine/duty.h"

#include <math.h>
#include <sched.h>

#include "os/shared.h"

static const double LINGER = 0.0002;
static const double ABSTINENCE = 20, MOST_ABSTINENCE = 0.1;
enum { HABIT = 8 }; /* short waits in a row; a few come from any burst of frames */

void mw_duty_init(mw_duty *duty) {
  pthread_mutex_init(&duty->lock, NULL);
  duty->bell = MW_NO_BELL;
}

void mw_duty_destroy(mw_duty *duty) {
  mw_buf_free(&duty->owner_fds);
  pthread_mutex_destroy(&duty->lock);
}

/* Seconds until a nap has passed since the owner last waited. */
static double left_to_owner(const mw_duty *duty, double nap) {
  return atomic_load_explicit(&duty->waited_at, memory_order_relaxed) + nap - mw_clock();
}

/* Returns how long to sleep on `fds`. */
static double look_in(mw_duty *duty, mw_buf *fds) {
  mw_bell_silence(&duty->bell);
  mw_buf_reset(fds);
  mw_watch(fds, duty->bell.ends[0]);
  duty->attentive = duty->active;
  duty->active = false;
  if (duty->waiting) return duty->attentive ? duty->nap : INFINITY;
  duty->has_slept = true;
  double due = duty->turn(duty);
  if (!duty->attentive || (duty->naps_lightly && left_to_owner(duty, duty->nap) <= 0)) {
    duty->watch(duty, fds);
    if (!mw_transport_may_sleep(*duty->transport)) due = 0;
  }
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
    double seconds = look_in(duty, &fds), rest_until = duty->rest_until, nap = duty->nap;
    mw_duty_unlock(duty);
    /* An owner that waits often does all itself, and is only hindered by a rival for the lock. */
    for (seconds = rest(rest_until, seconds); mw_poll_watched(&fds, seconds) == 0;) {
      seconds = left_to_owner(duty, nap);
      if (seconds <= 0) break;
    }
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

static bool may_spin(const mw_duty *duty, double now) {
  const mw_transport *transport = *duty->transport;
  return duty->short_waits >= HABIT && now >= duty->spin_from && duty->rest_until == 0 &&
         !(transport && transport->is_crowded);
}

/* If another thread takes the CPU for long, a sleeper would have had it back sooner. So spinning
 * stops for a multiple of the time that was lost. */
static double give_way(mw_duty *duty, double before) {
  sched_yield();
  double now = mw_clock();
  if (now - before > LINGER)
    duty->spin_from = now + fmin(ABSTINENCE * (now - before), MOST_ABSTINENCE);
  return now;
}

/* Returns whether news came. The lock stays held, which keeps the transport's memory in place. */
static bool spin_on_memory(mw_duty *duty, double now, double until) {
  enum { LOOKS_A_YIELD = 128 };
  mw_transport *transport = *duty->transport;
  for (; now < until; now = give_way(duty, mw_clock())) {
    for (int look = 0; look < LOOKS_A_YIELD; look++) {
      if (transport->has_news(transport)) return true;
      mw_relax();
    }
  }
  return false;
}

/* Returns as poll(2) does. */
static int spin_on_descriptors(mw_duty *duty, double now, double until) {
  int ready = 0;
  while (ready == 0 && now < until) {
    now = give_way(duty, now);
    ready = mw_poll_watched(&duty->owner_fds, 0);
  }
  return ready;
}

/* False if a signal came. */
static bool sleep_on_descriptors(mw_duty *duty, double now, double spin_until, double until) {
  mw_buf *fds = &duty->owner_fds;
  mw_buf_reset(fds);
  duty->watch(duty, fds);
  if (!mw_transport_may_sleep(*duty->transport)) until = spin_until = 0;
  duty->waiting = true;
  double rest_until = duty->rest_until;
  mw_duty_unlock(duty);
  int ready = rest(rest_until, until - now) < 0 ? -1 : spin_on_descriptors(duty, now, spin_until);
  if (ready == 0) ready = mw_poll_watched(fds, fds->failed ? duty->nap : until - mw_clock());
  mw_duty_lock(duty);
  duty->waiting = false;
  duty->has_slept = true;
  return ready >= 0;
}

/* Waking an idle CPU takes longer than a small task does. So while waits are short, the owner
 * stays on its CPU for a moment, and gives way to any thread that has work. */
bool mw_duty_sleep(mw_duty *duty, double until) {
  double start = mw_clock(), spin_until = may_spin(duty, start) ? fmin(until, start + LINGER) : 0;
  bool is_in_memory = *duty->transport && (*duty->transport)->has_news;
  duty->active = true;
  atomic_store_explicit(&duty->waited_at, start, memory_order_relaxed);
  if (is_in_memory && spin_on_memory(duty, start, spin_until)) return true;
  bool is_calm = sleep_on_descriptors(duty, start, is_in_memory ? 0 : spin_until, until);
  bool was_short = mw_clock() - start < LINGER;
  duty->short_waits = was_short ? duty->short_waits + (duty->short_waits < HABIT) : 0;
  return is_calm;
}
