/* The owner's waits, and the news that cuts them short. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "engine/inside.h"

void mw_master_announce(mw_master *m, mw_news news) {
  mw_put(&m->news, &news, sizeof news);
  if (m->news.failed) mw_shortage_spoil(m);
  mw_bell_ring(&m->news_bell);
}

bool mw_master_has_news(const mw_master *m) {
  return m->news_taken < m->news.size || (m->shortage.has_spoiled && !m->closed);
}

static void update_bell(mw_master *m) {
  bool work = m->settings.is_inline && mw_sched_counts(m->sched)->open > 0;
  (work || mw_master_has_news(m) ? mw_bell_ring : mw_bell_silence)(&m->news_bell);
}

bool mw_master_news(mw_master *m, mw_news *news) {
  mw_duty_lock(&m->duty);
  bool found = mw_master_has_news(m);
  *news = (mw_news){.type = MW_NEWS_SPOILED};
  if (m->news_taken < m->news.size) {
    memcpy(news, m->news.data + m->news_taken, sizeof *news);
    m->news_taken += sizeof *news;
    if (news->type == MW_NEWS_UNWRITTEN) m->untold_error = 0;
  }
  if (m->news_taken > m->news.size / 2) {
    mw_buf_drop_front(&m->news, m->news_taken);
    m->news_taken = 0;
  }
  update_bell(m);
  mw_duty_unlock(&m->duty);
  return found;
}

int mw_master_fd(mw_master *m) {
  mw_duty_lock(&m->duty);
  if (m->news_bell.ends[0] < 0 && !m->closed && mw_bell_open(&m->news_bell)) update_bell(m);
  int fd = m->news_bell.ends[0];
  mw_duty_unlock(&m->duty);
  return fd;
}

unsigned mw_master_ready_workers(const mw_master *m) {
  unsigned count = 0;
  MW_EACH(p, &m->peers, mw_peer, link) {
    mw_worker_state state = mw_sched_worker_state(m->sched, p->id);
    count += p->fate == STAY && (state == MW_IDLE || state == MW_BUSY || state == MW_SET_ASIDE);
  }
  return count;
}

static bool workers_are_out_of_reach(const mw_master *m, unsigned count) {
  return m->closed || count > mw_prospects_most(m);
}

static bool is_met(const mw_master *m, const mw_goal *goal) {
  if (goal->call) return goal->call->job.open == 0;
  if (goal->all) return mw_sched_counts(m->sched)->open == 0;
  if (goal->stream) return goal->stream->reports.size > 0 || mw_list_empty(&goal->stream->chunks);
  return mw_master_ready_workers(m) >= goal->workers || workers_are_out_of_reach(m, goal->workers);
}

/* What the owner prints next must not overtake what its tasks have printed. */
static bool is_over(const mw_master *m, const mw_goal *goal) {
  bool stalled = mw_outlet_stalled(&m->output) || mw_outlet_stalled(&m->errors);
  return is_met(m, goal) && !(goal->after_output && stalled);
}

static mw_job *first_source(mw_job *job) {
  for (uint32_t i = 0; i < job->edge_count;) {
    bool open = job->edges[i].from->open > 0;
    job = open ? job->edges[i].from : job;
    i = open ? 0 : i + 1;
  }
  return job;
}

mw_job *mw_obstacle(const mw_master *m, mw_job *job) {
  for (mw_job *next = job; next; next = mw_actor_obstacle(m, call_of(job)))
    job = first_source(next);
  return job;
}

static bool has_host_for(const mw_master *m, mw_room room) {
  MW_EACH(p, &m->peers, mw_peer, link) {
    mw_room size = p->crew->host.size;
    if (room.cores <= size.cores && room.memory <= size.memory) return true;
  }
  return false;
}

/* Only the owner could add a worker or join one to a group, and the owner is waiting here. */
static void give_up(mw_master *m, mw_job *job) {
  mw_room room = mw_queue_room(job->rules->queue);
  char wanted[256], known[256], needs[96] = "", reason[768] = "the pool has no workers";
  mw_groups_describe_queue(m, job->rules->queue, wanted, sizeof wanted);
  mw_groups_describe(m, known, sizeof known);
  if (room.cores > 0 && room.memory > 0)
    snprintf(needs, sizeof needs, "%u cores and %" PRIu64 " bytes of memory", room.cores,
             room.memory);
  else if (room.cores > 0)
    snprintf(needs, sizeof needs, "%u core%s", room.cores, room.cores == 1 ? "" : "s");
  else if (room.memory > 0)
    snprintf(needs, sizeof needs, "%" PRIu64 " bytes of memory", room.memory);
  uint32_t width = mw_queue_siting(job->rules->queue).width;
  if (width > 0)
    snprintf(reason, sizeof reason, "fewer than %u workers can join its team", width);
  else if (has_host_for(m, room))
    snprintf(reason, sizeof reason, "no worker%s%s is in group %s (known groups: %s)",
             *needs ? " on a host with " : "", needs, wanted, known);
  else if (!mw_list_empty(&m->peers))
    snprintf(reason, sizeof reason, "no worker's host has %s", needs);
  m->reason = reason;
  mw_sched_cancel(m->sched, job, MW_UNSCHEDULABLE);
  m->reason = NULL;
}

/* A job that stands in the way, and will never run; or NULL. */
static mw_job *find_hopeless(mw_master *m, const mw_goal *goal) {
  if (m->now < goal->patience || !(goal->call || goal->stream) || is_met(m, goal)) return NULL;
  mw_call *call = goal->call ? goal->call : &MW_FIRST(&goal->stream->chunks, mw_chunk, link)->call;
  mw_job *job = mw_sched_stalled(m->sched) ? mw_obstacle(m, &call->job) : mw_actors_impasse(m);
  return job && !mw_prospects_are_open(m) ? job : NULL;
}

static void turn_until_met(mw_master *m, const mw_goal *goal, double until) {
  m->unturned = 0;
  if (!mw_master_has_news(m) || isinf(m->held_until)) m->held_until = 0;
  for (bool calm = true;;) {
    double due = mw_master_turn(m);
    if (is_over(m, goal)) return;
    if (mw_larder_stays_bare(&m->shortage.larder, m->now)) mw_shortage_spoil(m);
    if (mw_master_has_news(m) || !calm) return;
    mw_job *hopeless = find_hopeless(m, goal);
    if (hopeless)
      give_up(m, hopeless);
    else if (m->now >= until || m->settings.is_inline)
      return;
    else
      calm = mw_duty_sleep(&m->duty, fmin(due, until));
  }
}

mw_wake mw_master_wait(mw_master *m, const mw_goal *goal, double until) {
  mw_duty_lock(&m->duty);
  bool can_be_met = goal->workers > 0 && goal->workers <= mw_prospects_most(m);
  m->supervisor.awaited = can_be_met ? goal->workers : 0;
  bool turns = !(goal->call || goal->stream) || !is_over(m, goal);
  if (turns) turn_until_met(m, goal, until);
  const mw_counts *counts = mw_sched_counts(m->sched);
  mw_wake wake = {is_over(m, goal), mw_master_has_news(m),
                  counts->queued + counts->held + counts->parked > 0};
  (turns ? mw_duty_hand_over : mw_duty_unlock)(&m->duty);
  return wake;
}
