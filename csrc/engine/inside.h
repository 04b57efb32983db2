/* The master's insides, shared by its files. Functions declared here need the lock. */
#ifndef MW_ENGINE_INSIDE_H
#define MW_ENGINE_INSIDE_H

#include "base/map.h"
#include "base/slab.h"
#include "engine/call.h"
#include "engine/docket.h"
#include "engine/duty.h"
#include "engine/library.h"
#include "engine/nursery.h"
#include "engine/tempo.h"
#include "net/link.h"

/* Bytes that are kept in place when they are few, as most arguments and results are. */
typedef union {
  mw_blob *blob;
  struct {
    uint8_t bytes[15];
    uint8_t size; /* or MW_IN_BLOB */
  };
} mw_data;

enum { MW_IN_BLOB = 0xff };
/* How long work is held back for an owner who may be about to add better. */
#define MW_MOMENT 0.005

static inline mw_blob *mw_data_blob(const mw_data *data) {
  return data->size == MW_IN_BLOB ? data->blob : NULL;
}

static inline mw_slice mw_data_bytes(const mw_data *data) {
  return mw_data_blob(data) ? mw_blob_bytes(data->blob) : (mw_slice){data->bytes, data->size};
}

struct mw_options {
  mw_rules rules;
  mw_master *master;
  mw_options *next_unused;
  /* Calls in a row that differ from their options only by one forecast share a copy. That is a user
   * of its `origin`, whose `latest` it is until it has no users itself. */
  mw_options *origin, *latest;
  mw_forecast forecast; /* that the rules include */
  size_t users;
  double timeout;
  double deadline, inner_deadline; /* as in mw_terms */
  double due;                      /* a call's deadline on the clock, or 0 */
  mw_blob *permit;                 /* may be NULL */
  unsigned attempts;               /* that were made before it came to this master */
  mw_blob *wanted;                 /* as in mw_terms, or NULL */
  bool is_ranked, pauses, is_foreign;
  char name[];
};

/* A million of these may be queued, so every byte counts. The positions of its dependencies follow
 * the job's edges, and its keys and then its kin follow it. */
struct mw_call {
  mw_job job;
  mw_blob *callee;
  mw_data data; /* its input until it is settled, then its results or record */
  uint64_t random;
  uint32_t site;
  unsigned users : 26, is_keyed : 1, has_kin : 1, watched : 1, is_chunk : 1;
  unsigned is_docketed : 1, stays : 1;
};

typedef struct {
  mw_call call;
  mw_stream *stream;
  mw_list link;
  uint64_t index;
  unsigned cursor_task; /* where the last send ended, and so the next is likely to begin */
  size_t cursor;
} mw_chunk;

struct mw_stream {
  mw_plan plan;
  mw_list chunks; /* those with open tasks */
  mw_buf reports;
};

static inline mw_call *call_of(const mw_job *job) { return MW_OWNER(job, mw_call, job); }
static inline mw_chunk *chunk_of(mw_call *call) { return MW_OWNER(call, mw_chunk, call); }
/* In their stream, or 0. */
static inline uint64_t index_of(mw_tasks tasks) {
  mw_call *call = call_of(tasks.job);
  return call->is_chunk ? chunk_of(call)->index + tasks.first : 0;
}
static inline mw_key *keys_of(mw_call *call) {
  return call->is_chunk ? (mw_key *)(chunk_of(call) + 1) : (mw_key *)(call + 1);
}

/* Who a call's tasks are in the history. */
typedef struct {
  mw_family family;
  uint64_t arguments[];
} mw_kin;

static inline mw_kin *kin_of(mw_call *call) {
  return (mw_kin *)(void *)(keys_of(call) + (call->is_keyed ? call->job.count : 0));
}
static inline size_t trailer_size(unsigned count, bool has_keys, bool has_kin) {
  return (has_keys ? count * sizeof(mw_key) : 0) +
         (has_kin ? sizeof(mw_kin) + count * sizeof(uint64_t) : 0);
}
static inline mw_options *options_of(const mw_call *call) {
  return MW_OWNER(call->job.rules, mw_options, rules);
}
static inline uint32_t *positions_of(const mw_job *job) {
  return (uint32_t *)(void *)(job->edges + job->edge_count);
}

