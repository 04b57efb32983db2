#include "os/footer.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <unistd.h>

#include "os/system.h"
#include "os/terminal.h"

/* The second has the same size, and does no harm wherever the cursor is. */
static const char ERASE[] = "\r\033[K", HARMLESS[] = "\033[0K";
enum { ERASE_SIZE = sizeof ERASE - 1, STREAMS = 2, MOST_LEAD = 16 };

/* One that is on the terminal has a buffer of ours, so that we can tell what has passed through. */
typedef struct {
  FILE *file;
  bool is_on_terminal, is_armed;
  int mode_before;
  char buffer[BUFSIZ];
} stream;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool is_wanted;
static struct {
  pthread_t owner;
  mw_buf text;
  bool is_drawn;
  bool is_ousted; /* the program has left a line unfinished, which drawing would break */
  stream streams[STREAMS];
} footer;

#define EACH_STREAM(name)                                                                          \
  for (stream *name = footer.streams; name < footer.streams + STREAMS; name++)

/* NULL once it has gone out. A C library may keep the start of the buffer for itself. */
static char *pending_erase(stream *s) {
  char *start = memchr(s->buffer, ERASE[0], MOST_LEAD);
  bool is_there =
      start && __fpending(s->file) >= ERASE_SIZE && memcmp(start, ERASE, ERASE_SIZE) == 0;
  return is_there ? start : NULL;
}

static bool is_written_to(stream *s) {
  return s->is_armed && (__fpending(s->file) != ERASE_SIZE || !pending_erase(s));
}

static void take_down(void) {
  EACH_STREAM(s) {
    if (!s->is_armed) continue;
    if (is_written_to(s))
      footer.is_ousted |= __fpending(s->file) > 0 || !memchr(s->buffer, '\n', sizeof s->buffer);
    char *erase = pending_erase(s);
    if (erase) memcpy(erase, HARMLESS, ERASE_SIZE);
    footer.is_drawn &= erase != NULL;
  }
  if (footer.is_drawn) mw_write_all(STDERR_FILENO, ERASE, ERASE_SIZE);
  footer.is_drawn = false;
  EACH_STREAM(s) {
    if (s->is_on_terminal) fflush(s->file);
    s->is_armed = false;
  }
}

/* It leaves an unfinished line for a new one, and stays on an empty one, where alone the spaces
 * fit.
 */
static void write_on_fresh_line(mw_slice text) {
  mw_screen size = {0};
  mw_buf out = {0};
  mw_terminal_size(STDERR_FILENO, &size);
  for (unsigned i = 0; i < size.columns; i++) mw_put_byte(&out, ' ');
  mw_put(&out, ERASE, ERASE_SIZE);
  mw_put(&out, text.data, text.size);
  if (!out.failed) mw_write_all(STDERR_FILENO, out.data, out.size);
  mw_buf_free(&out);
}

static void draw(void) {
  if (mw_poll(&(struct pollfd){STDERR_FILENO, POLLOUT, 0}, 1, 0) <= 0) return;
  take_down();
  if (footer.is_ousted || mw_terminal_is_behind(STDERR_FILENO)) return;
  write_on_fresh_line(mw_buf_slice(&footer.text));
  footer.is_drawn = true;
  EACH_STREAM(s) {
    if (!s->is_on_terminal) continue;
    memset(s->buffer, 0, sizeof s->buffer);
    fputs(ERASE, s->file);
    s->is_armed = true;
  }
}

/* No call tells for certain that a stream is unbuffered, so it is tried. */
static void begin(void) {
  footer.streams[0].file = stdout;
  footer.streams[1].file = stderr;
  footer.is_ousted = false;
  EACH_STREAM(s) {
    s->is_on_terminal = mw_terminal_is_shared(STDERR_FILENO, fileno(s->file));
    if (!s->is_on_terminal) continue;
    fputs(HARMLESS, s->file);
    s->mode_before = __fpending(s->file) == 0 ? _IONBF : __flbf(s->file) ? _IOLBF : _IOFBF;
    fflush(s->file);
    setvbuf(s->file, s->buffer, _IOLBF, sizeof s->buffer);
  }
  is_wanted = true;
}

void mw_footer_show(mw_slice text) {
  pthread_mutex_lock(&lock);
  if (!is_wanted && !mw_terminal_is_behind(STDERR_FILENO)) begin();
  footer.owner = pthread_self();
  mw_buf_reset(&footer.text);
  mw_put(&footer.text, text.data, text.size);
  if (is_wanted) draw();
  pthread_mutex_unlock(&lock);
}

void mw_footer_hide(void) {
  pthread_mutex_lock(&lock);
  if (is_wanted) take_down();
  EACH_STREAM(s) {
    if (s->is_on_terminal) setvbuf(s->file, NULL, s->mode_before, BUFSIZ);
    s->is_on_terminal = false;
  }
  mw_buf_free(&footer.text);
  is_wanted = false;
  pthread_mutex_unlock(&lock);
}

/* For another thread than the owner, who may be printing or have printed. */
static void erase_unless_gone(void) {
  bool is_there = true;
  EACH_STREAM(s) {
    if (!s->is_armed) continue;
    bool is_free = ftrylockfile(s->file) == 0;
    is_there &= is_free && pending_erase(s);
    if (is_free) funlockfile(s->file);
  }
  if (!is_there) return;
  mw_write_all(STDERR_FILENO, ERASE, ERASE_SIZE);
  footer.is_drawn = false;
}

void mw_footer_step_aside(int fd) {
  if (!is_wanted) return;
  pthread_mutex_lock(&lock);
  if (footer.is_drawn && mw_terminal_is_shared(STDERR_FILENO, fd))
    (pthread_equal(footer.owner, pthread_self()) ? take_down : erase_unless_gone)();
  pthread_mutex_unlock(&lock);
}

void mw_footer_step_back(void) {
  if (!is_wanted) return;
  pthread_mutex_lock(&lock);
  bool is_erased = !footer.is_drawn;
  EACH_STREAM(s) is_erased |= is_written_to(s);
  if (is_wanted && is_erased && pthread_equal(footer.owner, pthread_self())) draw();
  pthread_mutex_unlock(&lock);
}

void mw_footer_flush(void) {
  bool is_armed = false;
  if (is_wanted) {
    mw_footer_step_back();
    pthread_mutex_lock(&lock);
    is_armed = footer.streams[0].is_armed;
    pthread_mutex_unlock(&lock);
  }
  if (!is_armed) fflush(stdout);
}
