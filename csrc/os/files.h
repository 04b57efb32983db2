/* Files and folders. Functions that return an int give 0 or an errno value. */
#ifndef MW_OS_FILES_H
#define MW_OS_FILES_H

#include <limits.h>

#include "base/bytes.h"

/* An empty name gives the folder itself. */
int mw_join_path(char path[PATH_MAX], const char *folder, const char *name);
/* Whether a name stays below its folder: it is relative, with no empty part, "." or "..". */
bool mw_is_plain_name(const char *name);
/* Makes the folder, with those above it that are missing. */
int mw_make_folders(const char *path);
/* Follows no link. A path that is missing is no error. */
int mw_remove_tree(const char *path);
/* Swaps their names at one stroke. ENOTSUP if the disk cannot. */
int mw_exchange(const char *one, const char *other);
/* Appends the names in a folder, each ending in a zero byte. */
int mw_list_folder(const char *path, mw_buf *names);
/* Replaces whatever file is at `to`, which is not atomic. */
int mw_copy_file(const char *from, const char *to, bool runs);
/* As that, within one disk. The file gets the permissions that a copy would have. */
int mw_move_file(const char *from, const char *to, bool runs);
/* Appends at most `size` bytes. */
int mw_read_part(const char *path, uint64_t offset, size_t size, mw_buf *out);
/* At offset 0 it makes the file, which must not exist. */
int mw_write_part(const char *path, uint64_t offset, mw_slice bytes, bool runs);

/* A fresh folder that lasts as long as its holder, even one that is killed: whoever next claims a
 * folder in the same parent removes those that nobody holds. */
typedef struct {
  int lock; /* -1 if there is none */
  char path[PATH_MAX];
} mw_claim;

/* Makes the parent if need be, which must be for claims alone. */
int mw_claim_folder(mw_claim *claim, const char *parent);
/* Removes the folder, and the parent if that is then empty. May be repeated. */
void mw_claim_release(mw_claim *claim);

#endif
