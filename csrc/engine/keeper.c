#include "engine/keeper.h"

#include <errno.h>
#include <fcntl.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/json.h"
#include "base/memory.h"
#include "engine/aide.h"
#include "engine/labels.h"
#include "os/files.h"

enum { FORMAT = 1, MOST_BYTES = 64 << 20, LONGEST_TEXT = 64 << 10, LONGEST_STEM = 40 };

struct mw_keeper {
  mw_aide aide;
  void (*find_required)(mw_slice blob, mw_buf *names);
  mw_buf folder, search_path, identity;
  uint64_t files_left, bytes;
  bool has_failed;
  char path[PATH_MAX];
};

/* Large values are not copied: a piece says where in `bytes` one belongs. */
typedef struct {
  size_t at;
  mw_slice value;
} piece;

typedef struct {
  mw_master *master;
  mw_buf bytes, pieces;
  mw_buf blobs; /* that are needed */
  mw_map is_needed;
  mw_buf modules; /* names, each ending in a zero byte */
} draft;

static size_t begin_entry(draft *d, const char *name) {
  mw_put_slice(&d->bytes, mw_text(name));
  mw_put_fixed(&d->bytes, 0, 8);
  return d->bytes.size;
}

/* `rest` must outlast the draft. */
static void end_entry(draft *d, size_t mark, mw_slice rest) {
  if (!d->bytes.failed)
    mw_store_fixed(d->bytes.data + mark - 8, d->bytes.size - mark + rest.size, 8);
  if (rest.size > 0) mw_put(&d->pieces, &(piece){d->bytes.size, rest}, sizeof(piece));
}

static void put_entry(draft *d, const char *name, mw_slice value) {
  end_entry(d, begin_entry(d, name), value);
}

static void put_id(draft *d, const mw_blob *blob) {
  mw_put_fixed(&d->bytes, blob ? blob->id : 0, 8);
  mw_slot *slot = blob ? mw_map_add(&d->is_needed, blob->id) : NULL;
  d->bytes.failed |= blob && !slot;
  if (slot && slot->number++ == 0) mw_put(&d->blobs, &blob, sizeof(mw_blob *));
}

static void put_needs(draft *d, mw_needs needs) {
  mw_put_fixed(&d->bytes, needs.count, 8);
  for (size_t i = 0; i < needs.count; i++) put_id(d, needs.blobs[i]);
}

static void put_reference(draft *d, const char *name, const mw_blob *blob) {
  if (!blob) return;
  size_t mark = begin_entry(d, name);
  put_id(d, blob);
  end_entry(d, mark, mw_text(""));
}

static void put_about(draft *d, mw_tasks tasks, const mw_failure *record) {
  const mw_call *call = call_of(tasks.job);
  size_t mark = begin_entry(d, "about");
  mw_json_begin(&d->bytes);
  mw_label_failure(&d->bytes, d->master, tasks, record, LONGEST_TEXT);
  mw_put_byte(&d->bytes, '}');
  end_entry(d, mark, mw_text(""));
  put_entry(d, "identity", mw_buf_slice(&d->master->keeper->identity));
  mark = begin_entry(d, "task");
  mw_put_fixed(&d->bytes, record->attempts, 8);
  mw_put_fixed(&d->bytes, call->random ? call->random + tasks.first : 0, 8);
  mw_put_fixed(&d->bytes, record->worker, 8);
  mw_put_double(&d->bytes, options_of(call)->timeout);
  end_entry(d, mark, mw_text(""));
  mw_slice generator = d->master->settings.text_in(record->thrown, MW_THROWN_GENERATOR);
  if (generator.size > 0) put_entry(d, "generator", generator);
  mw_slice classes = d->master->settings.text_in(record->thrown, MW_THROWN_CLASSES);
  if (classes.size > 0) put_entry(d, "classes", classes);
}

static void put_call(draft *d, mw_tasks tasks) {
  const mw_call *call = call_of(tasks.job);
  const mw_blob *holder = mw_data_blob(&call->data);
  mw_reader items = mw_read(mw_data_bytes(&call->data));
  put_reference(d, "callee", call->callee);
  size_t mark = begin_entry(d, "arguments");
  put_needs(d, holder ? mw_blob_needs(holder) : MW_NO_NEEDS);
  if (call->is_chunk) mw_get_slices(&items, tasks.first);
  end_entry(d, mark, call->is_chunk ? mw_get_slice(&items) : mw_get_rest(&items));
  for (uint32_t i = 0; i < tasks.job->edge_count; i++) {
    if (positions_of(tasks.job)[i] == 0) continue;
    mark = begin_entry(d, "input");
    mw_put_fixed(&d->bytes, positions_of(tasks.job)[i], 8);
    end_entry(d, mark, mw_data_bytes(&call_of(tasks.job->edges[i].from)->data));
  }
}

