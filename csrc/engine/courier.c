/* What a running task says and hears: requests to the master, and letters between workers. */
#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "engine/agent_inside.h"

/* A post waits while this many bytes are under way. */
enum { MOST_UNDER_WAY = 4 << 20 };

typedef struct {
  mw_list link;
  size_t size;
  uint8_t bytes[];
} letter;

void mw_courier_take_response(mw_agent *a, mw_reader *in) {
  if (mw_get_varint(in) != a->requests) return;
  if (a->answer) mw_put(a->answer, in->at, mw_left(in));
  a->answer = NULL;
}

void mw_courier_take_letter(mw_agent *a, mw_reader *in) {
  letter *copy = mw_malloc(sizeof *copy + mw_left(in));
  a->link.in.failed |= !copy;
  if (!copy) return;
  copy->size = mw_left(in);
  memcpy(copy->bytes, in->at, copy->size);
  mw_list_add(&a->letters, &copy->link);
}

void mw_courier_free(mw_agent *a) { MW_EACH(each, &a->letters, letter, link) free(each); }

void mw_agent_ask(mw_agent *a, mw_slice request, mw_slice bytes, mw_buf *answer) {
  mw_duty_lock(&a->duty);
  size_t mark = mw_agent_begin(a, MW_REQUEST);
  a->requests++;
  mw_put_varint(&a->link.out, a->ticket);
  mw_put(&a->link.out, request.data, request.size);
  mw_put(&a->link.out, bytes.data, bytes.size);
  mw_message_end(&a->link.out, mark);
  for (a->answer = answer; a->answer && !a->dismissed; mw_agent_heed_lifeline(a)) {
    mw_duty_sleep(&a->duty, mw_agent_send(a));
    mw_agent_receive(a);
  }
  a->answer = NULL;
  mw_duty_hand_over(&a->duty);
}

void mw_agent_post(mw_agent *a, mw_slice address, mw_slice head, mw_slice rest) {
  mw_duty_lock(&a->duty);
  mw_buf *out = &a->link.out;
  size_t mark = mw_agent_begin(a, MW_POST);
  mw_put_slice(out, address);
  size_t inner = mw_message_begin(out, MW_LETTER);
  mw_put(out, head.data, head.size);
  mw_put(out, rest.data, rest.size);
  mw_message_end(out, inner);
  mw_message_end(out, mark);
  double due = mw_agent_send(a);
  while (mw_link_position(&a->link) - a->link.confirmed > MOST_UNDER_WAY && !a->dismissed) {
    mw_duty_sleep(&a->duty, due);
    due = a->duty.turn(&a->duty);
  }
  mw_duty_hand_over(&a->duty);
}

bool mw_agent_collect(mw_agent *a, double until, mw_buf *bytes, bool *needs_attention) {
  mw_duty_lock(&a->duty);
  if (mw_list_empty(&a->letters)) mw_agent_receive(a);
  if (mw_list_empty(&a->letters)) mw_parlour_await_letter(a);
  while (mw_list_empty(&a->letters) && !a->dismissed) {
    double due = mw_agent_send(a);
    *needs_attention = mw_parlour_needs_attention(a);
    if (*needs_attention || mw_clock() >= until) break;
    mw_duty_sleep(&a->duty, fmin(due, until));
    mw_agent_receive(a);
    if (mw_list_empty(&a->letters)) mw_agent_heed_lifeline(a);
  }
  letter *oldest = MW_FIRST(&a->letters, letter, link);
  bool has_come = oldest != NULL;
  mw_parlour_end_letter_wait(a, has_come);
  if (has_come) {
    mw_put(bytes, oldest->bytes, oldest->size);
    mw_list_remove(&oldest->link);
    free(oldest);
  }
  mw_duty_hand_over(&a->duty);
  return has_come;
}
