/* This machine's addresses and ports. A host is text that holds a number, for IPv6 in brackets. */
#ifndef MW_OS_NETWORK_H
#define MW_OS_NETWORK_H

#include <sys/socket.h>

#include "base/bytes.h"

enum { MW_HOST_MAX = 48 };

typedef struct {
  char host[MW_HOST_MAX];
  bool is_loopback, is_ipv6;
  struct sockaddr_storage neighbours; /* reaches all on its link, once it has a port */
} mw_interface;

/* Appends an mw_interface for each address that is up, apart from IPv6's link-local ones. */
void mw_list_interfaces(mw_buf *interfaces);
/* Appends the name's hosts, each ending in a zero byte. Returns NULL, or why there are none. */
const char *mw_resolve(const char *name, mw_buf *hosts);
/* Finds out whether the port can be listened on, and for 0 picks one. Returns 0 or an errno value.
 */
int mw_try_port(const char *host, unsigned *port);

/* These return a UDP socket that does not block, or -1. One that receives shares its port. */
int mw_datagram_sender(bool is_ipv6);
int mw_datagram_receiver(bool is_ipv6, unsigned port);
void mw_tell_neighbours(int sender, const mw_interface *interface, unsigned port, mw_slice bytes);

#endif
