/* The master's insides, shared by its files. Functions declared here need the lock. */
#ifndef MW_ENGINE_INSIDE_H
#define MW_ENGINE_INSIDE_H

#include "base/map.h"
#include "base/slab.h"
#include "engine/call_inside.h"
#include "engine/crew.h"
#include "engine/docket.h"
#include "engine/duty.h"
#include "engine/library.h"
#include "engine/tempo.h"
#include "os/larder.h"

/* A master inside a worker, while a task's own tasks or its calls of actors are in it. */
typedef struct {
  mw_agent *patron; /* the worker's own agent, or NULL. Its lock guards the next five. */
  mw_list link;
  uint64_t frame;
  uint32_t context;
  double since;
  struct {
    double at;
    uint64_t done;
  } last_want;
  bool has_foreign;  /* tasks for other groups have been submitted in this frame */
  mw_agent *servant; /* its one inline worker, once there is one */
} mw_brood;

typedef struct mw_listener mw_listener;
typedef struct mw_steward mw_steward;
typedef struct mw_office mw_office;
typedef struct mw_log mw_log;
typedef struct mw_inquiries mw_inquiries;
typedef struct mw_keeper mw_keeper;

typedef struct {
  mw_blob *name;
  char label[64];
} mw_group_name;

typedef struct {
  bool is_fresh; /* the open tasks have yet to fail for it */
  bool has_happened, has_spoiled;
  mw_larder larder;
} mw_shortage;

struct mw_master {
  mw_duty duty;
  mw_settings settings;
  mw_sched *sched;
  mw_slab calls; /* those that are not chunks */
  mw_supervisor supervisor;
  mw_listener *listener;   /* NULL without remote workers */
  mw_steward *steward;     /* NULL without a launcher */
  mw_office *office;       /* NULL until a task makes a request */
  mw_log *log;             /* NULL without one */
  mw_inquiries *inquiries; /* NULL if nobody can ask */
  mw_keeper *keeper;       /* NULL unless failed tasks are saved */
  mw_list aides;
  mw_library library; /* for remote workers and saved tasks */
  mw_outlet output, errors;
  mw_blob *context;
  double now;
  size_t users;
  mw_options *unused_options; /* given up inside the scheduler, which must not be re-entered */
  mw_list open_link;
  pid_t pid;
  bool closed;

  mw_list peers;
  mw_map peer_by_id, peer_by_session;
  mw_buf group_names; /* by id - 1 */
  mw_buf sites;       /* the names after the master's own, each ending in a zero byte */
  unsigned group_warnings;
  mw_stats past; /* only the traffic over links that are closed */

  mw_dockets dockets;
  mw_brood brood;

  mw_map bounds; /* by id */
  uint64_t bound_changes, bound_resets;
  bool journal_failed;
  int untold_error; /* of the journal, while the owner has not had the news */
  mw_shortage shortage;
  mw_times times;
  double tallied_at;
  int pauses;        /* none at all is, while there are any */
  double held_until; /* no work is handed out sooner */
  bool compares;     /* its pattern may order tasks by their costs or deadlines */
  bool is_reviewed, awaits_census;
  uint64_t missed;
  mw_buf misses;

  mw_buf news;
  size_t news_taken;
  mw_bell news_bell;
  size_t unturned; /* submits since the owner last waited */

  /* What lies behind the event that the scheduler is being told of. */
  mw_reader results;
  unsigned results_passed, results_count;
  double results_seconds;
  mw_slice thrown, reused;
  mw_slice given; /* a whole record */
  bool is_final;
  const mw_input *vetted; /* the one being submitted, if the owner judges what is stored for it */
  const char *reason;

  mw_buf scratch;
};

static inline mw_peer *find_peer(const mw_master *m, mw_worker_id id) {
  return mw_map_get(&m->peer_by_id, id);
}

