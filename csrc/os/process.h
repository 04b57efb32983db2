/* Child processes: starting one in a session of its own, watching it, and ending its tree.
 * No signal handler is used, and only our own children are reaped. */
#ifndef MW_OS_PROCESS_H
#define MW_OS_PROCESS_H

#include <spawn.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

typedef struct {
  pid_t pid; /* 0 when there is none */
  int watch; /* readable once it has ended; -1 where the system has no such thing */
} mw_process;

#define MW_NO_PROCESS ((mw_process){0, -1})

/* Runs `command`, found by PATH, with no input. `fds` become its descriptors from 1 on.
 * `settings` are "NAME=value" additions to the environment. Both lists end with NULL.
 * Returns 0 or an errno value. */
int mw_process_start(mw_process *process, char *const *command, char *const *settings,
                     const int *fds, int fd_count);
/* The same, with `input` as its standard input. */
int mw_process_start_reading(mw_process *process, char *const *command, char *const *settings,
                             int input, const int *fds, int fd_count);
/* Whether it has ended. It stays unreaped, so that its id still names its group. */
bool mw_process_ended(const mw_process *process);
/* Kills its group, reaps it, and writes how it ended, as in "exited with status 3".
 * Returns whether that was a status of 0. */
bool mw_process_reap(mw_process *process, char *how, size_t size);
/* The same for one that has ended, but what it has left running is spared. */
bool mw_process_collect(mw_process *process, char *how, size_t size);
/* Kills the leader of a session or a group, its group, and where the system can find them all
 * others in a session that it leads, and their descendants. The caller, if it is among them, goes
 * last. An id below 2 names no tree, and nothing is killed. */
void mw_kill_tree(pid_t leader);
/* The same, but for the leader and the caller, and only where the system can find them. */
void mw_kill_followers(pid_t leader);
/* Whether the system can tell that a process of the group has this file open, or one within it. The
 * path must be a real one. */
bool mw_group_holds(pid_t group, const char *path);
/* For a child whose parent made the socket pair `fd`: returns a descriptor that is readable once
 * the parent has ended, or -1. Where it can, it also has the child woken then, should it be
 * stopped. */
int mw_watch_parent(int fd);
/* Whether `count` more descriptors can be opened. Lifts the soft limit, as far as is allowed, so
 * that they fit and leave the host some. */
bool mw_make_room_for_descriptors(size_t count);

/* For other ways of starting a child. The first two return 0 or an errno value. */
/* The starting thread may block signals, and the host may ignore some: neither is passed on. */
int mw_spawn_attributes(posix_spawnattr_t *attributes, int flags);
/* Lua opens files without close-on-exec, and a child must not hold the host's pipes open. */
int mw_spawn_closing(posix_spawn_file_actions_t *actions, int lowest);
mw_process mw_process_of(pid_t child);

#endif
