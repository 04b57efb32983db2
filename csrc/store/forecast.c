#include "store/forecast.h"

/* Shorter tasks are timed in batches, and there may be millions. They get records of their own only
 * among longer ones, whose mean would misplace them. */
static const double LONG = 0.01;

static uint64_t pair(uint64_t a, uint64_t b) { return mw_mix(mw_mix(a) + b); }

/* These give 0 where the family has no such record. */
static uint64_t name_key(const mw_family *f) {
  return f->name ? mw_lesson_key(MW_OF_NAME, f->name) : 0;
}

static uint64_t code_key(const mw_family *f) {
  return f->code ? mw_lesson_key(MW_OF_CODE, f->code) : 0;
}

static uint64_t arguments_key(const mw_family *f, uint64_t arguments) {
  return f->code ? mw_lesson_key(MW_OF_ARGUMENTS, pair(f->code, arguments)) : 0;
}

static uint64_t task_key(const mw_family *f, uint64_t arguments) {
  if (!f->name && !f->context) return 0;
  return mw_lesson_key(MW_OF_TASK, pair(pair(f->name, f->context), pair(f->code, arguments)));
}

static const mw_lesson *find(mw_history *h, uint64_t key) {
  return key ? mw_history_find(h, key) : NULL;
}

/* A name that many tasks share says less than a task's arguments do. */
static const mw_lesson *likest(mw_history *h, const mw_family *f, uint64_t arguments) {
  const mw_lesson *named = find(h, name_key(f)), *general = named ? named : find(h, code_key(f));
  const mw_lesson *own = find(h, task_key(f, arguments));
  if (!own) {
    own = find(h, arguments_key(f, arguments));
    if (own && named && named->weight <= own->weight) return named;
  }
  return !own || (general && general->value < LONG && own->value < LONG) ? general : own;
}

mw_forecast mw_forecast_of(mw_history *h, const mw_family *family, uint64_t arguments) {
  const mw_lesson *lesson = likest(h, family, arguments);
  if (!lesson) return (mw_forecast){0};
  return (mw_forecast){lesson->value, lesson->input, lesson->output + lesson->bytes};
}

static double learn(mw_history *h, uint64_t key, mw_lesson lesson) {
  lesson.key = key;
  return key ? mw_history_learn(h, &lesson) : 0;
}

void mw_forecast_learn(mw_history *h, const mw_family *family, const mw_sample *sample) {
  mw_lesson lesson = {.value = sample->seconds, .bytes = sample->bytes, .weight = sample->count};
  learn(h, name_key(family), lesson);
  double mean = learn(h, code_key(family), lesson);
  if (sample->seconds < LONG && sample->expected < LONG && mean < LONG) return;
  lesson.weight = 1;
  for (unsigned i = 0; i < sample->count; i++) {
    learn(h, arguments_key(family, sample->arguments[i]), lesson);
    learn(h, task_key(family, sample->arguments[i]), lesson);
  }
}

void mw_forecast_learn_files(mw_history *h, const mw_family *family, uint64_t arguments,
                             double input, double output) {
  mw_lesson lesson = {.input = input, .output = output, .file_weight = 1};
  learn(h, name_key(family), lesson);
  learn(h, code_key(family), lesson);
  learn(h, arguments_key(family, arguments), lesson);
  learn(h, task_key(family, arguments), lesson);
}
