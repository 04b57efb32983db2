/* A worker's waits, and the visits that it runs meanwhile. */
#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "engine/agent_inside.h"
#include "engine/pantry.h"

/* The master is not told of a shorter wait. */
static const double TELL_AFTER = 0.0005;
/* The same for a team's member, whose waits matter to the master only if they last. */
static const double TELL_OF_MEMBER_AFTER = 0.25;
/* A wait goes on while a method runs in it, but not for longer than this. So a stream of calls
 * cannot keep the master from hearing of it. */
static const double LAPSE_AFTER = 0.02;
/* No frame has this name, so the next state is told whatever it is. */
enum { UNTOLD = 2 };

static bool is_method(const mw_visit *visit) { return visit->actor % 2 == 1; }

static void free_visit(mw_visit *visit) {
  mw_list_remove(&visit->link);
  mw_blob_release(visit->callee);
  mw_blob_release(visit->arguments);
  free(visit);
}

static void report(mw_agent *a, const mw_visit *visit, unsigned outcome, bool is_final,
                   mw_slice bytes) {
  if (a->halted) return;
  mw_buf *out = &a->link.out;
  size_t mark = mw_agent_begin(a, MW_OUTCOME);
  mw_put_varint(out, visit->number);
  mw_put_byte(out, outcome);
  mw_put_byte(out, is_final);
  mw_put(out, bytes.data, bytes.size);
  mw_message_end(out, mark);
}

static void decline(mw_agent *a, mw_visit *visit) {
  report(a, visit, MW_RETURNED, false, mw_text(""));
  free_visit(visit);
}

static mw_visit *read_visit(const mw_agent *a, mw_reader *in, mw_buf *needs) {
  mw_visit head = {.number = (uint32_t)mw_get_varint(in), .deadline = INFINITY};
  head.frame = mw_get_fixed(in, 8);
  head.actor = mw_get_fixed(in, 8);
  head.timeout = mw_get_double(in);
  head.attempt = (unsigned)mw_get_varint(in);
  head.random = mw_get_varint(in);
  head.callee = mw_pantry_find(&a->blobs, in);
  if (!head.callee || !mw_pantry_read_needs(&a->blobs, in, needs)) return NULL;
  head.arguments = mw_blob_new(mw_get_slice(in), mw_needs_in(needs));
  mw_visit *visit = head.arguments ? mw_malloc(sizeof *visit + mw_left(in)) : NULL;
  if (!visit) {
    mw_blob_release(head.arguments);
    return NULL;
  }
  memcpy(visit, &head, sizeof head);
  memcpy(visit->bytes, in->at, mw_left(in));
  visit->inputs = mw_read((mw_slice){visit->bytes, mw_left(in)});
  mw_blob_retain(visit->callee);
  return visit;
}

/* The master takes a wait for ended once it has sent something to fill it. */
void mw_parlour_take_visit(mw_agent *a, mw_reader *in) {
  mw_buf needs = {0};
  mw_visit *visit = read_visit(a, in, &needs);
  mw_buf_free(&needs);
  a->link.in.failed |= !visit;
  if (!visit) return;
  mw_list_add(&a->parlour.arrived, &visit->link);
  if (!is_method(visit)) a->parlour.told = UNTOLD;
}

void mw_parlour_take_withdrawal(mw_agent *a, mw_reader *in) {
  uint64_t number = mw_get_varint(in);
  MW_EACH(visit, &a->parlour.arrived, mw_visit, link) {
    if (visit->number == number) decline(a, visit);
  }
  MW_EACH(visit, &a->parlour.taken, mw_visit, link) {
    if (visit->number == number && !is_method(visit)) visit->is_withdrawn = true;
  }
  a->parlour.has_news = true;
}

static bool is_busy(const mw_parlour *p, uint64_t actor) {
  if (actor == MW_NO_ACTOR) return false;
  MW_EACH(visit, &p->taken, mw_visit, link) {
    if (visit->actor == actor) return true;
  }
  return false;
}

mw_visit *mw_parlour_next(const mw_agent *a) {
  const mw_parlour *p = &a->parlour;
  MW_EACH(visit, &p->arrived, mw_visit, link) {
    if (visit->actor ? !is_busy(p, visit->actor) : visit->frame == p->frame) return visit;
  }
  return NULL;
}

bool mw_parlour_needs_attention(mw_agent *a) {
  bool has_news = a->parlour.has_news && !mw_list_empty(&a->parlour.taken);
  a->parlour.has_news = false;
  return has_news || (!a->halted && mw_parlour_next(a));
}

