/* Hatches: sockets by which one user's processes on a machine find each other. They have no file,
 * so nothing is left of one whose process is killed. Other users can connect, and are turned away.
 * Functions that return a descriptor give -1 with the cause in errno; none of those blocks. */
#ifndef MW_OS_HATCH_H
#define MW_OS_HATCH_H

#include "base/bytes.h"

int mw_hatch_open(void);
/* A connection by this same user, if one is waiting. */
int mw_hatch_accept(int hatch);
/* Appends the names of this user's hatches, each "PID/NUMBER" and a zero byte. */
void mw_hatch_list(mw_buf *names);
/* Fails unless this same user has opened it. */
int mw_hatch_connect(const char *name);
/* Appends what has come, and returns false once the other end has said all. */
bool mw_hatch_read(int fd, mw_buf *in);
/* Takes what it can off the front. Returns false once nothing is left to write, or can be. */
bool mw_hatch_write(int fd, mw_buf *out);

#endif
