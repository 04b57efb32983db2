#include "store/journal.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/memory.h"
#include "os/system.h"

enum { WORTH_A_WRITE = 1 << 20 };

static int draft(mw_journal *j, mw_buf *bytes) {
  int error = bytes->failed ? ENOMEM : mw_file_draft(&j->file, mw_buf_slice(bytes));
  bytes->size = 0;
  return error;
}

/* `offsets` receives each result's place in the draft. */
static int draft_results(mw_journal *j, mw_buf *offsets) {
  mw_contents *c = &j->contents;
  mw_buf bytes = {0};
  int error = 0;
  for (size_t i = 0; i < mw_contents_count(c) && !error; i++) {
    mw_record record;
    uint64_t old = mw_contents_result(c, i)->offset, offset = 0;
    if (old && mw_record_at(&c->source, old, &record)) {
      offset = j->file.draft_size + bytes.size;
      mw_put(&bytes, record.whole.data, record.whole.size);
    }
    mw_put(offsets, &offset, sizeof offset);
    if (bytes.size >= WORTH_A_WRITE) error = draft(j, &bytes);
  }
  if (!error) error = offsets->failed ? ENOMEM : draft(j, &bytes);
  mw_buf_free(&bytes);
  return error ? error : c->source.error;
}

static int draft_all(mw_journal *j, const mw_buf *records, mw_buf *offsets) {
  mw_buf header = {0};
  mw_header_put(&header, j->contents.kind);
  int error = draft(j, &header);
  mw_buf_free(&header);
  if (!error) error = records->failed ? ENOMEM : mw_file_draft(&j->file, mw_buf_slice(records));
  return error || !offsets ? error : draft_results(j, offsets);
}

/* Frees the offsets. */
static int replace(mw_journal *j, mw_buf *offsets, int error) {
  mw_contents *c = &j->contents;
  error = mw_file_replace(&j->file, error);
  if (!error) {
    size_t kept = offsets->size / sizeof(uint64_t);
    for (size_t i = 0; i < mw_contents_count(c); i++)
      mw_contents_result(c, i)->offset = i < kept ? ((uint64_t *)(void *)offsets->data)[i] : 0;
    mw_buf_free(&c->source.window);
    c->source = (mw_source){.fd = j->file.fd, .size = j->file.size};
    mw_buf_reset(&j->unwritten);
  }
  mw_buf_free(offsets);
  return error;
}

int mw_journal_rewrite(mw_journal *j, const mw_buf *records, bool keeps_results) {
  mw_buf offsets = {0};
  return replace(j, &offsets, draft_all(j, records, keeps_results ? &offsets : NULL));
}

static int repair(mw_journal *j) {
  const mw_contents *c = &j->contents;
  mw_buf records = {0}, offsets = {0};
  if (c->snapshot.size > 0)
    mw_record_put(&records, MW_RECORD_SNAPSHOT, mw_buf_slice(&c->snapshot), mw_text(""));
  for (mw_reader in = mw_read(mw_buf_slice(&c->bounds)); mw_left(&in) > 0;)
    mw_record_put(&records, MW_RECORD_BOUND, mw_get_slice(&in), mw_text(""));
  int error = draft_all(j, &records, &offsets);
  mw_buf_free(&records);
  char kept[PATH_MAX];
  if (!error) error = mw_file_keep_as(&j->file, ".damaged", kept, sizeof kept);
  bool is_kept = !error;
  error = replace(j, &offsets, error);
  if (error && is_kept) mw_file_unkeep(&j->file, kept);
  if (error) return error;
  mw_say("checkpoint '%s' has %" PRIu64 " damaged bytes; going on from its good records%s. The "
         "damaged file is kept as '%s'",
         j->name, c->soundness.damaged,
         c->discarded ? ", but for later results that may rest on a lost bound" : "", kept);
  return 0;
}

