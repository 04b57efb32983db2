/* What a station has and does as a manager. */
#ifndef MW_STATION_MANAGER_H
#define MW_STATION_MANAGER_H

#include "net/gate.h"
#include "station/inside.h"

/* One who has dialled the manager: a station, or another manager that only brings posts. */
typedef struct {
  mw_list link;
  mw_link wire;
  uint64_t neighbour; /* that manager's session, or 0 for a station */
  bool has_joined, has_left;
  double heard_at;
  double told_silence; /* to the master, or 0 */
  unsigned pulses;
  /* Positions in its stream: what has been passed on, what the master has, and what that will have
   * once it has the manager's own stream up to `mark_above`. */
  uint64_t passed, stored, mark, mark_above;
} mw_ward;

struct mw_manager {
  mw_station *station;
  mw_gate gate;
  double beacon_at, complain_at;
  mw_list wards, neighbours;
  mw_map ward_by_session, neighbour_by_session;

  int cache; /* a file with no name, or -1 */
  bool cache_failed;

  mw_child steward;
  mw_buf from_steward, to_steward;
  mw_outlet output, errors;
  bool steward_waits;      /* for a status */
  double asked_at, ask_at; /* the master is not asked for the next sooner */
};

/* manager.c. The first two are for any station. */
/* False if it cannot, which it has then explained. */
bool mw_manager_open(mw_station *s);
void mw_manager_close(mw_station *s);
/* Follows an MW_JOIN. */
void mw_manager_join(mw_station *s);
/* Drops all that belongs to its session with the master. */
void mw_manager_forget(mw_station *s);
void mw_manager_leave(mw_station *s);
void mw_manager_obey(mw_station *s, unsigned type, mw_reader *body);
void mw_manager_receive(mw_station *s);
/* Returns when to be called again. */
double mw_manager_flush(mw_station *s);
/* Returns how long to wait at most. */
double mw_manager_watch(const mw_station *s, mw_buf *fds);

/* ward.c */
/* NULL if there is none, also in a station that is no manager. */
mw_ward *mw_ward_find(const mw_station *s, uint64_t session);
void mw_ward_remove(mw_station *s, mw_ward *ward);
void mw_wards_take_frame(mw_station *s, const mw_frame *frame);
/* Reads an MW_VIA. */
void mw_wards_pass_down(mw_station *s, mw_reader *in);
void mw_wards_dismiss(mw_station *s);
/* Whether some that have been dismissed can be expected to answer. For any station. */
bool mw_wards_are_leaving(const mw_station *s);
void mw_wards_excuse(mw_station *s, double seconds);
double mw_wards_flush(mw_station *s);

/* neighbour.c */
/* Reads an MW_NEIGHBOUR. */
void mw_neighbours_note(mw_station *s, mw_reader *in);
void mw_neighbours_forget(mw_station *s);
/* Sends the post straight to a manager in its address. False if there is no link to one. */
bool mw_neighbours_carry(mw_station *s, mw_slice address, mw_slice post);
void mw_neighbours_greet(const mw_station *s, mw_buf *out, uint64_t other);
/* The sender of an MW_SALUTE, or 0 if it was not meant for this station. */
uint64_t mw_neighbours_read_greeting(const mw_station *s, mw_reader *in);
double mw_neighbours_tend(mw_station *s);
double mw_neighbours_watch(const mw_station *s, mw_buf *fds);

/* cache.c: these read an MW_SHELVE and an MW_SERVE. */
void mw_cache_shelve(mw_manager *m, mw_reader *in);
void mw_cache_serve(mw_manager *m, mw_reader *in);

/* launcher.c: the steward, which talks to the master through its manager. */
/* Returns 0 or an errno value. */
int mw_launcher_start(mw_manager *m);
double mw_launcher_tend(mw_manager *m);
void mw_launcher_watch(const mw_manager *m, mw_buf *fds);
/* It then cancels its jobs. */
void mw_launcher_dismiss(mw_manager *m);
/* Waits for its end. */
void mw_launcher_close(mw_manager *m);

#endif
