#include "store/manifest.h"

#include <errno.h>
#include <fcntl.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/map.h"
#include "base/memory.h"
#include "os/system.h"

enum { HASH = 32, PIECE = 256 << 10, REMEMBERED = 1 << 14, DEEPEST = 256 };
/* A file that was written this lately may be written again with no change in its time. */
static const int64_t TICK = 20000000;

typedef struct {
  uint64_t stamp;
  uint8_t hash[HASH];
} memory;

static pthread_mutex_t memories_lock = PTHREAD_MUTEX_INITIALIZER;
static memory memories[REMEMBERED];

static uint64_t stamp_of(const char *path, uint64_t size, int64_t changed) {
  uint64_t stamp = mw_mix(mw_mix(size) + (uint64_t)changed);
  for (; *path; path++) stamp = mw_mix(stamp + (uint8_t)*path);
  return stamp | 1;
}

static memory *place_of(uint64_t stamp) { return &memories[(stamp >> 1) % REMEMBERED]; }

static void remember(uint64_t stamp, const uint8_t hash[HASH]) {
  pthread_mutex_lock(&memories_lock);
  place_of(stamp)->stamp = stamp;
  memcpy(place_of(stamp)->hash, hash, HASH);
  pthread_mutex_unlock(&memories_lock);
}

static bool recall(uint64_t stamp, uint8_t hash[HASH]) {
  pthread_mutex_lock(&memories_lock);
  bool known = place_of(stamp)->stamp == stamp;
  if (known) memcpy(hash, place_of(stamp)->hash, HASH);
  pthread_mutex_unlock(&memories_lock);
  return known;
}

void mw_manifest_remember(const char *root, mw_slice entries) {
  for (mw_reader in = mw_read(entries); mw_left(&in) > 0;) {
    mw_get_byte(&in);
    uint64_t size = mw_get_fixed(&in, 8), changed = mw_get_fixed(&in, 8);
    mw_slice hash = mw_get(&in, HASH);
    const char *name = mw_get_text(&in);
    char path[PATH_MAX];
    if (!in.failed && mw_join_path(path, root, name) == 0)
      remember(stamp_of(path, size, (int64_t)changed), hash.data);
  }
}

/* The folders above the one in hand, by which a loop of links is noticed. */
typedef struct trail {
  const struct trail *above;
  dev_t device;
  ino_t number;
  unsigned depth;
} trail;

typedef struct {
  mw_survey *survey;
  mw_buf *out;
  char path[PATH_MAX];
  size_t root_size;
} walk;

static bool fail(walk *w, const char *why) {
  const char *name = w->path[w->root_size] ? w->path + w->root_size + 1 : "";
  snprintf(w->survey->problem, sizeof w->survey->problem, "%s%s%s", name, *name ? ": " : "", why);
  return false;
}

