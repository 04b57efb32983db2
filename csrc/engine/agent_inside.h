/* The agent's insides, shared by its files. Functions declared here need its lock. That is taken
 * before the lock of any brood, which in turn comes before that of the brood's servant. */
#ifndef MW_ENGINE_AGENT_INSIDE_H
#define MW_ENGINE_AGENT_INSIDE_H

#include "engine/inbox.h"
#include "engine/inside.h"
#include "engine/lifeline.h"

/* What the worker's tasks have submitted. */
typedef struct {
  mw_list broods;               /* the outermost first */
  mw_map loans, loan_of_method; /* by number; by the address of the call */
  uint64_t last_loan, last_frame;
  mw_stock stock; /* that the master has been sent */
  uint64_t era;
  atomic_bool is_watched; /* new tasks need not be pointed out */
  double look_at;
  bool has_offered, has_spoken; /* in this era */
} mw_household;

/* Its waits, and what it runs outside its spans. */
typedef struct {
  mw_list arrived, taken;
  uint32_t highest_taken;
  uint64_t frame, told;      /* that waits, as in MW_WAITING; as the master last heard */
  double tell_at, lapses_at; /* the wait counts between these */
  bool has_news;             /* for a wait */
} mw_parlour;

struct mw_agent {
  mw_duty duty;
  mw_transport *transport;
  mw_link link;
  mw_lifeline lifeline;
  mw_page own_page, *page;
  mw_inbox inbox;
  mw_map bounds;  /* by id */
  mw_buf *answer; /* where the one that is awaited goes */
  uint64_t requests;
  mw_list letters;
  double heartbeat, timed_alone;
  mw_map blobs; /* by the master's id, from their arrival until the owner drops them */
  mw_household household;
  mw_parlour parlour;
  bool is_remote, dismissed;
  bool halted; /* it has asked to be killed, and must report nothing more */

  /* The span in hand; the ticket is 0 between spans. */
  uint32_t ticket;
  unsigned task, end;
  double timeout, deadline;
  uint32_t stop_ticket;
  double stop_at;

  /* The results message that is still growing, if `reported` is not 0. */
  size_t report_mark;
  unsigned reported;
  double since; /* when the time of its tasks began */
  size_t unsent;
};

static inline bool is_inline(const mw_agent *a) { return a->lifeline.fd < 0; }

/* agent.c */
/* Begins a message. Nothing else may be written to the link before `mw_agent_close_report`. */
size_t mw_agent_begin(mw_agent *a, mw_message type);
void mw_agent_close_report(mw_agent *a);
void mw_agent_receive(mw_agent *a);
/* Returns when to be called again. */
double mw_agent_send(mw_agent *a);
void mw_agent_heed_lifeline(mw_agent *a);
void mw_agent_write_page(mw_agent *a);
/* Asks to be killed. */
void mw_agent_halt(mw_agent *a);

/* courier.c */
void mw_courier_take_letter(mw_agent *a, mw_reader *in);
void mw_courier_take_response(mw_agent *a, mw_reader *in);
void mw_courier_free(mw_agent *a);

/* household.c */
void mw_household_take_want(mw_agent *a, mw_reader *in);
/* Offers spare tasks. Returns when to be called again. */
double mw_household_tend(mw_agent *a, double now);
void mw_household_end_era(mw_agent *a);
void mw_household_free(mw_agent *a);

/* loans.c */
void mw_household_take_outcome(mw_agent *a, mw_reader *in);

/* parlour.c */
void mw_parlour_take_visit(mw_agent *a, mw_reader *in);
void mw_parlour_take_withdrawal(mw_agent *a, mw_reader *in);
/* The visit that could begin now, or NULL. */
mw_visit *mw_parlour_next(const mw_agent *a);
/* Whether a visit could begin, or one that is suspended may have news since this was last asked. */
bool mw_parlour_needs_attention(mw_agent *a);
/* Around a member's wait for a letter. If none has come, the next such wait may continue it. */
void mw_parlour_await_letter(mw_agent *a);
void mw_parlour_end_letter_wait(mw_agent *a, bool has_come);
/* Tells of waits, and enforces timeouts. Returns when to be called again. */
double mw_parlour_tend(mw_agent *a, double now);
void mw_parlour_free(mw_agent *a);

#endif
