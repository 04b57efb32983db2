#include "stage.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "engine/clerks.h"
#include "engine/request.h"
#include "fuzz.h"
#include "os/machine.h"
#include "wire.h"

enum { FIRST_PID = 1 << 30 }; /* no system has one so high */

cast stage;
static mw_transport *doors[MOST_STATIONS];
static uint64_t last_session;

/* Small numbers are ones that an input can guess. */
WRAP(mw_new_session);
uint64_t wrap_mw_new_session(void) { return ++last_session; }

/* Under AddressSanitizer this would take most of a run's time. */
WRAP(mw_expect_large_blocks);
void wrap_mw_expect_large_blocks(void) {}

WRAP(mw_duty_start);
bool wrap_mw_duty_start(mw_duty *duty) { return duty != NULL; }

WRAP(mw_poll);
int wrap_mw_poll(struct pollfd *fds, size_t count, double seconds) {
  int ready = count > 0 ? real_mw_poll(fds, count, 0) : 0;
  CHECK(ready != 0 || seconds < INFINITY);
  if (ready == 0 && seconds > 0) fake_time += seconds + 1e-6;
  return ready;
}

WRAP(mw_nursery_listen);
int wrap_mw_nursery_listen(mw_nursery *n) {
  if (!n->transport) n->transport = mw_inline_listen();
  return 0;
}

WRAP(mw_nursery_start);
int wrap_mw_nursery_start(const mw_nursery *n, mw_child *child, uint64_t session, size_t newborn) {
  (void)newborn;
  for (int i = 0; i < MOST_WORKERS; i++) {
    if (stage.workers[i].is_unreaped) continue;
    stage.workers[i] =
        (worker){mw_agent_inline(mw_inline_dial(n->transport), session), true, false};
    child->process.pid = FIRST_PID + i;
    return 0;
  }
  return EAGAIN;
}

void kill_worker(worker *w) {
  mw_agent_free(w->agent);
  w->agent = NULL;
}

static worker *worker_of(pid_t pid) {
  CHECK(pid >= FIRST_PID && pid < FIRST_PID + MOST_WORKERS);
  return &stage.workers[pid - FIRST_PID];
}

WRAP(mw_kill_tree);
void wrap_mw_kill_tree(pid_t leader) { kill_worker(worker_of(leader)); }

WRAP(mw_process_ended);
bool wrap_mw_process_ended(const mw_process *process) { return !worker_of(process->pid)->agent; }

WRAP(mw_process_reap);
bool wrap_mw_process_reap(mw_process *process, char *how, size_t size) {
  worker_of(process->pid)->is_unreaped = false;
  *process = MW_NO_PROCESS;
  snprintf(how, size, "died");
  return false;
}

/* A chore is done at once, and finds the same in every file. */
WRAP(mw_clerks_give);
void wrap_mw_clerks_give(mw_clerks *c, mw_chore *chore) {
  chore->run(chore, &c->stop);
  mw_list_add(&c->done, &chore->link);
}

static void grant(mw_buf *out) {
  static const uint8_t file[8 << 10] = {MW_GRANTED};
  mw_put(out, file, sizeof file);
  reach("request");
}

WRAP(mw_answer_module);
void wrap_mw_answer_module(mw_buf *out, mw_library *library, const char *path, mw_reader *in) {
  (void)library, (void)path, (void)in;
  grant(out);
}

WRAP(mw_answer_manifest);
void wrap_mw_answer_manifest(mw_buf *out, const char *path, const atomic_bool *stop) {
  (void)path, (void)stop;
  grant(out);
}

WRAP(mw_answer_read);
void wrap_mw_answer_read(mw_buf *out, const char *root, mw_reader *in) {
  (void)root, (void)in;
  grant(out);
}

WRAP(mw_answer_write);
void wrap_mw_answer_write(mw_buf *out, mw_shipment *shipment, const char *path, char entry,
                          mw_reader *in) {
  (void)shipment, (void)path, (void)entry, (void)in;
  grant(out);
}

WRAP(mw_measure_flops);
double wrap_mw_measure_flops(void) { return 1e9; }

WRAP(mw_cpu_share);
double wrap_mw_cpu_share(unsigned slots) { return slots > 0; }

WRAP(mw_load);
double wrap_mw_load(void) { return 1; }

WRAP(mw_memory_free);
uint64_t wrap_mw_memory_free(void) { return 1 << 30; }

WRAP(mw_make_room_for_descriptors);
bool wrap_mw_make_room_for_descriptors(size_t count) { return count < SIZE_MAX; }

