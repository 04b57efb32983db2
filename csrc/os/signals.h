/* The signals that ask a program to stop, for one that owns its process. TERM, INT, HUP and USR2
 * count; HUP does not if it is ignored, as under nohup. USR1, by which Grid Engine announces a
 * suspension, does nothing. */
#ifndef MW_OS_SIGNALS_H
#define MW_OS_SIGNALS_H

#include <stdbool.h>

/* With `with_pipe`, PIPE counts too: nobody reads the program's output any more. False with the
 * cause in errno. */
bool mw_signals_catch(bool with_pipe);
/* Does nothing unless they are being caught. */
void mw_signals_release(void);
/* Readable when one has come. */
int mw_signals_fd(void);
/* Whether one has come since the last call. */
bool mw_signals_came(void);

#endif
