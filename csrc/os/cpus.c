/* How many CPUs this process may use. */
#define _GNU_SOURCE /* NOLINT: sched_getaffinity */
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

/* A quota on any ancestor binds too. In a container, only the root may be visible. */
static long least_quota(const char *root, const char *group, long least) {
  char folder[PATH_MAX];
  snprintf(folder, sizeof folder, "%s%s", root, group);
  while (strlen(folder) >= strlen(root)) {
    long quota = quota_in(folder);
    if (quota < least) least = quota;
    *strrchr(folder, '/') = '\0';
  }
  return least;
}

static bool lists_cpu(char *controllers) {
  char *rest = NULL;
  for (char *name = strtok_r(controllers, ",", &rest); name; name = strtok_r(NULL, ",", &rest))
    if (strcmp(name, "cpu") == 0) return true;
  return false;
}

/* Each line is "ID:CONTROLLERS:PATH", with no controllers for version 2. */
static long within_quota(long count) {
  FILE *file = fopen("/proc/self/cgroup", "re");
  if (!file) return count;
  for (char line[PATH_MAX / 2]; fgets(line, sizeof line, file);) {
    char *controllers = strchr(line, ':');
    char *group = controllers ? strchr(++controllers, ':') : NULL;
    if (!group) continue;
    *group++ = '\0';
    group[strcspn(group, "\n")] = '\0';
    if (!*controllers)
      count = least_quota("/sys/fs/cgroup", group, count);
    else if (lists_cpu(controllers))
      count = least_quota("/sys/fs/cgroup/cpu", group, count);
  }
  fclose(file);
  return count;
}
#endif

int mw_cpu_count(void) {
  long count = sysconf(_SC_NPROCESSORS_ONLN);
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) count = CPU_COUNT(&allowed);
  count = within_quota(count);
#endif
  return count < 1 ? 1 : (int)count;
}