/* An address is a door's number. */
static mw_transport *open_door(const char *address, bool listens) {
  unsigned door = (unsigned)(*address - '0');
  errno = ECONNREFUSED;
  if (door >= MOST_STATIONS) return NULL;
  if (listens) return doors[door] = mw_inline_listen();
  return doors[door] ? mw_inline_dial(doors[door]) : NULL;
}

#define WORDS(text)                                                                                \
  { (const uint8_t *)(text), sizeof(text) }

static void open_station(unsigned number) {
  static mw_station_settings all[MOST_STATIONS] = {
      {.addresses = WORDS("0\0master"),
       .site = "far",
       .management = {"1", "1", WORDS("1\0manager"), "", .cache = 1 << 20}},
      {.addresses = WORDS("1\0manager"), .site = "", .management = {.listen = ""}}};
  mw_station_settings *settings = &all[number];
  settings->name = "";
  settings->job = "job";
  settings->slots = settings->cores = 1;
  settings->linger = 30;
  mw_station *s = &stage.stations[number];
  *s = (mw_station){.settings = settings, .now = fake_time, .expires_at = INFINITY};
  s->output.fd = s->errors.fd = -1;
  s->nursery.command = mw_split_words((mw_slice)WORDS("lua"));
  mw_list_init(&s->berths);
  CHECK(mw_connection_open(s) && mw_manager_open(s));
}

static bool begins_plainly(mw_slice results) { return results.size > 0; }

static mw_slice text_in(mw_slice message, unsigned position) {
  return position == MW_THROWN_MESSAGE ? message : mw_text("");
}

void open_stage(unsigned local_workers, unsigned stations, bool has_checkpoint) {
  static atomic_bool is_cancelled;
  is_cancelled = false;
  last_session = 0;
  open_address = open_door;
  mw_blob *empty = mw_blob_new(mw_text(""), MW_NO_NEEDS);
  mw_settings settings = {.policy = {.lost_after = 5},
                          .largest_value = 1 << 20,
                          .most_transfers = 1,
                          .room = {4, 1 << 30},
                          .command = WORDS("lua"),
                          .benchmark = empty,
                          .begins_plainly = begins_plainly,
                          .text_in = text_in,
                          .is_cancelled = &is_cancelled};
  const char *problem;
  if (has_checkpoint)
    settings.journal = mw_journal_open(scratch_path("checkpoint"), MW_STORE_POOL, true, &problem);
  stage = (cast){.master = mw_master_open(&settings), .station_count = stations};
  stage.master->output.fd = STDERR_FILENO;
  CHECK(mw_master_set_context(stage.master, "", "", empty));
  mw_blob_release(empty);
  mw_listening listening_as = {.is_public = true, .run = has_checkpoint};
  if (stations > 0) CHECK(mw_master_listen(stage.master, "0", &(mw_secret){0}, &listening_as) == 0);
  for (unsigned i = 0; i < stations; i++) open_station(i);
  mw_master_resize(stage.master, local_workers, local_workers);
}

/* As in mw_station_serve, which would not return. */
static void turn_station(mw_station *s) {
  s->now = fake_time;
  mw_berths_receive(s);
  mw_connection_receive(s);
  if (s->manager) mw_manager_receive(s);
  mw_connection_keep(s);
  mw_berths_tend(s);
  if (s->manager) mw_manager_flush(s);
  mw_connection_flush(s);
}

void turn_stage(void) {
  mw_master *m = stage.master;
  mw_duty_lock(&m->duty);
  mw_master_turn(m);
  const char *broken = mw_sched_check(m->sched);
  if (broken) fail(__FILE__, __LINE__, broken);
  mw_duty_unlock(&m->duty);
  for (mw_news news; mw_master_news(m, &news);)
    if (news.type == MW_NEWS_ENROL) mw_master_enrol(m, (mw_worker_id)news.subject, NULL);
  for (unsigned i = 0; i < stage.station_count; i++) turn_station(&stage.stations[i]);
}

void close_stage(void) {
  mw_master_close(stage.master);
  for (unsigned i = 0; i < stage.station_count; i++) {
    mw_station *s = &stage.stations[i];
    mw_connection_close(s);
    mw_manager_close(s);
    mw_nursery_free(&s->nursery);
    mw_map_free(&s->berth_by_session);
    mw_buf_free(&s->fds);
  }
  memset(doors, 0, sizeof doors);
  for (int i = 0; i < MOST_WORKERS; i++) CHECK(!stage.workers[i].is_unreaped);
}