static int64_t nanoseconds(struct timespec time) {
  return (int64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

static int read_hash(const walk *w, uint8_t hash[HASH]) {
  int fd = open(w->path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
  uint8_t *piece = fd < 0 ? NULL : mw_malloc(PIECE);
  int error = piece ? 0 : errno;
  crypto_generichash_state state;
  crypto_generichash_init(&state, NULL, 0, HASH);
  for (ssize_t size = 1; piece && !error && size != 0;) {
    size = read(fd, piece, PIECE);
    if (size < 0 && errno != EINTR) error = errno;
    if (size > 0) crypto_generichash_update(&state, piece, (size_t)size);
    if (w->survey->stop && *w->survey->stop) error = ECANCELED;
  }
  crypto_generichash_final(&state, hash, HASH);
  free(piece);
  mw_close(&fd);
  return error;
}

static int find_hash(const walk *w, const struct stat *facts, uint8_t hash[HASH],
                     int64_t *changed) {
  if (facts->st_size < MW_WORTH_REMEMBERING) return read_hash(w, hash);
  uint64_t stamp = stamp_of(w->path, (uint64_t)facts->st_size, *changed);
  if (recall(stamp, hash)) return 0;
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  int error = read_hash(w, hash);
  if (nanoseconds(now) <= *changed + TICK) *changed = 0;
  if (!error && *changed) remember(stamp, hash);
  return error;
}

static bool put_entry(walk *w, const struct stat *facts) {
  uint8_t hash[HASH] = {0};
  bool is_file = S_ISREG(facts->st_mode);
  int64_t changed = nanoseconds(facts->st_ctim);
  int error = is_file && w->survey->hashes ? find_hash(w, facts, hash, &changed) : 0;
  if (error) return fail(w, strerror(error));
  const char *name = w->path + w->root_size + (w->path[w->root_size] != 0);
  mw_put_byte(w->out, !is_file ? 'd' : facts->st_mode & S_IXUSR ? 'x' : 'f');
  mw_put_fixed(w->out, is_file ? (uint64_t)facts->st_size : 0, 8);
  mw_put_fixed(w->out, (uint64_t)changed, 8);
  mw_put(w->out, hash, HASH);
  mw_put(w->out, name, strlen(name) + 1);
  return !w->out->failed || fail(w, strerror(ENOMEM));
}

static int by_bytes(const void *a, const void *b) {
  return strcmp(*(char *const *)a, *(char *const *)b);
}

static bool visit(walk *w, const trail *above);

static bool visit_names(walk *w, const trail *here, char **names,
                        size_t count) { /* NOLINT(misc-no-recursion) */
  size_t size = strlen(w->path);
  if (count > 0) qsort((void *)names, count, sizeof *names, by_bytes);
  for (size_t i = 0; i < count; i++) {
    if (strcmp(names[i], MW_STATE_FOLDER) == 0 || strcmp(names[i], MW_STAGING_FOLDER) == 0)
      continue;
    if ((size_t)snprintf(w->path + size, PATH_MAX - size, "/%s", names[i]) >= PATH_MAX - size)
      return fail(w, strerror(ENAMETOOLONG));
    if (!visit(w, here)) return false;
  }
  w->path[size] = '\0';
  return true;
}

static bool visit_folder(walk *w, const trail *here) { /* NOLINT(misc-no-recursion) */
  for (const trail *at = here->above; at; at = at->above)
    if (at->device == here->device && at->number == here->number)
      return fail(w, "its links form a loop");
  if (here->depth > DEEPEST) return fail(w, "folders are nested more than 256 deep");
  mw_buf text = {0}, names = {0};
  int error = mw_list_folder(w->path, &text);
  for (size_t at = 0; !error && at < text.size; at += strlen((char *)text.data + at) + 1)
    mw_put(&names, (void *)&(char *){(char *)text.data + at}, sizeof(char *));
  if (names.failed) error = ENOMEM;
  bool visited =
      error ? fail(w, strerror(error))
            : visit_names(w, here, (char **)(void *)names.data, names.size / sizeof(char *));
  mw_buf_free(&text);
  mw_buf_free(&names);
  return visited;
}

static bool visit(walk *w, const trail *above) { /* NOLINT(misc-no-recursion) */
  struct stat facts;
  int error = stat(w->path, &facts) == 0 ? 0 : errno;
  if (above && w->survey->is_shallow && (error || !S_ISREG(facts.st_mode))) return true;
  w->survey->is_missing = !above && (error == ENOENT || error == ENOTDIR);
  if (error) return fail(w, above && error == ENOENT ? "it is a link to nothing" : strerror(error));
  if (S_ISREG(facts.st_mode)) return put_entry(w, &facts);
  if (!S_ISDIR(facts.st_mode)) return fail(w, "it is neither a file nor a folder");
  trail here = {above, facts.st_dev, facts.st_ino, above ? above->depth + 1 : 0};
  return put_entry(w, &facts) && visit_folder(w, &here);
}

bool mw_manifest_make(mw_survey *survey, const char *path, mw_buf *out) {
  walk w = {.survey = survey, .out = out};
  survey->is_missing = false;
  bool fits = mw_join_path(w.path, path, "") == 0;
  w.root_size = strlen(w.path);
  return fits ? visit(&w, NULL) : fail(&w, strerror(ENAMETOOLONG));
}
