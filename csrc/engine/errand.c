/* Seeing to the requests of running tasks: checking each against its task's permit, letting only a
 * few files travel at once, and passing it to a clerk or to the station that has the file.
 *
 * A station posts its answer straight to the worker, so the master learns that it has come only
 * from the worker's next request, or from the end of its task. */
#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "engine/clerks.h"
#include "engine/remote.h"
#include "engine/request.h"

typedef enum { IDLE, QUEUED, AT_CLERK, AT_STATION, AT_SHELF } errand_state;

/* One worker's, from a task's first request to the end of that task. */
struct mw_errand {
  mw_chore chore;
  mw_list link;  /* among all, in the order of their requests */
  mw_peer *peer; /* NULL once it is only to be cleared away */
  errand_state state;
  bool has_turn; /* it counts among the transfers under way */
  bool goes_on;
  uint32_t ticket; /* of its task */
  uint64_t serial; /* of the request that a station has */
  uint32_t host;   /* that has the file or the answer */

  /* The clerk's, while it has the chore. */
  mw_verb verb; /* 0 to drop the shipment */
  char kind;    /* of the permit's entry */
  mw_buf path, fields, answer;
  bool wants_key;
  mw_shelf_key key; /* of the answer */
  mw_shipment shipment;
  mw_library *library; /* NULL if the master does not listen */
};

struct mw_office {
  mw_clerks clerks;
  mw_list errands;
  unsigned transfers;
  uint64_t last_serial;
};

static void run(mw_chore *chore, const atomic_bool *stop) {
  mw_errand *e = MW_OWNER(chore, mw_errand, chore);
  const char *path = (const char *)e->path.data;
  mw_reader in = mw_read(mw_buf_slice(&e->fields));
  switch (*stop ? 0 : (unsigned)e->verb) {
  case MW_ASK_MODULE: mw_answer_module(&e->answer, e->library, path, &in); break;
  case MW_ASK_MANIFEST: mw_answer_manifest(&e->answer, path, stop); break;
  case MW_ASK_READ: mw_answer_read(&e->answer, path, &in); break;
  case MW_ASK_WRITE: mw_answer_write(&e->answer, &e->shipment, path, e->kind, &in); break;
  case MW_ASK_COMMIT: mw_answer_commit(&e->answer, &e->shipment); break;
  default: mw_shipment_drop(&e->shipment);
  }
  if (e->wants_key) e->key = mw_shelf_key_of(mw_buf_slice(&e->answer));
}

static void end_turn(mw_office *o, mw_errand *e) {
  o->transfers -= e->has_turn;
  e->has_turn = false;
}

static void give_to_clerk(mw_office *o, mw_errand *e) {
  e->state = AT_CLERK;
  mw_clerks_give(&o->clerks, &e->chore);
}

static void destroy(mw_errand *e) {
  mw_list_remove(&e->link);
  mw_shipment_drop(&e->shipment);
  mw_buf_free(&e->path);
  mw_buf_free(&e->fields);
  mw_buf_free(&e->answer);
  free(e);
}

static void clear_away(mw_office *o, mw_errand *e) {
  e->verb = 0;
  if (e->shipment.stagings.size > 0)
    give_to_clerk(o, e);
  else
    destroy(e);
}

void mw_errand_end(mw_master *m, mw_peer *p) {
  mw_errand *e = p->errand;
  if (!e) return;
  p->errand = NULL;
  e->peer = NULL;
  end_turn(m->office, e);
  if (e->state != AT_CLERK) clear_away(m->office, e);
}

static size_t begin_response(mw_peer *p) {
  size_t mark = mw_message_begin(&p->wire.out, MW_RESPONSE);
  mw_put_varint(&p->wire.out, p->requests);
  return mark;
}

static void send_answer(mw_peer *p, mw_slice answer) {
  size_t mark = begin_response(p);
  mw_put(&p->wire.out, answer.data, answer.size);
  mw_message_end(&p->wire.out, mark);
}

static void answer_with(mw_peer *p, mw_answer answer, const char *text) {
  size_t mark = begin_response(p);
  mw_answer_with(&p->wire.out, answer, text);
  mw_message_end(&p->wire.out, mark);
}

static void finish(mw_office *o, mw_errand *e, mw_slice answer) {
  bool is_granted = answer.size > 0 && answer.data[0] == MW_GRANTED;
  if (answer.size > 0)
    send_answer(e->peer, answer);
  else
    answer_with(e->peer, MW_DENIED, MW_SHORTAGE);
  e->state = IDLE;
  if (is_granted && e->goes_on) return;
  end_turn(o, e);
  mw_buf_free(&e->fields);
  mw_buf_free(&e->answer);
}

static void fail_as_lost(mw_office *o, mw_errand *e) {
  mw_buf_reset(&e->answer);
  mw_answer_with(&e->answer, MW_MISSING, "the host that had it is lost");
  finish(o, e, mw_buf_slice(&e->answer));
}

