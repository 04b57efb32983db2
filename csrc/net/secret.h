/* The key that a master and its workers share, and the file that holds it. */
#ifndef MW_NET_SECRET_H
#define MW_NET_SECRET_H

#include "base/bytes.h"

enum { MW_TAG_BYTES = 32 };

typedef struct {
  uint8_t bytes[32];
} mw_secret;

/* The file holds at least 16 bytes of any kind, apart from white space at its end.
 * Returns NULL, or why it cannot be used. */
const char *mw_secret_read(mw_secret *secret, const char *path);
/* Makes a key file and its folders. Returns 0, EEXIST if there is a file, or another errno value.
 */
int mw_secret_make(const char *path);
/* A keyed hash of the two parts. No two purposes give the same. */
void mw_secret_tag(const mw_secret *secret, const char *purpose, mw_slice first, mw_slice second,
                   uint8_t tag[MW_TAG_BYTES]);
bool mw_secret_verifies(const mw_secret *secret, const char *purpose, mw_slice first,
                        mw_slice second, const uint8_t tag[MW_TAG_BYTES]);
/* Names a link: random, and never 0. */
uint64_t mw_new_session(void);

#endif
