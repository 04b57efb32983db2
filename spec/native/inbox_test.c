/* A worker's inbox against a plain array of orders. */
#include "engine/inbox.h"
#include "harness.h"

static const char *const CASES[] = {
    "a span taken",        "an order taken from among recalled spans",
    "a recall of spans",   "a recall behind an earlier one",
    "a recall of nothing", NULL};

enum { STEPS = 300, MOST_IN_PACKET = 5 };

typedef struct {
  mw_message type;
  unsigned first;
  bool recalled;
} order;

/* An order's ticket is its place in `orders`, counted from 1. */
typedef struct {
  mw_inbox inbox;
  order orders[STEPS * MOST_IN_PACKET];
  uint32_t taken, added;
  mw_reader body; /* of the order last taken, if it is still to be read */
} model;

static void add(model *m) {
  static const mw_message types[] = {MW_SPAN, MW_SPAN, MW_SPAN, MW_BLOB, MW_CONTROL};
  mw_buf packet = {0};
  for (unsigned left = below(MOST_IN_PACKET + 1); left > 0; left--) {
    order *o = &m->orders[m->added++];
    o->type = PICK(types);
    o->first = below(8192);
    size_t mark = mw_message_begin(&packet, o->type);
    mw_put_varint(&packet, m->added);
    mw_put_varint(&packet, o->first);
    mw_message_end(&packet, mark);
  }
  CHECK(mw_inbox_add(&m->inbox, mw_buf_slice(&packet)));
  mw_buf_free(&packet);
}

/* Packets and recalls arrive while a worker reads a body, so it is read as late as it may be. */
static void read_body(model *m) {
  if (mw_left(&m->body) == 0) return;
  CHECK(mw_get_varint(&m->body) == m->taken);
  CHECK(mw_get_varint(&m->body) == m->orders[m->taken - 1].first && mw_left(&m->body) == 0);
}

static void take(model *m) {
  read_body(m);
  uint32_t from = m->taken;
  while (m->taken < m->added && m->orders[m->taken].recalled) m->taken++;
  mw_message type;
  mw_reader body;
  CHECK(mw_inbox_take(&m->inbox, &type, &body) == (m->taken < m->added));
  if (m->taken == m->added) return;
  if (type == MW_SPAN) SEEN("a span taken");
  if (type != MW_SPAN && m->taken > from) SEEN("an order taken from among recalled spans");
  CHECK(type == m->orders[m->taken++].type && mw_left(&body) > 0);
  m->body = body;
}

static void recall(model *m) {
  uint32_t first = 0, last = 0, ticket = 0;
  bool behind = false;
  for (uint32_t i = m->taken; i < m->added; i++) {
    order *o = &m->orders[i];
    behind |= o->recalled;
    if (o->type != MW_SPAN || o->recalled) continue;
    o->recalled = true;
    last = i + 1;
    if (!first) first = last;
  }
  unsigned task = 0;
  CHECK(mw_inbox_recall(&m->inbox, &ticket, &task) == (first != 0));
  if (!first) {
    SEEN("a recall of nothing");
    return;
  }
  SEEN("a recall of spans");
  if (behind) SEEN("a recall behind an earlier one");
  CHECK(ticket == first && task == m->orders[first - 1].first && m->inbox.last_ticket == last);
}

static void run(void) {
  model m = {0};
  mw_inbox_init(&m.inbox);
  double adding = between(0.1, 0.5), recalling = between(0, 0.3);
  for (int step = 0; step < STEPS; step++) {
    if (chance(adding))
      add(&m);
    else if (chance(recalling))
      recall(&m);
    else
      take(&m);
  }
  read_body(&m);
  mw_inbox_free(&m.inbox);
}

int main(int argc, char **argv) { return run_suite(argc, argv, (suite){run, 500, CASES}); }
