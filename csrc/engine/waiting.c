/* Why tasks wait, in words. Those with the same labels and the same reason are counted together. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/json.h"
#include "engine/labels.h"
#include "engine/origins.h"
#include "engine/portrait.h"
#include "engine/remote.h"

/* Past so many, further tasks lose their labels; past twice as many, their details too. */
enum { MOST_ENTRIES = 1000, LONGEST_DETAIL = 768 };

typedef struct {
  const mw_call *call;     /* the first such; NULL for no labels */
  const mw_call *obstacle; /* or NULL */
  const mw_queue *queue;   /* NULL for no details */
  mw_standing standing;
  uint64_t count;
} entry;

typedef struct {
  mw_master *master;
  mw_buf entries;
  mw_map places; /* from 1, by hash */
} tally;

static uint64_t hash_label(uint64_t hash, const mw_call *call) {
  if (!call) return mw_mix(hash);
  for (const char *at = options_of(call)->name; *at; at++)
    hash = hash * 1099511628211U + (uint8_t)*at;
  return mw_mix(mw_mix(hash) + call->site + 1);
}

static uint64_t hash_of(const entry *e) {
  bool is_general = e->standing < MW_FOR_MEMBER;
  uint64_t hash = mw_mix((is_general || !e->queue ? 0 : (uintptr_t)e->queue) + e->standing);
  return hash_label(hash_label(hash, e->call), e->obstacle) | 1;
}

static const mw_call *obstacle_of(const mw_master *m, const mw_call *call) {
  for (uint32_t i = 0; i < call->job.edge_count; i++)
    if (call->job.edges[i].from->open > 0) return call_of(call->job.edges[i].from);
  const mw_job *earlier = call->is_docketed ? mw_actor_obstacle(m, call) : NULL;
  return earlier ? call_of(earlier) : NULL;
}

static void count_tasks(void *context, mw_tasks tasks, mw_standing standing) {
  tally *t = context;
  const mw_call *call = call_of(tasks.job);
  bool is_behind = standing == MW_IS_LENT && mw_actor_has_earlier_call(t->master, call);
  if (standing <= MW_IS_LENT && !is_behind) return;
  entry e = {call, obstacle_of(t->master, call), tasks.job->rules->queue, standing, 0};
  size_t count = t->entries.size / sizeof e;
  if (count >= MOST_ENTRIES && !mw_map_find(&t->places, hash_of(&e))) e.call = e.obstacle = NULL;
  if (count / 2 >= MOST_ENTRIES && !mw_map_find(&t->places, hash_of(&e))) e.queue = NULL;
  mw_slot *place =
      mw_buf_reserve(&t->entries, sizeof e) ? mw_map_add(&t->places, hash_of(&e)) : NULL;
  if (!place) return;
  if (place->number == 0) {
    mw_put(&t->entries, &e, sizeof e);
    place->number = count + 1;
  }
  ((entry *)(void *)t->entries.data)[place->number - 1].count += tasks.count;
}

static const char *why_no_worker(mw_master *m, char *text) {
  const char *why = mw_supervisor_owes(m) ? "the workers are starting" : NULL;
  MW_EACH(p, &m->peers, mw_peer, link) {
    if (p->awaited == ENROLMENT) return "new workers wait for the script to call on_worker";
    if (mw_sched_worker_state(m->sched, p->id) == MW_STARTING) why = "the workers are starting";
  }
  if (why) return why;
  if (!mw_list_empty(&m->peers)) return "every worker is silent, set aside or leaving";
  if (mw_steward_is_alive(m)) return "no job of the launcher has brought a worker yet";
  if (!m->listener) return "the pool has no workers";
  snprintf(text, LONGEST_DETAIL, "no worker has joined; start one with: mw worker %s",
           m->listener->settings.shown);
  return text;
}

static void word_room(const entry *e, char *text) {
  mw_room room = mw_queue_room(e->queue);
  char memory[48] = "";
  if (room.memory > 0)
    snprintf(memory, sizeof memory, " and %" PRIu64 " bytes of memory", room.memory);
  snprintf(text, LONGEST_DETAIL, "no %s has %u core%s%s%s",
           e->standing == MW_FOR_ROOM ? "idle worker's host" : "host", room.cores ? room.cores : 1,
           room.cores > 1 ? "s" : "", memory, e->standing == MW_FOR_ROOM ? " free" : "");
}

