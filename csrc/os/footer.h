/* The footer: one line on standard error's terminal, which stays below all that is printed.
 *
 * The program's own prints cannot be intercepted. So the code that erases the footer is left in the
 * buffers of stdout and stderr, and goes out ahead of whatever is next written to either. For what
 * other processes write, the footer fills its line, and their first letter begins a new one. */
#ifndef MW_OS_FOOTER_H
#define MW_OS_FOOTER_H

#include "base/bytes.h"

/* The text must fill the line. Only the thread that has shown it draws it again, since any other
 * could come in the middle of a print. */
void mw_footer_show(mw_slice text);
void mw_footer_hide(void);
/* In place of fflush(stdout). It draws the footer again if a print has erased it. */
void mw_footer_flush(void);
/* Any thread calls these around its own write of whole lines to a descriptor. */
void mw_footer_step_aside(int fd);
void mw_footer_step_back(void);

#endif
