#include "engine/library.h"

#include <errno.h>
#include <sys/stat.h>

#include "os/files.h"

enum { LARGEST_MODULE = 1 << 30 };

void mw_library_init(mw_library *library) {
  library->modules = (mw_buf){0};
  pthread_mutex_init(&library->lock, NULL);
}

void mw_library_free(mw_library *library) {
  mw_buf_free(&library->modules);
  pthread_mutex_destroy(&library->lock);
}

void mw_library_clear(mw_library *library) {
  pthread_mutex_lock(&library->lock);
  mw_buf_free(&library->modules);
  pthread_mutex_unlock(&library->lock);
}

/* As Lua fills in one template of a search path. */
static void fill_in(mw_buf *file, const char *pattern, size_t size, const char *name) {
  mw_buf_reset(file);
  for (size_t i = 0; i < size; i++) {
    if (pattern[i] != '?') mw_put_byte(file, (uint8_t)pattern[i]);
    for (const char *at = name; pattern[i] == '?' && *at; at++)
      mw_put_byte(file, *at == '.' ? '/' : (uint8_t)*at);
  }
  mw_put_byte(file, 0);
}

static int search(const char *search_path, const char *name, mw_buf *module) {
  int error = ENOENT;
  for (const char *at = search_path; *at && error && error != ENOMEM; at += *at == ';') {
    size_t size = strcspn(at, ";");
    fill_in(module, at, size, name);
    at += size;
    char path[PATH_MAX];
    struct stat facts;
    if (module->failed)
      error = ENOMEM;
    else if (mw_join_path(path, (const char *)module->data, "") == 0 && stat(path, &facts) == 0 &&
             S_ISREG(facts.st_mode) && facts.st_size <= LARGEST_MODULE)
      error = mw_read_part(path, 0, (size_t)facts.st_size, module);
  }
  return error;
}

static bool lend(const mw_library *library, const char *name, mw_buf *out) {
  for (mw_reader in = mw_read(mw_buf_slice(&library->modules)); mw_left(&in) > 0;) {
    bool is_it = strcmp(mw_get_text(&in), name) == 0;
    mw_slice module = mw_get_slice(&in);
    if (is_it && out) mw_put(out, module.data, module.size);
    if (is_it) return true;
  }
  return false;
}

static int acquire(mw_library *library, const char *search_path, const char *name) {
  mw_buf module = {0}, *all = &library->modules;
  int error = search(search_path, name, &module);
  if (!error && !mw_buf_reserve(all, strlen(name) + 1 + MW_VARINT_MAX + module.size))
    error = ENOMEM;
  if (!error) {
    mw_put(all, name, strlen(name) + 1);
    mw_put_slice(all, mw_buf_slice(&module));
  }
  all->failed = false;
  mw_buf_free(&module);
  return error;
}

int mw_library_find(mw_library *library, const char *search_path, const char *name, mw_buf *out) {
  pthread_mutex_lock(&library->lock);
  int error = 0;
  if (!lend(library, name, out) && !(error = acquire(library, search_path, name)))
    lend(library, name, out);
  pthread_mutex_unlock(&library->lock);
  return error;
}

void mw_library_list(mw_library *library, mw_buf *names) {
  pthread_mutex_lock(&library->lock);
  for (mw_reader in = mw_read(mw_buf_slice(&library->modules)); mw_left(&in) > 0;
       mw_get_slice(&in)) {
    const char *name = mw_get_text(&in);
    mw_put(names, name, strlen(name) + 1);
  }
  pthread_mutex_unlock(&library->lock);
}
