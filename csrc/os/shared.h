/* What processes share through descriptors: memory, and bells to wake each other.
 * Functions that can fail leave the cause in errno. */
#ifndef MW_OS_SHARED_H
#define MW_OS_SHARED_H

#include <stdbool.h>
#include <stddef.h>

/* Zeroed memory, which takes no room until it is touched; or -1. Where the system has no such
 * thing it is a nameless file in `folder`, unless that is NULL. */
int mw_shared_new(size_t size, const char *folder);
/* NULL on failure, or if the descriptor has less than that. */
void *mw_shared_map(int fd, size_t size);
/* Accepts NULL. */
void mw_shared_unmap(void *memory, size_t size);

/* A descriptor that is readable from any holder's ring until a hush; or -1. */
int mw_doorbell_new(void);
void mw_doorbell_ring(int fd);
void mw_doorbell_hush(int fd);

/* Passes copies of up to MW_MOST_HANDED descriptors through a socket, with one byte. Neither call
 * waits, and what is received closes on exec. */
enum { MW_MOST_HANDED = 4 };
bool mw_descriptors_send(int socket, const int *fds, size_t count);
bool mw_descriptors_receive(int socket, int *fds, size_t count);

/* Tells the processor that this thread is spinning. */
static inline void mw_relax(void) {
#if defined(__x86_64__) || defined(__i386__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  __asm__ volatile("yield");
#endif
}

#endif
