#include "engine/agent.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/memory.h"
#include "engine/agent_inside.h"
#include "engine/pantry.h"

/* Results are sent without waiting for the stand-in once they come to this many bytes. */
enum { WORTH_A_FRAME = 64 << 10 };

void mw_agent_close_report(mw_agent *a) {
  if (a->reported == 0) return;
  mw_buf *out = &a->link.out;
  double now = mw_clock(), seconds = now - a->since;
  if (!out->failed) {
    mw_store_fixed(out->data + a->report_mark + MW_MESSAGE_HEAD + 6, a->reported, 2);
    mw_store_double(out->data + a->report_mark + MW_MESSAGE_HEAD + 8, seconds);
  }
  mw_message_end(out, a->report_mark);
  a->reported = 0;
  a->since = now;
}

size_t mw_agent_begin(mw_agent *a, mw_message type) {
  mw_agent_close_report(a);
  return mw_message_begin(&a->link.out, type);
}

static void report_failure(mw_agent *a, mw_fault fault, mw_slice detail) {
  mw_buf *out = &a->link.out;
  size_t mark = mw_agent_begin(a, MW_FAILED);
  mw_put_varint(out, a->ticket);
  mw_put_varint(out, a->task);
  mw_put_byte(out, fault);
  mw_put_double(out, mw_clock() - a->since);
  mw_put(out, detail.data, detail.size);
  mw_message_end(out, mark);
}

static void give_back(mw_agent *a) {
  uint32_t ticket = 0;
  unsigned task = 0;
  uint32_t last = mw_inbox_recall(&a->inbox, &ticket, &task) ? a->inbox.last_ticket : a->ticket;
  if (a->ticket && a->task + 1 < a->end) {
    ticket = a->ticket;
    task = a->end = a->task + 1;
  }
  mw_buf *out = &a->link.out;
  size_t mark = mw_agent_begin(a, MW_RETURN);
  mw_put_varint(out, ticket);
  mw_put_varint(out, task);
  mw_put_varint(out, last);
  mw_message_end(out, mark);
}

/* It goes on the link before the result of any task that has seen it. */
static void offer_to_master(mw_bound *bound) {
  mw_agent *a = MW_OWNER(bound->duty, mw_agent, duty);
  if (a->halted) return;
  size_t mark = mw_agent_begin(a, MW_OFFER);
  mw_put_varint(&a->link.out, bound->id);
  mw_bound_put_state(&a->link.out, bound);
  mw_message_end(&a->link.out, mark);
}

static void take_bound(mw_agent *a, mw_reader *in) {
  mw_bound *bound = mw_bound_follow(&a->bounds, in);
  a->link.in.failed |= !bound;
  if (!bound || bound->duty) return;
  bound->duty = &a->duty;
  bound->publish = offer_to_master;
}

static void take_welcome(mw_agent *a, mw_reader *in) {
  mw_get_varint(in);
  a->heartbeat = mw_get_double(in);
  mw_get_varint(in);
  a->is_remote = mw_get_byte(in);
  mw_get_varint(in);
  a->duty.nap = mw_get_double(in);
  a->timed_alone = mw_get_double(in);
}

mw_bound *mw_agent_bound(mw_agent *a, uint64_t id) {
  mw_duty_lock(&a->duty);
  mw_bound *bound = id ? mw_map_get(&a->bounds, id) : NULL;
  mw_duty_unlock(&a->duty);
  return bound;
}

/* A visit may need it before the owner has come to it among the orders. */
static void take_blob(mw_agent *a, mw_reader *in) {
  uint64_t id = mw_get_varint(in);
  mw_blob *anchor = mw_blob_anchor();
  mw_blob *blob = id == anchor->id ? mw_blob_retain(anchor) : mw_pantry_read_blob(&a->blobs, in);
  a->link.in.failed |= !mw_pantry_put(&a->blobs, id, blob);
}

mw_blob *mw_agent_blob(mw_agent *a, uint64_t id) {
  mw_duty_lock(&a->duty);
  mw_blob *blob = id ? mw_map_get(&a->blobs, id) : NULL;
  mw_duty_unlock(&a->duty);
  return blob;
}

