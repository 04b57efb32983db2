#include "os/footer.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <unistd.h>

#include "os/system.h"
#include "os/terminal.h"

static const char ERASE[] = "\r\033[K";
enum { ERASE_SIZE = sizeof ERASE - 1, STREAMS = 2 };

typedef struct {
  FILE *file;
  bool is_on_terminal, was_unbuffered, is_armed;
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

/* Leaves an unfinished line for a new one, and stays on an empty one: only there do the spaces fit.
 */
static void put_fresh_line(mw_buf *out) {
  mw_screen size = {0};
  mw_terminal_size(STDERR_FILENO, &size);
  for (unsigned i = 0; i < size.columns; i++) mw_put_byte(out, ' ');
  mw_put(out, ERASE, ERASE_SIZE);
}

static void write_fresh_line(mw_slice text) {
  mw_buf out = {0};
  put_fresh_line(&out);
  mw_put(&out, text.data, text.size);
  if (!out.failed) mw_write_all(STDERR_FILENO, out.data, out.size);
  mw_buf_free(&out);
}

static bool has_fired(const stream *s) { return s->is_armed && __fpending(s->file) != ERASE_SIZE; }

/* What the program has written goes first, and is kept from the other stream's erasing. */
static void take_down(void) {
  bool has_printed = false, erases = false;
  EACH_STREAM(s) {
    if (!has_fired(s)) continue;
    footer.is_ousted |= __fpending(s->file) > 0 && __flbf(s->file);
    fflush(s->file);
    s->is_armed = false;
    has_printed = true;
  }
  EACH_STREAM(s) erases |= s->is_armed;
  if (has_printed && erases) write_fresh_line(mw_text(""));
  EACH_STREAM(s) {
    if (s->is_on_terminal) fflush(s->file);
    s->is_armed = false;
  }
  footer.is_drawn = false;
}

static void arm(stream *s) {
  fputs(ERASE, s->file);
  s->is_armed = true;
}

static void draw(void) {
  if (mw_poll(&(struct pollfd){STDERR_FILENO, POLLOUT, 0}, 1, 0) <= 0) return;
  take_down();
  if (footer.is_ousted || mw_terminal_is_behind(STDERR_FILENO)) return;
  write_fresh_line(mw_buf_slice(&footer.text));
  footer.is_drawn = true;
  EACH_STREAM(s) if (s->is_on_terminal) arm(s);
}

/* No call tells for certain that a stream is unbuffered, so it is tried with what does no harm. */
static void begin(void) {
  footer.streams[0].file = stdout;
  footer.streams[1].file = stderr;
  footer.is_ousted = false;
  EACH_STREAM(s) {
    s->is_on_terminal = mw_terminal_is_shared(STDERR_FILENO, fileno(s->file));
    if (!s->is_on_terminal) continue;
    fputs("\033[K", s->file);
    s->was_unbuffered = __fpending(s->file) == 0;
    if (s->was_unbuffered) setvbuf(s->file, s->buffer, _IOLBF, sizeof s->buffer);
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
    if (s->was_unbuffered) setvbuf(s->file, NULL, _IONBF, 0);
    s->was_unbuffered = s->is_on_terminal = false;
  }
  mw_buf_free(&footer.text);
  is_wanted = false;
  pthread_mutex_unlock(&lock);
}

void mw_footer_step_aside(int fd) {
  if (!is_wanted) return;
  pthread_mutex_lock(&lock);
  if (footer.is_drawn && mw_terminal_is_shared(STDERR_FILENO, fd)) {
    if (pthread_equal(footer.owner, pthread_self()))
      take_down();
    else
      mw_write_all(STDERR_FILENO, ERASE, ERASE_SIZE);
    footer.is_drawn = false;
  }
  pthread_mutex_unlock(&lock);
}

void mw_footer_step_back(void) {
  if (!is_wanted) return;
  pthread_mutex_lock(&lock);
  bool is_erased = !footer.is_drawn;
  EACH_STREAM(s) is_erased |= has_fired(s);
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
