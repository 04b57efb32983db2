/* The master's side of inquiries: taking them in, obeying, and sending the answers. */
#include <math.h>
#include <stdlib.h>

#include "base/json.h"
#include "base/memory.h"
#include "engine/aide.h"
#include "engine/inquiry.h"
#include "engine/origins.h"
#include "engine/portrait.h"
#include "engine/remote.h"
#include "os/hatch.h"

/* A turn does not know which descriptor has caused it, so busy ones look at the hatch seldom. */
static const double LOOK_EVERY = 0.02;
/* For an owner that may be computing; and for a caller to say and take all. */
static const double OWNERS_TIME = 0.3, CALLERS_TIME = 30;
enum { LONGEST_INQUIRY = 1 << 20 };

typedef struct {
  mw_list link;
  int fd;           /* or -1, and: */
  uint64_t session; /* of its link */
  enum { ASKING, AWAITING_OWNER, BEING_ANSWERED, GONE } stage;
  double until;
  mw_buf bytes;
} caller;

struct mw_inquiries {
  mw_aide aide;
  int hatch;
  double look_at;
  bool is_watched, has_asked_owner;
  mw_list callers;
  mw_buf identity;
  mw_obituaries obituaries;
};

static caller *add_caller(mw_master *m, int fd, uint64_t session) {
  caller *c = mw_malloc(sizeof *c);
  if (!c) return NULL;
  *c = (caller){.fd = fd, .session = session, .until = m->now + CALLERS_TIME};
  mw_list_add(&m->inquiries->callers, &c->link);
  return c;
}

static void drop_caller(caller *c) {
  mw_close(&c->fd);
  mw_buf_free(&c->bytes);
  mw_list_remove(&c->link);
  free(c);
}

static mw_buf *begin_answer(const mw_master *m, caller *c) {
  mw_buf_reset(&c->bytes);
  mw_json_begin(&c->bytes);
  mw_json_count(&c->bytes, "pid", (uint64_t)m->pid);
  mw_json_text(&c->bytes, "host", mw_text(mw_host_name()));
  mw_json_members(&c->bytes, mw_buf_slice(&m->inquiries->identity));
  return &c->bytes;
}

static void send_answer(mw_master *m, caller *c) {
  mw_put_byte(&c->bytes, '}');
  c->until = m->now + CALLERS_TIME;
  mw_remote *r = m->listener ? find_remote(m->listener, c->session) : NULL;
  if (r && !c->bytes.failed) {
    mw_uplink_put(&r->wire.out, MW_INQUIRY, mw_buf_slice(&c->bytes));
    mw_rounds_wake(m, &r->crew);
  }
  bool goes_on = c->fd >= 0 && !c->bytes.failed && mw_hatch_write(c->fd, &c->bytes);
  c->stage = goes_on ? BEING_ANSWERED : GONE;
}

static void send_status(mw_master *m, caller *c, mw_slice members, mw_slice waiting) {
  mw_buf *out = begin_answer(m, c);
  mw_json_text(out, "state", mw_text(*m->settings.is_cancelled ? "cancelled" : "running"));
  mw_json_members(out, members);
  mw_portray(m, out);
  mw_portray_waiting(m, out, waiting);
  mw_portray_failures(&m->inquiries->obituaries, m->now, out);
  send_answer(m, c);
}

typedef struct {
  mw_slice name;
  mw_buf calls;
} search;

/* One that has no name goes by its line, with or without the folders. */
static bool is_called(const mw_call *call, mw_slice name) {
  if (*options_of(call)->name) return mw_slice_equals(mw_text(options_of(call)->name), name);
  const char *origin = mw_origin_text(call->site), *slash = strrchr(origin, '/');
  return mw_slice_equals(mw_text(origin), name) ||
         (slash && mw_slice_equals(mw_text(slash + 1), name));
}

static void find_named(void *context, mw_tasks tasks, mw_standing standing) {
  search *s = context;
  mw_call *call = call_of(tasks.job);
  (void)standing;
  if (!is_called(call, s->name)) return;
  mw_put(&s->calls, &call, sizeof(mw_call *));
  call->users += !s->calls.failed;
}

static void cancel_named(mw_master *m, mw_slice name) {
  search s = {.name = name};
  if (name.size > 0) mw_sched_survey(m->sched, find_named, &s);
  m->reason = "it was cancelled by `mw cancel`";
  for (size_t i = 0; i < s.calls.size / sizeof(mw_call *); i++) {
    mw_call *call = ((mw_call **)(void *)s.calls.data)[i];
    mw_sched_cancel(m->sched, &call->job, MW_CANCELLED);
    mw_call_drop(call);
  }
  m->reason = NULL;
  mw_buf_free(&s.calls);
}

static void cancel_all(mw_master *m) {
  if (!atomic_exchange(m->settings.is_cancelled, true))
    mw_outlet_say(&m->errors, "`mw cancel` has cancelled this run");
  mw_master_heed_cancel(m);
}

