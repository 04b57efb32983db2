/* A master's life: opening, each turn, and closing. */
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/memory.h"
#include "engine/aide.h"
#include "engine/brood.h"
#include "engine/remote.h"

#define COMMON_ACTIONS                                                                             \
  mw_on_send, mw_on_recall, mw_on_stop, mw_on_settle, mw_on_release, mw_on_notice, mw_on_running
static const mw_actions ACTIONS = {COMMON_ACTIONS, NULL, mw_on_team};
static const mw_actions CHECKPOINTED_ACTIONS = {COMMON_ACTIONS, mw_on_known, mw_on_team};

/* While the owner keeps submitting. */
static const double SEND_EVERY = 0.002;

/* `os.exit` runs no finalizer, so the program's exit closes whatever is in this list. */
static pthread_mutex_t open_lock = PTHREAD_MUTEX_INITIALIZER;
static mw_list open_masters = {&open_masters, &open_masters};

void mw_master_abandon(mw_master *m, mw_outcome outcome, const char *reason) {
  m->reason = reason;
  mw_sched_abandon(m->sched, outcome);
  m->reason = NULL;
}

void mw_master_heed_cancel(mw_master *m) {
  if (*m->settings.is_cancelled && mw_sched_counts(m->sched)->open > 0)
    mw_master_abandon(m, MW_CANCELLED, "its run was cancelled by `mw cancel`");
}

static double flush(mw_master *m, mw_peer *p) {
  if (!p->greeted) return INFINITY;
  mw_stock_sweep(&p->stock, &p->wire.out, m->now);
  if (!mw_link_broken(&p->wire))
    return is_remote(p) ? INFINITY : mw_link_flush(&p->wire, m->now, INFINITY);
  mw_shortage_note(m);
  mw_supervisor_kill(m, p, RELOAD);
  return m->now;
}

static void tidy(mw_master *m) {
  for (mw_options *options; (options = m->unused_options); m->users--) {
    m->unused_options = options->next_unused;
    mw_sched_release_queue(m->sched, options->rules.queue);
    mw_blob_release(options->permit);
    mw_blob_release(options->wanted);
    free(options);
  }
}

/* Output is passed on after frames are read, so a task's prints come before its result is seen.
 * A station forgets a result that is acknowledged, so the checkpoint must have it by then. */
double mw_master_turn(mw_master *m) {
  if (m->closed) return INFINITY;
  double before = m->now;
  m->now = mw_clock();
  mw_rounds_begin_turn(m);
  if (m->supervisor.is_in_round) mw_tally_presence(m, m->now);
  mw_sched_time(m->sched, m->now);
  if (m->now - before >= m->settings.policy.lost_after / 2) {
    mw_supervisor_excuse(m, m->now - before);
    mw_listener_excuse(m, m->now - before);
  }
  bool was_stalled = mw_outlet_stalled(&m->output) || mw_outlet_stalled(&m->errors);
  mw_outlet_resume(&m->output);
  mw_outlet_resume(&m->errors);
  if (mw_receive_all(m) || m->duty.has_slept || was_stalled) m->supervisor.polled_at = 0;
  m->duty.has_slept = false;
  mw_listener_receive(m);
  double due = mw_steward_tend(m);
  due = fmin(due, mw_salvage_review(m));
  due = fmin(due, mw_aides_tend(m));
  mw_master_heed_cancel(m);
  if (m->dockets.is_in_use) mw_dockets_follow(m);
  due = fmin(due, mw_supervise(m));
  due = fmin(due, mw_prospects_review(m));
  mw_errands_tend(m);
  MW_EACH_AWAKE(p, m) mw_bounds_update(m, p);
  mw_sched_pause(m->sched, m->pauses > 0);
  if (m->now >= m->held_until) m->held_until = 0;
  due = fmin(due, m->held_until > 0 ? m->held_until : mw_sched_plan(m->sched));
  if (m->dockets.is_in_use) due = fmin(due, mw_dockets_plan(m));
  due = fmin(due, mw_pattern_announce_census(m));
  mw_rounds_wake_dealers(m);
  mw_supervisor_judge_crowding(m);
  MW_EACH_AWAKE(p, m) due = fmin(due, flush(m, p));
  mw_checkpoint_flush(m);
  due = fmin(due, mw_listener_flush(m));
  due = fmin(due, mw_shortage_tend(m));
  due = fmin(due, mw_rounds_end_turn(m));
  tidy(m);
  double rest = mw_rounds_rest(m);
  m->duty.rest_until = rest > 0 ? mw_clock() + rest : 0;
  return due;
}

