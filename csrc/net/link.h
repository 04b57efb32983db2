/* A link makes a lossy transport into a lossless stream of packets, in both directions.
 *
 * The owner appends whole messages to `out`. A flush takes all that has gathered as one packet and
 * cuts it into numbered frames, which are kept and resent until they are acknowledged. Over a
 * transport that loses nothing, a frame counts as acknowledged once it is sent.
 *
 *   frame = version:u8 session:u64 acknowledged:u32 number:u32 kind:u8 bytes
 *   kind  = 0 (no number and no bytes) | 1 (part of a packet) | 2 (its last part)
 */
#ifndef MW_NET_LINK_H
#define MW_NET_LINK_H

#include "net/transport.h"

enum { MW_LINK_VERSION = 1, MW_LINK_MOST_FRAMES = 32 };

typedef struct {
  mw_transport *transport;
  uint64_t session; /* names this link in every frame, whatever its route */
  mw_route route;
  mw_buf out;
  uint64_t bytes_sent, bytes_received;
  bool blocked; /* the transport has refused a frame; wait for its `write_fd` */
  bool bursts;  /* small frames may go past the transport's window */

  /* Offsets count from the start of the stream; `out` begins at `base`. */
  uint64_t base, confirmed, framed, packet_end;
  /* The end of the last whole packet that is confirmed. The other end reads no part of a packet. */
  uint64_t delivered;
  struct {
    uint64_t end;
    bool last;
  } frames[MW_LINK_MOST_FRAMES]; /* by number */
  uint32_t acknowledged, transmitted, numbered;
  double resend_at, resend_delay, sent_at;
  double awaited_since; /* the next acknowledgement */

  mw_buf in;
  uint32_t received;
  uint32_t unanswered; /* frames that came since this end last sent one */
  double answer_at;
} mw_link;

typedef struct {
  mw_slice bytes; /* empty if no packet is complete */
  bool valid;
} mw_delivery;

void mw_link_open(mw_link *link, mw_transport *transport, uint64_t session);
void mw_link_close(mw_link *link);
/* The session that a frame claims, or 0. `version` receives the sender's. */
uint64_t mw_link_session_of(const mw_frame *frame, unsigned *version);
/* Whether the frame is the first of a link that has heard nothing yet. */
bool mw_link_is_opening(const mw_frame *frame);
/* Takes in a frame of this link. The packet's bytes last until the frame is released or the link
 * is next used for receiving or flushed. */
mw_delivery mw_link_receive(mw_link *link, const mw_frame *frame, double now);
/* Sends what may be sent. After `heartbeat` seconds of saying nothing, sends an empty frame.
 * Returns when to flush again. */
double mw_link_flush(mw_link *link, double now, double heartbeat);
/* After a new connection: the next flush repeats what is not acknowledged. */
void mw_link_resend(mw_link *link, double now);
/* Gives back the memory of empty buffers. No packet may be in use. */
void mw_link_trim(mw_link *link);
/* The offset in the stream of what is appended next. */
static inline uint64_t mw_link_position(const mw_link *link) { return link->base + link->out.size; }
/* Whether frames have come that only a heartbeat can acknowledge, since the window is full. */
bool mw_link_withholds_answer(const mw_link *link);
/* Whether more than a frame is under way, in either direction, so that messages wait behind it. */
bool mw_link_is_congested(const mw_link *link);
/* Whether all that was appended has been acknowledged. */
bool mw_link_drained(const mw_link *link);
/* Whether memory ran out, so that the stream has a gap. */
bool mw_link_broken(const mw_link *link);

#endif
