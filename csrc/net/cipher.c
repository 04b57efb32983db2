#include "net/cipher.h"

#include <sodium.h>
#include <zstd.h>

#include "net/transport.h"

enum { PUBLIC_AT = 13, TAG_AT = PUBLIC_AT + crypto_kx_PUBLICKEYBYTES };
enum { COUNTED = 9, NONCE_BYTES = crypto_aead_chacha20poly1305_ietf_NPUBBYTES };
/* Compression must save an eighth. */
enum { WORTH_COMPRESSING = 4096, LEAST_SAVING = 8, LEVEL = 1 };
enum { SAMPLE = 8 << 10, WORTH_SAMPLING = 64 << 10 };

_Static_assert(TAG_AT + MW_TAG_BYTES == MW_HANDSHAKE_BYTES, "the tag comes last");
_Static_assert(COUNTED + 1 + crypto_aead_chacha20poly1305_ietf_ABYTES == MW_SEAL_BYTES, "overhead");

static mw_slice fields_of(const uint8_t *handshake) { return (mw_slice){handshake, TAG_AT}; }

/* `reply_to` is empty for a greeting. */
static mw_handshake compose(const mw_secret *key, uint32_t version, uint64_t number,
                            mw_slice reply_to, mw_secret *own) {
  mw_handshake made = {{reply_to.size > 0 ? MW_ANSWER : MW_GREETING}};
  mw_store_fixed(made.bytes + 1, version, 4);
  mw_store_fixed(made.bytes + 5, number, 8);
  crypto_kx_keypair(made.bytes + PUBLIC_AT, own->bytes);
  mw_secret_tag(key, "mw handshake", fields_of(made.bytes), reply_to, made.bytes + TAG_AT);
  return made;
}

static bool is_authentic(const mw_secret *key, mw_slice frame, unsigned kind, mw_slice reply_to) {
  return frame.size == MW_HANDSHAKE_BYTES && frame.data[0] == kind &&
         mw_secret_verifies(key, "mw handshake", fields_of(frame.data), reply_to,
                            frame.data + TAG_AT);
}

/* The answer's tag stands for the whole handshake. */
static void bind_keys(mw_cipher *cipher, const mw_secret *key, mw_slice answer) {
  mw_secret *keys[] = {&cipher->sending, &cipher->receiving};
  for (int i = 0; i < 2; i++) {
    mw_secret exchanged = *keys[i];
    mw_secret_tag(key, "mw frames", (mw_slice){exchanged.bytes, sizeof exchanged}, answer,
                  keys[i]->bytes);
    sodium_memzero(&exchanged, sizeof exchanged);
  }
}

mw_handshake mw_cipher_greet(const mw_secret *key, uint32_t version, uint64_t session,
                             mw_secret *own) {
  return compose(key, version, session, mw_text(""), own);
}

bool mw_cipher_is_greeting(const mw_secret *key, mw_slice frame) {
  return is_authentic(key, frame, MW_GREETING, mw_text(""));
}

bool mw_cipher_answer(mw_cipher *cipher, const mw_secret *key, mw_slice greeting, uint32_t version,
                      bool known, mw_handshake *answer) {
  mw_secret own;
  *cipher = (mw_cipher){0};
  *answer = compose(key, version, known, greeting, &own);
  bool agreed = crypto_kx_server_session_keys(cipher->receiving.bytes, cipher->sending.bytes,
                                              answer->bytes + PUBLIC_AT, own.bytes,
                                              greeting.data + PUBLIC_AT) == 0;
  sodium_memzero(&own, sizeof own);
  bind_keys(cipher, key, mw_handshake_bytes(answer));
  return agreed;
}

bool mw_cipher_accept(mw_cipher *cipher, const mw_secret *key, const mw_handshake *greeting,
                      const mw_secret *own, mw_slice answer) {
  *cipher = (mw_cipher){0};
  if (!is_authentic(key, answer, MW_ANSWER, mw_handshake_bytes(greeting)) ||
      crypto_kx_client_session_keys(cipher->receiving.bytes, cipher->sending.bytes,
                                    greeting->bytes + PUBLIC_AT, own->bytes,
                                    answer.data + PUBLIC_AT) != 0)
    return false;
  bind_keys(cipher, key, answer);
  return true;
}

static size_t paying_size(size_t size) { return size - size / LEAST_SAVING; }

