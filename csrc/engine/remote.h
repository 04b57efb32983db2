/* The master's insides that concern other machines. Functions declared here need the lock. */
#ifndef MW_ENGINE_REMOTE_H
#define MW_ENGINE_REMOTE_H

#include "engine/inside.h"
#include "engine/listen.h"
#include "engine/shelf.h"
#include "net/gate.h"

/* A station as its master knows it. */
struct mw_remote {
  mw_list link; /* among all */
  mw_link wire; /* a ward's only gathers messages */
  mw_crew crew; /* among the supervisor's once it has joined */
  mw_stock depot;
  bool joined;
  bool parted;    /* it has been told to leave */
  bool has_left;  /* it has said that it does */
  mw_cause cause; /* once it takes no more work */
  char *why;      /* it is broken; may be NULL */
  char host[256], job[256];
  mw_buf groups; /* as slices */
  double linger, heard_at, busy_at;
  uint64_t reports;
  uint64_t printed; /* bytes, since it was last told */

  mw_remote *via;   /* the manager whose ward it is, or NULL */
  mw_list in_wards; /* of that one, or else in the listener's `direct` */
  bool is_hushed;   /* that one hears nothing from it */

  bool is_manager;
  mw_list wards;
  mw_buf addresses;
  unsigned neighbours; /* that it has been told of */
  mw_shelf shelf;
  mw_buf departed; /* for its steward's next status */
  bool has_steward;

  mw_vitals vitals;
  double share;    /* of a CPU, that other programs left for each slot when it joined */
  double probe_at; /* when the next probe is due, or the present one was sent */
  size_t probe_size;
  bool probing;
};

struct mw_listener {
  mw_gate gate;
  mw_master *master;
  mw_listening settings;
  uint64_t life; /* tells this master from earlier ones of its run */
  mw_list remotes, direct;
  mw_map remote_by_session;
  uint64_t probe_bytes;
  double beacon_at, complain_at, check_at;
  double waiting_since; /* tasks have had no worker; 0 if they have, and infinite once said */

  mw_buf departed;        /* for the steward's next status */
  mw_buf salvage;         /* as slices, the messages that wait for their bounds */
  uint64_t salvage_tried; /* the master's `bound_resets` at the last try */
  bool reuse_wanted;
  double reuse_at;
};

static inline double mw_beat(const mw_master *m) {
  double beat = m->settings.policy.lost_after / 5;
  return beat < 1 ? beat : 1;
}

static inline bool is_managed(const mw_remote *r) { return r->is_manager || r->via; }

static inline bool is_of_ward(const mw_crew *crew) { return crew->remote && crew->remote->via; }

/* The one whose link to the master carries this station's messages. */
static inline mw_remote *topmost(mw_remote *r) {
  while (r->via) r = r->via;
  return r;
}

static inline mw_remote *find_remote(const mw_listener *l, uint64_t session) {
  return session ? mw_map_get(&l->remote_by_session, session) : NULL;
}

static inline bool mw_remote_is_quiet(const mw_master *m, const mw_remote *r) {
  return m->now > r->heard_at + MW_QUIET_BEATS * mw_beat(m);
}

/* listener.c. These do nothing for a master that does not listen. */
void mw_listener_receive(mw_master *m);
/* Returns when to be called again. */
double mw_listener_flush(mw_master *m);
void mw_listener_watch(const mw_master *m, mw_buf *fds);
void mw_listener_excuse(mw_master *m, double seconds);
void mw_listener_count_traffic(const mw_master *m, mw_stats *sums);
/* Tells of a station that was turned away, unless it has lately told of another. */
void mw_listener_complain(mw_master *m, const char *who, const char *why);
/* Dismisses the stations, and waits for the steward. All workers must have been removed. */
void mw_listener_close(mw_master *m);

/* remote.c */
/* NULL when memory runs out. */
mw_remote *mw_remote_add(mw_master *m, uint64_t session, mw_remote *via);
/* With its wards. Their workers count as dead only if it has vanished. */
void mw_remote_remove(mw_master *m, mw_remote *r, mw_cause cause);
/* Its running tasks may finish, and then it is told to leave. */
void mw_remote_drain(mw_remote *r, mw_cause cause);
void mw_remote_part(mw_remote *r, mw_parting parting, const char *why);
void mw_remote_start_slot(const mw_peer *p);
void mw_remote_end_slot(const mw_peer *p, bool gently);
/* Sends what is due to it and to its wards, and returns when to be called again. It may remove any
 * of them. */
double mw_remote_flush(mw_master *m, mw_remote *r);

/* uplink.c */
/* It may remove the station. */
void mw_uplink_receive(mw_master *m, mw_remote *r, const mw_frame *frame);
/* Removes the station if the messages make no sense. */
void mw_uplink_obey(mw_master *m, mw_remote *r, mw_slice messages);
/* It is alive, and so is all that it speaks for. */
void mw_uplink_hear(mw_master *m, mw_remote *r);

/* managers.c. These three read a manager's messages, and return false if one makes no sense. */
bool mw_managers_admit(mw_master *m, mw_remote *r, mw_reader *in);
bool mw_managers_unwrap(mw_master *m, mw_remote *r, mw_reader *in);
bool mw_managers_hush(mw_master *m, mw_remote *r, mw_reader *in);
/* Tells the other managers that this one is about to be removed. */
void mw_managers_forget(mw_master *m, const mw_remote *r);
/* The manager that keeps files for the station's site, or NULL. */
mw_remote *mw_managers_keeper(mw_remote *r);

/* vitals.c */
void mw_vitals_rate(const mw_master *m, const mw_peer *p);
/* Tells the history how fast a worker that is about to be removed has been. */
void mw_vitals_record(const mw_master *m, const mw_peer *p);
void mw_vitals_take_pulse(const mw_master *m, mw_remote *r, mw_reader *in);
void mw_vitals_probe(mw_master *m, mw_remote *r);
void mw_vitals_probed(mw_remote *r);

/* salvage.c */
void mw_salvage_take(mw_master *m, mw_reader *in);
/* Returns when to be called again. */
double mw_salvage_review(mw_master *m);

/* jobs.c: what a steward is told of its jobs, and what it says of them. `manager` is the one that
 * it works for, or NULL for the master's own. */
/* How many workers could be of use, beyond the local ones. */
uint64_t mw_jobs_backlog(mw_master *m);
void mw_jobs_put_status(mw_master *m, mw_remote *manager, mw_buf *out);
void mw_jobs_treat(mw_master *m, const mw_remote *manager, unsigned type, mw_slice job);
void mw_jobs_note_departure(mw_master *m, const mw_remote *r);
/* Reads an MW_STEWARD. */
void mw_jobs_hear(mw_master *m, mw_remote *manager, mw_reader *in);

/* steward.c. These do nothing for a master that has none. */
void mw_steward_watch(const mw_master *m, mw_buf *fds);
/* Returns when to be called again. */
double mw_steward_tend(mw_master *m);
/* The most workers that it may yet bring: 0 once it has ended or given up. */
unsigned mw_steward_most(const mw_master *m);
/* Whether it means to bring more than there are, or has yet to say. */
bool mw_steward_owes(mw_master *m);
/* Why it brings no more, or NULL. */
const char *mw_steward_failure(const mw_master *m);
bool mw_steward_is_alive(const mw_master *m);
void mw_steward_free(mw_master *m);

#endif
