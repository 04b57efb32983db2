/* Whom the end of a process tree reaches. Signals are recorded here, and none is sent. */
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness.h"
#include "os/process.h"

static pid_t leader;
static unsigned signals, strays;

int kill(pid_t pid, int sig) {
  trace("signal %d to %ld", sig, (long)pid);
  signals++;
  strays += leader == 0 || (pid != leader && pid != -leader);
  return 0;
}

/* It leads a session, and lives until `hold` is closed. */
static pid_t start_leader(int *hold) {
  int ready[2], held[2];
  char byte;
  CHECK(pipe(ready) == 0 && pipe(held) == 0);
  pid_t pid = fork();
  CHECK(pid >= 0);
  close(held[pid == 0]);
  if (pid == 0) _exit(setsid() < 0 || close(ready[1]) != 0 || read(held[0], &byte, 1) != 0);
  close(ready[1]);
  CHECK(read(ready[0], &byte, 1) == 0);
  close(ready[0]);
  *hold = held[1];
  return pid;
}

static void run(void) {
  leader = 0;
  signals = strays = 0;
  for (pid_t special = -1; special <= 1; special++) {
    mw_kill_followers(special);
    mw_kill_tree(special);
  }
  CHECK(signals == 0);

  int hold, status;
  leader = start_leader(&hold);
  mw_kill_tree(leader);
  close(hold);
  CHECK(waitpid(leader, &status, 0) == leader && status == 0);
  CHECK(signals > 0 && strays == 0);
}

int main(int argc, char **argv) { return run_suite(argc, argv, (suite){run, 1, NULL}); }
