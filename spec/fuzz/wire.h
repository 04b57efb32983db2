/* A transport whose frames go nowhere until a target moves them. It also takes the place of every
 * transport that has an address, so that no input can make the program open a socket. */
#ifndef MW_SPEC_FUZZ_WIRE_H
#define MW_SPEC_FUZZ_WIRE_H

#include "base/list.h"
#include "net/transport.h"

typedef struct {
  mw_transport transport;
  mw_list sent, arrived;
  bool is_full; /* it refuses to send */
} wire;

/* The last that the library has opened of each kind, or NULL once that is closed. */
extern wire *listening, *dialling;
/* If it is set, this opens them instead. */
extern mw_transport *(*open_address)(const char *address, bool listens);

/* Closing its transport frees it. */
wire *open_wire(void);
/* Takes the oldest frame that its owner has sent. The taker frees it with `free_copy`. */
bool take_sent(wire *w, mw_frame *frame);
/* Its owner will receive a copy. */
void deliver(wire *w, mw_route route, mw_slice bytes);

#endif
