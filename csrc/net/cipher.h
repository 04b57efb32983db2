/* What crosses between hosts: a handshake that proves the shared key and gives each connection keys
 * of its own, and then sealed frames.
 *
 *   greeting = 'H' version:u32 session:u64 public:32 tag:32
 *   answer   = 'A' version:u32 known:u64 public:32 tag:32
 *   sealed   = 'S' counter:u64, encrypted(is_compressed:u8 bytes), tag:16
 *   denial   = 'K' (the greeting's tag is wrong) | 'U' (this connection is unknown)
 *
 * The public keys are for X25519, and are used once. A greeting's tag is a keyed BLAKE2b of its
 * other fields; an answer's also covers the greeting. Each direction's key is a keyed hash of both
 * and of the exchange, so it needs the shared key, and a later theft of that opens no old capture.
 * A greeting can be replayed, so only the first sealed frame proves who is there. Frames use
 * ChaCha20-Poly1305, with a counter that must rise. A denial proves nothing, and is only a hint.
 *
 * The first two must never change, so that any two versions can tell each other what they are. */
#ifndef MW_NET_CIPHER_H
#define MW_NET_CIPHER_H

#include "net/secret.h"

enum { MW_GREETING = 'H', MW_ANSWER = 'A', MW_SEALED = 'S', MW_WRONG_KEY = 'K', MW_UNKNOWN = 'U' };
enum { MW_HANDSHAKE_BYTES = 77, MW_SEAL_BYTES = 26 };

typedef struct {
  uint8_t bytes[MW_HANDSHAKE_BYTES];
} mw_handshake;

/* One end of a connection. */
typedef struct {
  mw_secret sending, receiving;
  uint64_t sent, received;
} mw_cipher;

/* Memory for all of one owner's connections. All zeros is empty. */
typedef struct {
  mw_buf sealed, opened, inflated;
  void *compressor, *decompressor;
} mw_workbench;

static inline unsigned mw_kind_of(mw_slice frame) { return frame.size > 0 ? frame.data[0] : 0; }
static inline mw_slice mw_handshake_bytes(const mw_handshake *handshake) {
  return (mw_slice){handshake->bytes, sizeof handshake->bytes};
}
/* These two read a greeting or an answer that has been verified. */
static inline uint32_t mw_handshake_version(mw_slice frame) {
  return (uint32_t)mw_load_fixed(frame.data + 1, 4);
}
static inline uint64_t mw_handshake_number(mw_slice frame) {
  return mw_load_fixed(frame.data + 5, 8);
}

/* `own` receives the private key, for mw_cipher_accept. */
mw_handshake mw_cipher_greet(const mw_secret *key, uint32_t version, uint64_t session,
                             mw_secret *own);
bool mw_cipher_is_greeting(const mw_secret *key, mw_slice frame);
/* For a greeting that has passed that check. False if its public key is useless. */
bool mw_cipher_answer(mw_cipher *cipher, const mw_secret *key, mw_slice greeting, uint32_t version,
                      bool known, mw_handshake *answer);
/* False unless this answers the greeting, under the same key. */
bool mw_cipher_accept(mw_cipher *cipher, const mw_secret *key, const mw_handshake *greeting,
                      const mw_secret *own, mw_slice answer);

/* The frame lasts until the next is sealed. It is empty when memory runs out. */
mw_slice mw_cipher_seal(mw_cipher *cipher, mw_workbench *bench, mw_slice head, mw_slice body);
/* False for a frame that is forged, altered or repeated. The bytes last until the next is opened.
 */
bool mw_cipher_open(mw_cipher *cipher, mw_workbench *bench, mw_slice frame, mw_slice *bytes);
void mw_workbench_free(mw_workbench *bench);

#endif
