/* A manifest tells what a file or a folder holds. A folder comes before its contents, which are in
 * the order of their names' bytes. Links are followed, so that only files and folders ever travel.
 *
 *   manifest = entry*
 *   entry    = kind:u8 size:u64 changed:i64 hash:32 name 0x00
 *   kind     = 'd' (a folder) | 'f' (a file) | 'x' (one that can be run)
 *
 * The first entry's name is empty. The hash is BLAKE2b. The time is the inode's last change, which
 * unlike that of modification no program can set; it is in nanoseconds, or 0 if it proves nothing.
 */
#ifndef MW_STORE_MANIFEST_H
#define MW_STORE_MANIFEST_H

#include <stdatomic.h>

#include "os/files.h"

/* Our own folders, which are no part of the one that holds them. */
#define MW_STATE_FOLDER ".mw"
#define MW_STAGING_FOLDER ".mw-staging"

/* The hash of a file this large is remembered by its path, size and time. */
enum { MW_WORTH_REMEMBERING = 1 << 20 };

typedef struct {
  bool hashes;             /* or else they are zeros */
  bool is_shallow;         /* only the files at the top of a folder; the rest is passed over */
  const atomic_bool *stop; /* may be NULL */
  char problem[PATH_MAX + 128];
  bool is_missing; /* the path itself, and not something within it */
} mw_survey;

/* Appends the manifest. On failure, the survey says why. */
bool mw_manifest_make(mw_survey *survey, const char *path, mw_buf *out);
/* Takes the hashes in some entries of an earlier manifest for true, while size and time are so. */
void mw_manifest_remember(const char *root, mw_slice entries);

#endif
