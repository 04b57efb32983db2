/* The outputs of one task on their way into place. Each is drafted in a hidden folder beside its
 * destination, and all are renamed at the end, so that nobody sees a part of one.
 * Functions that return an int give 0 or an errno value. */
#ifndef MW_STORE_SHIPMENT_H
#define MW_STORE_SHIPMENT_H

#include "os/files.h"

/* All zeros is empty. */
typedef struct {
  mw_buf stagings; /* mw_claim, one for each disk */
  mw_buf drafts;   /* a destination and its draft, each ending in a zero byte */
  size_t last;     /* where the last of them begins */
  mw_buf refuges;  /* where replaced folders have been put, each ending in a zero byte */
} mw_shipment;

/* Tells where to build what is to go to this absolute path. Asked for the same again, it answers
 * the same. It makes the folders above the destination. */
int mw_shipment_draft(mw_shipment *s, const char *destination, char draft[PATH_MAX]);
/* A folder replaces a folder whole, and a file a file. An old folder that has names which the new
 * one lacks is kept in a refuge. `*failed` receives the destination that could not be replaced,
 * which lasts until the shipment is dropped. */
int mw_shipment_commit(mw_shipment *s, const char **failed);
/* Removes all that is not committed, and leaves it empty. */
void mw_shipment_drop(mw_shipment *s);

#endif