static void put_surroundings(draft *d, const mw_peer *p) {
  const mw_master *m = d->master;
  put_entry(d, "site", mw_text(mw_site_name(m, p->crew->host.site)));
  put_reference(d, "context", m->context);
  put_reference(d, "init", m->settings.init);
  put_reference(d, "data", p->data);
  MW_EACH_SLOT(slot, &p->groups) {
    size_t mark = begin_entry(d, "group");
    put_id(d, ((const mw_group_name *)(void *)m->group_names.data)[slot->key - 1].name);
    put_id(d, slot->pointer);
    end_entry(d, mark, mw_text(""));
  }
  MW_EACH_SLOT(slot, &m->bounds) {
    const mw_bound *bound = slot->pointer;
    if (!bound->name) continue;
    size_t mark = begin_entry(d, "bound");
    mw_put_fixed(&d->bytes, bound->id, 8);
    mw_put_slice(&d->bytes, mw_blob_bytes(bound->name));
    mw_bound_put_state(&d->bytes, bound);
    end_entry(d, mark, mw_text(""));
  }
}

/* The list grows as it is walked. */
static void put_blobs(draft *d, mw_buf *required) {
  for (size_t i = 0; i < d->blobs.size / sizeof(mw_blob *); i++) {
    const mw_blob *blob = ((mw_blob **)(void *)d->blobs.data)[i];
    size_t mark = begin_entry(d, "blob");
    mw_put_fixed(&d->bytes, blob->id, 8);
    put_needs(d, mw_blob_needs(blob));
    end_entry(d, mark, mw_blob_bytes(blob));
    d->master->keeper->find_required(mw_blob_bytes(blob), required);
  }
}

static const char *search_path_of(const mw_master *m) {
  const char *path = m->supervisor.nursery.path;
  return path ? path : (const char *)m->keeper->search_path.data;
}

static bool is_own(const char *name) {
  return strcmp(name, "mw") == 0 || strncmp(name, "mw.", 3) == 0;
}

/* A worker that could report has told what it had loaded. Otherwise it is a guess. */
static void list_modules(draft *d, mw_slice loaded, mw_slice required) {
  mw_put(&d->modules, loaded.data, loaded.size);
  if (loaded.size > 0) return;
  for (mw_reader in = mw_read(required); mw_left(&in) > 0;) {
    char name[256];
    mw_copy_text(name, sizeof name, mw_get_slice(&in));
    mw_library_find(&d->master->library, search_path_of(d->master), name, NULL);
  }
  mw_library_list(&d->master->library, &d->modules);
}

static void put_modules(draft *d) {
  for (mw_reader in = mw_read(mw_buf_slice(&d->modules)); mw_left(&in) > 0 && !in.failed;) {
    const char *name = mw_get_text(&in);
    size_t start = d->bytes.size, mark = begin_entry(d, "module");
    mw_put(&d->bytes, name, strlen(name) + 1);
    if (is_own(name) ||
        mw_library_find(&d->master->library, search_path_of(d->master), name, &d->bytes))
      d->bytes.size = start;
    else
      end_entry(d, mark, mw_text(""));
  }
}

static void compose(draft *d, mw_tasks tasks, const mw_peer *p, const mw_failure *record) {
  mw_buf required = {0};
  mw_put(&d->bytes, "\x1bMWTASK", 7);
  mw_put_byte(&d->bytes, FORMAT);
  put_about(d, tasks, record);
  put_call(d, tasks);
  put_surroundings(d, p);
  put_blobs(d, &required);
  list_modules(d, d->master->settings.text_in(record->thrown, MW_THROWN_MODULES),
               mw_buf_slice(&required));
  put_modules(d);
  mw_put(&d->pieces, &(piece){d->bytes.size, mw_text("")}, sizeof(piece));
  d->bytes.failed |= d->pieces.failed || d->blobs.failed || d->modules.failed;
  mw_buf_free(&required);
}

/* Gives the file's parts in order, and false after the last. */
static bool next_part(const draft *d, size_t *step, mw_slice *part) {
  const piece *pieces = (const piece *)(void *)d->pieces.data;
  size_t i = *step / 2;
  if (i == d->pieces.size / sizeof(piece)) return false;
  size_t from = i > 0 ? pieces[i - 1].at : 0;
  *part = (*step)++ % 2 ? pieces[i].value : (mw_slice){d->bytes.data + from, pieces[i].at - from};
  return true;
}

