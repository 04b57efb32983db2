#include "store/history.h"

#include <errno.h>
#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/memory.h"
#include "os/system.h"
#include "store/file.h"

/* Seconds between saves, which double from the first to the second. */
static const double FIRST_PAUSE = 1, LONGEST_PAUSE = 60;
enum { TRIES_TO_LOCK = 5 };

struct mw_history {
  atomic_uint users;
  char *path, *label;
  mw_lessons known;       /* never changed */
  atomic_bool *is_wanted; /* for each of those */

  pthread_mutex_t lock;
  mw_lessons fresh; /* not yet saved */

  /* The saver's, which is the thread until that has ended. */
  uint32_t first_save;
  bool has_warned;

  pthread_t thread;
  mw_bell ending;
  bool has_thread;
};

static void destroy(mw_history *h) {
  mw_lessons_free(&h->known);
  mw_lessons_free(&h->fresh);
  pthread_mutex_destroy(&h->lock);
  free((void *)h->is_wanted);
  free(h->path);
  free(h->label);
  free(h);
}

mw_history *mw_history_open(const char *path, const char *label, const char **problem) {
  *problem = strerror(ENOMEM);
  mw_history *h = mw_calloc(1, sizeof *h);
  if (!h) return NULL;
  atomic_init(&h->users, 1);
  pthread_mutex_init(&h->lock, NULL);
  h->ending = MW_NO_BELL;
  h->path = mw_strdup(path);
  h->label = mw_strdup(label);
  mw_reading reading = mw_lessons_read(&h->known, path);
  h->is_wanted = mw_calloc(mw_lessons_count(&h->known) + 1, sizeof *h->is_wanted);
  if (reading.is_foreign) *problem = reading.problem;
  if (reading.is_foreign || !h->path || !h->label || !h->is_wanted) {
    destroy(h);
    return NULL;
  }
  h->has_warned = reading.problem != NULL;
  if (reading.problem) mw_say("cannot read history '%s': %s", label, reading.problem);
  if (reading.is_damaged) mw_say("history '%s' is damaged; its sound records are used", label);
  return h;
}

mw_history *mw_history_retain(mw_history *h) {
  if (h) atomic_fetch_add(&h->users, 1);
  return h;
}

void mw_history_release(mw_history *h) {
  if (h && atomic_fetch_sub(&h->users, 1) == 1) destroy(h);
}

const mw_lesson *mw_history_find(mw_history *h, uint64_t key) {
  const mw_lesson *lesson = mw_lessons_find(&h->known, key);
  if (!lesson) return NULL;
  atomic_bool *is_wanted = &h->is_wanted[lesson - mw_lessons_at(&h->known, 0)];
  atomic_store_explicit(is_wanted, true, memory_order_relaxed);
  return lesson;
}

double mw_history_learn(mw_history *h, const mw_lesson *lesson) {
  pthread_mutex_lock(&h->lock);
  bool has_room = mw_lessons_count(&h->fresh) < MW_MOST_LESSONS;
  mw_lesson *sum =
      (has_room ? mw_lessons_add(&h->fresh, lesson->key) : mw_lessons_find(&h->fresh, lesson->key));
  if (sum) mw_lesson_merge(sum, lesson);
  double mean = sum ? sum->value : lesson->value;
  pthread_mutex_unlock(&h->lock);
  return mean;
}

static uint32_t next_save(const mw_lessons *stored) {
  uint32_t last = 0;
  for (size_t i = 0; i < mw_lessons_count(stored); i++)
    if (mw_lessons_at(stored, i)->used > last) last = mw_lessons_at(stored, i)->used;
  return last + 1;
}

/* All earlier runs together weigh no more than this one, so that the means follow the work. */
static void absorb(const mw_history *h, mw_lessons *stored, const mw_lesson *fresh, uint32_t save) {
  mw_lesson *lesson =
      fresh->weight > 0 ? mw_lessons_add(stored, fresh->key) : mw_lessons_find(stored, fresh->key);
  if (!lesson) return;
  if (fresh->weight > 0 && lesson->taught != h->first_save) {
    lesson->weight = fmin(lesson->weight, fresh->weight);
    lesson->taught = h->first_save;
  }
  mw_lesson_merge(lesson, fresh);
  lesson->used = save;
}

static void update(mw_history *h, mw_lessons *stored, const mw_lessons *fresh) {
  uint32_t save = next_save(stored);
  if (h->first_save == 0) h->first_save = save;
  for (size_t i = 0; i < mw_lessons_count(&h->known); i++) {
    if (atomic_load_explicit(&h->is_wanted[i], memory_order_relaxed))
      absorb(h, stored, &(mw_lesson){.key = mw_lessons_at(&h->known, i)->key}, save);
  }
  for (size_t i = 0; i < mw_lessons_count(fresh); i++)
    absorb(h, stored, mw_lessons_at(fresh, i), save);
}

/* This and the next return NULL, or why they failed. */
static const char *rewrite(mw_history *h, mw_file *file, const mw_lessons *fresh) {
  mw_lessons stored = {0};
  const char *problem = mw_lessons_read(&stored, file->path).problem;
  if (!problem) {
    mw_buf bytes = {0};
    update(h, &stored, fresh);
    mw_lessons_write(&stored, &bytes);
    int error = bytes.failed ? ENOMEM : mw_file_draft(file, mw_buf_slice(&bytes));
    error = mw_file_replace(file, error);
    problem = error ? strerror(error) : NULL;
    mw_buf_free(&bytes);
  }
  mw_lessons_free(&stored);
  return problem;
}

static const char *store(mw_history *h, const mw_lessons *fresh) {
  const char *problem = MW_FILE_IS_HELD;
  for (int i = 0; i < TRIES_TO_LOCK && problem == MW_FILE_IS_HELD; i++) {
    mw_file file;
    problem = mw_file_open(&file, h->path);
    if (!problem) problem = rewrite(h, &file, fresh);
    mw_file_close(&file);
  }
  return problem;
}

/* What cannot be saved is kept for the next time. */
static void save(mw_history *h) {
  pthread_mutex_lock(&h->lock);
  mw_lessons fresh = h->fresh;
  h->fresh = (mw_lessons){0};
  pthread_mutex_unlock(&h->lock);
  const char *problem = mw_lessons_count(&fresh) > 0 ? store(h, &fresh) : NULL;
  if (problem && !h->has_warned) mw_say("cannot write history '%s': %s", h->label, problem);
  h->has_warned |= problem != NULL;
  for (size_t i = 0; problem && i < mw_lessons_count(&fresh); i++)
    mw_history_learn(h, mw_lessons_at(&fresh, i));
  mw_lessons_free(&fresh);
}

static void *keep_saving(void *argument) {
  mw_history *h = argument;
  struct pollfd ending = {h->ending.ends[0], POLLIN, 0};
  double pause = FIRST_PAUSE;
  while (mw_poll(&ending, 1, pause) <= 0) {
    save(h);
    pause = fmin(2 * pause, LONGEST_PAUSE);
  }
  return NULL;
}

/* Without the thread, the save at the end still happens. */
void mw_history_begin(mw_history *h) {
  h->has_thread = mw_bell_open(&h->ending) && mw_thread_start(&h->thread, keep_saving, h);
}

void mw_history_end(mw_history *h) {
  mw_bell_ring(&h->ending);
  if (h->has_thread) pthread_join(h->thread, NULL);
  h->has_thread = false;
  mw_bell_close(&h->ending);
  save(h);
}
