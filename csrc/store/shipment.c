#define _XOPEN_SOURCE 700 /* NOLINT: realpath */
#include "store/shipment.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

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
static int check(const char *destination, const char *draft) {
  struct stat old, fresh;
  if (lstat(draft, &fresh) != 0) return errno;
  if (stat(destination, &old) != 0) return 0;
  if (S_ISDIR(old.st_mode)) return S_ISDIR(fresh.st_mode) ? 0 : EISDIR;
  return S_ISREG(old.st_mode) ? 0 : EPERM;
}

static int replace(const char *destination, const char *draft) {
  if (rename(draft, destination) == 0) return 0;
  if (errno != ENOTEMPTY && errno != EEXIST && errno != ENOTDIR) return errno;
  char old[PATH_MAX];
  if (snprintf(old, sizeof old, "%s.old", draft) >= PATH_MAX) return ENAMETOOLONG;
  if (rename(destination, old) != 0) return errno;
  int error = rename(draft, destination) == 0 ? 0 : errno;
  if (error) rename(old, destination);
  return error;
}

static int for_each(const mw_shipment *s, int (*act)(const char *, const char *),
                    const char **failed) {
  int error = 0;
  for (mw_reader in = mw_read(mw_buf_slice(&s->drafts)); !error && mw_left(&in) > 0;) {
    *failed = mw_get_text(&in);
    error = act(*failed, mw_get_text(&in));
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
  *s = (mw_shipment){0};
}
