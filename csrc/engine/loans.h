/* The tasks that a worker has given to its master. All here needs the locks of the agent and of the
 * task's own master. */
#ifndef MW_ENGINE_LOANS_H
#define MW_ENGINE_LOANS_H

#include "engine/agent_inside.h"

typedef struct {
  uint64_t number;
  mw_call *call; /* which it keeps */
  mw_span *span; /* while the call is open */
  mw_role role;
} mw_loan;

/* Lends the span's first task as a child, with its whole MW_SUBMIT. */
bool mw_loan_child(mw_agent *a, const mw_master *m, mw_span *span);
/* Lends the brood's ready tasks for groups that this worker is not in. */
void mw_loans_send_foreign(mw_agent *a, mw_master *m);
/* Ends the master's loans that are no longer open. */
void mw_loans_withdraw(mw_agent *a, const mw_master *m);

#endif
