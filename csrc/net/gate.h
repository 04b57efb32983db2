/* The listening end between hosts: a transport over another, which passes only the frames of those
 * who hold the key. A route is one connection, with keys of its own. */
#ifndef MW_NET_GATE_H
#define MW_NET_GATE_H

#include "base/list.h"
#include "base/map.h"
#include "net/cipher.h"
#include "net/link.h"

typedef struct mw_gate mw_gate;

/* The owner sets the first group of fields, and zeroes the rest. */
struct mw_gate {
  mw_secret key;
  uint32_t version;
  /* Whether the owner still has the link that a dialler wants to go on with. */
  bool (*knows)(mw_gate *gate, uint64_t session);
  /* A dialler has been turned away: for its key if `version` is 0, or else for that version. */
  void (*refused)(mw_gate *gate, uint32_t version);

  mw_transport transport;
  uint64_t bytes_sent, bytes_received, frames_sent, frames_received;
  mw_transport *outer;
  mw_map connections; /* by route */
  mw_list unproven;   /* oldest first */
  size_t unproven_count;
  mw_workbench bench;
};

/* The address is one for mw_nanomsg_listen, or "files://FOLDER". Returns 0 or an errno value.
 * After success, closing `transport` releases all but the gate's own memory. */
int mw_gate_open(mw_gate *gate, const char *address);
/* Nothing more passes on this route, and its dialler is told so when it next speaks. */
void mw_gate_forget(mw_gate *gate, mw_route route);
/* Comes before the link takes in a frame, which may be from a new connection. With no link, the
 * sender is made to dial again. */
void mw_gate_follow(mw_gate *gate, mw_link *link, const mw_frame *frame, double now);

#endif
