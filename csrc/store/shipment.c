#define _XOPEN_SOURCE 700 /* NOLINT: realpath */
#include "store/shipment.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/memory.h"
#include "os/system.h"
#include "store/manifest.h"

static size_t count_stagings(const mw_shipment *s) { return s->stagings.size / sizeof(mw_claim); }

static mw_claim *staging_at(const mw_shipment *s, size_t index) {
  return (mw_claim *)(void *)s->stagings.data + index;
}

static int find_staging(mw_shipment *s, const char *destination, const mw_claim **staging) {
  char parent[PATH_MAX], hidden[PATH_MAX];
  struct stat wanted, other;
  int error = mw_join_path(parent, destination, "");
  char *slash = strrchr(parent, '/');
  if (error || !slash) return error ? error : EINVAL;
  slash[slash == parent] = '\0';
  if ((error = mw_make_folders(parent))) return error;
  if (stat(parent, &wanted) != 0) return errno;
  for (size_t i = 0; i < count_stagings(s); i++) {
    *staging = staging_at(s, i);
    if (fstat((*staging)->lock, &other) == 0 && other.st_dev == wanted.st_dev) return 0;
  }
  if (!mw_buf_reserve(&s->stagings, sizeof(mw_claim))) return ENOMEM;
  mw_claim *claim = staging_at(s, count_stagings(s));
  error = mw_join_path(hidden, parent, MW_STAGING_FOLDER);
  if (!error) error = mw_claim_folder(claim, hidden);
  if (!error) s->stagings.size += sizeof *claim;
  *staging = claim;
  return error;
}

int mw_shipment_draft(mw_shipment *s, const char *destination, char draft[PATH_MAX]) {
  char real[PATH_MAX];
  if (realpath(destination, real)) destination = real; /* a link must stay a link */
  const char *last = s->drafts.size > 0 ? (char *)s->drafts.data + s->last : "";
  if (*last && strcmp(last, destination) == 0)
    return mw_join_path(draft, last + strlen(last) + 1, "");
  const mw_claim *staging = NULL;
  char name[24];
  snprintf(name, sizeof name, "%zu", s->drafts.size);
  int error = find_staging(s, destination, &staging);
  if (error || !staging || (error = mw_join_path(draft, staging->path, name))) return error;
  if (!mw_buf_reserve(&s->drafts, strlen(destination) + strlen(draft) + 2)) return ENOMEM;
  s->last = s->drafts.size;
  mw_put(&s->drafts, destination, strlen(destination) + 1);
  mw_put(&s->drafts, draft, strlen(draft) + 1);
  return 0;
}

/* Neither a folder nor a device is lost to a file of its name. */
static int check(mw_shipment *s, const char *destination, const char *draft) {
  (void)s;
  struct stat old, fresh;
  if (lstat(draft, &fresh) != 0) return errno;
  if (stat(destination, &old) != 0) return 0;
  if (S_ISDIR(old.st_mode)) return S_ISDIR(fresh.st_mode) ? 0 : EISDIR;
  return S_ISREG(old.st_mode) ? 0 : EPERM;
}

/* Whether all that the one holds has a successor of its name in the other. */
static bool is_covered(const char *old, const char *fresh) {
  struct stat facts;
  if (lstat(fresh, &facts) != 0) return false;
  if (lstat(old, &facts) != 0 || !S_ISDIR(facts.st_mode)) return true;
  mw_buf names = {0};
  char *paths = mw_malloc((size_t)2 * PATH_MAX);
  bool covered = paths && mw_list_folder(old, &names) == 0;
  for (mw_reader in = mw_read(mw_buf_slice(&names)); covered && mw_left(&in) > 0;) {
    const char *name = mw_get_text(&in);
    covered =
        strcmp(name, MW_STAGING_FOLDER) == 0 ||
        (mw_join_path(paths, old, name) == 0 && mw_join_path(paths + PATH_MAX, fresh, name) == 0 &&
         is_covered(paths, paths + PATH_MAX));
  }
  free(paths);
  mw_buf_free(&names);
  return covered;
}

/* Finds a new name beside the destination, for what is there now. */
static int find_refuge(const char *destination, char refuge[PATH_MAX]) {
  const char *base = strrchr(destination, '/') + 1;
  int size = snprintf(refuge, PATH_MAX, "%.*s" MW_STATE_FOLDER "/replaced",
                      (int)(base - destination), destination);
  int error = size < PATH_MAX ? mw_make_folders(refuge) : ENAMETOOLONG;
  if (error) return error;
  if (snprintf(refuge + size, (size_t)(PATH_MAX - size), "/%.200s-XXXXXX", base) >= PATH_MAX - size)
    return ENAMETOOLONG;
  return mkdtemp(refuge) ? 0 : errno;
}

/* Until the new one is in place, the old is never where it would be cleared away. */
static int replace_folder(mw_shipment *s, const char *destination, const char *draft) {
  char old[PATH_MAX];
  bool is_kept = !is_covered(destination, draft);
  int error = is_kept ? ENOTSUP : mw_exchange(draft, destination);
  if (error != ENOTSUP || (error = find_refuge(destination, old))) return error;
  if (rename(destination, old) != 0) {
    error = errno;
  } else if (rename(draft, destination) != 0) {
    error = errno;
    if (rename(old, destination) != 0) {
      mw_say("cannot put '%s' back; it is kept as '%s'", destination, old);
      return error;
    }
  }
  if (error || !is_kept)
    mw_remove_tree(old);
  else
    mw_put(&s->refuges, old, strlen(old) + 1);
  return error;
}

/* A file that only its owner could read stays so. */
static void inherit_privacy(const char *destination, const char *draft) {
  struct stat old, fresh;
  if (stat(destination, &old) != 0 || stat(draft, &fresh) != 0) return;
  mode_t closed = (old.st_mode & S_IRGRP ? 0 : S_IRWXG) | (old.st_mode & S_IROTH ? 0 : S_IRWXO);
  if (fresh.st_mode & closed) chmod(draft, fresh.st_mode & ~closed & 07777);
}

static int replace(mw_shipment *s, const char *destination, const char *draft) {
  inherit_privacy(destination, draft);
  if (rename(draft, destination) == 0) return 0;
  bool is_in_the_way = errno == ENOTEMPTY || errno == EEXIST || errno == ENOTDIR;
  return is_in_the_way ? replace_folder(s, destination, draft) : errno;
}

static int for_each(mw_shipment *s, int (*act)(mw_shipment *, const char *, const char *),
                    const char **failed) {
  int error = 0;
  for (mw_reader in = mw_read(mw_buf_slice(&s->drafts)); !error && mw_left(&in) > 0;) {
    *failed = mw_get_text(&in);
    error = act(s, *failed, mw_get_text(&in));
  }
  return error;
}

int mw_shipment_commit(mw_shipment *s, const char **failed) {
  int error = for_each(s, check, failed);
  return error ? error : for_each(s, replace, failed);
}

void mw_shipment_drop(mw_shipment *s) {
  for (size_t i = 0; i < count_stagings(s); i++) mw_claim_release(staging_at(s, i));
  mw_buf_free(&s->stagings);
  mw_buf_free(&s->drafts);
  mw_buf_free(&s->refuges);
  *s = (mw_shipment){0};
}
