/* Ending a process tree. A group is not enough: shells and timeout(1) make groups of their own. */
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/map.h"
#include "os/process.h"

/* Each pass stops what it finds, so the tree cannot grow for long. */
enum { MOST_PASSES = 32 };

/* The file reads "PID (NAME) STATE PARENT GROUP SESSION ...", and NAME may hold anything. */
static long parent_of(long pid) {
  char text[512];
  snprintf(text, sizeof text, "/proc/%ld/stat", pid);
  int fd = open(text, O_RDONLY | O_CLOEXEC);
  if (fd < 0) return 0;
  ssize_t size = read(fd, text, sizeof text - 1);
  close(fd);
  text[size > 0 ? size : 0] = '\0';
  char *at = strrchr(text, ')');
  return at && strlen(at) >= 4 ? strtol(at + 4, NULL, 10) : 0;
}

/* The parent costs far more to learn than the session, and the kernel's own threads have none. */
static bool is_kin(pid_t pid, pid_t leader, const mw_map *found) {
  pid_t session = getsid(pid);
  if (session <= 0 || session == leader) return session == leader;
  if (getpgid(pid) == leader) return true;
  long parent = parent_of(pid);
  return parent == leader || (parent > 0 && mw_map_find(found, (uint64_t)parent));
}

static bool stop_more(pid_t leader, mw_map *found) {
  DIR *processes = opendir("/proc");
  if (!processes) return false;
  size_t before = found->count;
  pid_t self = getpid();
  for (struct dirent *entry; (entry = readdir(processes));) {
    long pid = strtol(entry->d_name, NULL, 10);
    if (pid <= 0 || pid == leader || pid == self || mw_map_find(found, (uint64_t)pid)) continue;
    if (!is_kin((pid_t)pid, leader, found)) continue;
    kill((pid_t)pid, mw_map_add(found, (uint64_t)pid) ? SIGSTOP : SIGKILL);
  }
  closedir(processes);
  return found->count > before;
}

/* To kill(2), 0 is the caller's group and -1 is everybody. getsid(2) gives 0 or 1 in a container.
 */
static bool can_lead(pid_t pid) { return pid > 1; }

void mw_kill_followers(pid_t leader) {
  if (!can_lead(leader)) return;
  mw_map found = {0};
  if (leader != getpid()) kill(leader, SIGSTOP);
  for (int pass = 0; pass < MOST_PASSES && stop_more(leader, &found);) pass++;
  MW_EACH_SLOT(slot, &found) kill((pid_t)slot->key, SIGKILL);
  mw_map_free(&found);
}

void mw_kill_tree(pid_t leader) {
  if (!can_lead(leader)) return;
  mw_kill_followers(leader);
  kill(-leader, SIGKILL);
  kill(leader, SIGKILL);
}

static bool holds(long pid, const char *path) {
  char target[PATH_MAX];
  snprintf(target, sizeof target, "/proc/%ld/fd", pid);
  DIR *files = opendir(target);
  size_t size = strlen(path);
  bool found = false;
  for (const struct dirent *entry; files && !found && (entry = readdir(files));) {
    ssize_t got = readlinkat(dirfd(files), entry->d_name, target, sizeof target);
    found = got >= (ssize_t)size && memcmp(target, path, size) == 0 &&
            (got == (ssize_t)size || target[size] == '/');
  }
  if (files) closedir(files);
  return found;
}

bool mw_group_holds(pid_t group, const char *path) {
  DIR *processes = opendir("/proc");
  bool found = false;
  for (const struct dirent *entry; processes && !found && (entry = readdir(processes));) {
    long pid = strtol(entry->d_name, NULL, 10);
    found = pid > 0 && getpgid((pid_t)pid) == group && holds(pid, path);
  }
  if (processes) closedir(processes);
  return found;
}
