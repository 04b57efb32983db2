/* Masters inside a worker. A task's own tasks go to an inline master, its brood, and are run by the
 * task itself when it waits. The worker's agent, their patron, gives unstarted ones away when the
 * real master wants some. Calls of actors go through an inline master with no worker, the envoy,
 * and are given away at once. These functions are for the thread that runs Lua, with no lock. */
#ifndef MW_ENGINE_BROOD_H
#define MW_ENGINE_BROOD_H

#include "engine/call.h"

/* Begins a frame, in the context of a visit or of 0. False if the master is in one already. */
bool mw_brood_begin(mw_master *m, mw_agent *patron, uint32_t context);
/* Ends its frame, if it has one, and cancels what is left. */
void mw_brood_end(mw_master *m);
/* NULL outside a frame. */
mw_agent *mw_brood_patron(const mw_master *m);
uint64_t mw_brood_frame(const mw_master *m);
double mw_brood_since(const mw_master *m);
bool mw_brood_is_open(mw_master *m);
/* It may have more tasks to spare. */
void mw_brood_stir(mw_master *m);
/* Some of its tasks have been cancelled. */
void mw_brood_withdraw(mw_master *m);

/* As mw_actor_submit and mw_actor_dismiss, for an envoy. */
mw_call *mw_envoy_submit(uint64_t actor, mw_role role, uint32_t context, const mw_plan *plan,
                         const mw_input *input);
void mw_envoy_dismiss(mw_master *m, uint64_t actor);

#endif
