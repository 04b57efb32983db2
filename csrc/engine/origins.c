#include "engine/origins.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/bytes.h"
#include "base/map.h"
#include "base/memory.h"

enum { MOST_ORIGINS = 1 << 16, LINE_DIGITS = 16 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static mw_map numbers; /* by a hash of file and line */
static char *texts[MOST_ORIGINS];

static uint32_t add(uint64_t key, const char *file, int line) {
  size_t size = strlen(file) + LINE_DIGITS, number = numbers.count + 1;
  char *text = number < MOST_ORIGINS ? mw_malloc(size) : NULL;
  mw_slot *slot = text ? mw_map_add(&numbers, key) : NULL;
  if (!slot) {
    free(text);
    return 0;
  }
  snprintf(text, size, "%s:%d", file, line);
  texts[slot->number = number] = text;
  return (uint32_t)number;
}

uint32_t mw_origin_number(const char *file, int line) {
  uint64_t key = mw_mix((uint64_t)line);
  for (const char *at = file; *at; at++) key = key * 257 + (uint8_t)*at;
  key = mw_mix(key) | 1;
  pthread_mutex_lock(&lock);
  const mw_slot *slot = mw_map_find(&numbers, key);
  uint32_t number = slot ? (uint32_t)slot->number : add(key, file, line);
  pthread_mutex_unlock(&lock);
  return number;
}

const char *mw_origin_text(uint32_t site) {
  pthread_mutex_lock(&lock);
  const char *text = site < MOST_ORIGINS ? texts[site] : NULL;
  pthread_mutex_unlock(&lock);
  return text ? text : "";
}
