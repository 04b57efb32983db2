/* What the seeded programs share: checks, random numbers, and proof that cases were reached.
 *
 *   PROGRAM              runs its usual seeds
 *   PROGRAM SEED         runs one seed, and traces it
 *   PROGRAM SEED COUNT   runs that many seeds, from SEED on
 *
 * C leaves the order of operands open, so draw one random number in an expression: a seed then
 * means the same under every compiler. */
#ifndef MW_SPEC_HARNESS_H
#define MW_SPEC_HARNESS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof(array)[0])
#define CHECK(condition) ((condition) ? (void)0 : fail(__FILE__, __LINE__, #condition))
#define PICK(array) ((array)[below(COUNT_OF(array))])

/* Counts a case from the suite's list. */
#define SEEN(name)                                                                                 \
  do {                                                                                             \
    static uint64_t *counter;                                                                      \
    if (!counter) counter = counter_of(name);                                                      \
    ++*counter;                                                                                    \
  } while (0)

typedef struct {
  void (*run)(void);
  unsigned seeds;
  const char *const *cases; /* ends with NULL; the usual seeds must reach each; may be NULL */
} suite;

/* Returns the program's exit status. */
int run_suite(int argc, char **argv, suite tests);
_Noreturn void fail(const char *file, int line, const char *what);
uint64_t *counter_of(const char *name);
void trace(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Zeroed, and never NULL. */
void *allocate(size_t size);

uint64_t random_bits(void);
unsigned below(size_t limit);
double between(double low, double high);
bool chance(double probability);

#endif
