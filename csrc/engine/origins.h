/* The lines of the user's program that have submitted tasks, by number. They last as long as the
 * process, and any thread may read them. */
#ifndef MW_ENGINE_ORIGINS_H
#define MW_ENGINE_ORIGINS_H

#include <stdint.h>

/* From 1; or 0 if memory has run out, or a program loads code without end. */
uint32_t mw_origin_number(const char *file, int line);
/* "file:line", or "" if there is no such number. */
const char *mw_origin_text(uint32_t site);

#endif
