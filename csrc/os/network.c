#define _DEFAULT_SOURCE /* NOLINT: getifaddrs, and the flags of an interface */
#include "os/network.h"

#include <arpa/inet.h>
#include <errno.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <netinet/in.h>
#include <stdio.h>

#include "os/system.h"

typedef union {
  struct sockaddr any;
  struct sockaddr_in v4;
  struct sockaddr_in6 v6;
  struct sockaddr_storage storage;
} address;

static bool is_v6(const address *a) { return a->any.sa_family == AF_INET6; }

static socklen_t size_of(const address *a) { return is_v6(a) ? sizeof a->v6 : sizeof a->v4; }

static in_port_t *port_of(address *a) { return is_v6(a) ? &a->v6.sin6_port : &a->v4.sin_port; }

/* False for another family, and for an address that means nothing without its interface. */
static bool take(address *a, const struct sockaddr *from) {
  if (!from || (from->sa_family != AF_INET && from->sa_family != AF_INET6)) return false;
  *a = (address){.any.sa_family = from->sa_family};
  memcpy(a, from, size_of(a));
  return !is_v6(a) || !IN6_IS_ADDR_LINKLOCAL(&a->v6.sin6_addr);
}

static void write_host(const address *a, char host[MW_HOST_MAX]) {
  char number[INET6_ADDRSTRLEN] = "";
  const void *bytes = is_v6(a) ? (const void *)&a->v6.sin6_addr : &a->v4.sin_addr;
  inet_ntop(a->any.sa_family, bytes, number, sizeof number);
  snprintf(host, MW_HOST_MAX, is_v6(a) ? "[%s]" : "%s", number);
}

static bool read_host(address *a, const char *host) {
  char number[MW_HOST_MAX];
  *a = (address){.any.sa_family = *host == '[' ? AF_INET6 : AF_INET};
  if (!is_v6(a)) return inet_pton(AF_INET, host, &a->v4.sin_addr) == 1;
  snprintf(number, sizeof number, "%.*s", (int)strcspn(host + 1, "]"), host + 1);
  return inet_pton(AF_INET6, number, &a->v6.sin6_addr) == 1;
}

/* Loopback has no multicast, so there IPv4's broadcast serves for both families. */
static address neighbours_of(const struct ifaddrs *entry, address own) {
  address all = {.v4.sin_family = AF_INET}, mask;
  if (entry->ifa_flags & IFF_LOOPBACK) {
    read_host(&all, "127.255.255.255");
  } else if (is_v6(&own)) {
    read_host(&all, "[ff02::1]");
    all.v6.sin6_scope_id = if_nametoindex(entry->ifa_name);
  } else if (take(&mask, entry->ifa_netmask)) {
    all.v4.sin_addr.s_addr = own.v4.sin_addr.s_addr | ~mask.v4.sin_addr.s_addr;
  }
  return all;
}

void mw_list_interfaces(mw_buf *interfaces) {
  struct ifaddrs *all;
  if (getifaddrs(&all) != 0) return;
  for (const struct ifaddrs *entry = all; entry; entry = entry->ifa_next) {
    address own;
    if (!(entry->ifa_flags & IFF_UP) || !take(&own, entry->ifa_addr)) continue;
    mw_interface found = {.is_loopback = entry->ifa_flags & IFF_LOOPBACK,
                          .is_ipv6 = is_v6(&own),
                          .neighbours = neighbours_of(entry, own).storage};
    write_host(&own, found.host);
    mw_put(interfaces, &found, sizeof found);
  }
  freeifaddrs(all);
}

const char *mw_resolve(const char *name, mw_buf *hosts) {
  struct addrinfo *all;
  int error = getaddrinfo(name, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &all);
  if (error) return gai_strerror(error);
  size_t before = hosts->size;
  for (const struct addrinfo *entry = all; entry; entry = entry->ai_next) {
    address found;
    char host[MW_HOST_MAX];
    if (!take(&found, entry->ai_addr)) continue;
    write_host(&found, host);
    mw_put(hosts, host, strlen(host) + 1);
  }
  freeaddrinfo(all);
  return hosts->size > before ? NULL : "a link-local address cannot be used";
}

static bool turn_on(int fd, int level, int option) {
  return setsockopt(fd, level, option, &(int){1}, sizeof(int)) == 0;
}

int mw_try_port(const char *host, unsigned *port) {
  address own;
  if (!read_host(&own, host)) return EINVAL;
  *port_of(&own) = htons((uint16_t)*port);
  socklen_t size = size_of(&own);
  int fd = socket(own.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
  bool usable = fd >= 0 && turn_on(fd, SOL_SOCKET, SO_REUSEADDR) && bind(fd, &own.any, size) == 0 &&
                getsockname(fd, &own.any, &size) == 0;
  int error = usable ? 0 : errno;
  mw_close(&fd);
  *port = ntohs(*port_of(&own));
  return error;
}

int mw_datagram_sender(bool is_ipv6) {
  int fd = socket(is_ipv6 ? AF_INET6 : AF_INET, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  if (fd >= 0) turn_on(fd, SOL_SOCKET, SO_BROADCAST);
  return fd;
}

int mw_datagram_receiver(bool is_ipv6, unsigned port) {
  address any = {.any.sa_family = is_ipv6 ? AF_INET6 : AF_INET};
  *port_of(&any) = htons((uint16_t)port);
  int fd = mw_datagram_sender(is_ipv6);
  bool bound = fd >= 0 && turn_on(fd, SOL_SOCKET, SO_REUSEADDR) &&
               (!is_ipv6 || turn_on(fd, IPPROTO_IPV6, IPV6_V6ONLY)) &&
               bind(fd, &any.any, size_of(&any)) == 0;
  int error = errno;
  if (!bound) mw_close(&fd);
  errno = error;
  return fd;
}

void mw_tell_neighbours(int sender, const mw_interface *interface, unsigned port, mw_slice bytes) {
  address all = {.storage = interface->neighbours};
  *port_of(&all) = htons((uint16_t)port);
  sendto(sender, bytes.data, bytes.size, 0, &all.any, size_of(&all));
}
