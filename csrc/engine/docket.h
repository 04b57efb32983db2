/* The master's side of nested tasks and actors. A docket is the record of a call that the engine
 * follows itself, with no Lua: because a worker has submitted it, an actor awaits it, or it is lent
 * to a worker as a visit. Functions declared here need the lock. */
#ifndef MW_ENGINE_DOCKET_H
#define MW_ENGINE_DOCKET_H

#include "base/map.h"
#include "engine/call.h"

struct mw_peer;
typedef struct mw_actor mw_actor;

typedef struct {
  mw_call *call; /* which it keeps */
  mw_role role;
  mw_list link; /* in the open children, its actor's calls, or the settled */
  bool is_over; /* it is settled, and all that follows from that is done */
  bool is_final;
  bool has_retries; /* a child that its owner runs again after an error or a timeout */
  bool is_foreign;  /* a child for groups that its owner is not in */
  mw_worker_id finisher;
  mw_return way_home; /* or 0 */
  mw_actor *actor;    /* until it is over */

  struct mw_peer *owner; /* that has submitted it and still cares, or NULL */
  uint64_t number;

  struct mw_peer *host; /* that it is visiting, or NULL */
  mw_list in_host;
  uint32_t visit;
  double sent_at;
  mw_span *span; /* of that loan, while the call is open */

  size_t depth;
  uint64_t lineage[]; /* the frames that cannot end before it does, the nearest first */
} mw_docket;

/* With one process of a worker. */
typedef struct {
  mw_list link;         /* in the dealers, once there are any */
  mw_map submissions;   /* dockets by number */
  mw_map uploads, kept; /* blobs by its ids; those of ours that it may make aliases of */
  uint64_t era, spare;
  uint32_t asked_for; /* the site that an unanswered request is for, or 0 */
  uint64_t waiting;   /* as in MW_WAITING */
  mw_list visits;
  size_t visit_count;
  uint32_t last_visit;
  double recall_at; /* while it is engaged; else 0 */
  unsigned actors;
  bool fell_silent;
  uint64_t last_word; /* of its page, if it has ended and that is known */
} mw_dealings;

typedef struct {
  bool is_in_use;
  mw_list dealers; /* peers */
  mw_map by_call;  /* the open dockets */
  mw_list children, settled;
  mw_map actors;       /* by id */
  mw_list busy_actors; /* those that may have something to be done */
  uint64_t demand;     /* for workers, beyond the scheduler's */
  double stuck_since;  /* when all that is under way began to wait, or 0; infinite once told */
} mw_dockets;

/* docket.c */
/* Whether it neither idles nor waits; whether no worker is so. */
bool mw_is_at_work(const mw_master *m, const struct mw_peer *p);
bool mw_all_wait(const mw_master *m);
void mw_dockets_init(mw_dockets *dockets);
/* The call must be open, or else be followed by mw_docket_settled. NULL when memory runs out. */
mw_docket *mw_docket_new(mw_master *m, mw_call *call, mw_role role, size_t depth);
/* NULL unless the call is an open docket. */
mw_docket *mw_docket_of(const mw_master *m, const mw_call *call);
/* Comes from within the scheduler. */
void mw_docket_settled(mw_master *m, mw_call *call, mw_verdict verdict);
/* Frees it if nothing refers to it any more. */
void mw_docket_review(mw_docket *docket);
/* Gives an open child back to its owner. */
void mw_docket_send_home(mw_master *m, mw_docket *docket, mw_return way);
/* Before and after the scheduler's plan. The latter returns when to be called again. */
void mw_dockets_follow(mw_master *m);
double mw_dockets_plan(mw_master *m);
/* All tasks must be settled, and all workers removed. */
void mw_dockets_close(mw_master *m);

/* dealings.c */
void mw_dealings_init(mw_dealings *d);
void mw_dealings_begin(mw_master *m, struct mw_peer *p);
/* False if the message makes no sense. */
bool mw_dealings_take(mw_master *m, struct mw_peer *p, mw_message type, mw_reader *in);
/* Comes from within the scheduler. */
void mw_dealings_note_silence(mw_master *m, struct mw_peer *p);
/* Keeps the scheduler from sending tasks that would wait behind visits or a wait. Returns when to
 * be called again. */
double mw_dealings_review(mw_master *m, struct mw_peer *p);
/* Its process has ended, or is ending. */
void mw_dealings_end(mw_master *m, struct mw_peer *p);

/* submission.c */
bool mw_submission_take(mw_master *m, struct mw_peer *p, mw_reader *in);
/* The queue whose groups hold for the call's own tasks. */
const mw_queue *mw_heritage(const mw_master *m, const mw_call *call);
void mw_send_outcome(struct mw_peer *p, uint64_t number, unsigned outcome, mw_slice bytes);

/* visits.c */
/* Lends a waiting docket to the worker. `frame` is 0 unless that waits for it. False when memory
 * runs out. */
bool mw_visit_send(mw_master *m, struct mw_peer *p, mw_docket *docket, uint64_t frame);
void mw_visit_withdraw(const mw_docket *docket);
bool mw_visit_take_outcome(mw_master *m, struct mw_peer *p, mw_reader *in);
/* Ends all of the worker's visits. A method that may have begun fails for this reason. */
void mw_visits_end(mw_master *m, struct mw_peer *p, const char *reason);

/* Whether a worker that the queue admits is present. */
bool mw_has_worker_for(const mw_master *m, const mw_queue *queue);
/* A worker that the queue admits and that waits, provided that none is at work. Or NULL. */
struct mw_peer *mw_last_resort(const mw_master *m, const mw_queue *queue);
/* Has an idle worker take a task that a running one needs, if the scheduler's plan has kept it from
 * that. */
bool mw_rush(mw_master *m, mw_span *span);

/* stealing.c */
/* Finds work for the workers that idle or wait. */
void mw_stealing_plan(mw_master *m);

/* actors.c */
/* Takes in a constructor or a method call that is being made, with its depth 0. The docket has a
 * use of the call, and the caller another. NULL when memory runs out. */
mw_docket *mw_actor_enter(uint64_t id, mw_role role, const mw_plan *plan, const mw_input *input);
void mw_actor_close(mw_master *m, uint64_t id);
/* One of its dockets is settled, or is back from a visit. */
void mw_actor_note(mw_master *m, const mw_docket *docket);
uint64_t mw_actor_id(const mw_actor *actor);
const mw_queue *mw_actor_queue(const mw_actor *actor);
/* For a method's call: the open job that must come before it, or NULL. */
mw_job *mw_actor_obstacle(const mw_master *m, const mw_call *call);
bool mw_actor_has_earlier_call(const mw_master *m, const mw_call *call);
void mw_actors_lose(mw_master *m, struct mw_peer *p, const char *reason);
void mw_actors_tend(mw_master *m);
/* Finds a worker, if need be a waiting one, for each task that holds up an actor's callers. */
void mw_actors_unblock(mw_master *m);
/* Such a task that no worker could run, once all that runs has long been waiting. Or NULL. */
mw_job *mw_actors_impasse(const mw_master *m);
void mw_actors_free(mw_master *m);

#endif
