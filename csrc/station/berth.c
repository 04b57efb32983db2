/* A slot's process: starting and ending it, and passing on what it says and prints. */
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"
#include "os/machine.h"
#include "station/inside.h"

enum { MOST_FRAMES_A_TURN = 256, MOST_UNPRINTED = 256 << 10 };
static const double TIME_TO_LEAVE = 1, UNWATCHED_CHECK = 0.05;
/* A batch system signals all of a job's processes, one after another. A death that is told a little
 * late turns out to be an eviction, for which no task is charged. */
static const double MOURNING = 0.1;

mw_berth *mw_berth_find(const mw_station *s, uint64_t session) {
  return session ? mw_map_get(&s->berth_by_session, session) : NULL;
}

static void report_end(mw_station *s, uint64_t session, uint64_t running, const char *how,
                       const char *tail) {
  mw_buf *out = &s->uplink.out;
  size_t mark = mw_uplink_begin(out, MW_ENDED);
  mw_put_varint(out, session);
  mw_put_varint(out, running);
  mw_put_slice(out, mw_text(how));
  mw_put(out, tail, strlen(tail));
  mw_message_end(out, mark);
}

static void release(mw_station *s, mw_berth *b) {
  if (b->wire.session) mw_map_remove(&s->berth_by_session, b->wire.session);
  mw_list_remove(&b->link);
  mw_child_release(&b->child);
  mw_link_close(&b->wire);
  mw_buf_free(&b->upward);
  mw_buf_free(&b->tickets.bytes);
  free(b);
}

static int start(mw_station *s, mw_berth *b, uint64_t session) {
  mw_child_init(&b->child, &s->output, &s->errors);
  mw_list_add(&s->berths, &b->link);
  b->deadline = INFINITY;
  int error = mw_nursery_listen(&s->nursery);
  if (error) return error;
  mw_link_open(&b->wire, s->nursery.transport, session);
  s->nursery.transport->is_crowded = s->berth_by_session.count + 1 >= (size_t)mw_cpu_count();
  if (!mw_map_set(&s->berth_by_session, session, b)) return ENOMEM;
  size_t newborn = 0;
  MW_EACH(each, &s->berths, mw_berth, link) newborn += !each->greeted;
  return mw_nursery_start(&s->nursery, &b->child, session, newborn);
}

void mw_berth_start(mw_station *s, uint64_t session) {
  if (s->cause || !session || mw_berth_find(s, session)) return;
  mw_berth *b = mw_calloc(1, sizeof *b);
  int error = b ? start(s, b, session) : ENOMEM;
  if (!error) return;
  char why[512];
  snprintf(why, sizeof why, "cannot run '%s': %s", s->nursery.command[0], strerror(error));
  report_end(s, session, 0, "failed", why);
  if (b) release(s, b);
}

void mw_berth_end(mw_station *s, mw_berth *b, bool gently) {
  if (b->ending) return;
  b->ending = true;
  b->deadline = gently ? s->now + TIME_TO_LEAVE : s->now;
  if (gently) mw_child_dismiss(&b->child);
}

static bool may_print(const mw_station *s) { return s->unprinted < MOST_UNPRINTED; }

static void send_output(mw_station *s) {
  s->uplink.out.failed |= s->output.has_gap || s->errors.has_gap;
  for (unsigned is_errors = 0; is_errors < 2; is_errors++) {
    mw_buf *lines = is_errors ? &s->errors.backlog : &s->output.backlog, *out = &s->uplink.out;
    if (lines->size == 0) continue;
    size_t mark = mw_uplink_begin(out, MW_OUTPUT);
    mw_put_byte(out, is_errors);
    mw_put(out, lines->data, lines->size);
    mw_message_end(out, mark);
    s->unprinted += lines->size;
    mw_buf_reset(lines);
  }
}

/* Whether they are only results, and the worker has gone on to a task that it was sent no sooner.
 * It has then kept them for a while itself, and is not waiting for more work. */
static bool can_wait(const mw_berth *b, mw_slice messages) {
  uint32_t running = (uint32_t)(mw_child_running(&b->child) >> 32);
  for (mw_reader in = mw_read(messages), body; running && mw_left(&in) > 0;) {
    if (mw_message_read(&in, &body) != MW_RESULTS) return false;
    if ((int32_t)(running - (uint32_t)mw_get_fixed(&body, 4)) < 0) return false;
  }
  return running != 0 && mw_child_exists(&b->child);
}

/* What a task has printed goes before its result. */
static void pass_on(mw_station *s, mw_berth *b) {
  mw_relay_pass(&b->child.output);
  mw_relay_pass(&b->child.errors);
  send_output(s);
  mw_slice messages = mw_buf_slice(&b->upward);
  if (messages.size == 0) return;
  uint64_t position = mw_link_position(&s->uplink);
  mw_uplink_wrap(&s->uplink.out, MW_RELAY, b->wire.session, messages);
  if (can_wait(b, messages)) mw_connection_note_leisure(s, position);
  mw_ledger_note_reports(&s->ledger, &b->tickets, messages, mw_link_position(&s->uplink));
  mw_buf_reset(&b->upward);
}

