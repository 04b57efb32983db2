/* libFuzzer's entry points: choosing a target, writing its seeds, and counting its cases. */
#include "fuzz.h"

#include <inttypes.h>
#include <limits.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const target *const TARGETS[] = {&CODEC, &BYTECODE, &GLOBALS,  &JOURNAL,   &HISTORY,
                                        &LINK,  &RING,     &MESSAGES, &HANDSHAKE, &BEACON};

enum { MOST_CASES = 32 };

static const target *chosen;
static const char *seed_folder;
static uint64_t counts[MOST_CASES];

void fail(const char *file, int line, const char *what) {
  char text[4096];
  snprintf(text, sizeof text, "%s:%d: failed: %s", file, line, what);
  puts(text);
  fflush(stdout);
  abort();
}

/* libFuzzer would take what is given to strcmp for words of the format. */
static bool is_same(const char *a, const char *b) {
  while (*a && *a == *b) a++, b++;
  return *a == *b;
}

void reach(const char *name) {
  size_t i = 0;
  while (chosen->cases[i] && !is_same(chosen->cases[i], name)) i++;
  if (!chosen->cases[i] || i >= MOST_CASES) fail(__FILE__, __LINE__, name);
  counts[i]++;
}

static void report_cases(void) {
  bool is_complete = true;
  for (size_t i = 0; chosen->cases[i]; i++) {
    printf("case %s: %" PRIu64 "%s\n", chosen->cases[i], counts[i], counts[i] ? "" : ", UNREACHED");
    is_complete &= counts[i] > 0;
  }
  fflush(stdout);
  if (!is_complete) _exit(EXIT_FAILURE);
}

void add_seed(mw_slice input) {
  static unsigned number;
  if (!seed_folder) return;
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/seed-%03u", seed_folder, ++number);
  write_file(path, input);
}

void add_random_seeds(unsigned count, size_t size) {
  mw_buf bytes = {0};
  CHECK(mw_buf_reserve(&bytes, size) && bytes.data);
  for (unsigned i = 1; i <= count; i++) {
    bytes.size = size * i / count;
    randombytes_buf(bytes.data, bytes.size);
    add_seed(mw_buf_slice(&bytes));
  }
  mw_buf_free(&bytes);
}

mw_slice exact_copy(mw_slice bytes) {
  uint8_t *copy = malloc(bytes.size); /* NOLINT(clang-analyzer-optin.portability.UnixAPI) */
  CHECK(copy);
  if (bytes.size > 0) memcpy(copy, bytes.data, bytes.size);
  return (mw_slice){copy, bytes.size};
}

void free_copy(mw_slice copy) { free((void *)copy.data); }

bool contains(mw_slice whole, mw_slice part) {
  for (size_t at = 0; part.size > 0 && at + part.size <= whole.size; at++)
    if (whole.data[at] == part.data[0] && memcmp(whole.data + at, part.data, part.size) == 0)
      return true;
  return part.size == 0;
}

static const char *option(char **arguments, const char *name) {
  for (; *arguments; arguments++)
    if (strncmp(*arguments, name, strlen(name)) == 0) return *arguments + strlen(name);
  return NULL;
}

int LLVMFuzzerInitialize(const int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerInitialize(const int *count, char ***arguments) {
  (void)count;
  const char *name = option(*arguments, "--target=");
  bool lists = option(*arguments, "--list");
  for (size_t i = 0; i < COUNT_OF(TARGETS); i++) {
    if (lists) printf("%s %u\n", TARGETS[i]->name, TARGETS[i]->short_runs);
    if (name && strcmp(name, TARGETS[i]->name) == 0) chosen = TARGETS[i];
  }
  if (!lists && !chosen) fputs("fuzz: give --target=NAME, with a name from --list\n", stderr);
  if (lists || !chosen) exit(lists ? EXIT_SUCCESS : 2);
  seed_folder = option(*arguments, "--seeds=");
  if (seed_folder) atexit(report_cases);
  restart_world();
  chosen->prepare();
  memset(counts, 0, sizeof counts);
  return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  restart_world();
  chosen->run((mw_slice){data, size});
  return 0;
}
