#include "net/link.h"

#include <math.h>

enum { HEAD_BYTES = 18 };
enum { BARE, PART, LAST };

/* The delay before a resend, as a multiple of the transport's patience. */
enum { MOST_BACK_OFF = 16 };
/* Where an acknowledgement takes the only place in the window, it waits for something to ride on.
 */
static const double LAZY_ANSWER = 0.05;
enum { LAZY_FRAMES = MW_LINK_MOST_FRAMES / 4 };
/* A socket's buffer takes this much at once, and so its pipe is free for the next frame. */
enum { MOST_IN_A_BURST = 64 << 10 };

static double earlier(double a, double b) { return a < b ? a : b; }

static bool is_lossless(const mw_link *link) { return isinf(link->transport->patience); }

void mw_link_open(mw_link *link, mw_transport *transport, uint64_t session) {
  *link =
      (mw_link){.transport = transport, .session = session, .resend_delay = transport->patience};
}

void mw_link_close(mw_link *link) {
  mw_buf_free(&link->out);
  mw_buf_free(&link->in);
}

uint64_t mw_link_session_of(const mw_frame *frame, unsigned *version) {
  mw_reader in = mw_read(frame->bytes);
  *version = mw_get_byte(&in);
  return mw_get_fixed(&in, 8);
}

static void take_acknowledgement(mw_link *link, uint32_t number, double now) {
  uint32_t newly = number - link->acknowledged;
  if (newly == 0 || newly > link->numbered - link->acknowledged) return;
  if (newly > link->transmitted - link->acknowledged) link->transmitted = number;
  while (link->acknowledged != number) {
    unsigned at = ++link->acknowledged % MW_LINK_MOST_FRAMES;
    link->confirmed = link->frames[at].end;
    if (link->frames[at].last) link->delivered = link->confirmed;
  }
  if (is_lossless(link)) return;
  /* A slow frame is not a lost one: to resend it would only make the next slower. */
  double patience = link->transport->patience;
  link->resend_delay =
      earlier(fmax(patience, 2 * (now - link->awaited_since)), MOST_BACK_OFF * patience);
  link->resend_at = now + link->resend_delay;
  link->awaited_since = now;
}

mw_delivery mw_link_receive(mw_link *link, const mw_frame *frame, double now) {
  mw_reader in = mw_read(frame->bytes);
  mw_get(&in, 9);
  uint32_t acknowledged = (uint32_t)mw_get_fixed(&in, 4), number = (uint32_t)mw_get_fixed(&in, 4);
  unsigned kind = mw_get_byte(&in);
  if (in.failed || kind > LAST) return (mw_delivery){.valid = false};
  mw_delivery nothing = {.valid = true};
  link->route = frame->route;
  link->bytes_received += frame->bytes.size;
  take_acknowledgement(link, acknowledged, now);
  if (kind == BARE) return nothing;
  if (!is_lossless(link) && link->unanswered++ == 0) link->answer_at = now + LAZY_ANSWER;
  if (number != link->received + 1) return nothing; /* a repeat, or one after a gap */
  link->received = number;
  mw_slice body = mw_get(&in, mw_left(&in));
  if (kind == LAST && link->in.size == 0) return (mw_delivery){body, !link->in.failed};
  mw_put(&link->in, body.data, body.size);
  if (kind == PART) return nothing;
  mw_delivery packet = {mw_buf_slice(&link->in), !link->in.failed};
  link->in.size = 0;
  return packet;
}

static bool transmit(mw_link *link, uint32_t number, unsigned kind, mw_slice body, double now) {
  uint8_t head[HEAD_BYTES] = {MW_LINK_VERSION};
  mw_store_fixed(head + 1, link->session, 8);
  mw_store_fixed(head + 9, link->received, 4);
  mw_store_fixed(head + 13, number, 4);
  head[17] = (uint8_t)kind;
  link->blocked =
      !link->transport->send(link->transport, link->route, (mw_slice){head, sizeof head}, body);
  if (link->blocked) return false;
  link->bytes_sent += sizeof head + body.size;
  link->unanswered = 0;
  link->sent_at = now;
  return true;
}

static bool transmit_next(mw_link *link, double now) {
  uint32_t number = link->transmitted + 1;
  bool oldest = link->transmitted == link->acknowledged;
  uint64_t start = oldest ? link->confirmed : link->frames[(number - 1) % MW_LINK_MOST_FRAMES].end;
  size_t size = (size_t)(link->frames[number % MW_LINK_MOST_FRAMES].end - start);
  mw_slice body = {size ? link->out.data + (start - link->base) : NULL, size};
  if (!transmit(link, number, link->frames[number % MW_LINK_MOST_FRAMES].last ? LAST : PART, body,
                now))
    return false;
  if (oldest) link->resend_at = now + link->resend_delay;
  link->transmitted = number;
  if (is_lossless(link)) take_acknowledgement(link, number, now);
  return true;
}