static void obey(mw_master *m, caller *c, mw_slice inquiry) {
  mw_reader in = mw_read(inquiry);
  unsigned verb = mw_get_byte(&in);
  uint64_t before = mw_sched_counts(m->sched)->cancelled;
  if (verb == 'S') {
    c->stage = AWAITING_OWNER;
    c->until = m->now + OWNERS_TIME;
    if (!m->inquiries->has_asked_owner) mw_master_announce(m, (mw_news){.type = MW_NEWS_ASKED});
    m->inquiries->has_asked_owner = true;
    return;
  }
  if ((verb == 'C' || verb == 'T') && m->log)
    mw_log_cancel(m->log, (mw_slice){in.at, mw_left(&in)});
  if (verb == 'C') cancel_all(m);
  if (verb == 'T') cancel_named(m, mw_get_rest(&in));
  mw_buf *out = begin_answer(m, c);
  if (verb == 'C' || verb == 'T')
    mw_json_count(out, "cancelled", mw_sched_counts(m->sched)->cancelled - before);
  send_answer(m, c);
}

void mw_inquiries_take(mw_master *m, const mw_remote *from, mw_slice inquiry) {
  caller *c = m->inquiries ? add_caller(m, -1, from->wire.session) : NULL;
  if (c) obey(m, c, inquiry);
}

/* One that has given up waiting, as for a master that was stopped, is not obeyed. */
static void hear(mw_master *m, caller *c) {
  bool has_asked = !mw_hatch_read(c->fd, &c->bytes);
  bool has_hung_up = mw_poll(&(struct pollfd){c->fd, 0, 0}, 1, 0) > 0;
  if (has_hung_up || c->bytes.failed || c->bytes.size > LONGEST_INQUIRY)
    c->stage = GONE;
  else if (has_asked)
    obey(m, c, mw_buf_slice(&c->bytes));
}

static void tend_caller(mw_master *m, caller *c) {
  if (c->stage == ASKING) hear(m, c);
  if (c->stage == AWAITING_OWNER && m->now >= c->until) send_status(m, c, mw_text(""), mw_text(""));
  if (m->now >= c->until || (c->stage == BEING_ANSWERED && !mw_hatch_write(c->fd, &c->bytes)))
    c->stage = GONE;
}

static double tend(mw_aide *aide, mw_master *m) {
  mw_inquiries *self = MW_OWNER(aide, mw_inquiries, aide);
  self->is_watched = m->now >= self->look_at;
  if (self->is_watched && self->hatch >= 0) {
    self->look_at = m->now + LOOK_EVERY;
    int fd;
    while ((fd = mw_hatch_accept(self->hatch)) >= 0 && add_caller(m, fd, 0)) continue;
    mw_close(&fd);
  }
  double due = self->is_watched ? INFINITY : self->look_at;
  MW_EACH(c, &self->callers, caller, link) {
    tend_caller(m, c);
    if (c->stage == GONE)
      drop_caller(c);
    else
      due = fmin(due, c->until);
  }
  return due;
}

static void watch(const mw_aide *aide, mw_buf *fds) {
  const mw_inquiries *self = MW_OWNER(aide, mw_inquiries, aide);
  if (self->is_watched) mw_watch(fds, self->hatch);
  MW_EACH(c, &self->callers, caller, link) {
    struct pollfd wanted = {c->fd, c->stage == ASKING ? POLLIN : POLLOUT, 0};
    if (c->stage == ASKING || c->stage == BEING_ANSWERED) mw_put(fds, &wanted, sizeof wanted);
  }
}

static void close_inquiries(mw_aide *aide, mw_master *m) {
  mw_inquiries *self = MW_OWNER(aide, mw_inquiries, aide);
  MW_EACH(c, &self->callers, caller, link) drop_caller(c);
  mw_close(&self->hatch);
  mw_buf_free(&self->identity);
  mw_obituaries_free(&self->obituaries);
  free(self);
  m->inquiries = NULL;
}

void mw_inquiries_open(mw_master *m, mw_slice identity) {
  static const mw_aide_kind KIND = {tend, watch, close_inquiries};
  mw_duty_lock(&m->duty);
  if (!m->inquiries && !m->closed && (m->inquiries = mw_calloc(1, sizeof *m->inquiries))) {
    m->inquiries->hatch = mw_hatch_open();
    mw_list_init(&m->inquiries->callers);
    mw_aide_add(m, &m->inquiries->aide, &KIND);
  }
  if (m->inquiries) {
    mw_buf_reset(&m->inquiries->identity);
    mw_put(&m->inquiries->identity, identity.data, identity.size);
  }
  mw_master_unlock(m);
}

void mw_inquiries_answer(mw_master *m, mw_slice members, mw_slice waiting) {
  mw_duty_lock(&m->duty);
  if (m->inquiries) {
    m->inquiries->has_asked_owner = false;
    MW_EACH(c, &m->inquiries->callers, caller, link) {
      if (c->stage == AWAITING_OWNER) send_status(m, c, members, waiting);
    }
  }
  mw_master_unlock(m);
}

void mw_inquiries_note_failure(mw_master *m, mw_tasks tasks, const mw_failure *record) {
  mw_obituaries_add(&m->inquiries->obituaries, m, tasks, record);
}
