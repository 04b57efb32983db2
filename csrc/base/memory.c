#include "base/memory.h"

#include <stdatomic.h>

static atomic_uint refusals;

void mw_count_refusal(void) { atomic_fetch_add(&refusals, 1); }

unsigned mw_refusals(void) { return atomic_load(&refusals); }
