#include "engine/outlet.h"

#include <limits.h>
#include <sys/stat.h>

#include "os/footer.h"
#include "os/system.h"

/* A reader that takes nothing for this long has paused. */
static const double PATIENCE = 0.05;

static bool has_room(int fd, double seconds) {
  return mw_poll(&(struct pollfd){fd, POLLOUT, 0}, 1, seconds) > 0;
}

static bool is_file(int fd) {
  struct stat facts;
  return fstat(fd, &facts) == 0 && S_ISREG(facts.st_mode);
}

/* What a pipe with room takes without blocking: whole lines, unless the first is too long. */
static size_t first_piece(const uint8_t *data, size_t size) {
  if (size <= PIPE_BUF) return size;
  size_t whole = PIPE_BUF;
  while (whole > 0 && data[whole - 1] != '\n') whole--;
  return whole > 0 ? whole : PIPE_BUF;
}

/* The descriptor is shared with other programs, so it cannot be made non-blocking.
 * Returns how many bytes are dealt with. */
static size_t write_until_pause(int fd, mw_slice bytes) {
  bool at_once = bytes.size <= PIPE_BUF || is_file(fd);
  size_t done = 0;
  while (done < bytes.size && has_room(fd, PATIENCE)) {
    size_t size = at_once ? bytes.size : first_piece(bytes.data + done, bytes.size - done);
    mw_footer_step_aside(fd);
    if (!mw_write_all(fd, bytes.data + done, size)) return bytes.size;
    done += size;
  }
  if (done == bytes.size && done > 0 && bytes.data[done - 1] == '\n') mw_footer_step_back();
  return done;
}

void mw_outlet_put(mw_outlet *outlet, mw_slice bytes) {
  size_t done =
      outlet->fd < 0 || mw_outlet_stalled(outlet) ? 0 : write_until_pause(outlet->fd, bytes);
  if (done == bytes.size || mw_try_put(&outlet->backlog, bytes.data + done, bytes.size - done))
    return;
  outlet->has_gap |= outlet->fd < 0;
  if (outlet->fd < 0) return;
  mw_outlet_finish(outlet);
  mw_write_all(outlet->fd, bytes.data + done, bytes.size - done);
}

void mw_outlet_say(mw_outlet *outlet, const char *format, ...) {
  char line[MW_LONGEST_SAYING];
  va_list arguments;
  va_start(arguments, format);
  size_t size = mw_word_saying(line, format, arguments);
  va_end(arguments);
  mw_outlet_put(outlet, (mw_slice){(const uint8_t *)line, size});
}

void mw_outlet_watch(const mw_outlet *outlet, mw_buf *fds) {
  if (mw_outlet_stalled(outlet))
    mw_put(fds, &(struct pollfd){outlet->fd, POLLOUT, 0}, sizeof(struct pollfd));
}

void mw_outlet_resume(mw_outlet *outlet) {
  mw_buf *backlog = &outlet->backlog;
  if (mw_outlet_stalled(outlet) && has_room(outlet->fd, 0))
    mw_buf_drop_front(backlog, write_until_pause(outlet->fd, mw_buf_slice(backlog)));
}

void mw_outlet_finish(mw_outlet *outlet) {
  if (mw_outlet_stalled(outlet)) mw_footer_step_aside(outlet->fd);
  mw_write_all(outlet->fd, outlet->backlog.data, outlet->backlog.size);
  mw_buf_free(&outlet->backlog);
}
