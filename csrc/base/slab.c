#include "base/slab.h"

#include <stdint.h>
#include <stdlib.h>

#include "base/memory.h"

enum { PAGE_BYTES = 32 << 10 };

typedef struct page {
  mw_list link;
  size_t live, used; /* objects; bytes that have ever been given out since it was last empty */
  void *returned;    /* each holds the next */
} page;

/* Each object follows a pointer to its page, so that pages need no costly alignment. */
static size_t stride(const mw_slab *slab) { return sizeof(page *) + slab->size; }

static bool is_full(const mw_slab *slab, const page *p) {
  return !p->returned && p->used + stride(slab) > PAGE_BYTES;
}

void mw_slab_init(mw_slab *slab, size_t size) {
  slab->size = (size + sizeof(void *) - 1) / sizeof(void *) * sizeof(void *);
  mw_list_init(&slab->roomy);
}

void mw_slab_free(mw_slab *slab) { MW_EACH(p, &slab->roomy, page, link) free(p); }

#ifdef __SANITIZE_ADDRESS__ /* which can watch only what malloc gives */
enum { USES_PAGES = false };
#else
enum { USES_PAGES = true };
#endif

void *mw_slab_take(mw_slab *slab) {
  if (!USES_PAGES) return mw_malloc(slab->size);
  page *p = MW_FIRST(&slab->roomy, page, link);
  if (!p) {
    p = mw_malloc(PAGE_BYTES);
    if (!p) return NULL;
    *p = (page){.used = sizeof *p};
    mw_list_add(&slab->roomy, &p->link);
  }
  void **object = p->returned;
  if (object) {
    p->returned = *object;
  } else {
    object = (void **)(void *)((uint8_t *)p + p->used) + 1;
    object[-1] = p;
    p->used += stride(slab);
  }
  p->live++;
  if (is_full(slab, p)) mw_list_remove(&p->link);
  return object;
}

/* An empty page is kept only while it is the one with room. */
void mw_slab_give(mw_slab *slab, void *object) {
  if (!USES_PAGES) {
    free(object);
    return;
  }
  page *p = ((void **)object)[-1];
  if (is_full(slab, p)) mw_list_add(&slab->roomy, &p->link);
  *(void **)object = p->returned;
  p->returned = object;
  if (--p->live > 0) return;
  p->returned = NULL;
  p->used = sizeof *p;
  if (slab->roomy.next == slab->roomy.prev) return;
  mw_list_remove(&p->link);
  free(p);
}
