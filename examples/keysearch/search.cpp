// Tries each key of a toy cipher against one known pair of blocks.
// Reads the first and the last key to try, and writes "key N" or "none".
#include <cstdio>

typedef unsigned long long Word;

static const Word PLAIN = 0x61747461636b2121ULL;
static const Word CIPHER = 0x5150b94ac87ea7b9ULL;

static Word encrypt(Word key, Word block) {
  for (int round = 0; round < 3; round++) {
    block = (block ^ key) * 0x9e3779b97f4a7c15ULL;
    block ^= block >> 29;
  }
  return block;
}

int main() {
  Word first, last;
  if (std::scanf("%llu %llu", &first, &last) != 2 || first > last) {
    std::fputs("search: expected the first and the last key\n", stderr);
    return 2;
  }
  Word key = first;
  while (encrypt(key, PLAIN) != CIPHER && key != last) key++;
  if (encrypt(key, PLAIN) == CIPHER) {
    std::printf("key %llu\n", key);
  } else {
    std::puts("none");
  }
  return 0;
}
