/* The blobs that have come over a link, by the sender's ids. The pantry is one user of each. */
#ifndef MW_ENGINE_PANTRY_H
#define MW_ENGINE_PANTRY_H

#include "base/blob.h"
#include "base/map.h"

/* Reads an id. NULL if the pantry has no such blob. */
mw_blob *mw_pantry_find(const mw_map *pantry, mw_reader *in);
/* Reads a count and that many ids, and appends those blobs. False if it cannot. */
bool mw_pantry_read_needs(const mw_map *pantry, mw_reader *in, mw_buf *needs);
/* Makes a blob of what follows the id in an MW_BLOB. NULL if it cannot. */
mw_blob *mw_pantry_read_blob(const mw_map *pantry, mw_reader *in);
/* Takes over a use of the blob, which may be NULL. Returns whether it is kept. */
bool mw_pantry_put(mw_map *pantry, uint64_t id, mw_blob *blob);
void mw_pantry_drop(mw_map *pantry, uint64_t id);
void mw_pantry_clear(mw_map *pantry);

#endif