/* The blobs that one worker or station has been sent. */
typedef struct mw_stock {
  mw_map pinned;
  size_t weight, weight_kept; /* now, and after the last sweep */
  double sweep_at;
  /* For a slot or a ward: its station's or its manager's, where large blobs go instead. */
  struct mw_stock *depot;
  mw_buf *depot_out;
  bool is_managed; /* there, a small blob is worth keeping too */
} mw_stock;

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

typedef struct mw_remote mw_remote;
typedef struct mw_listener mw_listener;
typedef struct mw_steward mw_steward;
typedef struct mw_errand mw_errand;
typedef struct mw_office mw_office;
typedef struct mw_log mw_log;
typedef struct mw_lane mw_lane;
typedef struct mw_inquiries mw_inquiries;
typedef struct mw_keeper mw_keeper;

/* The workers of one machine: the master's own, or a station's. */
typedef struct {
  mw_list link, peers;
  mw_list in_awake;  /* a turn looks only at these; just a ward's crew is ever left out */
  mw_remote *remote; /* NULL for the master's own */
  mw_host host;
  double expires_at;
  unsigned least, most;
  unsigned failures; /* to start, in a row */
  bool gave_up;
  double start_at;  /* no process is started sooner */
  double needed_at; /* when there was last work for every worker */
} mw_crew;

typedef enum { STAY, RELOAD, RETIRE } mw_fate;

/* A worker as its master knows it. It outlasts a process that is replaced on purpose. */
typedef struct mw_peer {
  mw_list link, in_crew;
  mw_crew *crew;
  mw_worker_id id;
  mw_blob *benchmark, *data;
  mw_map groups; /* id to the blob of its value */
  double score;
  double heard_at, frozen_for;
  bool enrolled;
  uint32_t rank;   /* from 0, in the team whose task it is about to be sent */
  bool has_served; /* since it was last lost */
  mw_fate fate;
  uint64_t done; /* tasks */
  mw_lane *lane; /* NULL without a log */
  enum { NOTHING, SCORE, ENROLMENT, INIT } awaited;

  /* Of its present process. A remote one has no child, and its link only gathers messages. */
  mw_child child;
  mw_link wire;
  uint64_t running; /* as its station has last told, or 0 */
  bool quiet;       /* its station hears nothing from it */
  mw_stock stock;
  mw_dealings dealings;
  mw_errand *errand;      /* NULL unless its task has made a request */
  uint64_t requests;      /* that it has made */
  uint64_t bound_changes; /* that it has been told of */
  long pid;
  char host[256];
  bool greeted, initialized;
  bool ending;     /* it is no longer listened to, and its end is expected */
  double deadline; /* for it to greet, or to end */
  size_t fds_end;  /* in the supervisor's list */
} mw_peer;

typedef struct {
  mw_blob *name;
  char label[64];
} mw_group_name;

typedef struct {
  mw_crew local;
  mw_list crews, awake;
  size_t wards, workers_of_wards;
  double round_at; /* when all crews are next woken */
  bool is_in_round;
  uint32_t last_host;
  unsigned awaited; /* workers, by the owner */
  bool has_served;  /* some worker has been ready */
  double failed_at; /* when a crew last gave up, or 0 */
  char why[2048];   /* the last worker failed to start */
  mw_nursery nursery;
  mw_buf fds;
  double polled_at; /* its children */
} mw_supervisor;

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

static inline bool is_remote(const mw_peer *p) { return p->crew->remote != NULL; }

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
unsigned mw_master_ready_workers(const mw_master *m);

/* The job itself, or the one among those it depends on that waits only for a worker. */
mw_job *mw_obstacle(const mw_master *m, mw_job *job);