/* NULL if it has left or is lost. */
static mw_crew *find_host(const mw_master *m, uint32_t id) {
  MW_EACH(crew, &m->supervisor.crews, mw_crew, link) {
    if (crew->host.id != id) continue;
    return !crew->remote || m->now < crew->remote->heard_at + m->settings.policy.lost_after ? crew
                                                                                            : NULL;
  }
  return NULL;
}

static bool set_path(mw_errand *e, const char *path) {
  mw_buf_reset(&e->path);
  mw_put(&e->path, path, strlen(path) + 1);
  return !e->path.failed;
}

/* Begins a message that has a station answer the worker. */
static size_t delegate(mw_master *m, mw_errand *e, mw_remote *station, mw_uplink_message type) {
  mw_buf *out = &station->wire.out;
  size_t mark = mw_uplink_begin(out, type);
  mw_buf_reset(&m->scratch);
  mw_site_put_address(&m->scratch, e->peer);
  mw_put_varint(out, e->serial = ++m->office->last_serial);
  mw_put_slice(out, mw_buf_slice(&m->scratch));
  mw_put_varint(out, e->peer->requests);
  out->failed |= m->scratch.failed;
  mw_rounds_wake(m, &station->crew);
  e->state = type == MW_READ ? AT_STATION : AT_SHELF;
  if (!e->goes_on) end_turn(m->office, e);
  return mark;
}

static bool is_delegated(const mw_errand *e) { return e->state >= AT_STATION; }

/* The answer is kept meanwhile, in case the manager's disk fails it. */
static void deliver(mw_master *m, mw_errand *e) {
  mw_slice answer = e->answer.failed ? mw_text("") : mw_buf_slice(&e->answer);
  mw_rounds_wake(m, e->peer->crew);
  mw_remote *keeper = e->wants_key ? mw_managers_keeper(e->peer->crew->remote) : NULL;
  if (!keeper || !mw_shelf_suits(&keeper->shelf, answer.size) || answer.data[0] != MW_GRANTED) {
    finish(m->office, e, answer);
    return;
  }
  mw_buf *out = &keeper->wire.out;
  uint64_t offset = mw_shelf_place(&keeper->shelf, e->key, answer, out);
  size_t mark = delegate(m, e, keeper, MW_SERVE);
  mw_put_varint(out, offset);
  mw_put_varint(out, answer.size);
  mw_message_end(out, mark);
  e->host = keeper->crew.host.id;
}

/* For a kept file, `path` is its token until now. */
static void begin(mw_master *m, mw_errand *e) {
  mw_office *o = m->office;
  const mw_crew *holder = e->kind == 'k' ? find_host(m, e->host) : NULL;
  char path[PATH_MAX];
  mw_buf_reset(&e->answer);
  if (holder && holder->remote) {
    mw_buf *out = &holder->remote->wire.out;
    size_t mark = delegate(m, e, holder->remote, MW_READ);
    mw_put(out, e->path.data, e->path.size);
    mw_put(out, e->fields.data, e->fields.size);
    mw_message_end(out, mark);
  } else if (e->kind != 'k' ||
             (holder && mw_kept_path(path, m->supervisor.nursery.folder, (char *)e->path.data) &&
              set_path(e, path))) {
    give_to_clerk(o, e);
  } else {
    fail_as_lost(o, e);
  }
}

static mw_errand *errand_of(mw_master *m, mw_peer *p) {
  if (!m->office && (m->office = mw_calloc(1, sizeof *m->office))) {
    mw_list_init(&m->office->errands);
    if (!mw_clerks_open(&m->office->clerks)) {
      free(m->office);
      m->office = NULL;
    }
  }
  if (!m->office) return NULL;
  if (!p->errand && (p->errand = mw_calloc(1, sizeof *p->errand))) {
    p->errand->chore.run = run;
    p->errand->peer = p;
    mw_list_init(&p->errand->link);
  }
  return p->errand;
}

/* Gives the entry's path or token, or NULL if the verb may not be used on it. */
static const char *read_permit(mw_errand *e, const mw_blob *permit, uint64_t index) {
  mw_reader in = mw_read(permit ? mw_blob_bytes(permit) : mw_text("")), entry = in;
  if (index >= mw_get_fixed(&in, 4)) return NULL;
  mw_get(&in, 4 * index);
  mw_get(&entry, mw_get_fixed(&in, 4));
  e->kind = (char)mw_get_byte(&entry);
  if (e->kind == 'k') e->host = (uint32_t)mw_get_fixed(&entry, 4);
  const char *text = mw_get_text(&entry);
  const char *kinds = e->verb == MW_ASK_MANIFEST ? "i"
                      : e->verb == MW_ASK_READ   ? "ik"
                      : e->verb == MW_ASK_WRITE  ? "olg"
                                                 : "";
  return !entry.failed && e->kind && strchr(kinds, e->kind) ? text : NULL;
}

/* A further request shows that a station's answer has come. */
static bool is_busy(mw_errand *e) {
  if (e && is_delegated(e)) e->state = IDLE;
  return e && e->state != IDLE;
}