static void report_quiet(mw_station *s, mw_berth *b, bool quiet) {
  mw_buf *out = &s->uplink.out;
  size_t mark = mw_uplink_begin(out, MW_QUIET);
  mw_put_varint(out, b->wire.session);
  mw_put_byte(out, quiet);
  mw_put_varint(out, quiet ? mw_child_running(&b->child) : 0);
  mw_message_end(out, mark);
  b->quiet = quiet;
}

static void on_frame(mw_station *s, mw_berth *b, const mw_frame *frame) {
  mw_delivery delivery = mw_link_receive(&b->wire, frame, s->now);
  b->heard_at = s->now;
  b->greeted = true;
  if (b->quiet) report_quiet(s, b, false);
  if (!delivery.valid || b->upward.failed) return;
  size_t before = b->upward.size;
  const uint8_t *start = delivery.bytes.data;
  mw_reader in = mw_read(delivery.bytes), body;
  while (mw_left(&in) > 0) {
    const uint8_t *message = in.at;
    if (mw_message_read(&in, &body) != MW_POST) continue;
    mw_put(&b->upward, start, (size_t)(message - start));
    start = in.at;
    mw_post_route(s, mw_get_rest(&body));
  }
  if (delivery.bytes.size > 0) mw_put(&b->upward, start, (size_t)(in.end - start));
  if (b->upward.failed) b->upward.size = before;
  b->wire.in.failed |= b->upward.failed;
}

void mw_berths_receive(mw_station *s) {
  mw_transport *transport = s->nursery.transport;
  mw_frame frame;
  for (int i = 0; transport && i < MOST_FRAMES_A_TURN && transport->receive(transport, &frame);
       i++) {
    unsigned version;
    mw_berth *b = mw_berth_find(s, mw_link_session_of(&frame, &version));
    if (b && version == MW_LINK_VERSION) on_frame(s, b, &frame);
    transport->release(&frame);
  }
}

static void kill_process(mw_station *s, mw_berth *b) {
  if (mw_child_exists(&b->child)) mw_child_end(&b->child, b->how, sizeof b->how);
  send_output(s);
}

void mw_berths_clear(mw_station *s) {
  mw_berths_receive(s);
  MW_EACH(b, &s->berths, mw_berth, link) {
    kill_process(s, b);
    pass_on(s, b);
    release(s, b);
  }
  mw_nursery_stop_listening(&s->nursery);
}

static void watch_berth(const mw_station *s, const mw_berth *b, mw_buf *fds) {
  if (!mw_child_exists(&b->child)) return;
  if (may_print(s))
    mw_child_watch(&b->child, fds);
  else
    mw_watch(fds, b->child.process.watch);
}

void mw_berths_watch(const mw_station *s, mw_buf *fds) {
  if (s->nursery.transport) mw_watch(fds, s->nursery.transport->read_fd);
  MW_EACH(b, &s->berths, mw_berth, link) watch_berth(s, b, fds);
}

static double keep_alive(mw_station *s, mw_berth *b) {
  double due = b->child.process.watch < 0 ? s->now + UNWATCHED_CHECK : INFINITY;
  if (!b->greeted || b->ending) return due;
  double quiet_at = b->welcomed ? b->heard_at + s->lost_after : INFINITY;
  if (!b->quiet && s->now >= quiet_at) report_quiet(s, b, true);
  if (!b->quiet) due = fmin(due, quiet_at);
  return fmin(due, mw_link_flush(&b->wire, s->now, INFINITY));
}

/* The berth may be gone on return. */
static double tend(mw_station *s, mw_berth *b, bool stirred) {
  if ((stirred || b->upward.size > 0) && may_print(s)) pass_on(s, b);
  bool exists = mw_child_exists(&b->child), is_broken = mw_link_broken(&b->wire);
  if (exists && (is_broken || (stirred && mw_process_ended(&b->child.process)))) {
    kill_process(s, b);
    if (is_broken) snprintf(b->how, sizeof b->how, "was killed when 'mw worker' ran out of memory");
    b->deadline = b->ending ? s->now : s->now + MOURNING;
  }
  if (s->now < b->deadline)
    return fmin(b->deadline, mw_child_exists(&b->child) ? keep_alive(s, b) : INFINITY);
  kill_process(s, b);
  pass_on(s, b);
  if (!b->ending)
    report_end(s, b->wire.session, mw_child_running(&b->child), b->how, b->child.errors.tail);
  release(s, b);
  return INFINITY;
}

/* One poll finds the children that have printed or ended. */
double mw_berths_tend(mw_station *s) {
  mw_buf *fds = &s->fds;
  mw_buf_reset(fds);
  MW_EACH(b, &s->berths, mw_berth, link) {
    watch_berth(s, b, fds);
    b->fds_end = fds->size / sizeof(struct pollfd);
  }
  bool any = fds->size > 0 && mw_poll_watched(fds, 0) > 0;
  double due = INFINITY;
  size_t at = 0;
  MW_EACH(b, &s->berths, mw_berth, link) {
    bool stirred = b->child.process.watch < 0 || fds->failed;
    for (; at < b->fds_end; at++)
      stirred |= any && ((struct pollfd *)(void *)fds->data)[at].revents;
    due = fmin(due, tend(s, b, stirred));
  }
  /* Only a worker could remove the folder after a killed station. */
  if (mw_list_empty(&s->berths)) mw_nursery_stop_listening(&s->nursery);
  return due;
}