static double turn(mw_duty *duty) { return mw_master_turn(MW_OWNER(duty, mw_master, duty)); }

static void watch(mw_duty *duty, mw_buf *fds) {
  mw_master *m = MW_OWNER(duty, mw_master, duty);
  const mw_supervisor *s = &m->supervisor;
  if (s->nursery.transport) mw_watch(fds, s->nursery.transport->read_fd);
  mw_listener_watch(m, fds);
  mw_steward_watch(m, fds);
  mw_errands_watch(m, fds);
  mw_aides_watch(m, fds);
  mw_outlet_watch(&m->output, fds);
  mw_outlet_watch(&m->errors, fds);
  MW_EACH(p, &s->local.peers, mw_peer, in_crew) mw_child_watch(&p->child, fds);
}

static void destroy(mw_master *m) {
  mw_sched_free(m->sched);
  mw_bound_free_all(&m->bounds);
  mw_buf_free(&m->misses);
  mw_slab_free(&m->calls);
  mw_library_free(&m->library);
  mw_duty_destroy(&m->duty);
  free(m);
}

void mw_master_unlock(mw_master *m) {
  tidy(m);
  bool last = m->users == 0;
  mw_duty_hand_over(&m->duty);
  if (last) destroy(m);
}

static void close_at_exit(void) { mw_master_close_all(NULL); }

static void register_exit(void) { atexit(close_at_exit); }

mw_master *mw_master_open(const mw_settings *settings) {
  mw_master *m = mw_calloc(1, sizeof *m);
  if (!m && settings->journal) mw_journal_close(settings->journal);
  if (!m) return NULL;
  m->tallied_at = mw_clock();
  mw_fill_standard_descriptors();
  if (!settings->is_inline) mw_make_room_for_descriptors(0);
  m->output.fd = STDOUT_FILENO;
  m->errors.fd = STDERR_FILENO;
  m->duty.turn = turn;
  m->duty.watch = watch;
  m->duty.transport = &m->supervisor.nursery.transport;
  m->duty.nap = SEND_EVERY;
  mw_duty_init(&m->duty);
  mw_expect_large_blocks();
  m->settings = *settings;
  mw_blob_retain(settings->init);
  mw_blob_retain(settings->benchmark);
  if (settings->is_inline) m->settings.policy.lost_after = INFINITY;
  if (mw_history_retain(settings->history)) mw_history_begin(settings->history);
  m->users = 1;
  m->pid = getpid();
  m->news_bell = MW_NO_BELL;
  mw_slab_init(&m->calls, sizeof(mw_call) + trailer_size(1, settings->journal, settings->history));
  mw_list_init(&m->peers);
  mw_list_init(&m->aides);
  mw_library_init(&m->library);
  mw_dockets_init(&m->dockets);
  mw_list_init(&m->open_link);
  m->sched =
      mw_sched_new(m->settings.policy, settings->journal ? &CHECKPOINTED_ACTIONS : &ACTIONS, m);
  mw_list_init(&m->supervisor.crews);
  mw_list_init(&m->supervisor.awake);
  mw_list_add(&m->supervisor.awake, &m->supervisor.local.in_awake);
  mw_supervisor_add_crew(m, &m->supervisor.local, settings->room);
  m->supervisor.nursery.wants_socket = settings->wants_socket;
  char **command = m->supervisor.nursery.command = mw_split_words(settings->command);
  if (!m->sched || !command || !(settings->is_inline || mw_duty_start(&m->duty))) {
    int error = errno;
    mw_master_close(m);
    mw_master_release(m);
    errno = error;
    return NULL;
  }
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, register_exit);
  pthread_mutex_lock(&open_lock);
  mw_list_add(&open_masters, &m->open_link);
  pthread_mutex_unlock(&open_lock);
  return m;
}

