/* The messages between a master, its stations and its workers, in every direction. The real ends
 * talk, while the input gives them work, alters their packets, and puts words in their mouths.
 * The scheduler's invariants must hold, and closing must end and free everything. If the input has
 * only given work, every task must be settled.
 *
 *   input = settings:u8 step* */
#include <math.h>

#include "engine/request.h"
#include "fuzz.h"
#include "stage.h"

/* Each step has an argument:u8. SAY goes on with a type:u8 and a body:slice, and ALTER with a
 * place:u8 and a patch:slice. */
enum { ROUNDS, TURN, WORK, SUBMIT, CANCEL, WAIT, CRASH, OFFER, SAY, ALTER, STEPS };
enum { CALL, DEPENDENT, LARGE, STREAM, TEAM, CONSTRUCTOR, METHOD, KINDS };
enum { SUCCEED, FAIL, HOLD, MANNERS };
enum { FROM_WORKER, FROM_STATION, TO_WORKER, TO_STATION, MOUTHS };
enum { MOST_STEPS = 64, ACTOR = 3, TASKS = 20, ROUNDS_TO_FINISH = 400 };

static struct {
  mw_call *calls[MOST_STEPS];
  unsigned call_count;
  mw_stream *stream;
  mw_blob *callee, *large;
  mw_bound *bound;
  bool is_meddled;
  struct {
    unsigned packets_ahead, place;
    mw_slice patch, packet;
  } alterations[MOST_STEPS];
  unsigned alteration_count;
} play;

WRAP(mw_link_receive);
mw_delivery wrap_mw_link_receive(mw_link *link, const mw_frame *frame, double now) {
  mw_delivery delivery = real_mw_link_receive(link, frame, now);
  for (unsigned i = 0; delivery.bytes.size > 0 && i < play.alteration_count; i++) {
    if (play.alterations[i].packets_ahead-- != 0) continue;
    mw_slice patch = play.alterations[i].patch;
    size_t at = play.alterations[i].place % delivery.bytes.size, left = delivery.bytes.size - at;
    if (patch.size == 0) delivery.bytes.size = at;
    delivery.bytes = play.alterations[i].packet = exact_copy(delivery.bytes);
    memcpy((uint8_t *)delivery.bytes.data + at, patch.data, patch.size < left ? patch.size : left);
    reach("altered");
  }
  return delivery;
}

static void obey(worker *w, mw_order order) {
  static const uint8_t score[] = {0, 0, 0, 0, 0, 0, 0xf0, 0x3f, 1, 0};
  w->is_in_span = order.type == MW_SPAN && w->agent->ticket;
  if (order.type == MW_DROP) mw_agent_drop_blob(w->agent, mw_get_varint(&order.body));
  if (order.type == MW_ROSTER) reach("team");
  if (order.type != MW_CONTROL) return;
  mw_slice verb = mw_get_slice(&order.body);
  if (mw_slice_equals(verb, mw_text("init")) || mw_slice_equals(verb, mw_text("benchmark")))
    mw_agent_reply(w->agent, true, (mw_slice){score, sizeof score});
}

static void work(worker *w, unsigned manner) {
  enum { MOST_ORDERS = 8 };
  mw_agent *a = w->agent;
  if (!a) return;
  mw_agent_receive(a);
  for (int i = 0; i < MOST_ORDERS && !(w->is_in_span && manner == HOLD); i++) {
    mw_order order;
    mw_visit *visit = NULL;
    if (w->is_in_span) {
      w->is_in_span = manner == FAIL ? mw_agent_fail(a, MW_FAULT_ERROR, mw_text("an error"))
                                     : mw_agent_succeed(a, mw_text("results"));
      reach(mw_agent_is_remote(a) ? "remote task" : "local task");
    } else if (!mw_agent_take(a, &order)) {
      break;
    } else if (order.type != MW_VISIT) {
      obey(w, order);
    } else if ((visit = mw_agent_pause(a, 0, 0))) {
      if (manner == FAIL) mw_visit_fail(a, visit, false, mw_text("an error"));
      if (manner != FAIL) mw_visit_succeed(a, visit, mw_text("results"));
      reach("visit");
    }
  }
  mw_agent_send(a);
}

