/* Lending the master's Lua modules to remote workers. */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "engine/inside.h"

/* As Lua fills in one template of a search path. */
static void fill_in(mw_buf *file, mw_slice pattern, mw_slice name) {
  mw_buf_reset(file);
  for (size_t i = 0; i < pattern.size; i++) {
    if (pattern.data[i] != '?') mw_put_byte(file, pattern.data[i]);
    for (size_t j = 0; pattern.data[i] == '?' && j < name.size; j++)
      mw_put_byte(file, name.data[j] == '.' ? '/' : name.data[j]);
  }
  mw_put_byte(file, 0);
}

/* On failure `out` is as it was. */
static bool put_file(mw_buf *out, const char *file, size_t largest) {
  int fd = open(file, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
  struct stat facts;
  bool fits = fd >= 0 && fstat(fd, &facts) == 0 && S_ISREG(facts.st_mode) &&
              (uint64_t)facts.st_size <= largest;
  size_t start = out->size, left = fits ? (size_t)facts.st_size : 0;
  if (fits) mw_put_slice(out, mw_text(file));
  for (ssize_t size = 1; left > 0 && size > 0 && mw_buf_reserve(out, left);) {
    size = read(fd, out->data + out->size, left);
    if (size > 0) out->size += (size_t)size;
    if (size > 0) left -= (size_t)size;
  }
  mw_close(&fd);
  if (left > 0) out->size = start;
  return fits && left == 0;
}

void mw_library_lend(const mw_master *m, mw_peer *p, mw_slice name) {
  enum { LARGEST_MODULE = 1 << 30 };
  mw_buf *out = &p->wire.out, file = {0};
  size_t mark = mw_message_begin(out, MW_MODULE);
  const char *path = memchr(name.data, 0, name.size) ? "" : m->supervisor.nursery.path;
  for (bool found = false; path && *path && !found; path += *path == ';') {
    size_t size = strcspn(path, ";");
    fill_in(&file, (mw_slice){(const uint8_t *)path, size}, name);
    found = !file.failed && put_file(out, (const char *)file.data, LARGEST_MODULE);
    path += size;
  }
  mw_message_end(out, mark);
  mw_buf_free(&file);
}