static void number_frame(mw_link *link, double now) {
  if (link->framed == link->packet_end) link->packet_end = link->base + link->out.size;
  uint64_t left = link->packet_end - link->framed;
  size_t most = link->transport->largest - HEAD_BYTES;
  link->framed += left < most ? left : most;
  if (link->numbered == link->acknowledged) link->awaited_since = now;
  link->numbered++;
  link->frames[link->numbered % MW_LINK_MOST_FRAMES].end = link->framed;
  link->frames[link->numbered % MW_LINK_MOST_FRAMES].last = link->framed == link->packet_end;
}

static bool window_is_open(const mw_link *link) {
  uint32_t frames = link->numbered - link->acknowledged;
  if (frames == 0 || frames < link->transport->window) return true;
  return link->bursts && frames < MW_LINK_MOST_FRAMES &&
         link->framed - link->confirmed <= MOST_IN_A_BURST;
}

/* With a window of one, even an acknowledgement must be a numbered frame, or it could occupy the
 * pipe just as the next frame is sent. */
static bool answers_lazily(const mw_link *link) { return link->transport->window == 1; }

static bool wants_frame(const mw_link *link, double now) {
  if (link->framed < link->base + link->out.size) return true;
  return answers_lazily(link) && link->unanswered > 0 &&
         (now >= link->answer_at || link->unanswered >= LAZY_FRAMES);
}

/* Moves no more than it frees, so each byte is moved at most once on average. */
static void forget_confirmed(mw_link *link) {
  size_t confirmed = (size_t)(link->confirmed - link->base);
  if (confirmed >= link->out.size - confirmed) {
    mw_buf_drop_front(&link->out, confirmed);
    link->base = link->confirmed;
  }
  if (link->in.size == 0 && !link->in.failed) mw_buf_reset(&link->in);
}

double mw_link_flush(mw_link *link, double now, double heartbeat) {
  if (mw_link_broken(link)) return INFINITY;
  forget_confirmed(link);
  link->blocked = false;
  if (link->transmitted != link->acknowledged && now >= link->resend_at) {
    link->transmitted = link->acknowledged;
    link->resend_delay = earlier(2 * link->resend_delay, MOST_BACK_OFF * link->transport->patience);
  }
  do {
    if (link->transmitted != link->numbered) continue;
    if (!window_is_open(link) || !wants_frame(link, now)) break;
    number_frame(link, now);
  } while (transmit_next(link, now));
  if (is_lossless(link)) forget_confirmed(link);
  bool owes_answer = link->unanswered > 0 && !answers_lazily(link);
  if (!link->blocked && (owes_answer || now >= link->sent_at + heartbeat))
    transmit(link, 0, BARE, (mw_slice){NULL, 0}, now);
  if (link->blocked) return INFINITY;
  double next = link->sent_at + heartbeat;
  if (link->transmitted != link->acknowledged) next = earlier(next, link->resend_at);
  if (link->unanswered > 0 && window_is_open(link)) next = earlier(next, link->answer_at);
  return next;
}

bool mw_link_is_opening(const mw_frame *frame) {
  mw_reader in = mw_read(frame->bytes);
  mw_get(&in, 9);
  uint64_t acknowledged = mw_get_fixed(&in, 4), number = mw_get_fixed(&in, 4);
  return acknowledged == 0 && number == 1;
}

void mw_link_resend(mw_link *link, double now) {
  link->transmitted = link->acknowledged;
  link->resend_delay = link->transport->patience;
  link->awaited_since = now;
}

void mw_link_trim(mw_link *link) {
  if (link->out.size == 0 && !link->out.failed) mw_buf_free(&link->out);
  if (link->in.size == 0 && !link->in.failed) mw_buf_free(&link->in);
}

bool mw_link_withholds_answer(const mw_link *link) {
  return link->unanswered > 0 && !window_is_open(link);
}

bool mw_link_is_congested(const mw_link *link) {
  return link->in.size > 0 || mw_link_position(link) - link->confirmed > link->transport->largest;
}

bool mw_link_drained(const mw_link *link) { return link->confirmed == link->base + link->out.size; }

bool mw_link_broken(const mw_link *link) { return link->out.failed || link->in.failed; }