static void go_round(unsigned manner) {
  fake_time += 0.03;
  turn_stage();
  for (int i = 0; i < MOST_WORKERS; i++) work(&stage.workers[i], manner);
}

static void submit(unsigned kind) {
  static const uint8_t items[TASKS], permit[] = {1, 0, 0, 0, 8, 0, 0, 0, 'i', 'x', 0};
  mw_terms terms = {.deadline = INFINITY, .inner_deadline = INFINITY, .name = ""};
  terms.retries = kind == CALL;
  terms.max_crashes = 2;
  terms.siting =
      (mw_siting){.site = kind == METHOD ? MW_NOWHERE : 0, .width = kind == TEAM ? 2 : 0};
  mw_plan plan = {.options = mw_options_new(stage.master, &terms), .callee = play.callee};
  mw_key keys[TASKS] = {{{1, (uint8_t)play.call_count}}, {{2}}};
  mw_input input = {.bytes = mw_text("arguments")};
  if (stage.master->settings.journal) input.keys = keys;
  mw_dependency before = {play.call_count ? play.calls[play.call_count - 1] : NULL, 1};
  input.dependencies = &before;
  input.dependency_count = kind == DEPENDENT && before.call;
  if (kind == LARGE) input.needs = (mw_needs){&play.large, 1};
  if (kind == LARGE) plan.permit = mw_blob_new((mw_slice){permit, sizeof permit}, MW_NO_NEEDS);
  mw_call *call = NULL;
  if (kind == STREAM) {
    if (!play.stream) play.stream = mw_stream_open(&plan);
    input.bytes = (mw_slice){items, sizeof items};
    CHECK(mw_stream_add(play.stream, 1, TASKS, &input));
  } else if (kind >= CONSTRUCTOR) {
    call = mw_actor_submit(ACTOR, kind == METHOD ? MW_METHOD : MW_CONSTRUCTOR, &plan, &input);
  } else {
    call = mw_call_submit(&plan, &input);
  }
  if (call) play.calls[play.call_count++] = call;
  mw_blob_release(plan.permit);
  mw_options_release(plan.options);
}

static mw_buf *mouth_of(unsigned mouth, unsigned number) {
  mw_agent *a = stage.workers[number % MOST_WORKERS].agent;
  if (mouth == FROM_WORKER && a) mw_agent_close_report(a);
  if (mouth == FROM_WORKER) return a ? &a->link.out : NULL;
  if (mouth == FROM_STATION) {
    mw_link *uplink = &stage.stations[number % MOST_STATIONS].uplink;
    return uplink->session ? &uplink->out : NULL;
  }
  MW_EACH(p, &stage.master->peers, mw_peer, link) {
    if (mouth == TO_WORKER && p->greeted && number-- == 0) return &p->wire.out;
  }
  if (mouth == TO_WORKER || !stage.master->listener) return NULL;
  MW_EACH(r, &stage.master->listener->remotes, mw_remote, link) {
    if (number-- == 0) return &r->wire.out;
  }
  return NULL;
}

static void say(unsigned who, mw_reader *in) {
  mw_uplink_message type = (mw_uplink_message)mw_get_byte(in);
  mw_slice body = mw_get(in, mw_get_byte(in));
  mw_buf *out = mouth_of(who % MOUTHS, who / MOUTHS % MOST_WORKERS);
  if (out) mw_uplink_put(out, type, body);
}

static void offer(const worker *w, unsigned value) {
  mw_bound *copy = w->agent ? mw_agent_bound(w->agent, play.bound->id) : NULL;
  if (copy && mw_bound_offer(copy, (mw_number){true, value}, play.callee)) reach("offer");
}

static void take_step(unsigned step, unsigned argument, mw_reader *in) {
  worker *w = &stage.workers[argument % MOST_WORKERS];
  play.is_meddled |= step == SAY || step == ALTER || step == WAIT || step == CRASH;
  switch (step) {
  case ROUNDS:
    for (unsigned i = 0; i <= argument % 16; i++) go_round(argument / 16 % MANNERS);
    break;
  case TURN: turn_stage(); break;
  case WORK: work(w, argument / MOST_WORKERS % MANNERS); break;
  case SUBMIT: submit(argument % KINDS); break;
  case CANCEL:
    if (play.call_count > 0) mw_call_cancel(play.calls[argument % play.call_count]);
    break;
  case WAIT: fake_time += argument / 8.0; break;
  case CRASH: kill_worker(w); break;
  case OFFER: offer(w, argument); break;
  case SAY: say(argument, in); break;
  default:
    play.alterations[play.alteration_count].packets_ahead = argument % 32;
    play.alterations[play.alteration_count].place = mw_get_byte(in);
    play.alterations[play.alteration_count++].patch = mw_get(in, mw_get_byte(in) % 17);
  }
}

