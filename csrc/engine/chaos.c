#include "engine/chaos.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/memory.h"
#include "engine/aide.h"
#include "engine/inside.h"

/* A task's time runs on while it is stopped. */
static const double SAFE_TIMEOUT = 10;

typedef struct {
  mw_mishap planned;
  enum { AHEAD, UNDER_WAY, OVER } stage;
  mw_worker_id victim;
  long pid;
  double until;
} fault;

typedef struct {
  mw_aide aide;
  int diary;
  unsigned pool, bursts;
  bool was_idle;
  size_t count;
  fault faults[]; /* the first is used again for each burst */
} chaos;

#define EACH_FAULT(name, self)                                                                     \
  for (fault *name = (self)->faults; name < (self)->faults + (self)->count; name++)

static uint64_t settled(const mw_master *m) {
  const mw_counts *counts = mw_sched_counts(m->sched);
  return counts->done + counts->failed;
}

/* A remote worker can only be ended. */
static bool can_suffer(const mw_master *m, const mw_peer *p, const fault *f,
                       mw_worker_state wanted) {
  bool is_in_reach = is_remote(p) ? f->planned.kind == MW_KILL : mw_child_exists(&p->child);
  const mw_job *job = mw_sched_current(m->sched, p->id);
  double timeout = job ? options_of(call_of(job))->timeout : 0;
  bool could_time_out = timeout > 0 && timeout < SAFE_TIMEOUT && f->planned.kind != MW_KILL;
  return is_in_reach && !could_time_out && !p->ending &&
         mw_sched_worker_state(m->sched, p->id) == wanted;
}

static mw_peer *pick_among(const mw_master *m, const fault *f, mw_worker_state state) {
  uint64_t count = 0;
  MW_EACH(p, &m->peers, mw_peer, link) count += can_suffer(m, p, f, state);
  uint64_t place = count > 0 ? f->planned.pick % count : 0;
  MW_EACH(p, &m->peers, mw_peer, link) {
    if (can_suffer(m, p, f, state) && place-- == 0) return p;
  }
  return NULL;
}

/* One that is about to be given work has certainly not finished it. */
static mw_peer *pick_victim(const mw_master *m, const fault *f) {
  mw_peer *p = mw_sched_counts(m->sched)->queued > 0 ? pick_among(m, f, MW_IDLE) : NULL;
  return p ? p : pick_among(m, f, MW_BUSY);
}

static void begin(chaos *self, mw_master *m, fault *f) {
  if (mw_sched_counts(m->sched)->open == 0) return; /* the script may be opening its next pool */
  if (f->planned.kind == MW_KILL_MASTER) {
    mw_outlet_say(&m->errors, "chaos: killing the master");
    dprintf(self->diary, "master %u\n", self->pool);
    kill(m->pid, SIGKILL);
  }
  const mw_peer *p = pick_victim(m, f);
  if (!p) return;
  *f = (fault){f->planned, UNDER_WAY, p->id, p->pid, m->now + f->planned.seconds};
  if (!is_remote(p)) kill(p->child.process.pid, SIGSTOP);
  if (f->planned.kind == MW_FREEZE) mw_outlet_say(&m->errors, "chaos: freezing worker %u", p->id);
  if (f->planned.kind != MW_KILL)
    dprintf(self->diary, "%s\n", f->planned.kind == MW_FREEZE ? "freeze" : "delay");
}

static bool is_held_longer(chaos *self, const fault *f) {
  EACH_FAULT(other, self) {
    if (other->stage == UNDER_WAY && other->victim == f->victim && other->pid == f->pid)
      return true;
  }
  return false;
}

static void end(chaos *self, mw_master *m, fault *f) {
  mw_peer *p = find_peer(m, f->victim);
  f->stage = OVER;
  if (!p || p->pid != f->pid || (!is_remote(p) && !mw_child_exists(&p->child))) return;
  if (f->planned.kind != MW_KILL) {
    if (!is_held_longer(self, f)) kill(p->child.process.pid, SIGCONT);
    return;
  }
  mw_outlet_say(&m->errors, "chaos: killing worker %u", p->id);
  dprintf(self->diary, "kill\n");
  if (is_remote(p))
    mw_supervisor_kill(m, p, RELOAD);
  else
    kill(p->child.process.pid, SIGKILL);
}

static bool is_killing(chaos *self) {
  EACH_FAULT(f, self) {
    if (f->stage == UNDER_WAY && f->planned.kind == MW_KILL) return true;
  }
  return false;
}

static double tend(mw_aide *aide, mw_master *m) {
  chaos *self = MW_OWNER(aide, chaos, aide);
  bool is_idle = mw_sched_counts(m->sched)->open == 0;
  if (self->was_idle && !is_idle && self->bursts > 0 && self->faults[0].stage == OVER) {
    self->faults[0].stage = AHEAD;
    self->faults[0].planned.pick = self->bursts--;
  }
  self->was_idle = is_idle;
  double due = INFINITY;
  EACH_FAULT(f, self) {
    bool must_wait = f->planned.kind == MW_KILL && is_killing(self);
    if (f->stage == AHEAD && settled(m) >= f->planned.after && !must_wait) begin(self, m, f);
    if (f->stage == UNDER_WAY && m->now >= f->until) end(self, m, f);
    if (f->stage == UNDER_WAY) due = fmin(due, f->until);
  }
  return due;
}

static void close_chaos(mw_aide *aide, mw_master *m) {
  chaos *self = MW_OWNER(aide, chaos, aide);
  dprintf(self->diary, "settled %u %llu\n", self->pool, (unsigned long long)settled(m));
  mw_close(&self->diary);
  free(self);
}

int mw_chaos_open(mw_master *m, const mw_chaos *plan) {
  static const mw_aide_kind KIND = {.tend = tend, .close = close_chaos};
  chaos *self = mw_calloc(1, sizeof *self + (plan->count + 1) * sizeof(fault));
  if (!self) return ENOMEM;
  self->diary = open(plan->diary, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
  if (self->diary < 0) {
    free(self);
    return errno;
  }
  self->pool = plan->pool;
  self->bursts = plan->bursts;
  self->was_idle = true;
  self->count = plan->count + 1;
  self->faults[0] = (fault){.planned = {.kind = MW_DELAY, .seconds = plan->delay}, .stage = OVER};
  for (size_t i = 0; i < plan->count; i++) self->faults[i + 1].planned = plan->mishaps[i];
  mw_duty_lock(&m->duty);
  m->output.fd = STDERR_FILENO;
  mw_aide_add(m, &self->aide, &KIND);
  mw_duty_unlock(&m->duty);
  return 0;
}
