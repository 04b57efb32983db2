#include "engine/relay.h"

#include <errno.h>
#include <unistd.h>

#include "os/system.h"

enum { PIPE_BYTES = 64 << 10, LONGEST_LINE = 1 << 20 };

static void keep_tail(mw_relay *relay, const uint8_t *data, size_t size) {
  size_t room = sizeof relay->tail - 1, old = strlen(relay->tail);
  size_t fresh = size < room ? size : room, kept = old < room - fresh ? old : room - fresh;
  memmove(relay->tail, relay->tail + old - kept, kept);
  memcpy(relay->tail + kept, data + size - fresh, fresh);
  relay->tail[kept + fresh] = '\0';
}

static void pass_on(mw_relay *relay, const uint8_t *data, size_t size) {
  if (size == 0) return;
  mw_outlet_put(relay->to, (mw_slice){data, size});
  keep_tail(relay, data, size);
  relay->is_mid_line = data[size - 1] != '\n';
}

static void emit(mw_relay *relay, size_t size) {
  pass_on(relay, relay->line.data, size);
  mw_buf_drop_front(&relay->line, size);
}

static void pass(mw_relay *relay) {
  mw_buf *line = &relay->line;
  uint8_t fresh[PIPE_BYTES];
  ssize_t size = read(relay->from, fresh, sizeof fresh);
  if (size == 0 || (size < 0 && errno != EAGAIN && errno != EINTR)) mw_close(&relay->from);
  if (size <= 0) return;
  size_t old = line->size;
  if (!mw_try_put(line, fresh, (size_t)size)) { /* a line in pieces is better than none */
    emit(relay, old);
    pass_on(relay, fresh, (size_t)size);
    return;
  }
  size_t whole = line->size;
  while (whole > old && line->data[whole - 1] != '\n') whole--;
  if (whole > old)
    emit(relay, whole);
  else if (line->size >= LONGEST_LINE)
    emit(relay, line->size);
}

void mw_relay_pass(mw_relay *relay) {
  if (mw_relay_source(relay) >= 0) pass(relay);
}

void mw_relay_finish(mw_relay *relay) {
  if (relay->from >= 0) pass(relay);
  mw_close(&relay->from);
  if (relay->line.size > 0) mw_put_byte(&relay->line, '\n');
  emit(relay, relay->line.size);
  if (relay->is_mid_line) pass_on(relay, mw_text("\n").data, 1);
  mw_buf_free(&relay->line);
}
