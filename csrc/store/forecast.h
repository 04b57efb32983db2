/* What a history expects of a task, by the likest tasks that it has seen. A change to how keys are
 * made here disowns all stored times. */
#ifndef MW_STORE_FORECAST_H
#define MW_STORE_FORECAST_H

#include "store/history.h"

/* Hashes of what tasks have in common. The hash of its arguments completes a task's identity. */
typedef struct {
  uint64_t name;    /* 0 for none */
  uint64_t code;    /* a function's, or a command's program */
  uint64_t context; /* a function's captures, or a command's folder; 0 for none */
} mw_family;

/* All zeros if nothing is known. */
typedef struct {
  double seconds;
  double input, output; /* bytes: of its files, and of its files and results */
} mw_forecast;

static inline bool mw_forecast_equals(const mw_forecast *a, const mw_forecast *b) {
  return a->seconds == b->seconds && a->input == b->input && a->output == b->output;
}

mw_forecast mw_forecast_of(mw_history *h, const mw_family *family, uint64_t arguments);

/* Tasks of one family that have succeeded. */
typedef struct {
  const uint64_t *arguments; /* for each */
  unsigned count;
  double seconds, bytes; /* of one task, and of its results */
  double expected;       /* the seconds that were forecast, or 0 */
} mw_sample;

void mw_forecast_learn(mw_history *h, const mw_family *family, const mw_sample *sample);
/* For a command whose time has been learned. */
void mw_forecast_learn_files(mw_history *h, const mw_family *family, uint64_t arguments,
                             double input, double output);

#endif