static double tell_of_wait(mw_agent *a, double now) {
  mw_parlour *p = &a->parlour;
  uint64_t waiting = now < p->lapses_at ? p->frame : 0, frame = now >= p->tell_at ? waiting : 0;
  if (frame != p->told) {
    MW_EACH(visit, &p->arrived, mw_visit, link) {
      if (visit->frame && visit->frame != waiting) decline(a, visit);
    }
    size_t mark = mw_agent_begin(a, MW_WAITING);
    mw_put_fixed(&a->link.out, frame, 8);
    mw_message_end(&a->link.out, mark);
    p->told = frame;
  }
  return !waiting ? INFINITY : frame ? p->lapses_at : p->tell_at;
}

double mw_parlour_tend(mw_agent *a, double now) {
  mw_parlour *p = &a->parlour;
  double due = tell_of_wait(a, now);
  MW_EACH(visit, &p->taken, mw_visit, link) {
    if (is_inline(a) || a->halted) break;
    due = fmin(due, visit->deadline);
    if (now < visit->deadline) continue;
    report(a, visit, MW_TIMEOUT, false, mw_text(""));
    mw_agent_halt(a);
  }
  return due;
}

static mw_visit *take(mw_agent *a) {
  mw_parlour *p = &a->parlour;
  mw_visit *visit = a->halted ? NULL : mw_parlour_next(a);
  if (!visit) return NULL;
  mw_list_remove(&visit->link);
  mw_list_add(&p->taken, &visit->link);
  if (visit->timeout > 0) visit->deadline = mw_clock() + visit->timeout;
  if (!is_method(visit)) p->frame = 0;
  if ((int32_t)(visit->number - p->highest_taken) > 0) p->highest_taken = visit->number;
  mw_agent_write_page(a);
  return visit;
}

static mw_visit *await_visit(mw_agent *a, double until) {
  for (;;) {
    mw_agent_receive(a);
    mw_visit *visit = take(a);
    if (visit) return visit;
    double due = mw_agent_send(a);
    mw_agent_heed_lifeline(a);
    if (a->parlour.has_news || a->dismissed || is_inline(a) || mw_clock() >= until) return NULL;
    mw_duty_sleep(&a->duty, fmin(due, until));
  }
}

mw_visit *mw_agent_pause(mw_agent *a, uint64_t frame, double until) {
  mw_parlour *p = &a->parlour;
  mw_duty_lock(&a->duty);
  if (frame && frame != p->frame) {
    double now = mw_clock();
    p->frame = frame;
    p->tell_at = is_inline(a) || until < now + TELL_AFTER ? now : now + TELL_AFTER;
  }
  if (frame) p->lapses_at = INFINITY;
  mw_visit *visit = take(a);
  if (!visit && (frame || is_inline(a))) visit = await_visit(a, until);
  if (frame) {
    p->has_news = false;
    p->lapses_at = is_inline(a) ? INFINITY : mw_clock() + LAPSE_AFTER;
  }
  mw_duty_hand_over(&a->duty);
  return visit;
}

void mw_parlour_await_letter(mw_agent *a) {
  mw_parlour *p = &a->parlour;
  double now = mw_clock();
  if (p->frame != MW_NO_FRAME || now >= p->lapses_at) p->tell_at = now + TELL_OF_MEMBER_AFTER;
  p->frame = MW_NO_FRAME;
  p->lapses_at = INFINITY;
}

void mw_parlour_end_letter_wait(mw_agent *a, bool has_come) {
  a->parlour.lapses_at = has_come ? 0 : mw_clock() + LAPSE_AFTER;
}

void mw_agent_resume(mw_agent *a) {
  mw_duty_lock(&a->duty);
  a->parlour.frame = 0;
  mw_duty_hand_over(&a->duty);
}

/* Nothing can end an inline visit, so it is judged afterwards. */
static void finish(mw_agent *a, mw_visit *visit, unsigned outcome, bool is_final, mw_slice bytes) {
  mw_duty_lock(&a->duty);
  if (is_inline(a) && mw_clock() >= visit->deadline)
    report(a, visit, MW_TIMEOUT, false, mw_text(""));
  else
    report(a, visit, outcome, is_final, bytes);
  free_visit(visit);
  if (!mw_parlour_next(a)) mw_agent_send(a);
  mw_duty_hand_over(&a->duty);
}

void mw_visit_succeed(mw_agent *a, mw_visit *visit, mw_slice results) {
  finish(a, visit, MW_DONE, false, results);
}

void mw_visit_fail(mw_agent *a, mw_visit *visit, bool is_final, mw_slice detail) {
  finish(a, visit, MW_ERROR, is_final, detail);
}

void mw_visit_give_back(mw_agent *a, mw_visit *visit) {
  finish(a, visit, MW_RETURNED, false, mw_text(""));
}

void mw_parlour_free(mw_agent *a) {
  MW_EACH(visit, &a->parlour.arrived, mw_visit, link) free_visit(visit);
  MW_EACH(visit, &a->parlour.taken, mw_visit, link) free_visit(visit);
}
