/* Small services of the operating system. Functions that can fail leave the cause in errno. */
#ifndef MW_OS_SYSTEM_H
#define MW_OS_SYSTEM_H

#include <poll.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

#include "base/bytes.h"

/* Seconds on a clock that never jumps, and that all processes of a host share. */
double mw_clock(void);
/* As poll(2), for at most `seconds`, which may be infinite. */
int mw_poll(struct pollfd *fds, size_t count, double seconds);

/* Adds to a list of descriptors to wait for. Ignores -1. */
static inline void mw_watch(mw_buf *fds, int fd) {
  if (fd >= 0) mw_put(fds, &(struct pollfd){fd, POLLIN, 0}, sizeof(struct pollfd));
}

static inline int mw_poll_watched(const mw_buf *fds, double seconds) {
  return mw_poll((struct pollfd *)(void *)fds->data, fds->size / sizeof(struct pollfd), seconds);
}

const char *mw_host_name(void);
/* The running program's path; false where it cannot be known. */
bool mw_executable(char *path, size_t size);
/* Makes a folder that only this user can enter, with a path shorter than `size`. */
bool mw_private_folder(char *path, size_t size);
/* A file among the temporary ones, that ends with its descriptor; or -1. */
int mw_nameless_file(void);
/* Keeps the allocator from returning each large block to the system as soon as it is freed. */
void mw_expect_large_blocks(void);
bool mw_can_allocate(size_t size);
/* Starts a thread that takes no signals, so that they keep going to the host's threads. */
bool mw_thread_start(pthread_t *thread, void *(*run)(void *), void *argument);
/* Writes everything, waiting if the descriptor is not ready. A reader that has gone is an error
 * like any other, and raises no signal. */
bool mw_write_all(int fd, const void *data, size_t size);
/* Writes "mw: ", the message and a newline to standard error, in one piece. */
__attribute__((format(printf, 1, 2))) void mw_say(const char *format, ...);
enum { MW_LONGEST_SAYING = 4096 };
/* Makes the line that mw_say writes, and returns its size. */
__attribute__((format(printf, 2, 0))) size_t mw_word_saying(char line[MW_LONGEST_SAYING],
                                                            const char *format, va_list arguments);
/* Opens /dev/null in place of a closed standard descriptor. Otherwise one of ours would get its
 * number, and with it all that is printed. */
void mw_fill_standard_descriptors(void);
/* Closes `*fd` unless it is -1, and makes it -1. */
void mw_close(int *fd);

/* A pipe whose ends close on exec. Only the read end, or both, are non-blocking. */
bool mw_pipe(int ends[2], bool writes_block);
/* Two connected sockets that close on exec. Unlike a pipe's, a write to them raises no signal. */
bool mw_socket_pair(int ends[2]);
/* Sends one byte to such a socket, if it can. */
void mw_socket_nudge(int fd);

/* A descriptor that is readable from a ring until it is silenced. */
typedef struct {
  int ends[2];
  bool ringing;
} mw_bell;

#define MW_NO_BELL ((mw_bell){{-1, -1}, false})

/* These need the owner's lock. A bell that is not open stays quiet. */
bool mw_bell_open(mw_bell *bell);
void mw_bell_ring(mw_bell *bell);
void mw_bell_silence(mw_bell *bell);
void mw_bell_close(mw_bell *bell);

#endif
