/* The larder, with memory that is bare when the test says so. */
#include "base/memory.h"
#include "harness.h"
#include "os/larder.h"
#include "os/system.h"

static bool is_bare;

bool mw_can_allocate(size_t size) {
  CHECK(size >= 1 << 20);
  return !is_bare;
}

static bool look(mw_larder *larder, double *now, bool has_refused) {
  if (has_refused) mw_count_refusal();
  return mw_larder_stays_bare(larder, *now += between(0.51, 2));
}

static void run(void) {
  mw_larder larder = {0};
  double now = 1;
  is_bare = true;
  CHECK(!look(&larder, &now, true)); /* what failed before the first look may be long past */
  CHECK(!look(&larder, &now, true));
  for (unsigned i = below(10); i > 0; i--) CHECK(!look(&larder, &now, false));
  if (chance(0.5)) {
    is_bare = false;
    CHECK(!look(&larder, &now, chance(0.5)));
    is_bare = true;
    CHECK(!look(&larder, &now, true));
  }
  CHECK(look(&larder, &now, true));
}

int main(int argc, char **argv) { return run_suite(argc, argv, (suite){run, 50, NULL}); }
