/* Finding a master on its subnets. It sends a datagram on each, with its address there.
 *
 *   beacon = 'B' tag:32 address
 *
 * The tag is a keyed hash of the pool's name and the address, so one with another name or key is
 * noise. A replayed beacon leads only to an address that the master once had. */
#ifndef MW_NET_BEACON_H
#define MW_NET_BEACON_H

#include "net/secret.h"

enum { MW_BEACON_PORT = 47816, MW_BEACON_ADDRESS_MAX = 64 };

/* Sends on the interface that has this host, or for "0.0.0.0" and "[::]" on all that it covers. */
void mw_beacon_send(const mw_secret *key, const char *name, const char *host, unsigned port);

typedef struct {
  int sockets[2]; /* for IPv4 and IPv6; -1 if there is none */
} mw_lookout;

/* False, with the cause in errno, if neither socket can be opened. */
bool mw_lookout_open(mw_lookout *lookout);
void mw_lookout_close(mw_lookout *lookout);
/* Takes the next beacon of this pool, if one has come. */
bool mw_lookout_read(const mw_lookout *lookout, const mw_secret *key, const char *name,
                     char address[MW_BEACON_ADDRESS_MAX]);

#endif
