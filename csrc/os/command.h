/* Running a program to its end, with its input fed and its output gathered. It has a process group
 * of its own in the caller's session, so it can be ended alone, and also ends with its worker. */
#ifndef MW_OS_COMMAND_H
#define MW_OS_COMMAND_H

#include "base/bytes.h"
#include "os/process.h"

/* Where a program's output goes: straight to a file, or else into memory. */
typedef struct {
  const char *file;
  size_t limit;      /* on memory, which keeps the last bytes */
  const char *spill; /* a file that gets it all if it passes the limit; may be NULL */
  bool is_strict;    /* to pass the limit ends the program */

  mw_buf kept;
  uint64_t total;
  int pipe, spill_fd;
} mw_sink;

typedef enum { MW_ENDED_ALONE, MW_TIMED_OUT, MW_OVERFLOWED, MW_INTERRUPTED } mw_ending;

/* The caller sets the first group of fields, and zeroes the rest. */
typedef struct {
  char *const *words;
  const char *program;      /* a path, or a name on this process's PATH */
  char *const *environment; /* NULL for this process's */
  const char *folder;       /* NULL for this process's */
  const char *input_file;
  mw_slice input;
  mw_sink output, errors; /* with the same file they share it */
  double timeout;
  bool is_interruptible; /* by a signal to this process */

  mw_process process;
  pid_t group;
  int input_pipe;
  mw_ending ending;
  int exit_code, signal;
  double seconds, cpu_seconds;
} mw_command;

/* Returns 0 or an errno value; it has been started if it has a `group`. It must be released. */
int mw_command_run(mw_command *c);
/* Whether processes that it started are still running. */
bool mw_command_lingers(const mw_command *c);
/* Ends those. May be repeated. */
void mw_command_release(mw_command *c);

#endif