static void finish(void) {
  mw_actor_dismiss(stage.master, ACTOR);
  for (int i = 0; i < 3; i++) go_round(SUCCEED);
  for (int i = 0; !play.is_meddled && mw_master_stats(stage.master).counts.open > 0; i++) {
    CHECK(i < ROUNDS_TO_FINISH);
    go_round(SUCCEED);
  }
  mw_counts counts = mw_master_stats(stage.master).counts;
  CHECK(counts.submitted == counts.done + counts.failed + counts.cancelled + counts.open);
  if (stage.master->supervisor.workers_of_wards > 0) reach("ward");
}

static void run(mw_slice input) {
  static const uint8_t zeros[8 << 10], state[] = {1, 0, 0, 0, 0, 0, 0, 0, 0};
  mw_reader in = mw_read(input);
  unsigned settings = mw_get_byte(&in), stations = settings % 4 % 3;
  size_t blobs = mw_blob_total();
  open_stage(2 - stations, stations, settings & 4);
  play.callee = mw_blob_new(mw_text("a function"), MW_NO_NEEDS);
  play.large = mw_blob_new((mw_slice){zeros, sizeof zeros}, MW_NO_NEEDS);
  play.bound = mw_master_add_bound(stage.master, true);
  for (int i = 0; i < 2; i++)
    CHECK(mw_master_reset_bound(play.bound, mw_text("b"), (mw_slice){state, sizeof state}, i));
  for (int i = 0; i < MOST_STEPS && mw_left(&in) > 0; i++) {
    unsigned step = mw_get_byte(&in) % STEPS;
    take_step(step, mw_get_byte(&in), &in);
  }
  finish();
  close_stage();
  for (unsigned i = 0; i < play.call_count; i++) {
    CHECK(mw_call_status(play.calls[i]).settled);
    mw_call_release(play.calls[i]);
  }
  if (play.stream) mw_stream_close(play.stream);
  mw_master_release(stage.master);
  mw_blob_release(play.callee);
  mw_blob_release(play.large);
  for (unsigned i = 0; i < play.alteration_count; i++) free_copy(play.alterations[i].packet);
  memset(&play, 0, sizeof play);
  CHECK(mw_blob_total() == blobs);
}

#define BYTES(...) ((mw_slice){(const uint8_t[]){__VA_ARGS__}, sizeof(uint8_t[]){__VA_ARGS__}})
#define MESSAGE(mouth, type, ...) SAY, mouth, type, sizeof(uint8_t[]){__VA_ARGS__}, __VA_ARGS__
#define U64(low) low, 0, 0, 0, 0, 0, 0, 0
#define ONE 0, 0, 0, 0, 0, 0, 0xf0, 0x3f
#define HOLDING ROUNDS, 16 * HOLD + 3
#define UPLOAD MESSAGE(FROM_WORKER, MW_BLOB, 1, 0, 'f')
#define TASK U64(0), 1, 0, 1, 0, 1, 'a'

