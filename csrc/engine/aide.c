#include "engine/aide.h"

#include <math.h>

#include "engine/inside.h"

void mw_aide_add(mw_master *m, mw_aide *aide, const mw_aide_kind *kind) {
  aide->kind = kind;
  mw_list_add(&m->aides, &aide->link);
}

double mw_aides_tend(mw_master *m) {
  double due = INFINITY;
  MW_EACH(aide, &m->aides, mw_aide, link) {
    if (aide->kind->tend) due = fmin(due, aide->kind->tend(aide, m));
  }
  return due;
}

void mw_aides_watch(const mw_master *m, mw_buf *fds) {
  MW_EACH(aide, &m->aides, mw_aide, link) {
    if (aide->kind->watch) aide->kind->watch(aide, fds);
  }
}

void mw_aides_close(mw_master *m) {
  MW_EACH(aide, &m->aides, mw_aide, link) {
    mw_list_remove(&aide->link);
    aide->kind->close(aide, m);
  }
}