/* Visits each worker of the crews that are awake. The body may remove it. */
#define MW_EACH_AWAKE(name, m)                                                                     \
  MW_EACH(crew_of_##name, &(m)->supervisor.awake, mw_crew, in_awake)                               \
  MW_EACH(name, &crew_of_##name->peers, mw_peer, in_crew)

/* master.c */
/* Unlocks after a change by the owner. Frees the master if that was its last user. */
void mw_master_unlock(mw_master *m);
double mw_master_turn(mw_master *m);
/* Settles all open tasks. */
void mw_master_abandon(mw_master *m, mw_outcome outcome, const char *reason);
/* Does so if `mw cancel` has cancelled its run. */
void mw_master_heed_cancel(mw_master *m);

/* wait.c */
void mw_master_announce(mw_master *m, mw_news news);
bool mw_master_has_news(const mw_master *m);
unsigned mw_master_ready_workers(const mw_master *m);

/* The job itself, or the one among those it depends on that waits only for a worker. */
mw_job *mw_obstacle(const mw_master *m, mw_job *job);

/* shortage.c */
/* These two may be called from within the scheduler. */
void mw_shortage_note(mw_master *m);
void mw_shortage_spoil(mw_master *m);
/* Fails the open tasks if it must. Returns when to be called again. */
double mw_shortage_tend(mw_master *m);

/* prospects.c */
/* Whether a worker may yet come with no help from the owner. */
bool mw_prospects_are_open(mw_master *m);
/* The most workers that there can be. */
unsigned mw_prospects_most(const mw_master *m);
/* Fails the tasks if no worker can start, and explains a long wait. Returns when to look again. */
double mw_prospects_review(mw_master *m);

/* dispatch.c */
void mw_on_send(void *owner, mw_worker_id worker, uint32_t ticket, mw_tasks tasks);
void mw_on_recall(void *owner, mw_worker_id worker);
void mw_on_stop(void *owner, mw_worker_id worker, uint32_t ticket, double grace);
void mw_send_welcome(const mw_master *m, mw_peer *p);
/* Does nothing until the worker has greeted. The arguments may be NULL. */
void mw_send_control(mw_peer *p, const char *verb, mw_blob *first, mw_blob *second);

/* Supplies the call's blobs. */
void mw_supply_call(mw_stock *stock, mw_buf *out, const mw_call *call);
/* Appends a lent task, as far as its inputs. */
void mw_put_task(mw_buf *out, const mw_span *span);
/* Appends its inputs, which must all be settled. */
void mw_put_inputs(mw_buf *out, const mw_job *job);

/* site.c */
enum { MW_OWN_SITE = 1 };
/* The number of the site with this name, which may be new; or 0 without memory. */
uint32_t mw_site_number(mw_master *m, const char *name);
const char *mw_site_name(const mw_master *m, uint32_t number);
/* Appends the worker's address for posts, with no size. */
void mw_site_put_address(mw_buf *out, const mw_peer *p);
/* Passes a post on, or drops it if its worker has gone. */
void mw_site_deliver(mw_master *m, mw_reader *post);
void mw_site_warn_of_team(mw_master *m, uint32_t width);
void mw_on_team(void *owner, const mw_worker_id *members, size_t count);

/* rounds.c */
/* Has this turn look at the crew, whose messages could otherwise wait for the next round. */
void mw_rounds_wake(mw_master *m, mw_crew *crew);
/* Wakes those that have been written to about a nested task or an actor. */
void mw_rounds_wake_dealers(mw_master *m);
void mw_rounds_begin_turn(mw_master *m);
/* Returns when a round is due, if something may be waiting for one. */
double mw_rounds_end_turn(mw_master *m);
/* How long to rest after a turn. */
double mw_rounds_rest(const mw_master *m);

/* receive.c */
/* Returns whether anything had come. */
bool mw_receive_all(mw_master *m);
void mw_receive_messages(mw_master *m, mw_peer *p, mw_slice messages);

/* errand.c */
/* False if the request makes no sense. */
bool mw_errand_take(mw_master *m, mw_peer *p, mw_reader *in);
/* Its task or its process has ended. */
void mw_errand_end(mw_master *m, mw_peer *p);
void mw_errands_take_unread(mw_master *m, const mw_crew *from, mw_reader *in);
void mw_errands_tend(mw_master *m);
void mw_errands_watch(const mw_master *m, mw_buf *fds);
/* All workers must have been removed. */
void mw_errands_close(mw_master *m);

/* groups.c */
void mw_groups_replay(const mw_master *m, mw_peer *p);
void mw_groups_clear(const mw_master *m, mw_peer *p);
/* "a, b, c": the groups that some worker is in. */
void mw_groups_describe(const mw_master *m, char *text, size_t size);
/* "a or b": the groups that its tasks ask for. */
void mw_groups_describe_queue(const mw_master *m, const mw_queue *queue, char *text, size_t size);
const char *mw_group_label(const mw_master *m, mw_group_id id);
void mw_groups_free(mw_master *m);

/* bounds.c */
/* Sends the worker what has changed. */
void mw_bounds_update(const mw_master *m, mw_peer *p);
bool mw_bounds_take_offer(mw_master *m, mw_reader *in);
/* The bound that the checkpoint has under this name, or NULL. */
mw_bound *mw_bounds_find(const mw_master *m, mw_slice name);

/* checkpoint.c */
bool mw_on_known(void *owner, mw_job *job, unsigned task);
void mw_checkpoint_results(mw_master *m, mw_tasks tasks, mw_slice slices);
/* Tells a remote worker's station the keys of a span. */
void mw_checkpoint_send_keys(const mw_master *m, mw_peer *p, uint32_t ticket, mw_tasks tasks);
/* Stores results that an earlier master did not: a key and a slice for each. Returns how many. */
size_t mw_checkpoint_adopt(mw_master *m, mw_slice results);
/* Settles the open tasks whose results have been adopted. */
void mw_checkpoint_reuse(mw_master *m);
void mw_checkpoint_bound(mw_master *m, const mw_bound *bound);
void mw_checkpoint_flush(mw_master *m);
void mw_checkpoint_close(mw_master *m);

/* pattern.c */
/* Returns when to be called again. */
double mw_pattern_announce_census(mw_master *m);
/* Comes before the job is submitted. */
void mw_pattern_await_burst(mw_master *m, const mw_job *job);
void mw_pattern_note_end(mw_master *m, mw_tasks tasks);
void mw_pattern_tell_misses(mw_master *m);

/* history.c */
/* For tasks of the report being read, whose results take that many bytes together. */
void mw_history_note_results(mw_master *m, mw_tasks tasks, mw_verdict verdict, size_t bytes);

/* tally.c */
/* Accounts for the time since the last call, in which no worker's state has changed. */
void mw_tally_presence(mw_master *m, double now);
void mw_tally_silence(mw_master *m);
void mw_tally_work(mw_master *m, mw_peer *p, double seconds);
mw_stats mw_tally_stats(mw_master *m);

/* log.c and log_lanes.c. Each comes before the scheduler is told. */
typedef enum { MW_READY, MW_ASLEEP, MW_SILENT, MW_RESTARTED, MW_DIED, MW_LEFT } mw_presence;
void mw_log_presence(mw_log *log, mw_peer *p, mw_presence presence);
void mw_log_forget(mw_log *log, mw_peer *p);
/* About the first `count` tasks that the worker holds. */
void mw_log_report(mw_log *log, mw_peer *p, unsigned count, mw_outcome outcome, double seconds);
void mw_log_visit(mw_log *log, mw_peer *p, const mw_docket *docket, mw_outcome outcome);
/* `name` is empty for the whole run. */
void mw_log_cancel(mw_log *log, mw_slice name);
void mw_log_failure(mw_log *log, mw_tasks tasks, const mw_failure *record);

/* inquiry.c */
void mw_inquiries_take(mw_master *m, const mw_remote *from, mw_slice inquiry);
void mw_inquiries_note_failure(mw_master *m, mw_tasks tasks, const mw_failure *record);

/* keeper.c */
/* Returns the path of the file, which lasts until the next call, or "". `p` may be NULL. */
const char *mw_keeper_save(mw_master *m, mw_tasks tasks, const mw_peer *p,
                           const mw_failure *record);

/* notice.c */
void mw_on_notice(void *owner, mw_notice notice, uint32_t subject);

#endif