void mw_agent_drop_blob(mw_agent *a, uint64_t id) {
  mw_duty_lock(&a->duty);
  mw_pantry_drop(&a->blobs, id);
  mw_duty_unlock(&a->duty);
}

static void obey_at_once(mw_agent *a, mw_message type, mw_reader *body, double now) {
  switch (type) {
  case MW_STOP:
    a->stop_ticket = (uint32_t)mw_get_varint(body);
    a->stop_at = now + mw_get_double(body);
    break;
  case MW_RECALL: give_back(a); break;
  case MW_BOUND: take_bound(a, body); break;
  case MW_LETTER: mw_courier_take_letter(a, body); break;
  case MW_RESPONSE: mw_courier_take_response(a, body); break;
  case MW_WANT: mw_household_take_want(a, body); break;
  case MW_OUTCOME: mw_household_take_outcome(a, body); break;
  case MW_VISIT: mw_parlour_take_visit(a, body); break;
  case MW_WITHDRAW: mw_parlour_take_withdrawal(a, body); break;
  default: break;
  }
}

/* Queues the orders before `end`. */
static void queue(mw_agent *a, const uint8_t *start, const uint8_t *end) {
  if (!mw_inbox_add(&a->inbox, (mw_slice){start, (size_t)(end - start)})) a->link.in.failed = true;
}

static void take_packet(mw_agent *a, mw_slice packet, double now) {
  mw_reader in = mw_read(packet), body;
  const uint8_t *start = in.at;
  while (mw_left(&in) > 0 && !a->halted) {
    const uint8_t *message = in.at;
    mw_message type = mw_message_read(&in, &body);
    if (type == MW_WELCOME) {
      take_welcome(a, &body);
    } else if (type == MW_BLOB) {
      take_blob(a, &body);
    } else if (type > MW_RELEASE) {
      queue(a, start, message);
      start = in.at;
      obey_at_once(a, type, &body, now);
    }
  }
  queue(a, start, in.at);
}

void mw_agent_halt(mw_agent *a) {
  size_t mark = mw_agent_begin(a, MW_RESTART);
  mw_put_varint(&a->link.out, atomic_load(&a->page->running));
  mw_message_end(&a->link.out, mark);
  a->halted = true;
}

/* Returns when the running task must have ended. */
static double enforce_limits(mw_agent *a, double now) {
  if (!a->ticket || a->halted || is_inline(a)) return INFINITY;
  double limit = a->ticket == a->stop_ticket ? fmin(a->stop_at, a->deadline) : a->deadline;
  if (now < limit) return limit;
  if (now >= a->deadline) report_failure(a, MW_FAULT_TIMEOUT, mw_text(""));
  mw_agent_halt(a);
  return INFINITY;
}

/* A master that keeps sending must not hold up heartbeats and timeouts. */
void mw_agent_receive(mw_agent *a) {
  enum { MOST_AT_ONCE = 8 << 20 };
  double now = mw_clock();
  size_t taken = 0;
  for (mw_frame frame; taken < MOST_AT_ONCE && a->transport->receive(a->transport, &frame);) {
    mw_delivery delivery = mw_link_receive(&a->link, &frame, now);
    taken += is_inline(a) ? 0 : frame.bytes.size;
    if (delivery.valid) take_packet(a, delivery.bytes, now);
    a->transport->release(&frame);
  }
}

double mw_agent_send(mw_agent *a) {
  double now = mw_clock(), limit = enforce_limits(a, now);
  if (!a->halted) limit = fmin(limit, fmin(mw_household_tend(a, now), mw_parlour_tend(a, now)));
  mw_agent_close_report(a);
  a->unsent = 0;
  double due = fmin(limit, mw_link_flush(&a->link, now, a->heartbeat));
  if (mw_link_broken(&a->link) && !is_inline(a)) {
    mw_say("worker %ld has run out of memory", (long)getpid());
    _exit(EXIT_FAILURE); /* its stream has a gap, and the master treats this as any crash */
  }
  return due;
}

void mw_agent_heed_lifeline(mw_agent *a) {
  if (mw_lifeline_dismissed(&a->lifeline)) a->dismissed = true;
}

