/* The dialling end between hosts: a transport to whichever of some addresses first proves that it
 * holds the key. Frames sent while there is no connection are lost. */
#ifndef MW_NET_DIALLER_H
#define MW_NET_DIALLER_H

#include "base/list.h"
#include "net/cipher.h"
#include "net/transport.h"

/* The owner sets the first two fields, and zeroes the rest. */
typedef struct {
  mw_secret key;
  uint32_t version;

  mw_transport transport;
  bool disowned;      /* the other end says that it does not know this connection */
  bool lacks_address; /* memory ran out for one */
  char label[256];    /* of the address that answered */
  mw_list targets;
  mw_transport *outer; /* NULL until the first connection */
  mw_cipher cipher;
  double next_try_at;
  mw_workbench bench;
} mw_dialler;

typedef enum {
  MW_DIAL_NOTHING,
  MW_DIAL_RESUMED, /* a new connection, to an end that has the session */
  MW_DIAL_NEW      /* to one that has not */
} mw_dial_event;

/* Closing `transport` releases all but the dialler's own memory. */
void mw_dialler_open(mw_dialler *d);
/* The address is one for mw_nanomsg_dial, or "files://FOLDER"; the label is for people. A repeated
 * address is ignored. One that was `overheard` may be dropped when there are many. */
void mw_dialler_add(mw_dialler *d, const char *address, const char *label, bool overheard);
/* Each is an address and then its label, both ending in a zero byte. */
void mw_dialler_add_all(mw_dialler *d, mw_slice addresses);
/* Goes on trying to connect. The present connection stays until there is a new one. */
mw_dial_event mw_dialler_seek(mw_dialler *d, uint64_t session, double now);
/* Stops trying. */
void mw_dialler_rest(mw_dialler *d);
/* Lists what to wait for, and returns how long at most. */
double mw_dialler_watch(const mw_dialler *d, mw_buf *fds);
/* Whether there are addresses, and each has refused this end's key or version. */
bool mw_dialler_is_refused(const mw_dialler *d);
/* Appends a line for each address, which says how it has failed. */
void mw_dialler_describe(const mw_dialler *d, mw_buf *text);

#endif
