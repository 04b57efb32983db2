/* The group index: which workers have a seat at which queues. */
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "sched/state.h"

static mw_group *group_for(mw_sched *s, mw_group_id id) {
  mw_group *group = mw_map_get(&s->groups, id);
  if (group) return group;
  group = mw_calloc(1, sizeof *group);
  if (!group || !mw_map_set(&s->groups, id, group)) {
    free(group);
    return NULL;
  }
  mw_list_init(&group->queues);
  mw_list_init(&group->members);
  return group;
}

bool mw_group_has_member(const mw_queue *queue, const mw_worker *w) {
  for (size_t i = 0; i < queue->group_count; i++)
    if (mw_map_find(&w->groups, queue->groups[i].id)) return true;
  return queue->group_count == 0;
}

static bool suits(const mw_queue *queue, const mw_worker *w) {
  uint32_t site = queue->siting.site;
  return mw_host_could_take(w, queue->room) && (!site || (w->host && w->host->site == site));
}

bool mw_group_admits(const mw_queue *queue, const mw_worker *w) {
  return suits(queue, w) && mw_group_has_member(queue, w);
}

mw_seat *mw_group_seat(const mw_queue *queue, mw_worker_id id) {
  MW_EACH(seat, &queue->seats, mw_seat, in_queue) {
    if (seat->worker->id == id) return seat;
  }
  return NULL;
}

static bool add_seat(mw_queue *queue, mw_worker *w) {
  if (queue->siting.width || !suits(queue, w)) return true;
  if (queue->group_count > 1 && mw_group_seat(queue, w->id)) return true;
  mw_seat *seat = mw_calloc(1, sizeof *seat);
  if (!seat) return false;
  seat->queue = queue;
  seat->worker = w;
  mw_list_init(&seat->in_unalerted);
  mw_list_add(&queue->seats, &seat->in_queue);
  mw_list_add(&w->seats, &seat->in_worker);
  mw_seat_offer(seat);
  return true;
}

static void remove_seat(mw_sched *s, mw_seat *seat) {
  mw_queue *queue = seat->queue;
  mw_seat_admit_retries(s, seat);
  if (seat->offered) mw_heap_remove(&seat->worker->offers, &seat->node, mw_seat_before);
  mw_list_remove(&seat->in_queue);
  mw_list_remove(&seat->in_worker);
  mw_list_remove(&seat->in_unalerted);
  free(seat);
  if (mw_list_empty(&queue->seats) && mw_list_empty(&queue->unattended))
    mw_list_add(&s->unattended, &queue->unattended);
}

static uint64_t hash_of(const mw_group_id *groups, size_t count, mw_room room, mw_siting siting) {
  uint64_t hash = mw_mix(mw_mix(room.memory) + room.cores + ((uint64_t)siting.home << 32));
  hash = mw_mix(hash + siting.site + ((uint64_t)siting.width << 32));
  for (size_t i = 0; i < count; i++) hash = mw_mix(hash + groups[i]);
  return hash | 1;
}

static mw_queue *find_queue(const mw_sched *s, const mw_group_id *groups, size_t count,
                            mw_room room, mw_siting siting) {
  mw_queue *queue = mw_map_get(&s->queue_by_hash, hash_of(groups, count, room, siting));
  for (; queue; queue = queue->same_hash) {
    size_t same = 0;
    while (same < count && same < queue->group_count && queue->groups[same].id == groups[same])
      same++;
    if (same == count && same == queue->group_count && is_same_room(room, queue->room) &&
        memcmp(&siting, &queue->siting, sizeof siting) == 0)
      return queue;
  }
  return NULL;
}

static bool seat_members(mw_sched *s, mw_queue *queue, const mw_group_id *groups, size_t count) {
  for (size_t i = 0; i < count; i++) {
    mw_group *group = group_for(s, groups[i]);
    if (!group) return false;
    queue->groups[i] = (struct queue_group){.queue = queue, .id = groups[i]};
    queue->group_count++;
    mw_list_add(&group->queues, &queue->groups[i].link);
    MW_EACH(member, &group->members, mw_membership, link) {
      if (!add_seat(queue, member->worker)) return false;
    }
  }
  if (count > 0) return true;
  MW_EACH(w, &s->workers, mw_worker, link) {
    if (!add_seat(queue, w)) return false;
  }
  return true;
}

mw_queue *mw_sched_queue(mw_sched *s, const mw_group_id *groups, size_t count, mw_room room,
                         mw_siting siting) {
  mw_queue *queue = find_queue(s, groups, count, room, siting);
  if (queue) {
    queue->users++;
    return queue;
  }
  queue = mw_calloc(1, sizeof *queue + count * sizeof queue->groups[0]);
  mw_slot *slot =
      queue ? mw_map_add(&s->queue_by_hash, hash_of(groups, count, room, siting)) : NULL;
  if (!slot) {
    free(queue);
    return NULL;
  }
  queue->users = 1;
  queue->room = room;
  queue->siting = siting;
  s->has_homes |= siting.home != 0;
  mw_list_init(&queue->in_teams);
  if (siting.width) mw_list_add(&s->teams, &queue->in_teams);
  queue->hash = slot->key;
  queue->same_hash = slot->pointer;
  slot->pointer = queue;
  queue->pattern = &s->pattern;
  mw_list_init(&queue->seats);
  mw_list_init(&queue->unalerted);
  mw_list_init(&queue->unattended);
  mw_list_add(&s->queues, &queue->link);
  if (seat_members(s, queue, groups, count)) return queue;
  mw_sched_release_queue(s, queue);
  return NULL;
}

