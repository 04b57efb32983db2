/* Ending a process tree. A group is not enough: shells and timeout(1) make groups of their own. */
#include <dirent.h>
#include <fcntl.h>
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
static bool read_kin(long pid, long *parent, long *session) {
  char text[512];
  snprintf(text, sizeof text, "/proc/%ld/stat", pid);
  int fd = open(text, O_RDONLY | O_CLOEXEC);
  if (fd < 0) return false;
  ssize_t size = read(fd, text, sizeof text - 1);
  close(fd);
  text[size > 0 ? size : 0] = '\0';
  char *at = strrchr(text, ')');
  if (!at || strlen(at) < 4) return false;
  *parent = strtol(at + 4, &at, 10);
  strtol(at, &at, 10);
  *session = strtol(at, NULL, 10);
  return true;
}

static bool stop_more(pid_t leader, mw_map *found) {
  DIR *processes = opendir("/proc");
  if (!processes) return false;
  size_t before = found->count;
  for (struct dirent *entry; (entry = readdir(processes));) {
    long pid = strtol(entry->d_name, NULL, 10), parent, session;
    if (pid <= 0 || pid == leader || pid == getpid() || mw_map_find(found, (uint64_t)pid)) continue;
    if (!read_kin(pid, &parent, &session)) continue;
    if (session != leader && parent != leader && !mw_map_find(found, (uint64_t)parent)) continue;
    kill((pid_t)pid, mw_map_add(found, (uint64_t)pid) ? SIGSTOP : SIGKILL);
  }
  closedir(processes);
  return found->count > before;
}

void mw_kill_tree(pid_t leader) {
  mw_map found = {0};
  if (leader != getpid()) kill(leader, SIGSTOP);
  for (int pass = 0; pass < MOST_PASSES && stop_more(leader, &found);) pass++;
  MW_EACH_SLOT(slot, &found) kill((pid_t)slot->key, SIGKILL);
  mw_map_free(&found);
  kill(-leader, SIGKILL);
  kill(leader, SIGKILL);
}
