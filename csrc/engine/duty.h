/* Who turns an engine. Its owner, the thread that runs Lua, does so whenever it waits, which saves
 * a hand-over between threads. At other times a stand-in thread does.
 *
 * While the owner is active the stand-in only looks in every few milliseconds, so that work gathers
 * into batches and the owner need not wake it. Once the owner is quiet it sleeps on the engine's
 * descriptors. One lock guards the whole engine; no Lua is called while it is held. */
#ifndef MW_ENGINE_DUTY_H
#define MW_ENGINE_DUTY_H

#include <stdatomic.h>

#include "net/transport.h"
#include "os/system.h"

typedef struct mw_duty mw_duty;

struct mw_duty {
  /* Does all that is due, and returns when it is next due if no descriptor becomes readable. */
  double (*turn)(mw_duty *duty);
  /* Lists those descriptors with mw_watch. */
  void (*watch)(mw_duty *duty, mw_buf *fds);
  mw_transport *const *transport; /* where the local one is kept, or else NULL */
  double nap;                     /* between looks, while the owner is active */
  bool naps_lightly;              /* the descriptors end a nap, unless the owner is waiting often */
  double rest_until; /* a turn may set it: until then, what arrives is left to gather */

  pthread_mutex_t lock;
  pthread_t thread;
  mw_bell bell;
  mw_buf owner_fds;
  unsigned short_waits;     /* the owner's alone, like the next */
  double spin_from;         /* the CPUs seem to have other work until then */
  bool has_slept;           /* a turn may clear it: some descriptor may be readable */
  _Atomic double waited_at; /* when the owner last began to, just after a turn of its own */
  bool started, stopping;
  bool active;    /* the owner has done something since the stand-in last looked */
  bool waiting;   /* the owner is asleep on the descriptors */
  bool attentive; /* the stand-in will look in soon without being woken */
};

/* The first five fields must be set. */
void mw_duty_init(mw_duty *duty);
void mw_duty_destroy(mw_duty *duty);
/* Start and end the stand-in. The lock must not be held. */
bool mw_duty_start(mw_duty *duty);
void mw_duty_stop(mw_duty *duty);

static inline void mw_duty_lock(mw_duty *duty) { pthread_mutex_lock(&duty->lock); }
static inline void mw_duty_unlock(mw_duty *duty) { pthread_mutex_unlock(&duty->lock); }

/* Unlocks after a change by the owner, and makes sure that a turn follows soon. */
static inline void mw_duty_hand_over(mw_duty *duty) {
  duty->active = true;
  if (!duty->attentive) mw_bell_ring(&duty->bell);
  mw_duty_unlock(duty);
}

/* The owner, holding the lock, sleeps until a turn is due. False if a signal came. */
bool mw_duty_sleep(mw_duty *duty, double until);

#endif
