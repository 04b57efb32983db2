#include "net/secret.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/system.h"

enum { SHORTEST = 16, LONGEST = 4096 };

static const char *read_from(mw_secret *secret, int fd) {
  struct stat facts;
  if (fstat(fd, &facts) != 0) return strerror(errno);
  if (!S_ISREG(facts.st_mode)) return "it is not a regular file";
  if (facts.st_mode & (S_IRWXG | S_IRWXO))
    return "other users can read or write it; run chmod 600 on it";
  if (facts.st_size > LONGEST) return "it is over 4096 bytes, which is too long for a key";
  uint8_t text[LONGEST];
  ssize_t size = read(fd, text, sizeof text);
  if (size < 0) return strerror(errno);
  while (size > 0 && isspace(text[size - 1])) size--;
  crypto_generichash(secret->bytes, sizeof secret->bytes, text, (size_t)size, NULL, 0);
  sodium_memzero(text, sizeof text);
  return size < SHORTEST ? "it holds fewer than 16 bytes, which is too short for a key" : NULL;
}

const char *mw_secret_read(mw_secret *secret, const char *path) {
  int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  const char *problem = fd < 0 ? strerror(errno) : read_from(secret, fd);
  mw_close(&fd);
  return problem;
}

static void make_folders_of(char *path) {
  for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
    *slash = '\0';
    mkdir(path, S_IRWXU);
    *slash = '/';
  }
}

/* A link puts the whole file in place, and only if another process has not come first. */
int mw_secret_make(const char *path) {
  if (access(path, F_OK) == 0) return EEXIST;
  char draft[PATH_MAX], text[2 * sizeof(mw_secret) + 1];
  if ((size_t)snprintf(draft, sizeof draft, "%s.XXXXXX", path) >= sizeof draft) return ENAMETOOLONG;
  make_folders_of(draft);
  int fd = mkstemp(draft);
  if (fd < 0) return errno;
  mw_secret random;
  randombytes_buf(&random, sizeof random);
  sodium_bin2hex(text, sizeof text, random.bytes, sizeof random);
  text[sizeof text - 1] = '\n';
  bool made = mw_write_all(fd, text, sizeof text) && fsync(fd) == 0 && link(draft, path) == 0;
  int error = made ? 0 : errno;
  sodium_memzero(text, sizeof text);
  sodium_memzero(&random, sizeof random);
  mw_close(&fd);
  unlink(draft);
  return error;
}

void mw_secret_tag(const mw_secret *secret, const char *purpose, mw_slice first, mw_slice second,
                   uint8_t tag[MW_TAG_BYTES]) {
  uint8_t first_size[8];
  mw_store_fixed(first_size, first.size, sizeof first_size);
  crypto_generichash_state hash;
  crypto_generichash_init(&hash, secret->bytes, sizeof secret->bytes, MW_TAG_BYTES);
  crypto_generichash_update(&hash, (const uint8_t *)purpose, strlen(purpose) + 1);
  crypto_generichash_update(&hash, first_size, sizeof first_size);
  crypto_generichash_update(&hash, first.data, first.size);
  crypto_generichash_update(&hash, second.data, second.size);
  crypto_generichash_final(&hash, tag, MW_TAG_BYTES);
}

bool mw_secret_verifies(const mw_secret *secret, const char *purpose, mw_slice first,
                        mw_slice second, const uint8_t tag[MW_TAG_BYTES]) {
  uint8_t expected[MW_TAG_BYTES];
  mw_secret_tag(secret, purpose, first, second, expected);
  return crypto_verify_32(expected, tag) == 0;
}

uint64_t mw_new_session(void) {
  uint64_t session = 0;
  while (session == 0) randombytes_buf(&session, sizeof session);
  return session;
}
