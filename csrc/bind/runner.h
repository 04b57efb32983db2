/* A worker's Lua side in C, shared by the files that obey orders and that run tasks. */
#ifndef MW_BIND_RUNNER_H
#define MW_BIND_RUNNER_H

#include "bind/state.h"

#define MW_RUNNER "mw.runner"

typedef struct {
  mw_agent *agent;
  size_t limit;
  uint64_t last_callee; /* the master's id for it */
  bool is_inline, is_nested;
  bool has_suspended; /* methods */
} mw_runner;

/* Where these are on the stack while orders are obeyed. The blobs are handles by the master's id,
 * and the worker is the Lua object that obeys controls. */
enum { MW_AT_RUNNER = 1, MW_AT_WORKER, MW_AT_BLOBS, MW_AT_PARCEL, MW_AT_HANDLER };

/* Pushes the handle of a blob that the master has sent. */
mw_handle *mw_push_stocked(lua_State *L, uint64_t id);
/* Reads a count and that many ids, and makes those blobs the parcel's needs. */
void mw_read_needs(lua_State *L, mw_reader *in, mw_parcel *parcel);
/* The message handler for tasks. */
int mw_note_error(lua_State *L);
/* Runs the span's tasks, and reports on each. */
void mw_run_span(lua_State *L, mw_runner *runner, mw_order *order);

#endif
