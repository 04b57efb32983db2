/* Beacons, which reach the lookout over a pair of local sockets. Only one that was signed with the
 * pool's key and name may give an address. No beacon ever goes onto a network.
 *
 *   input = (signer:u8 datagram:slice)* */
#include "net/beacon.h"

#include <stdio.h>

#include "fuzz.h"
#include "os/network.h"

enum { NOBODY, POOL, OTHER_KEY, OTHER_NAME, SIGNERS, ADDRESS_AT = 1 + MW_TAG_BYTES };

static const mw_secret KEY = {{1}}, WRONG_KEY = {{2}};
static int ends[2];
static mw_buf genuine;

WRAP(mw_list_interfaces);
void wrap_mw_list_interfaces(mw_buf *all) {
  mw_put(all, &(mw_interface){.host = "127.0.0.1"}, sizeof(mw_interface));
}

WRAP(mw_tell_neighbours);
void wrap_mw_tell_neighbours(int sender, const mw_interface *to, unsigned port, mw_slice bytes) {
  (void)sender, (void)to, (void)port;
  genuine.size = 0;
  mw_put(&genuine, bytes.data, bytes.size);
}

static void try(unsigned signer, mw_slice beacon) {
  uint8_t *bytes = (uint8_t *)beacon.data;
  mw_reader in = mw_read(beacon);
  mw_get(&in, ADDRESS_AT);
  mw_slice text = mw_get_rest(&in);
  if (signer != NOBODY && !in.failed)
    mw_secret_tag(signer == OTHER_KEY ? &WRONG_KEY : &KEY, "mw beacon",
                  mw_text(signer == OTHER_NAME ? "other" : "pool"), text, bytes + 1);
  CHECK(send(ends[0], beacon.data, beacon.size, 0) == (ssize_t)beacon.size);
  char address[MW_BEACON_ADDRESS_MAX];
  bool is_taken = mw_lookout_read(&(mw_lookout){{ends[1], -1}}, &KEY, "pool", address);
  bool is_signed = signer == POOL && text.size > 0 && text.size < sizeof address && *bytes == 'B';
  CHECK(is_taken == (is_signed || mw_slice_equals(beacon, mw_buf_slice(&genuine))));
  CHECK(!is_taken || (memcmp(address, text.data, text.size) == 0 && !address[text.size]));
  reach(is_taken ? "taken" : "ignored");
}

static void run(mw_slice input) {
  for (mw_reader in = mw_read(input); mw_left(&in) > 0;) {
    unsigned signer = mw_get_byte(&in) % SIGNERS;
    mw_slice beacon = exact_copy(mw_get(&in, mw_get_byte(&in)));
    try(signer, beacon);
    free_copy(beacon);
  }
}

static void prepare(void) {
  CHECK(socketpair(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK, 0, ends) == 0);
  mw_beacon_send(&KEY, "pool", "127.0.0.1", 1);
  for (unsigned signer = 0; signer < SIGNERS; signer++) {
    mw_buf input = {0};
    mw_put_byte(&input, signer);
    mw_put_slice(&input, mw_buf_slice(&genuine));
    add_seed(mw_buf_slice(&input));
    mw_buf_free(&input);
  }
}

const target BEACON = {"beacon", prepare, run, 2000, (const char *[]){"taken", "ignored", NULL}};