static int start_afresh(mw_journal *j, mw_store_kind kind) {
  mw_contents_free(&j->contents);
  j->contents = (mw_contents){.kind = kind, .is_new = true, .source = {.fd = j->file.fd}};
  mw_header_put(&j->unwritten, kind);
  int error = mw_file_truncate(&j->file, 0);
  return error ? error : mw_journal_flush(j);
}

static int make_sound(mw_journal *j) {
  const mw_soundness *soundness = &j->contents.soundness;
  if (soundness->damaged > 0) return repair(j);
  if (soundness->torn == 0) return 0;
  mw_say("checkpoint '%s' ends in a torn record; dropped its %" PRIu64 " bytes", j->name,
         soundness->torn);
  j->contents.source.size = soundness->end;
  return mw_file_truncate(&j->file, soundness->end);
}

static const char *load(mw_journal *j, mw_store_kind kind, bool fresh) {
  uint64_t wanted = fresh && j->file.size > MW_STORE_HEADER ? MW_STORE_HEADER : j->file.size;
  const char *problem = mw_contents_read(&j->contents, j->file.fd, wanted);
  if (problem) return problem;
  bool is_new = fresh || !j->contents.kind;
  if (!is_new && j->contents.kind != kind)
    return kind == MW_STORE_POOL ? "it is a driver's, and this is a pool; use another path"
                                 : "it is a pool's, and this is a driver; use another path";
  if (!j->contents.kind && j->file.size > 0)
    mw_say("checkpoint '%s' is torn within its header; starting it again", j->name);
  unlink(j->file.draft_path);
  int error = is_new ? start_afresh(j, kind) : make_sound(j);
  return error ? strerror(error) : NULL;
}

mw_journal *mw_journal_open(const char *path, mw_store_kind kind, bool fresh,
                            const char **problem) {
  mw_journal *j = mw_calloc(1, sizeof *j + strlen(path) + 1);
  *problem = j ? mw_file_open(&j->file, path) : strerror(ENOMEM);
  if (!j) return NULL;
  memcpy(j->name, path, strlen(path) + 1);
  if (!*problem) *problem = load(j, kind, fresh);
  if (!*problem) return j;
  mw_journal_close(j);
  return NULL;
}

int mw_journal_flush(mw_journal *j) {
  mw_buf *bytes = &j->unwritten;
  int error = bytes->failed ? ENOMEM : 0;
  if (!error && bytes->size > 0) error = mw_file_append(&j->file, mw_buf_slice(bytes));
  mw_buf_reset(bytes);
  return error;
}

/* It may have been stored as either type. */
static void put_if_new(mw_journal *j, mw_record_type type, mw_slice key, mw_slice results) {
  mw_buf *out = &j->unwritten;
  size_t start = out->size;
  mw_record_type types[] = {type == MW_RECORD_RESULT ? MW_RECORD_BOUNDED_RESULT : MW_RECORD_RESULT,
                            type};
  for (size_t i = 0; i < 2; i++) {
    out->size = start;
    mw_record_put(out, types[i], key, results);
    if (out->failed ||
        mw_contents_has(&j->contents, (mw_slice){out->data + start, out->size - start})) {
      out->size = start;
      return;
    }
  }
}

int mw_journal_adopt(mw_journal *j, mw_record_type type, mw_slice results) {
  int error = mw_journal_flush(j);
  if (error) return error;
  uint64_t start = j->file.size;
  for (mw_reader in = mw_read(results); mw_left(&in) > 0;) {
    mw_slice key = mw_get(&in, sizeof(mw_key)), each = mw_get_slice(&in);
    if (!in.failed) put_if_new(j, type, key, each);
  }
  error = mw_journal_flush(j);
  if (!error) mw_contents_extend(&j->contents, start, j->file.size);
  return error;
}

int mw_journal_close(mw_journal *j) {
  int error = mw_file_close(&j->file);
  mw_contents_free(&j->contents);
  mw_buf_free(&j->unwritten);
  free(j);
  return error;
}