/* A file is named by its contents, so that no run's replaces another's. */
static int choose_path(mw_keeper *k, mw_tasks tasks, const uint8_t *sum) {
  char stem[LONGEST_STEM + 1], name[2 * LONGEST_STEM], index[24] = "";
  const char *label = options_of(call_of(tasks.job))->name;
  mw_copy_text(stem, sizeof stem, mw_text(*label ? label : "task"));
  for (char *at = stem; *at; at++) {
    bool is_letter = (*at | 0x20) >= 'a' && (*at | 0x20) <= 'z';
    if (!is_letter && !(*at >= '0' && *at <= '9') && (*at != '-' || at == stem)) *at = '_';
  }
  if (index_of(tasks) > 0)
    snprintf(index, sizeof index, "-%llu", (unsigned long long)index_of(tasks));
  snprintf(name, sizeof name, "%s%s-%08x.task", stem, index, (unsigned)mw_load_fixed(sum, 4));
  return mw_join_path(k->path, (const char *)k->folder.data, name);
}

static int write_draft(mw_keeper *k, const draft *d, mw_tasks tasks) {
  uint8_t sum[MW_SAVED_TASK_SUM];
  crypto_generichash_state hash;
  mw_slice part;
  crypto_generichash_init(&hash, NULL, 0, sizeof sum);
  for (size_t step = 0; next_part(d, &step, &part); k->bytes += part.size)
    crypto_generichash_update(&hash, part.data, part.size);
  crypto_generichash_final(&hash, sum, sizeof sum);
  int error = choose_path(k, tasks, sum);
  if (!error) error = mw_make_folders((const char *)k->folder.data);
  if (error) return error;
  int fd = open(k->path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
  if (fd < 0) return errno;
  bool is_written = true;
  for (size_t step = 0; is_written && next_part(d, &step, &part);)
    is_written = mw_write_all(fd, part.data, part.size);
  error = is_written && mw_write_all(fd, sum, sizeof sum) ? 0 : errno;
  if (close(fd) != 0 && !error) error = errno;
  if (error) unlink(k->path);
  return error;
}

/* A team's task, an actor's and a task's own make no sense without the others. */
static bool can_run_alone(mw_tasks tasks, const mw_failure *record) {
  const mw_call *call = call_of(tasks.job);
  return record->outcome <= MW_TIMEOUT && tasks.count == 1 && !call->is_docketed &&
         mw_queue_siting(tasks.job->rules->queue).width == 0;
}

const char *mw_keeper_save(mw_master *m, mw_tasks tasks, const mw_peer *p,
                           const mw_failure *record) {
  mw_keeper *k = m->keeper;
  if (!p || k->has_failed || k->files_left == 0 || k->bytes >= MOST_BYTES ||
      !can_run_alone(tasks, record))
    return "";
  draft d = {.master = m};
  compose(&d, tasks, p, record);
  int error = d.bytes.failed ? ENOMEM : write_draft(k, &d, tasks);
  mw_buf_free(&d.bytes);
  mw_buf_free(&d.pieces);
  mw_buf_free(&d.blobs);
  mw_buf_free(&d.modules);
  mw_map_free(&d.is_needed);
  k->files_left--;
  if (!error) return k->path;
  k->has_failed = true;
  mw_outlet_say(&m->errors, "cannot save failed tasks in '%s': %s", (const char *)k->folder.data,
                strerror(error));
  return "";
}

static void close_keeper(mw_aide *aide, mw_master *m) {
  mw_keeper *k = MW_OWNER(aide, mw_keeper, aide);
  mw_buf_free(&k->folder);
  mw_buf_free(&k->search_path);
  mw_buf_free(&k->identity);
  free(k);
  m->keeper = NULL;
}

bool mw_keeper_open(mw_master *m, const mw_keeping *settings) {
  static const mw_aide_kind KIND = {.close = close_keeper};
  mw_keeper *k = mw_calloc(1, sizeof *k);
  if (!k) return false;
  k->find_required = settings->find_required;
  k->files_left = settings->most;
  mw_put(&k->folder, settings->folder, strlen(settings->folder) + 1);
  mw_put(&k->search_path, settings->search_path, strlen(settings->search_path) + 1);
  mw_put(&k->identity, settings->identity.data, settings->identity.size);
  bool has_memory = !k->folder.failed && !k->search_path.failed && !k->identity.failed;
  mw_duty_lock(&m->duty);
  m->keeper = k;
  if (has_memory)
    mw_aide_add(m, &k->aide, &KIND);
  else
    close_keeper(&k->aide, m);
  mw_duty_unlock(&m->duty);
  return has_memory;
}
