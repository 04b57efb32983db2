/* A manager's cache of modules and pieces of files. The master has its index: see engine/shelf.h.
 * The file has no name, so that not even a killed manager leaves it behind. */
#include <errno.h>
#include <unistd.h>

#include "station/manager.h"

void mw_cache_shelve(mw_manager *m, mw_reader *in) {
  off_t offset = (off_t)mw_get_varint(in);
  if (m->cache_failed) return;
  if (m->cache < 0) m->cache = mw_nameless_file();
  ssize_t size = 1;
  while (m->cache >= 0 && mw_left(in) > 0 && size > 0) {
    size = pwrite(m->cache, in->at, mw_left(in), offset);
    if (size > 0) offset += (off_t)mw_get(in, (size_t)size).size;
  }
  if (mw_left(in) == 0) return;
  mw_say("cannot keep files for the site, so each host will fetch its own: %s", strerror(errno));
  mw_close(&m->cache);
  m->cache_failed = true;
}

void mw_cache_serve(mw_manager *m, mw_reader *in) {
  mw_asker asker = mw_post_read_asker(in);
  off_t offset = (off_t)mw_get_varint(in);
  size_t size = (size_t)mw_get_varint(in);
  mw_buf answer = {0};
  if (m->cache >= 0 && mw_buf_reserve(&answer, size) &&
      pread(m->cache, answer.data, size, offset) == (ssize_t)size)
    answer.size = size;
  mw_post_answer(m->station, asker, &answer);
  mw_buf_free(&answer);
}
