#define _GNU_SOURCE /* NOLINT: sched_getaffinity, getloadavg */
#include "os/machine.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "os/system.h"

#ifdef __linux__
static bool read_line(const char *folder, const char *name, char *line, int size) {
  char path[PATH_MAX + 64];
  snprintf(path, sizeof path, "%s/%s", folder, name);
  FILE *file = fopen(path, "re");
  if (!file) return false;
  bool found = fgets(line, size, file) != NULL;
  fclose(file);
  return found;
}

/* The control group's quota in whole CPUs, rounded up; LONG_MAX if it has none. */
static long quota_in(const char *folder) {
  char line[64], *rest = line;
  long quota = 0, period = 0;
  if (read_line(folder, "cpu.max", line, sizeof line)) { /* version 2: "QUOTA PERIOD" */
    quota = strtol(line, &rest, 10);
    period = strtol(rest, NULL, 10);
  } else if (read_line(folder, "cpu.cfs_quota_us", line, sizeof line)) {
    quota = strtol(line, NULL, 10);
    if (read_line(folder, "cpu.cfs_period_us", line, sizeof line)) period = strtol(line, NULL, 10);
  }
  return quota > 0 && period > 0 ? (quota + period - 1) / period : LONG_MAX;
}

static long memory_limit_in(const char *folder) {
  char line[64];
  bool found = read_line(folder, "memory.max", line, sizeof line) ||
               read_line(folder, "memory.limit_in_bytes", line, sizeof line);
  long limit = found ? strtol(line, NULL, 10) : 0;
  return limit > 0 ? limit : LONG_MAX;
}

typedef long limit_reader(const char *folder);

/* A limit on any ancestor binds too. In a container, only the root may be visible. */
static long least_limit(const char *hierarchy, const char *group, limit_reader *read, long least) {
  char folder[PATH_MAX];
  int root =
      snprintf(folder, sizeof folder, "/sys/fs/cgroup%s%s", *hierarchy ? "/" : "", hierarchy);
  snprintf(folder + root, sizeof folder - (size_t)root, "%s", group);
  while (strlen(folder) >= (size_t)root) {
    long limit = read(folder);
    if (limit < least) least = limit;
    *strrchr(folder, '/') = '\0';
  }
  return least;
}

static bool lists(char *controllers, const char *wanted) {
  char *rest = NULL;
  for (char *name = strtok_r(controllers, ",", &rest); name; name = strtok_r(NULL, ",", &rest))
    if (strcmp(name, wanted) == 0) return true;
  return false;
}

/* Each line is "ID:CONTROLLERS:PATH", with no controllers for version 2. */
static long within_limit(long amount, const char *controller, limit_reader *read) {
  FILE *file = fopen("/proc/self/cgroup", "re");
  if (!file) return amount;
  for (char line[PATH_MAX / 2]; fgets(line, sizeof line, file);) {
    char *controllers = strchr(line, ':');
    char *group = controllers ? strchr(++controllers, ':') : NULL;
    if (!group) continue;
    *group++ = '\0';
    group[strcspn(group, "\n")] = '\0';
    if (!*controllers)
      amount = least_limit("", group, read, amount);
    else if (lists(controllers, controller))
      amount = least_limit(controller, group, read, amount);
  }
  fclose(file);
  return amount;
}

/* Unlike the free pages, it counts the cache that can be given up. */
static uint64_t available_memory(void) {
  static const char field[] = "MemAvailable:";
  uint64_t bytes = 0;
  FILE *file = fopen("/proc/meminfo", "re");
  for (char line[128]; file && bytes == 0 && fgets(line, sizeof line, file);)
    if (strncmp(line, field, sizeof field - 1) == 0)
      bytes = strtoull(line + sizeof field, NULL, 10) << 10;
  if (file) fclose(file);
  return bytes;
}
#endif

int mw_cpu_count(void) {
  long count = sysconf(_SC_NPROCESSORS_ONLN);
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) count = CPU_COUNT(&allowed);
  count = within_limit(count, "cpu", quota_in);
#endif
  return count < 1 ? 1 : (int)count;
}

static uint64_t in_bytes(int pages) {
  long count = sysconf(pages);
  return count > 0 ? (uint64_t)count * (uint64_t)sysconf(_SC_PAGESIZE) : 0;
}

uint64_t mw_memory_size(void) {
  uint64_t size = in_bytes(_SC_PHYS_PAGES);
#ifdef __linux__
  if (size < LONG_MAX) size = (uint64_t)within_limit((long)size, "memory", memory_limit_in);
#endif
  return size;
}

uint64_t mw_memory_free(void) {
#ifdef __linux__
  uint64_t available = available_memory();
  if (available > 0) return available;
#endif
  return in_bytes(_SC_AVPHYS_PAGES);
}

double mw_load(void) {
  double load;
  return getloadavg(&load, 1) == 1 ? load : 0;
}

double mw_cpu_share(unsigned processes) {
  double cpus = (double)sysconf(_SC_NPROCESSORS_ONLN), wanted = mw_load() + processes;
  return cpus > 0 && wanted > cpus ? cpus / wanted : 1;
}

/* The best of a few rounds, since any one may be interrupted. */
double mw_measure_flops(void) {
  enum { ROUNDS = 4, STEPS = 100000, OPERATIONS = 4 * STEPS };
  volatile double kept = 0.5;
  double best = 0;
  for (int round = 0; round < ROUNDS; round++) {
    double start = mw_clock(), x = kept, y = -x;
    for (int step = 0; step < STEPS; step++) {
      x = x * 0.999 + 0.25;
      y = y * 0.998 + 0.5;
    }
    kept = x + y;
    double rate = OPERATIONS / (mw_clock() - start + 1e-9);
    if (rate > best) best = rate;
  }
  return best;
}
