#include "os/signals.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "os/system.h"

static const int CAUGHT[] = {SIGTERM, SIGINT, SIGHUP, SIGUSR2, SIGUSR1, SIGPIPE};
enum { COUNT = sizeof CAUGHT / sizeof *CAUGHT };

static struct sigaction before[COUNT];
static int ends[2] = {-1, -1};
static atomic_bool has_come;

static void note(int signal) {
  if (signal == SIGUSR1) return;
  int error = errno;
  if (write(ends[1], "", 1) == 1) has_come = true;
  errno = error;
}

bool mw_signals_catch(bool with_pipe) {
  if (!mw_pipe(ends, false)) return false;
  for (int i = 0; i < COUNT; i++) {
    sigaction(CAUGHT[i], NULL, &before[i]);
    if (CAUGHT[i] == SIGPIPE && !with_pipe) continue;
    if (CAUGHT[i] != SIGHUP || before[i].sa_handler != SIG_IGN)
      sigaction(CAUGHT[i], &(struct sigaction){.sa_handler = note, .sa_flags = SA_RESTART}, NULL);
  }
  return true;
}

void mw_signals_release(void) {
  if (ends[0] < 0) return;
  for (int i = 0; i < COUNT; i++) sigaction(CAUGHT[i], &before[i], NULL);
  mw_close(&ends[0]);
  mw_close(&ends[1]);
}

int mw_signals_fd(void) { return ends[0]; }

bool mw_signals_came(void) {
  if (!atomic_exchange(&has_come, false)) return false;
  for (char bytes[64]; read(ends[0], bytes, sizeof bytes) > 0;) continue;
  return true;
}
