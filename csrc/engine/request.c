#include "engine/request.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

#include "store/manifest.h"

void mw_answer_with(mw_buf *out, mw_answer answer, const char *text) {
  mw_put_byte(out, answer);
  mw_put(out, text, strlen(text));
}

/* Replaces all from `start` on if there was an error. */
static void conclude(mw_buf *out, size_t start, int error) {
  if (!error) return;
  out->size = start;
  out->failed = false;
  mw_answer_with(out, error == ENOENT ? MW_MISSING : MW_DENIED, strerror(error));
}

void mw_answer_module(mw_buf *out, mw_library *library, const char *search_path, mw_reader *in) {
  size_t start = out->size;
  mw_put_byte(out, MW_GRANTED);
  conclude(out, start,
           library ? mw_library_find(library, search_path, mw_get_text(in), out) : ENOENT);
}

void mw_answer_manifest(mw_buf *out, const char *path, const atomic_bool *stop) {
  mw_survey survey = {.hashes = true, .stop = stop};
  size_t start = out->size;
  mw_put_byte(out, MW_GRANTED);
  if (mw_manifest_make(&survey, path, out)) return;
  out->size = start;
  out->failed = false;
  mw_answer_with(out, survey.is_missing ? MW_MISSING : MW_DENIED, survey.problem);
}

static int find_below(char path[PATH_MAX], const char *root, const char *name) {
  return *name && !mw_is_plain_name(name) ? EACCES : mw_join_path(path, root, name);
}

void mw_answer_read(mw_buf *out, const char *root, mw_reader *in) {
  char path[PATH_MAX];
  int error = find_below(path, root, mw_get_text(in));
  uint64_t offset = mw_get_fixed(in, 8), size = mw_get_fixed(in, 4);
  if (in->failed || size > MW_LARGEST_READ || offset > INT64_MAX) error = EINVAL;
  size_t start = out->size;
  mw_put_byte(out, MW_GRANTED);
  conclude(out, start, error ? error : mw_read_part(path, offset, (size_t)size, out));
}

static bool names_own_folder(const char *name) {
  for (size_t size; *name; name += size + (name[size] != 0)) {
    mw_slice part = {(const uint8_t *)name, size = strcspn(name, "/")};
    if (mw_slice_equals(part, mw_text(MW_STATE_FOLDER)) ||
        mw_slice_equals(part, mw_text(MW_STAGING_FOLDER)))
      return true;
  }
  return false;
}

static bool may_write(char entry, const char *output, const char *name, unsigned kind) {
  if (entry == 'o') return !*output;
  if (*name || names_own_folder(output)) return false;
  return entry == 'l' ? *output || kind == 'd' : *output && !strchr(output, '/') && kind != 'd';
}

/* Only files and folders are made below a draft, so no name can lead out of it. */
static int write_draft(mw_shipment *shipment, const char *root, char entry, mw_reader *in) {
  const char *output = mw_get_text(in), *name = mw_get_text(in);
  unsigned kind = mw_get_byte(in);
  uint64_t offset = mw_get_fixed(in, 8);
  if (in->failed || offset > INT64_MAX) return EINVAL;
  if (!may_write(entry, output, name, kind)) return EACCES;
  char destination[PATH_MAX], draft[PATH_MAX], path[PATH_MAX];
  int error = find_below(destination, root, output);
  if (error || (*name && !mw_is_plain_name(name))) return error ? error : EACCES;
  if (entry == 'l' && kind == 'd') return mw_make_folders(destination);
  if ((error = mw_shipment_draft(shipment, destination, draft)) ||
      (error = mw_join_path(path, draft, name)))
    return error;
  if (kind == 'd') return mkdir(path, 0777) == 0 ? 0 : errno;
  return mw_write_part(path, offset, mw_get_rest(in), kind == 'x');
}

void mw_answer_write(mw_buf *out, mw_shipment *shipment, const char *path, char entry,
                     mw_reader *in) {
  int error = write_draft(shipment, path, entry, in);
  mw_answer_with(out, error ? MW_DENIED : MW_GRANTED, error ? strerror(error) : "");
}

void mw_answer_commit(mw_buf *out, mw_shipment *shipment) {
  const char *failed = "";
  int error = mw_shipment_commit(shipment, &failed);
  char why[PATH_MAX + 128] = "";
  if (error) snprintf(why, sizeof why, "%s: %s", failed, strerror(error));
  mw_answer_with(out, error ? MW_DENIED : MW_GRANTED, why);
  if (!error) mw_put(out, shipment->refuges.data, shipment->refuges.size);
  mw_shipment_drop(shipment);
}

bool mw_kept_path(char path[PATH_MAX], const char *folder, const char *token) {
  return *folder && mw_is_plain_name(token) &&
         snprintf(path, PATH_MAX, "%s/" MW_KEPT_FOLDER "/%s", folder, token) < PATH_MAX;
}
