#include "net/beacon.h"

#include <stdio.h>

#include "os/network.h"
#include "os/system.h"

enum { KIND = 'B', ADDRESS_AT = 1 + MW_TAG_BYTES, MOST_STRAYS_A_CALL = 64 };
static const char PURPOSE[] = "mw beacon";

static bool covers(const char *host, const mw_interface *interface) {
  return strcmp(host, interface->host) == 0 || strcmp(host, "[::]") == 0 ||
         (strcmp(host, "0.0.0.0") == 0 && !interface->is_ipv6);
}

void mw_beacon_send(const mw_secret *key, const char *name, const char *host, unsigned port) {
  mw_buf all = {0};
  mw_list_interfaces(&all);
  for (size_t i = 0; i < all.size / sizeof(mw_interface); i++) {
    const mw_interface *interface = (const mw_interface *)(void *)all.data + i;
    if (!covers(host, interface)) continue;
    uint8_t beacon[ADDRESS_AT + MW_BEACON_ADDRESS_MAX] = {KIND};
    char *address = (char *)beacon + ADDRESS_AT;
    snprintf(address, MW_BEACON_ADDRESS_MAX, "tcp://%s:%u", interface->host, port);
    mw_secret_tag(key, PURPOSE, mw_text(name), mw_text(address), beacon + 1);
    int sender = mw_datagram_sender(interface->neighbours.ss_family == AF_INET6);
    if (sender >= 0)
      mw_tell_neighbours(sender, interface, MW_BEACON_PORT,
                         (mw_slice){beacon, ADDRESS_AT + strlen(address)});
    mw_close(&sender);
  }
  mw_buf_free(&all);
}

bool mw_lookout_open(mw_lookout *lookout) {
  lookout->sockets[1] = mw_datagram_receiver(true, MW_BEACON_PORT);
  lookout->sockets[0] = mw_datagram_receiver(false, MW_BEACON_PORT);
  return lookout->sockets[0] >= 0 || lookout->sockets[1] >= 0;
}

void mw_lookout_close(mw_lookout *lookout) {
  for (int i = 0; i < 2; i++) mw_close(&lookout->sockets[i]);
}

static bool read_from(int socket, const mw_secret *key, const char *name, char *address) {
  uint8_t beacon[ADDRESS_AT + MW_BEACON_ADDRESS_MAX - 1];
  for (int i = 0; socket >= 0 && i < MOST_STRAYS_A_CALL; i++) {
    ssize_t size = recv(socket, beacon, sizeof beacon, 0);
    if (size < 0) break;
    if (size <= ADDRESS_AT || beacon[0] != KIND) continue;
    mw_slice text = {beacon + ADDRESS_AT, (size_t)size - ADDRESS_AT};
    if (!mw_secret_verifies(key, PURPOSE, mw_text(name), text, beacon + 1)) continue;
    memcpy(address, text.data, text.size);
    address[text.size] = '\0';
    return true;
  }
  return false;
}

bool mw_lookout_read(const mw_lookout *lookout, const mw_secret *key, const char *name,
                     char address[MW_BEACON_ADDRESS_MAX]) {
  return read_from(lookout->sockets[0], key, name, address) ||
         read_from(lookout->sockets[1], key, name, address);
}
