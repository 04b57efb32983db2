/* Groups' names, and the values that their members are given. */
#include <errno.h>
#include <stdio.h>

#include "engine/inside.h"

static size_t group_count(const mw_master *m) {
  return m->group_names.size / sizeof(mw_group_name);
}

static mw_group_name *name_of(const mw_master *m, uint64_t id) {
  return (mw_group_name *)(void *)m->group_names.data + (id - 1);
}

const char *mw_group_label(const mw_master *m, mw_group_id id) { return name_of(m, id)->label; }

mw_group_id mw_master_add_group(mw_master *m, mw_blob *name, const char *label) {
  mw_group_name entry = {name, ""};
  snprintf(entry.label, sizeof entry.label, "%s", label);
  mw_duty_lock(&m->duty);
  bool fits = !m->closed && mw_try_put(&m->group_names, &entry, sizeof entry);
  if (fits) mw_blob_retain(name);
  mw_group_id id = fits ? (mw_group_id)group_count(m) : 0;
  mw_duty_unlock(&m->duty);
  return id;
}

void mw_groups_free(mw_master *m) {
  for (size_t id = 1; id <= group_count(m); id++) mw_blob_release(name_of(m, id)->name);
  mw_buf_free(&m->group_names);
}

static mw_peer *find_member(const mw_master *m, mw_worker_id id) {
  mw_peer *p = find_peer(m, id);
  return p && p->fate != RETIRE && mw_sched_worker_state(m->sched, id) != MW_LOST ? p : NULL;
}

/* The value is on the link before any task of the group can be. */
bool mw_master_join(mw_master *m, mw_worker_id id, mw_group_id group, mw_blob *value) {
  mw_duty_lock(&m->duty);
  mw_peer *p = find_member(m, id);
  mw_slot *slot = p ? mw_map_add(&p->groups, group) : NULL;
  bool joined = slot && mw_sched_join(m->sched, id, group);
  if (joined) {
    mw_blob *old = slot->pointer;
    slot->pointer = mw_blob_retain(value);
    mw_blob_release(old);
    mw_send_control(p, "join", name_of(m, group)->name, value);
  } else if (slot) {
    mw_map_remove(&p->groups, group);
  }
  mw_master_unlock(m);
  errno = p && !joined ? ENOMEM : 0;
  return joined;
}

/* The worker obeys in order, so a task that was sent ahead and is not recalled keeps the value. */
bool mw_master_leave(mw_master *m, mw_worker_id id, mw_group_id group) {
  mw_duty_lock(&m->duty);
  mw_peer *p = find_member(m, id);
  mw_slot *slot = p ? mw_map_find(&p->groups, group) : NULL;
  if (slot) {
    mw_blob_release(slot->pointer);
    mw_map_remove(&p->groups, group);
    mw_sched_leave(m->sched, id, group);
    mw_send_control(p, "leave", name_of(m, group)->name, NULL);
  }
  mw_master_unlock(m);
  return p != NULL;
}

void mw_groups_replay(const mw_master *m, mw_peer *p) {
  MW_EACH_SLOT(slot, &p->groups) {
    mw_send_control(p, "join", name_of(m, slot->key)->name, slot->pointer);
  }
}

void mw_groups_clear(const mw_master *m, mw_peer *p) {
  MW_EACH_SLOT(slot, &p->groups) {
    mw_send_control(p, "leave", name_of(m, slot->key)->name, NULL);
    mw_blob_release(slot->pointer);
  }
  mw_map_free(&p->groups);
}

/* Adds to a list of labels, and ends it with "..." when it is full. False from then on. */
static bool append(char *text, size_t size, const char *separator, const char *label) {
  size_t used = strlen(text);
  bool fits = used + 2 * strlen(separator) + strlen(label) + sizeof "..." <= size;
  snprintf(text + used, size - used, "%s%s", used > 0 ? separator : "", fits ? label : "...");
  return fits;
}

static bool has_member(const mw_master *m, size_t id) {
  MW_EACH(p, &m->peers, mw_peer, link) {
    if (mw_map_find(&p->groups, id)) return true;
  }
  return false;
}

void mw_groups_describe(const mw_master *m, char *text, size_t size) {
  text[0] = '\0';
  for (size_t id = 1; id <= group_count(m); id++)
    if (has_member(m, id) && !append(text, size, ", ", name_of(m, id)->label)) return;
  if (!text[0]) append(text, size, "", "none");
}

void mw_groups_describe_queue(const mw_master *m, const mw_queue *queue, char *text, size_t size) {
  text[0] = '\0';
  mw_group_id id;
  for (size_t i = 0; (id = mw_queue_group(queue, i)) != 0; i++)
    if (!append(text, size, " or ", name_of(m, id)->label)) return;
}
