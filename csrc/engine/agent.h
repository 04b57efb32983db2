/* A worker's half of the engine. It keeps the link alive, queues the master's orders for the thread
 * that runs Lua, gives back what is recalled and enforces timeouts, all while a task runs. */
#ifndef MW_ENGINE_AGENT_H
#define MW_ENGINE_AGENT_H

#include "base/list.h"
#include "engine/bound.h"
#include "engine/protocol.h"
#include "net/transport.h"

typedef struct mw_agent mw_agent;

/* It lasts until the next is taken. For a span the body goes on after the timeout, and its first
 * task has begun. */
typedef struct {
  mw_message type;
  mw_reader body;
  unsigned first;
  bool timed;
} mw_order;

/* Whether a pool started this process, and it has not yet connected. */
bool mw_agent_expected(void);
/* Connects to that pool. NULL on failure, with the cause in errno. */
mw_agent *mw_agent_connect(void);
/* An agent in the master's own thread, which never blocks. It takes over the transport. */
mw_agent *mw_agent_inline(mw_transport *transport, uint64_t session);
void mw_agent_free(mw_agent *agent);

/* False when the worker should leave or, if it is inline, has no order at present. */
bool mw_agent_take(mw_agent *agent, mw_order *order);
/* These end the running task, and return whether the next of its span has begun. */
bool mw_agent_succeed(mw_agent *agent, mw_slice results);
bool mw_agent_fail(mw_agent *agent, mw_fault fault, mw_slice detail);
void mw_agent_reply(mw_agent *agent, bool succeeded, mw_slice detail);
/* Sends a request in two parts, and appends the answer, unless it is dismissed first. None of
 * these four is for an inline worker. */
void mw_agent_ask(mw_agent *agent, mw_slice request, mw_slice bytes, mw_buf *answer);
/* Sends a letter, in two parts, to the worker at an address from a roster. */
void mw_agent_post(mw_agent *agent, mw_slice address, mw_slice head, mw_slice rest);
/* Appends the oldest letter that has come. False if there is none by `until`, or
 * sooner if a visit `needs_attention`. */
bool mw_agent_collect(mw_agent *agent, double until, mw_buf *bytes, bool *needs_attention);
/* Where the workers of its host may keep files. */
const char *mw_agent_folder(const mw_agent *agent);
/* NULL if its master has no such bound. */
mw_bound *mw_agent_bound(mw_agent *agent, uint64_t id);
/* The blob that has come under the master's id, or NULL. It is kept until it is dropped. */
mw_blob *mw_agent_blob(mw_agent *agent, uint64_t id);
void mw_agent_drop_blob(mw_agent *agent, uint64_t id);
/* Whether memory ran out for a message. A worker that is not inline then ends its process. */
bool mw_agent_is_broken(mw_agent *agent);
bool mw_agent_is_inline(const mw_agent *agent);
bool mw_agent_is_remote(const mw_agent *agent);

/* A task that is run outside the spans: between them, or while another waits. */
typedef struct {
  mw_list link;
  uint32_t number;
  uint64_t frame, actor, random;
  unsigned attempt;
  double timeout, deadline;
  atomic_bool is_withdrawn;
  mw_blob *callee, *arguments;
  mw_reader inputs;
  uint8_t bytes[];
} mw_visit;

/* Takes a visit that can begin. With a `frame`, that is waiting until `mw_agent_resume`; it then
 * sleeps, unless it is inline, until there is a visit or an outcome or the clock reaches `until`.
 */
mw_visit *mw_agent_pause(mw_agent *agent, uint64_t frame, double until);
void mw_agent_resume(mw_agent *agent);
/* These end the visit, and free it. */
void mw_visit_succeed(mw_agent *agent, mw_visit *visit, mw_slice results);
void mw_visit_fail(mw_agent *agent, mw_visit *visit, bool is_final, mw_slice detail);
/* It was broken off for no fault of its own. */
void mw_visit_give_back(mw_agent *agent, mw_visit *visit);

/* Whether an inline task is past its timeout. Nothing can kill one, so it must ask. */
bool mw_agent_overdue(const mw_agent *agent);

#endif
