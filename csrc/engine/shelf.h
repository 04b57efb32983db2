/* The blobs that have come over a link, by the sender's ids. The shelf is one user of each. */
#ifndef MW_ENGINE_SHELF_H
#define MW_ENGINE_SHELF_H

#include "base/blob.h"
#include "base/map.h"

/* Reads an id. NULL if the shelf has no such blob. */
mw_blob *mw_read_shelved(const mw_map *shelf, mw_reader *in);
/* Reads a count and that many ids, and appends those blobs. False if it cannot. */
bool mw_read_shelved_needs(const mw_map *shelf, mw_reader *in, mw_buf *needs);
/* Makes a blob of what follows the id in an MW_BLOB. NULL if it cannot. */
mw_blob *mw_read_blob(const mw_map *shelf, mw_reader *in);
/* Takes over a use of the blob, which may be NULL. Returns whether it is shelved. */
bool mw_shelve_blob(mw_map *shelf, uint64_t id, mw_blob *blob);
void mw_unshelve_blob(mw_map *shelf, uint64_t id);
void mw_clear_shelf(mw_map *shelf);

#endif