static double turn(mw_duty *duty) {
  mw_agent *a = MW_OWNER(duty, mw_agent, duty);
  mw_agent_receive(a);
  mw_agent_heed_lifeline(a);
  return mw_agent_send(a);
}

static void watch(mw_duty *duty, mw_buf *fds) {
  mw_agent *a = MW_OWNER(duty, mw_agent, duty);
  mw_watch(fds, a->transport->read_fd);
  mw_watch(fds, a->lifeline.fd);
  mw_watch(fds, a->lifeline.parent);
  if (a->link.blocked) mw_watch(fds, a->transport->write_fd);
}

static mw_agent *new_agent(void) {
  mw_agent *a = mw_calloc(1, sizeof *a);
  if (!a) return NULL;
  a->duty.turn = turn;
  a->duty.watch = watch;
  a->duty.transport = &a->transport;
  a->duty.nap = MW_REPORT_EVERY;
  a->duty.naps_lightly = true;
  mw_duty_init(&a->duty);
  mw_expect_large_blocks();
  mw_inbox_init(&a->inbox);
  mw_list_init(&a->letters);
  mw_list_init(&a->household.broods);
  mw_list_init(&a->parlour.arrived);
  mw_list_init(&a->parlour.taken);
  a->lifeline.fd = a->lifeline.parent = -1;
  a->page = &a->own_page;
  a->heartbeat = INFINITY;
  return a;
}

static void greet(mw_agent *a, uint64_t session) {
  mw_link_open(&a->link, a->transport, session);
  mw_buf *out = &a->link.out;
  size_t mark = mw_agent_begin(a, MW_HELLO);
  mw_put_varint(out, MW_PROTOCOL_VERSION);
  mw_put_varint(out, (uint64_t)getpid());
  mw_put_slice(out, mw_text(mw_host_name()));
  mw_message_end(out, mark);
}

bool mw_agent_expected(void) { return getenv(MW_WORKER_VARIABLE) != NULL; }

mw_agent *mw_agent_connect(void) {
  mw_agent *a = new_agent();
  if (a && mw_lifeline_claim(&a->lifeline)) {
    a->page = a->lifeline.page;
    a->transport = mw_lifeline_dial(&a->lifeline);
    if (a->transport) greet(a, a->lifeline.session);
    if (a->transport && mw_duty_start(&a->duty)) return a;
  }
  int error = errno;
  mw_agent_free(a);
  errno = error;
  return NULL;
}

mw_agent *mw_agent_inline(mw_transport *transport, uint64_t session) {
  mw_agent *a = new_agent();
  if (!a) {
    transport->close(transport);
    return NULL;
  }
  a->transport = transport;
  greet(a, session);
  return a;
}

void mw_agent_free(mw_agent *a) {
  if (!a) return;
  mw_duty_stop(&a->duty);
  mw_household_free(a);
  mw_parlour_free(a);
  mw_pantry_clear(&a->blobs);
  mw_duty_destroy(&a->duty);
  if (a->transport) a->transport->close(a->transport);
  mw_link_close(&a->link);
  mw_inbox_free(&a->inbox);
  mw_courier_free(a);
  mw_bound_free_all(&a->bounds);
  mw_lifeline_release(&a->lifeline);
  free(a);
}

static inline void write_page(mw_agent *a) {
  uint64_t word = (uint64_t)a->ticket << 32 | a->parlour.highest_taken << 16 | MW_PAGE_IN_USE;
  atomic_store_explicit(&a->page->running, word | a->task, memory_order_relaxed);
}

void mw_agent_write_page(mw_agent *a) { write_page(a); }

/* Begins `task` if the span still has it. */
static inline bool advance(mw_agent *a, unsigned task) {
  a->task = task;
  if (task >= a->end) {
    mw_agent_close_report(a);
    a->ticket = 0;
  } else if (a->timeout > 0) {
    a->deadline = mw_clock() + a->timeout;
  }
  write_page(a);
  return a->ticket != 0;
}