static void word_obstacle(const mw_call *obstacle, char *text) {
  const char *name = options_of(obstacle)->name, *site = mw_origin_text(obstacle->site);
  if (*name)
    snprintf(text, LONGEST_DETAIL, "it waits for task '%s'", name);
  else
    snprintf(text, LONGEST_DETAIL, "it waits for a task%s%s", *site ? " from " : "", site);
}

static const struct {
  const char *reason, *detail;
} WORDS[] = {
    [MW_IS_LENT] = {"actor", "its actor has earlier calls"},
    [MW_FOR_LENDING] = {"actor", "it waits for its actor, or for the task that made it"},
    [MW_FOR_DEPENDENCY] = {"dependency", "it waits for another task"},
    [MW_FOR_TASK_AHEAD] = {"busy", "it is on a worker, behind another task"},
    [MW_FOR_SUSPENDED] = {"suspended", "its worker is silent, and keeps its tasks"},
    [MW_FOR_OTHER] = {"retry", "it has failed, and waits for a different worker"},
    [MW_FOR_RESUMING] = {"paused", "the pool is paused until a callback or a monitor has run"},
    [MW_FOR_ANY_WORKER] = {"workers", "no worker is ready"},
    [MW_FOR_MEMBER] = {"group", "no ready worker is in its groups"},
    [MW_FOR_LARGE_HOST] = {"room", "no host is large enough"},
    [MW_FOR_SITE] = {"site", "its site has no ready worker that can take it"},
    [MW_FOR_TEAM] = {"team", "its team needs more free workers"},
    [MW_FOR_ROOM] = {"room", "other tasks occupy the cores or memory that it needs"},
    [MW_FOR_FREE_WORKER] = {"busy", "all workers are busy"},
};

static const char *detail_of(mw_master *m, const entry *e, char *text) {
  char wanted[256] = "", known[256];
  *text = '\0';
  if (e->standing == MW_FOR_ANY_WORKER) return why_no_worker(m, text);
  if (e->queue) mw_groups_describe_queue(m, e->queue, wanted, sizeof wanted);
  if (e->obstacle) {
    word_obstacle(e->obstacle, text);
  } else if (!e->queue) {
    return WORDS[e->standing].detail;
  } else if (e->standing == MW_FOR_MEMBER) {
    mw_groups_describe(m, known, sizeof known);
    snprintf(text, LONGEST_DETAIL, "no ready worker is in group %s (known groups: %s)", wanted,
             known);
  } else if (e->standing == MW_FOR_LARGE_HOST || e->standing == MW_FOR_ROOM) {
    word_room(e, text);
  } else if (e->standing == MW_FOR_TEAM) {
    snprintf(text, LONGEST_DETAIL, "its team needs %u free workers at once",
             mw_queue_siting(e->queue).width);
  } else if (e->standing == MW_FOR_SITE) {
    snprintf(text, LONGEST_DETAIL, "site '%s' has no ready worker that can take it",
             mw_site_name(m, mw_queue_siting(e->queue).site));
  } else if (e->standing == MW_FOR_FREE_WORKER && *wanted) {
    snprintf(text, LONGEST_DETAIL, "all workers in group %s are busy", wanted);
  }
  return *text ? text : WORDS[e->standing].detail;
}

void mw_portray_waiting(mw_master *m, mw_buf *out, mw_slice more) {
  tally t = {.master = m};
  mw_sched_survey(m->sched, count_tasks, &t);
  mw_json_key(out, "waiting");
  mw_put_byte(out, '[');
  for (size_t i = 0; i < t.entries.size / sizeof(entry); i++) {
    entry *e = (entry *)(void *)t.entries.data + i;
    char text[LONGEST_DETAIL];
    if (e->standing == MW_FOR_FREE_WORKER && isinf(m->held_until)) e->standing = MW_FOR_RESUMING;
    mw_json_item(out);
    mw_json_begin(out);
    mw_json_count(out, "count", e->count);
    if (e->call) mw_label(out, mw_text(options_of(e->call)->name), e->call->site, 0);
    mw_json_text(out, "reason", mw_text(WORDS[e->standing].reason));
    mw_json_text(out, "detail", mw_text(detail_of(m, e, text)));
    mw_put_byte(out, '}');
  }
  mw_json_members(out, more);
  mw_put_byte(out, ']');
  mw_buf_free(&t.entries);
  mw_map_free(&t.places);
}