/* A sample spares the work on a large frame that would not shrink. */
static bool is_promising(mw_workbench *bench, mw_slice body) {
  uint8_t scratch[SAMPLE];
  return body.size < WORTH_SAMPLING ||
         !ZSTD_isError(ZSTD_compressCCtx(bench->compressor, scratch, paying_size(SAMPLE),
                                         body.data + body.size / 2, SAMPLE, LEVEL));
}

/* Appends the compressed parts to `sealed`, which has room for them as they are, if that pays. */
static bool compress(mw_workbench *bench, mw_slice head, mw_slice body) {
  if (body.size < WORTH_COMPRESSING) return false;
  if (!bench->compressor) bench->compressor = ZSTD_createCCtx();
  if (!bench->compressor || !is_promising(bench, body)) return false;
  mw_buf *out = &bench->sealed;
  size_t start = out->size, end = start + paying_size(body.size);
  mw_slice parts[] = {head, body}; /* zstd reads two frames in a row as one */
  for (int i = 0; i < 2; i++) {
    size_t size = ZSTD_compressCCtx(bench->compressor, out->data + out->size, end - out->size,
                                    parts[i].data, parts[i].size, LEVEL);
    if (ZSTD_isError(size)) {
      out->size = start;
      return false;
    }
    out->size += size;
  }
  return true;
}

mw_slice mw_cipher_seal(mw_cipher *cipher, mw_workbench *bench, mw_slice head, mw_slice body) {
  mw_buf *out = &bench->sealed;
  mw_buf_reset(out);
  if (!mw_buf_reserve(out, head.size + body.size + MW_SEAL_BYTES)) return mw_text("");
  mw_put_byte(out, MW_SEALED);
  mw_put_fixed(out, ++cipher->sent, 8);
  mw_put_byte(out, true);
  if (!compress(bench, head, body)) {
    out->data[COUNTED] = false;
    mw_put(out, head.data, head.size);
    mw_put(out, body.data, body.size);
  }
  uint8_t nonce[NONCE_BYTES] = {0}, *text = out->data + COUNTED;
  mw_store_fixed(nonce, cipher->sent, 8);
  unsigned long long size;
  crypto_aead_chacha20poly1305_ietf_encrypt(text, &size, text, out->size - COUNTED, NULL, 0, NULL,
                                            nonce, cipher->sending.bytes);
  return (mw_slice){out->data, COUNTED + (size_t)size};
}

static bool inflate(mw_workbench *bench, mw_slice *bytes) {
  mw_buf *out = &bench->inflated;
  mw_buf_reset(out);
  if (!bench->decompressor) bench->decompressor = ZSTD_createDCtx();
  if (!bench->decompressor || !mw_buf_reserve(out, MW_REMOTE_FRAME_MAX)) return false;
  size_t size = ZSTD_decompressDCtx(bench->decompressor, out->data, MW_REMOTE_FRAME_MAX,
                                    bytes->data, bytes->size);
  *bytes = (mw_slice){out->data, size};
  return !ZSTD_isError(size);
}

bool mw_cipher_open(mw_cipher *cipher, mw_workbench *bench, mw_slice frame, mw_slice *bytes) {
  if (frame.size < MW_SEAL_BYTES || frame.data[0] != MW_SEALED) return false;
  uint64_t counter = mw_load_fixed(frame.data + 1, 8);
  uint8_t nonce[NONCE_BYTES] = {0};
  mw_store_fixed(nonce, counter, 8);
  mw_buf *out = &bench->opened;
  mw_buf_reset(out);
  unsigned long long size;
  if (counter <= cipher->received || !mw_buf_reserve(out, frame.size) ||
      crypto_aead_chacha20poly1305_ietf_decrypt(out->data, &size, NULL, frame.data + COUNTED,
                                                frame.size - COUNTED, NULL, 0, nonce,
                                                cipher->receiving.bytes) != 0)
    return false;
  cipher->received = counter;
  *bytes = (mw_slice){out->data + 1, (size_t)size - 1};
  return !out->data[0] || inflate(bench, bytes);
}

void mw_workbench_free(mw_workbench *bench) {
  mw_buf_free(&bench->sealed);
  mw_buf_free(&bench->opened);
  mw_buf_free(&bench->inflated);
  ZSTD_freeCCtx(bench->compressor);
  ZSTD_freeDCtx(bench->decompressor);
  *bench = (mw_workbench){0};
}