static uint64_t shut_down(mw_master *m) {
  uint64_t open = m->sched ? mw_sched_counts(m->sched)->open : 0;
  if (m->sched) mw_tally_presence(m, mw_clock());
  m->closed = true;
  if (open > 0) mw_master_abandon(m, MW_CANCELLED, "its pool was closed");
  mw_supervisor_end_all(m);
  mw_dockets_close(m);
  mw_pattern_tell_misses(m);
  mw_aides_close(m);
  mw_outlet_finish(&m->output);
  mw_outlet_finish(&m->errors);
  mw_checkpoint_close(m);
  if (m->settings.history) mw_history_end(m->settings.history);
  mw_history_release(m->settings.history);
  m->settings.history = NULL;
  mw_groups_free(m);
  mw_buf_free(&m->sites);
  mw_blob_release(m->settings.init);
  mw_blob_release(m->settings.benchmark);
  mw_blob_release(m->context);
  mw_map_free(&m->peer_by_id);
  mw_map_free(&m->peer_by_session);
  mw_buf_free(&m->scratch);
  mw_bell_close(&m->news_bell);
  return open;
}

/* A forked child has no engine thread, and the workers are not its to end. */
static bool is_foreign(const mw_master *m) { return m->pid != getpid(); }

uint64_t mw_master_close(mw_master *m) {
  if (is_foreign(m)) return 0;
  mw_brood_end(m);
  pthread_mutex_lock(&open_lock);
  mw_list_remove(&m->open_link);
  pthread_mutex_unlock(&open_lock);
  mw_duty_stop(&m->duty);
  mw_duty_lock(&m->duty);
  uint64_t cancelled = m->closed ? 0 : shut_down(m);
  mw_duty_unlock(&m->duty);
  return cancelled;
}

static mw_master *take_open(const void *keeper) {
  mw_master *found = NULL;
  pthread_mutex_lock(&open_lock);
  MW_EACH(m, &open_masters, mw_master, open_link) {
    if (!is_foreign(m) && (!keeper || m->settings.keeper == keeper)) found = m;
  }
  if (found) mw_list_remove(&found->open_link);
  pthread_mutex_unlock(&open_lock);
  return found;
}

void mw_master_close_all(const void *keeper) {
  unsigned long long cancelled = 0;
  for (mw_master *m; (m = take_open(keeper));) {
    cancelled += mw_master_close(m);
    if (keeper) mw_master_release(m);
  }
  if (cancelled > 0)
    mw_say("cancelled %llu unfinished task%s at exit", cancelled, cancelled == 1 ? "" : "s");
}

void mw_master_release(mw_master *m) {
  if (is_foreign(m)) return;
  mw_duty_lock(&m->duty);
  mw_buf_free(&m->news);
  m->users--;
  mw_master_unlock(m);
}

bool mw_master_set_context(mw_master *m, const char *path, const char *cpath, mw_blob *context) {
  mw_duty_lock(&m->duty);
  bool stored = !m->closed && mw_nursery_set_paths(&m->supervisor.nursery, path, cpath);
  if (stored) {
    mw_blob_assign(&m->context, context);
    MW_EACH(p, &m->peers, mw_peer, link) mw_send_control(p, "context", context, NULL);
  }
  mw_master_unlock(m);
  return stored;
}

void mw_master_hold(mw_master *m) {
  mw_duty_lock(&m->duty);
  m->held_until = INFINITY;
  mw_duty_unlock(&m->duty);
}

void mw_master_pause(mw_master *m, int change) {
  mw_duty_lock(&m->duty);
  m->pauses += change;
  mw_sched_pause(m->sched, m->pauses > 0);
  mw_master_unlock(m);
}

bool mw_master_folder(mw_master *m, char folder[MW_FOLDER_MAX]) {
  mw_duty_lock(&m->duty);
  bool exists = !m->closed && mw_nursery_make_folder(&m->supervisor.nursery);
  memcpy(folder, m->supervisor.nursery.folder, MW_FOLDER_MAX);
  mw_duty_unlock(&m->duty);
  return exists;
}