bool mw_errand_take(mw_master *m, mw_peer *p, mw_reader *in) {
  uint32_t ticket = (uint32_t)mw_get_varint(in);
  mw_verb verb = (mw_verb)mw_get_byte(in);
  uint64_t index = mw_get_fixed(in, 4);
  bool goes_on = mw_get_byte(in);
  if (in->failed || is_busy(p->errand)) return false;
  const mw_job *job = mw_sched_wanted(m->sched, p->id, ticket);
  if (verb == MW_ASK_LEAVE || (verb != MW_ASK_MODULE && !job)) {
    mw_errand_end(m, p);
    answer_with(p, job ? MW_GRANTED : MW_DENIED, job ? "" : "the task is no longer wanted here");
    return true;
  }
  mw_errand *e = errand_of(m, p);
  if (!e) {
    answer_with(p, MW_DENIED, MW_SHORTAGE " or threads");
    return true;
  }
  e->verb = verb;
  e->ticket = ticket;
  e->library = m->listener ? &m->library : NULL;
  e->goes_on = goes_on;
  e->kind = 0;
  e->wants_key = verb <= MW_ASK_READ && mw_managers_keeper(p->crew->remote);
  const char *path = verb == MW_ASK_MODULE ? m->supervisor.nursery.path
                     : verb == MW_ASK_COMMIT
                         ? ""
                         : read_permit(e, options_of(call_of(job))->permit, index);
  mw_buf_reset(&e->fields);
  mw_put(&e->fields, in->at, mw_left(in));
  mw_list_remove(&e->link);
  mw_list_add(&m->office->errands, &e->link);
  if (!path || e->fields.failed || !set_path(e, path)) {
    end_turn(m->office, e);
    answer_with(p, MW_DENIED, path ? MW_SHORTAGE : "the task has not declared it");
  } else if (e->has_turn || (verb != MW_ASK_READ && verb != MW_ASK_WRITE)) {
    begin(m, e);
  } else {
    e->state = QUEUED;
  }
  return true;
}

void mw_errands_take_unread(mw_master *m, const mw_crew *from, mw_reader *in) {
  uint64_t serial = mw_get_varint(in);
  if (!m->office) return;
  MW_EACH(e, &m->office->errands, mw_errand, link) {
    if (!is_delegated(e) || e->serial != serial || e->host != from->host.id) continue;
    if (e->state == AT_SHELF) mw_shelf_free(&from->remote->shelf);
    finish(m->office, e, e->state == AT_SHELF ? mw_buf_slice(&e->answer) : mw_get_rest(in));
  }
}

/* A silent worker must not hold up the others, nor leave part of an output beside the whole. */
static void review(mw_master *m, mw_errand *e) {
  mw_office *o = m->office;
  if (!e->peer) return;
  if (e->state == AT_STATION && !find_host(m, e->host)) fail_as_lost(o, e);
  mw_worker_state state = mw_sched_worker_state(m->sched, e->peer->id);
  if (state == MW_LOST || state == MW_SUSPENDED) end_turn(o, e);
  if (e->state == IDLE && e->shipment.stagings.size > 0 &&
      !mw_sched_wanted(m->sched, e->peer->id, e->ticket))
    mw_errand_end(m, e->peer);
}

void mw_errands_tend(mw_master *m) {
  mw_office *o = m->office;
  if (!o) return;
  for (mw_chore *chore; (chore = mw_clerks_take(&o->clerks));) {
    mw_errand *e = MW_OWNER(chore, mw_errand, chore);
    if (e->peer)
      deliver(m, e);
    else
      clear_away(o, e);
  }
  MW_EACH(e, &o->errands, mw_errand, link) review(m, e);
  MW_EACH(e, &o->errands, mw_errand, link) {
    if (e->state != QUEUED || o->transfers >= m->settings.most_transfers) continue;
    e->has_turn = true;
    o->transfers++;
    begin(m, e);
  }
}

void mw_errands_watch(const mw_master *m, mw_buf *fds) {
  if (m->office) mw_watch(fds, m->office->clerks.bell.ends[0]);
}

void mw_errands_close(mw_master *m) {
  if (!m->office) return;
  mw_clerks_close(&m->office->clerks);
  MW_EACH(e, &m->office->errands, mw_errand, link) destroy(e);
  free(m->office);
  m->office = NULL;
}

void mw_master_discard(mw_master *m, uint32_t host, const char *token) {
  char path[PATH_MAX];
  bool is_here = false;
  mw_duty_lock(&m->duty);
  MW_EACH(crew, &m->supervisor.crews, mw_crew, link) {
    if (crew->host.id != host || m->closed) continue;
    if (crew->remote)
      mw_uplink_put(&crew->remote->wire.out, MW_DISCARD,
                    (mw_slice){(const uint8_t *)token, strlen(token) + 1});
    else
      is_here = mw_kept_path(path, m->supervisor.nursery.folder, token);
  }
  mw_master_unlock(m);
  if (is_here) mw_remove_tree(path);
}
