#include "os/larder.h"

#include "base/memory.h"
#include "os/system.h"

static const double LOOK_EVERY = 0.5;
enum { LARGEST_RETRIED = 1200 << 10 };

bool mw_larder_stays_bare(mw_larder *larder, double now) {
  if (now < larder->look_at) return false;
  mw_larder last = *larder;
  *larder = (mw_larder){.look_at = now + LOOK_EVERY, .refusals = mw_refusals()};
  bool has_refused = last.look_at > 0 && larder->refusals != last.refusals;
  larder->was_bare = (has_refused || last.was_bare) && !mw_can_allocate(LARGEST_RETRIED);
  return has_refused && last.was_bare && larder->was_bare;
}
