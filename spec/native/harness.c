#include "harness.h"

#include <inttypes.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/map.h"

enum { MOST_CASES = 96 };

static const char *const *cases;
static uint64_t counters[MOST_CASES], unlisted;
static uint64_t state;
static bool tracing;
static char advice[512]; /* written beforehand, since a signal handler cannot format */

static void advise(void) {
  if (write(STDERR_FILENO, advice, strlen(advice)) < 0) return;
}

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/common_interface_defs.h>

static void advise_on_crash(void) { __sanitizer_set_death_callback(advise); }
#else
static void on_signal(int number) {
  advise();
  signal(number, SIG_DFL);
  raise(number);
}

static void advise_on_crash(void) {
  static const int numbers[] = {SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGINT, SIGTERM};
  for (size_t i = 0; i < COUNT_OF(numbers); i++) signal(numbers[i], on_signal);
}
#endif

void fail(const char *file, int line, const char *what) {
  fflush(stdout);
  fprintf(stderr, "%s:%d: does not hold: %s\n", file, line, what);
  advise();
  _exit(EXIT_FAILURE); /* a report of leaks would bury the cause */
}

uint64_t *counter_of(const char *name) {
  if (!cases) return &unlisted;
  for (size_t i = 0; cases[i] && i < MOST_CASES; i++)
    if (strcmp(cases[i], name) == 0) return &counters[i];
  fail(name, 0, "the case is in the suite's list");
}

void trace(const char *format, ...) {
  if (!tracing) return;
  va_list arguments;
  va_start(arguments, format);
  vprintf(format, arguments);
  va_end(arguments);
  putchar('\n');
}

void *allocate(size_t size) {
  void *memory = calloc(1, size ? size : 1);
  CHECK(memory);
  return memory;
}

uint64_t random_bits(void) { return mw_mix(state += 0x9e3779b97f4a7c15U); }

unsigned below(size_t limit) { return (unsigned)(random_bits() % limit); }

double between(double low, double high) {
  return low + (high - low) * (double)(random_bits() >> 11) * 0x1p-53;
}

bool chance(double probability) { return between(0, 1) < probability; }

static bool reached_all_cases(void) {
  bool all = true;
  for (size_t i = 0; cases && cases[i]; i++) {
    printf("%10" PRIu64 "  %s\n", counters[i], cases[i]);
    if (counters[i] == 0) fprintf(stderr, "no seed reached this case: %s\n", cases[i]);
    all = all && counters[i] > 0;
  }
  return all;
}

static bool read_number(const char *text, uint64_t *number) {
  char *end;
  *number = strtoull(text, &end, 10);
  return *text >= '0' && *text <= '9' && *end == '\0';
}

int run_suite(int argc, char **argv, suite tests) {
  uint64_t first = 1, count = argc == 1 ? tests.seeds : 1;
  if (argc > 3 || (argc > 1 && !read_number(argv[1], &first)) ||
      (argc > 2 && !read_number(argv[2], &count))) {
    fprintf(stderr, "usage: %s [SEED [COUNT]]\n", argv[0]);
    return 2;
  }
  cases = tests.cases;
  tracing = argc == 2;
  if (tracing) setvbuf(stdout, NULL, _IOLBF, BUFSIZ);
  advise_on_crash();
  for (uint64_t seed = first; seed - first < count; seed++) {
    snprintf(advice, sizeof advice, "seed %" PRIu64 " failed; to repeat it: %s %" PRIu64 "\n", seed,
             argv[0], seed);
    state = mw_mix(seed);
    tests.run();
  }
  advice[0] = '\0';
  if (argc == 1 && !reached_all_cases()) return EXIT_FAILURE;
  printf("%" PRIu64 " seeds passed\n", count);
  return EXIT_SUCCESS;
}
