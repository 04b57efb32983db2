/* What a master and a station say, framed as in protocol.h. A station is one `mw worker`: it runs
 * some workers, its slots, and carries their messages over one link. The master decides when a slot
 * starts and ends, and names it by a session, just as it does for a local worker.
 *
 * A manager is a station with wards: other stations, which dial it and take it for their master.
 * It passes their messages on in MW_VIA, which nests, and answers their pulses itself.
 *
 * An MW_POST passes either way. Its address is the sessions of the links from the master down to a
 * slot, and then the slot's, as u64s. Whoever has a link that leads there sends it on, so a post
 * goes up only as far as it must. */
#ifndef MW_ENGINE_UPLINK_H
#define MW_ENGINE_UPLINK_H

#include "engine/protocol.h"

typedef enum {
  /* Either way. */
  MW_RELAY = 64, /* a slot's session, messages of protocol.h */
  MW_VIA,        /* a ward's session, messages of this file; toward the ward also MW_SUPPLY */
  MW_STEWARD,    /* whole messages from or for a manager's steward */
  MW_SALUTE,     /* between two managers: the sessions of its sender and its receiver, as u64s */

  /* From the master. It also sends MW_BLOB and MW_DROP, for what all the slots may need. */
  MW_ADMIT,    /* beat:f64, lost_after:f64, run:u64, life:u64 */
  MW_START,    /* session */
  MW_END,      /* session, gently:u8 */
  MW_ECHO,     /* answers a pulse; from a manager, how much of the ward's stream the master has */
  MW_PROBE,    /* bytes to be timed */
  MW_PRINTED,  /* how many bytes of output have been passed on */
  MW_READ,     /* a reader, a kept file's token and a zero byte, the fields of MW_ASK_READ;
                * reader = a serial number, an address:slice and a count, for an MW_RESPONSE */
  MW_DISCARD,  /* a token and a zero byte */
  MW_FAREWELL, /* mw_parting:u8, a text */
  /* To a manager. */
  MW_EJECT,     /* a ward's session */
  MW_NEIGHBOUR, /* another manager's session, then its addresses; none if it has gone */
  MW_SHELVE,    /* an offset in its cache, an answer to a request */
  MW_SERVE,     /* a reader, the offset and the size of such an answer */

  /* From a station. */
  /* release:slice bytecode:slice, which must never change; then name:slice host:slice job:slice
   * site:slice, slots, cores, memory, linger:f64, seconds left:f64, its share of a CPU for each
   * slot:f64, a slice for each group */
  MW_JOIN,
  /* What an earlier master may not have stored: run:u64 life:u64, count, a name:slice and a
   * state:slice for each bound, then a key:16 and a slice for each result */
  MW_SALVAGE,
  MW_ENDED,  /* session, running as in mw_page, how:slice, the tail of its errors */
  MW_QUIET,  /* session, is_quiet:u8, running */
  MW_OUTPUT, /* is_errors:u8, whole lines */
  MW_PULSE,  /* load:f64 free memory:f64 round trip:f64 flops:f64 */
  MW_PROBED, /* nothing */
  MW_UNREAD, /* the serial number of a reader to whom nothing has been posted, then any answer */
  MW_BYE,    /* mw_cause:u8 */
  MW_AT_LEISURE, /* nothing; for a manager, at the end of a packet that may wait with it */
  /* From a manager. */
  MW_MANAGE, /* after MW_JOIN: the size of its cache, its addresses as in mw_station_settings */
  MW_HUSH,   /* a ward's session, seconds of its silence:f64, or 0 when it is heard again */

  MW_INQUIRY /* in place of MW_JOIN, one of inquiry.h; from the master, its answer */
} mw_uplink_message;

typedef enum { MW_PART_DISMISSED, MW_PART_REFUSED, MW_PART_MISNAMED } mw_parting;

/* What a steward says; see lua/mw/launch/master.lua. */
enum {
  MW_JOBS_ASK = 1,
  MW_JOBS_DISMISS,
  MW_JOBS_GONE,
  MW_JOBS_SUSPENDED,
  MW_JOBS_EXPECT,
  MW_JOBS_GIVE_UP
};

/* Why a station has left. */
typedef enum { MW_STAYING, MW_DISMISSED, MW_EVICTED, MW_EXPIRED, MW_BROKEN, MW_VANISHED } mw_cause;

/* One end is quiet to the other after this many beats without a frame. */
enum { MW_QUIET_BEATS = 3, MW_MOST_SLOTS = 4096, MW_MOST_LEVELS = 16 };

/* What two ends must have in common to run each other's code. */
typedef struct {
  char release[32];
  uint8_t bytecode[31]; /* the header of a dumped function */
} mw_dialect;

static inline size_t mw_uplink_begin(mw_buf *out, mw_uplink_message type) {
  return mw_message_begin(out, (mw_message)type);
}

static inline void mw_uplink_put(mw_buf *out, mw_uplink_message type, mw_slice body) {
  size_t mark = mw_uplink_begin(out, type);
  mw_put(out, body.data, body.size);
  mw_message_end(out, mark);
}

/* The slot's session, or 0 if the address is cut short. */
static inline uint64_t mw_addressee(mw_slice address) {
  return address.size >= 8 ? mw_load_fixed(address.data + address.size - 8, 8) : 0;
}

static inline void mw_uplink_put_session(mw_buf *out, mw_uplink_message type, uint64_t session) {
  size_t mark = mw_uplink_begin(out, type);
  mw_put_varint(out, session);
  mw_message_end(out, mark);
}

/* As MW_RELAY or MW_VIA. In pieces, since together the messages may be larger than one can be. */
static inline void mw_uplink_wrap(mw_buf *out, mw_uplink_message type, uint64_t session,
                                  mw_slice messages) {
  enum { PIECE = 1 << 20 };
  for (mw_reader in = mw_read(messages), body; mw_left(&in) > 0;) {
    const uint8_t *start = in.at;
    if (mw_left(&in) <= PIECE) in.at = in.end;
    while (mw_left(&in) > 0 && in.at - start < PIECE) mw_message_read(&in, &body);
    size_t mark = mw_uplink_begin(out, type);
    mw_put_varint(out, session);
    mw_put(out, start, (size_t)(in.at - start));
    mw_message_end(out, mark);
  }
}

#endif
