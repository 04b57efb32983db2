/* A station's insides, shared by its files. */
#ifndef MW_STATION_INSIDE_H
#define MW_STATION_INSIDE_H

#include "engine/nursery.h"
#include "net/beacon.h"
#include "net/dialler.h"
#include "net/link.h"
#include "os/larder.h"
#include "os/system.h"
#include "station/ledger.h"
#include "station/station.h"

typedef struct {
  mw_list link;
  mw_child child;
  mw_link wire;
  mw_buf upward; /* its messages, while they wait behind what it has printed */
  mw_tickets tickets;
  double heard_at;
  double deadline; /* to be killed if it is ending, or for its death to be told */
  bool greeted, quiet;
  bool welcomed; /* until then it sends no heartbeats, and the welcome may wait behind a value */
  bool ending;   /* the master has no more use for it */
  char how[320]; /* it has died */
  size_t fds_end;
} mw_berth;

typedef struct mw_manager mw_manager;

typedef struct {
  const mw_station_settings *settings;
  mw_manager *manager; /* NULL if it is none */
  double now;
  mw_buf fds;

  /* The connection. */
  mw_dialler dialler;
  mw_lookout lookout;
  mw_link uplink; /* its session is 0 until a master has answered */
  bool admitted, has_served;
  double beat, lost_after;
  double heard_at, dialled_at;
  bool misses_master;
  bool is_ward;    /* then an acknowledgement does not mean that the master has a result */
  bool is_hurried; /* what has gathered for the master should not wait for more */
  uint64_t stored; /* how much of its stream the master has */
  mw_buf salvage;  /* a message, kept until a master has admitted this station */

  /* The last stretch of its stream that is in no hurry, and the end of its last MW_AT_LEISURE. */
  uint64_t leisure_start, leisure_end, leisure_told;
  uint64_t answered; /* the bytes that had come when it last sent a frame */

  /* The slots. */
  mw_nursery nursery;
  mw_list berths;
  mw_map berth_by_session;
  mw_map depot; /* id to a blob that holds the body of an MW_BLOB */
  mw_ledger ledger;
  mw_outlet output, errors;
  uint64_t unprinted; /* bytes of output that the master has yet to pass on */

  /* Vitals. */
  double pulse_at; /* when the next is due, or the present one was sent */
  bool pulsing;
  double round_trip, flops, flops_at;

  /* Leaving. */
  mw_larder larder;
  double expires_at;
  mw_cause cause;
  double leave_at; /* at the latest, once there is a cause */
  bool has_said_bye, failed, misnamed;
} mw_station;

/* station.c */
/* Ends the slots, and soon the station. Only the first cause counts. */
void mw_station_leave(mw_station *s, mw_cause cause);

void mw_station_starve(mw_station *s);

/* connection.c */
/* False if it cannot, which it has then explained. */
bool mw_connection_open(mw_station *s);
void mw_connection_close(mw_station *s);
void mw_connection_receive(mw_station *s);
/* These return when to be called again. */
double mw_connection_keep(mw_station *s);
double mw_connection_flush(mw_station *s);
/* Returns how long to wait at most. */
double mw_connection_watch(const mw_station *s, mw_buf *fds);

/* What the uplink has been given since this position is in no hurry. */
void mw_connection_note_leisure(mw_station *s, uint64_t start);

/* After this much silence, a link is dialled anew. */
double mw_connection_patience(const mw_station *s);

/* orders.c */
void mw_orders_obey(mw_station *s, mw_slice messages);
/* Appends the blob that an MW_SUPPLY stands for. */
void mw_orders_supply(const mw_station *s, mw_buf *out, uint64_t id);
/* Drops the blobs and the files that it has kept for its master. */
void mw_orders_forget(mw_station *s);

/* post.c */
/* Sends the body of an MW_POST on its way. */
void mw_post_route(mw_station *s, mw_slice post);
/* Whom the master wants a request answered for. */
typedef struct {
  uint64_t serial;
  mw_slice address;
  uint64_t requests;
} mw_asker;
mw_asker mw_post_read_asker(mw_reader *in);
/* Posts an answer that grants the request. Any other goes to the master. */
void mw_post_answer(mw_station *s, mw_asker asker, const mw_buf *answer);

/* berth.c: a slot's process. */
void mw_berth_start(mw_station *s, uint64_t session);
/* NULL if it has ended. */
mw_berth *mw_berth_find(const mw_station *s, uint64_t session);
void mw_berth_end(mw_station *s, mw_berth *b, bool gently);
/* Kills them all, after taking what they have finished. */
void mw_berths_clear(mw_station *s);
void mw_berths_receive(mw_station *s);
/* Returns when to be called again. */
double mw_berths_tend(mw_station *s);
void mw_berths_watch(const mw_station *s, mw_buf *fds);

#endif
