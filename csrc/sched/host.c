/* The cores and memory of a host, and its workers' claims on them. */
#include "sched/state.h"

static uint32_t cores_of(mw_room room) { return room.cores > 0 ? room.cores : 1; }

bool mw_host_could_take(const mw_worker *w, mw_room room) {
  return !w->host || (room.cores <= w->host->size.cores && room.memory <= w->host->size.memory);
}

static bool fits(const mw_host *host, mw_room used, mw_room room) {
  return used.cores + cores_of(room) <= host->size.cores &&
         used.memory + room.memory <= host->size.memory;
}

bool mw_host_has_room(const mw_worker *w, mw_room room) {
  return !w->host || fits(w->host, w->host->used, room);
}

bool mw_host_try(const mw_worker *w, mw_room room) {
  mw_host *host = w->host;
  if (!host) return true;
  if (!fits(host, host->trial, room)) return false;
  host->trial = (mw_room){host->trial.cores + cores_of(room), host->trial.memory + room.memory};
  return true;
}

void mw_host_claim(mw_worker *w, mw_room room) {
  w->claim = room;
  w->has_claim = true;
  if (!w->host) return;
  w->host->used.cores += cores_of(room);
  w->host->used.memory += room.memory;
}

void mw_host_release(mw_worker *w) {
  bool had_claim = w->has_claim;
  w->has_claim = w->borrows = false;
  if (!had_claim || !w->host) return;
  w->host->used.cores -= cores_of(w->claim);
  w->host->used.memory -= w->claim.memory;
}