void mw_sched_keep_queue(mw_queue *queue) { queue->users++; }

mw_group_id mw_queue_group(const mw_queue *queue, size_t index) {
  return index < queue->group_count ? queue->groups[index].id : 0;
}

mw_room mw_queue_room(const mw_queue *queue) { return queue->room; }

mw_siting mw_queue_siting(const mw_queue *queue) { return queue->siting; }

static void unindex(mw_sched *s, mw_queue *queue) {
  mw_slot *slot = mw_map_find(&s->queue_by_hash, queue->hash);
  mw_queue *first = slot->pointer, **place = &first;
  while (*place != queue) place = &(*place)->same_hash;
  *place = queue->same_hash;
  slot->pointer = first;
  if (!first) mw_map_remove(&s->queue_by_hash, queue->hash);
}

void mw_sched_release_queue(mw_sched *s, mw_queue *queue) {
  if (--queue->users > 0) return;
  MW_EACH(seat, &queue->seats, mw_seat, in_queue) remove_seat(s, seat);
  for (size_t i = 0; i < queue->group_count; i++) mw_list_remove(&queue->groups[i].link);
  mw_list_remove(&queue->unattended);
  mw_list_remove(&queue->in_teams);
  mw_list_remove(&queue->link);
  unindex(s, queue);
  free(queue);
}

static void leave(mw_sched *s, mw_worker *w, mw_group_id id) {
  mw_membership *member = mw_map_get(&w->groups, id);
  if (!member) return;
  mw_list_remove(&member->link);
  free(member);
  mw_map_remove(&w->groups, id);
  mw_group *group = mw_map_get(&s->groups, id);
  MW_EACH(entry, &group->queues, struct queue_group, link) {
    mw_seat *seat = mw_group_admits(entry->queue, w) ? NULL : mw_group_seat(entry->queue, w->id);
    if (seat) remove_seat(s, seat);
  }
}

bool mw_sched_join(mw_sched *s, mw_worker_id id, mw_group_id group_id) {
  mw_worker *w = find_worker(s, id);
  if (mw_map_find(&w->groups, group_id)) return true;
  mw_group *group = group_for(s, group_id);
  mw_membership *member = group ? mw_malloc(sizeof *member) : NULL;
  if (!member || !mw_map_set(&w->groups, group_id, member)) {
    free(member);
    return false;
  }
  mw_roster_change(s, w);
  member->worker = w;
  mw_list_add(&group->members, &member->link);
  group->reported = false;
  MW_EACH(entry, &group->queues, struct queue_group, link) {
    if (add_seat(entry->queue, w)) continue;
    leave(s, w, group_id);
    return false;
  }
  return true;
}

void mw_sched_leave(mw_sched *s, mw_worker_id id, mw_group_id group) {
  mw_worker *w = find_worker(s, id);
  mw_roster_change(s, w);
  leave(s, w, group);
  if (w->held > 0) mw_roster_want_recall(s, w);
}

bool mw_group_enrol(mw_sched *s, mw_worker *w) {
  MW_EACH(seat, &w->seats, mw_seat, in_worker) remove_seat(s, seat);
  MW_EACH(queue, &s->queues, mw_queue, link) {
    if (mw_group_admits(queue, w) && !add_seat(queue, w)) return false;
  }
  return true;
}

void mw_group_leave_all(mw_sched *s, mw_worker *w) {
  MW_EACH(seat, &w->seats, mw_seat, in_worker) {
    if (seat->queue->group_count > 0) remove_seat(s, seat);
  }
  MW_EACH_SLOT(slot, &w->groups) {
    mw_membership *member = slot->pointer;
    mw_list_remove(&member->link);
    free(member);
  }
  mw_map_free(&w->groups);
}

void mw_group_unenrol(mw_sched *s, mw_worker *w) {
  mw_group_leave_all(s, w);
  MW_EACH(seat, &w->seats, mw_seat, in_worker) remove_seat(s, seat);
}

/* For a queue with no seats: whether that is not for want of members. */
static bool lacks_room(const mw_sched *s, const mw_queue *queue) {
  MW_EACH(w, &s->workers, mw_worker, link) {
    if (mw_group_has_member(queue, w)) return true;
  }
  return false;
}

/* A starting worker may yet join, so the report waits for it. */
void mw_group_report_unattended(mw_sched *s) {
  if (mw_list_empty(&s->unattended)) return;
  MW_EACH(w, &s->workers, mw_worker, link) {
    if (w->phase == WORKER_STARTING) return;
  }
  MW_EACH(queue, &s->unattended, mw_queue, unattended) {
    mw_list_remove(&queue->unattended);
    if (!queue->spans.top || !mw_list_empty(&queue->seats) || queue->siting.site) continue;
    if (queue->siting.width) {
      if (!mw_team_has_enough(s, queue))
        s->actions->notice(s->owner, MW_NOTICE_TOO_FEW, queue->siting.width);
      continue;
    }
    if (lacks_room(s, queue)) {
      if (!s->lack_reported) s->actions->notice(s->owner, MW_NOTICE_NO_ROOM, 0);
      s->lack_reported = true;
      continue;
    }
    for (size_t i = 0; i < queue->group_count; i++) {
      mw_group *group = mw_map_get(&s->groups, queue->groups[i].id);
      if (!group->reported) s->actions->notice(s->owner, MW_NOTICE_NO_MEMBER, queue->groups[i].id);
      group->reported = true;
    }
  }
}
