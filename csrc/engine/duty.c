#include "engine/duty.h"

#include <math.h>
#include <sched.h>

#include "os/shared.h"

static const double LINGER = 0.0002, DEFERENCE = 0.006;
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

/* An owner that waits often does all itself, and is only hindered by a rival for the lock. Returns
 * until when it counts as such. */
static double left_to_owner(const mw_duty *duty, double nap) {
  return atomic_load_explicit(&duty->waited_at, memory_order_relaxed) + fmin(nap, DEFERENCE);
}

typedef struct {
  double rest_until, until; /* the sleep's first part, which no descriptor ends, and its end */
  double due;               /* it is put off no further than this */
  double nap;
} slumber;

static slumber look_in(mw_duty *duty, mw_buf *fds) {
  mw_bell_silence(&duty->bell);
  mw_buf_reset(fds);
  mw_watch(fds, duty->bell.ends[0]);
  duty->attentive = duty->active;
  duty->active = false;
  duty->has_slept |= !duty->waiting;
  double due = duty->waiting ? INFINITY : duty->turn(duty), now = mw_clock();
  slumber next = {fmin(duty->rest_until, due), due, due, duty->nap};
  bool defers = duty->attentive && now < left_to_owner(duty, duty->nap);
  if (!duty->waiting && (!duty->attentive || (duty->naps_lightly && !defers))) {
    duty->watch(duty, fds);
    if (!mw_transport_may_sleep(*duty->transport)) next.until = next.due = 0;
  }
  if (duty->attentive || fds->failed)
    next.until = fmin(next.until, now + (defers ? fmin(duty->nap, DEFERENCE) : duty->nap));
  return next;
}

/* False if a signal came. */
static bool rest(double until) {
  double pause = until > 0 ? until - mw_clock() : 0;
  return pause <= 0 || mw_poll(NULL, 0, pause) >= 0;
}

static void *stand_in(void *argument) {
  mw_duty *duty = argument;
  mw_buf fds = {0};
  mw_duty_lock(duty);
  while (!duty->stopping) {
    slumber next = look_in(duty, &fds);
    mw_duty_unlock(duty);
    rest(next.rest_until);
    for (double until = next.until; mw_poll_watched(&fds, until - mw_clock()) == 0;) {
      until = fmin(left_to_owner(duty, next.nap), next.due);
      if (until <= mw_clock()) break;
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
  while (now < until) {
    for (int look = 0; look < LOOKS_A_YIELD; look++) {
      if (transport->has_news(transport)) return true;
      mw_relax();
    }
    now = give_way(duty, mw_clock());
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
  double rest_until = fmin(duty->rest_until, until);
  if (!mw_transport_may_sleep(*duty->transport)) until = spin_until = 0;
  duty->waiting = true;
  mw_duty_unlock(duty);
  int ready = rest(rest_until) ? spin_on_descriptors(duty, now, spin_until) : -1;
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