/* prospects.c */
/* Whether a worker may yet come with no help from the owner. */
bool mw_prospects_are_open(mw_master *m);
/* The most workers that there can be. */
unsigned mw_prospects_most(const mw_master *m);
/* Fails the tasks if no worker can start, and explains a long wait. Returns when to look again. */
double mw_prospects_review(mw_master *m);

/* call.c */
/* As mw_options_new, mw_options_release, mw_call_submit with no turn, and mw_call_mirror. */
mw_options *mw_options_make(mw_master *m, const mw_terms *terms);
void mw_options_drop(mw_options *options);
mw_call *mw_call_make(const mw_plan *plan, const mw_input *input);
mw_call *mw_call_make_settled(mw_options *options, mw_outcome outcome, mw_slice bytes);
/* After a submit by the owner: takes a turn if one is due. */
void mw_master_note_submit(mw_master *m, unsigned count);
bool mw_data_set(mw_data *data, mw_slice bytes, mw_needs needs);
void mw_call_drop(mw_call *call);
/* Lets go of what only an open call needs. */
void mw_call_strip(mw_call *call);

/* settle.c */
/* Replaces what the buffer holds. Empty when memory runs out. */
mw_slice mw_failure_write(mw_buf *out, const mw_failure *record);
/* Settles or retries a loan. `bytes` are its results, or else its whole record. */
void mw_settle_loan(mw_master *m, mw_span *span, mw_outcome outcome, bool is_final, mw_slice bytes);
void mw_on_settle(void *owner, mw_tasks tasks, mw_verdict verdict);
void mw_on_release(void *owner, mw_job *job);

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
/* The number of the site with this name, which may be new. */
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

/* stock.c */
/* Sends the blob, after its needs, unless the worker has it. */
void mw_stock_supply(mw_stock *stock, mw_buf *out, mw_blob *blob);
/* Now and then, tells the worker to drop the blobs that nobody here uses any more. */
void mw_stock_sweep(mw_stock *stock, mw_buf *out, double now);
void mw_stock_free(mw_stock *stock);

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

/* peer.c */
mw_peer *mw_peer_add(mw_master *m, mw_crew *crew);
void mw_peer_remove(mw_master *m, mw_peer *p, bool died);
/* Begin and end the link to one process of the worker. */
bool mw_peer_connect(mw_master *m, mw_peer *p);
void mw_peer_disconnect(mw_master *m, mw_peer *p);
void mw_peer_heard(mw_master *m, mw_peer *p);
void mw_peer_greeted(mw_master *m, mw_peer *p);
/* Takes the next step toward being ready. */
void mw_peer_advance(mw_master *m, mw_peer *p);
/* Takes its groups away, and tells the owner. */
void mw_peer_lose(mw_master *m, mw_peer *p);
bool mw_on_running(void *owner, mw_worker_id worker, uint32_t *ticket, unsigned *task);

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

/* supervisor.c */
void mw_supervisor_add_crew(mw_master *m, mw_crew *crew, mw_room size);
/* The crew's workers that are neither lost nor leaving. */
unsigned mw_supervisor_staff(const mw_master *m, const mw_crew *crew);
/* Tells the local transport whether the master and its busy workers outnumber the CPUs. */
void mw_supervisor_judge_crowding(mw_master *m);
/* Starts, replaces and ends workers. Returns when to be called again. */
double mw_supervise(mw_master *m);
/* The master was not listening for this long, which is not held against workers that are starting.
 */
void mw_supervisor_excuse(mw_master *m, double seconds);
/* Whether it will start a worker that does not exist yet. */
bool mw_supervisor_owes(const mw_master *m);
/* Kills the worker's process. With RELOAD another takes its place. */
void mw_supervisor_kill(mw_master *m, mw_peer *p, mw_fate fate);
void mw_supervisor_failed_start(mw_master *m, mw_peer *p, mw_slice why);
/* Removes a worker whose process has ended unasked. `tail` is the last of its errors. */
void mw_supervisor_mourn(mw_master *m, mw_peer *p, const char *how, mw_slice tail);
void mw_supervisor_end_all(mw_master *m);

#endif