/* The real ends write the usual messages. These are the ones that need Lua or files behind them. */
static void prepare(void) {
  const mw_slice plots[] = {
      BYTES(SUBMIT, STREAM, SUBMIT, CALL, SUBMIT, DEPENDENT, ROUNDS, 16 * FAIL + 3, OFFER, 8),
      BYTES(SUBMIT, TEAM, SUBMIT, CONSTRUCTOR, SUBMIT, METHOD, ROUNDS, 7),
      BYTES(SUBMIT, STREAM, HOLDING, CRASH, 0, ALTER, 3, 6, 1, 9, ROUNDS, 7, WAIT, 50, ROUNDS, 7),
      BYTES(SUBMIT, CALL, HOLDING, CANCEL, 0, MESSAGE(FROM_WORKER, MW_RESTART, 1), HOLDING),
      BYTES(SUBMIT, LARGE, SUBMIT, LARGE, HOLDING,
            MESSAGE(FROM_WORKER, MW_REQUEST, 1, MW_ASK_READ, 0, 0, 0, 0, 1, 0), HOLDING,
            MESSAGE(FROM_WORKER, MW_REQUEST, 0, MW_ASK_MODULE, 0, 0, 0, 0, 0, 'm', 0), HOLDING),
      BYTES(SUBMIT, CALL, SUBMIT, CALL, HOLDING, MESSAGE(FROM_WORKER, MW_SPARE, 1, 2, 1), WORK, 1,
            HOLDING, UPLOAD,
            MESSAGE(FROM_WORKER, MW_SUBMIT, 1, MW_CHILD, U64(5), 1, 0, 0, 1, 0, 0, 0, 0, TASK, 1, 1,
                    0, MW_DONE, 0),
            MESSAGE(FROM_WORKER, MW_WAITING, U64(5)), HOLDING, MESSAGE(FROM_WORKER, MW_WITHDRAW, 1),
            MESSAGE(FROM_WORKER, MW_FORGET, 0), HOLDING),
      BYTES(UPLOAD,
            MESSAGE(FROM_WORKER, MW_SUBMIT, 1, MW_CONSTRUCTOR, U64(5), 0, 0, 1, 1, 0, 0, 0, 0, TASK,
                    0),
            MESSAGE(FROM_WORKER, MW_SUBMIT, 2, MW_METHOD, U64(5), 0, 0, 0, 1, 0, 0, 0, 0, TASK, 1,
                    1, 1),
            ROUNDS, 7, MESSAGE(FROM_WORKER, MW_DISMISS, U64(5))),
      BYTES(MESSAGE(FROM_WORKER, MW_POST, 16, U64(1), U64(2), MW_LETTER, 1, 0, 0, 0, 'x'),
            MESSAGE(FROM_STATION, MW_OUTPUT, 1, '\n'), MESSAGE(FROM_STATION, MW_QUIET, 2, 1, 0),
            MESSAGE(FROM_STATION, MW_HUSH, 3, ONE), MESSAGE(FROM_STATION, MW_UNREAD, 1),
            MESSAGE(FROM_STATION, MW_STEWARD, MW_JOBS_ASK, 0, 0, 0, 0), ROUNDS, 3,
            MESSAGE(FROM_STATION, MW_BYE, MW_EXPIRED)),
      BYTES(SUBMIT, CALL,
            MESSAGE(FROM_STATION, MW_SALVAGE, U64(1), U64(9), 1, 1, 'b', 9, 1, U64(7), U64(1),
                    U64(0), 1, 'r'),
            MESSAGE(FROM_STATION, MW_INQUIRY, 'S')),
      BYTES(MESSAGE(TO_STATION, MW_NEIGHBOUR, 9, '1', 0, 'n', 0), ROUNDS, 7,
            MESSAGE(TO_STATION, MW_READ, 1, 8, U64(2), 0, 't', 0), MESSAGE(TO_STATION, MW_EJECT, 3),
            MESSAGE(TO_WORKER, MW_WANT, 0, 0, 1), MESSAGE(TO_WORKER, MW_OUTCOME, 1, 0, 0))};
  mw_buf input = {0};
  for (unsigned i = 0; i < 3 * COUNT_OF(plots); i++) {
    input.size = 0;
    mw_put_byte(&input, i % 3 + (i % 2 ? 0 : 4));
    for (unsigned stations = 0; stations <= i % 3; stations++)
      mw_put(&input, (uint8_t[]){ROUNDS, i % 3 ? 11 : 5}, 2);
    mw_put(&input, plots[i / 3].data, plots[i / 3].size);
    add_seed(mw_buf_slice(&input));
  }
  mw_buf_free(&input);
  /* A worker offers to a bound whose first message was damaged. */
  add_seed(BYTES(5, ALTER, 11, 65, 1, 0, ROUNDS, 255, OFFER, 1));
}

const target MESSAGES = {"messages", prepare, run, 500,
                         (const char *[]){"local task", "remote task", "ward", "team", "visit",
                                          "offer", "request", "altered", NULL}};