/* No span is sent to a worker that has visits, so those in the inbox came first. */
static bool take_queued(mw_agent *a, mw_order *order) {
  if (a->halted || a->link.in.failed) return false;
  if (!mw_inbox_take(&a->inbox, &order->type, &order->body)) {
    order->type = MW_VISIT;
    if (!mw_parlour_next(a)) return false;
  }
  if (order->type != MW_SPAN) {
    a->since = 0;
    return true;
  }
  a->ticket = (uint32_t)mw_get_varint(&order->body);
  order->first = (unsigned)mw_get_varint(&order->body);
  a->end = order->first + (unsigned)mw_get_varint(&order->body);
  a->timeout = mw_get_double(&order->body);
  a->deadline = INFINITY;
  order->timed = a->timeout > 0;
  if (order->timed && a->timeout < a->duty.nap) a->duty.attentive = false; /* too late a look */
  if (a->since == 0) a->since = mw_clock();
  advance(a, order->first);
  return true;
}

/* An order that ends a sleep is not acknowledged at once. The result of a short task carries the
 * acknowledgement, and during a long one the stand-in sends it. */
static bool await_order(mw_agent *a, mw_order *order) {
  mw_agent_receive(a);
  for (;;) {
    double due = mw_agent_send(a);
    a->since = 0;
    if (take_queued(a, order)) return true;
    if (is_inline(a)) return false;
    fflush(stdout);
    mw_duty_sleep(&a->duty, due);
    mw_agent_receive(a);
    if (take_queued(a, order)) return true;
    mw_agent_heed_lifeline(a);
    if (a->dismissed) return false;
  }
}

bool mw_agent_take(mw_agent *a, mw_order *order) {
  mw_duty_lock(&a->duty);
  if (a->household.has_spoken) mw_household_end_era(a);
  bool taken = !a->dismissed && (take_queued(a, order) || await_order(a, order));
  mw_duty_hand_over(&a->duty);
  return taken;
}

static inline bool finish_task(mw_agent *a, size_t bytes) {
  bool more = !a->halted && advance(a, a->task + 1);
  a->unsent += bytes;
  if (a->unsent >= WORTH_A_FRAME) turn(&a->duty);
  mw_duty_hand_over(&a->duty);
  return more;
}

bool mw_agent_succeed(mw_agent *a, mw_slice results) {
  mw_duty_lock(&a->duty);
  mw_buf *out = &a->link.out;
  if (!a->halted) {
    bool is_first = a->reported++ == 0;
    if (is_first) {
      a->report_mark = mw_message_begin(out, MW_RESULTS);
      mw_put_fixed(out, a->ticket | (uint64_t)a->task << 32, 8);
      mw_put_double(out, 0);
    }
    mw_put_slice(out, results);
    if (is_first && a->task + 1 < a->end && mw_clock() - a->since >= a->timed_alone)
      mw_agent_close_report(a);
  }
  return finish_task(a, results.size);
}

bool mw_agent_fail(mw_agent *a, mw_fault fault, mw_slice detail) {
  mw_duty_lock(&a->duty);
  if (!a->halted) report_failure(a, fault, detail);
  a->since = mw_clock();
  return finish_task(a, detail.size);
}

void mw_agent_reply(mw_agent *a, bool succeeded, mw_slice detail) {
  mw_duty_lock(&a->duty);
  size_t mark = mw_agent_begin(a, MW_REPLY);
  mw_put_byte(&a->link.out, succeeded);
  mw_put(&a->link.out, detail.data, detail.size);
  mw_message_end(&a->link.out, mark);
  mw_duty_hand_over(&a->duty);
}

const char *mw_agent_folder(const mw_agent *a) { return a->lifeline.folder; }

bool mw_agent_is_broken(mw_agent *a) {
  mw_duty_lock(&a->duty);
  bool is_broken = mw_link_broken(&a->link);
  mw_duty_unlock(&a->duty);
  return is_broken;
}

bool mw_agent_is_inline(const mw_agent *a) { return is_inline(a); }

bool mw_agent_is_remote(const mw_agent *a) { return a->is_remote; }

bool mw_agent_overdue(const mw_agent *a) {
  return is_inline(a) && a->ticket && mw_clock() >= a->deadline;
}
