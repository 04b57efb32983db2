/* What this machine has, and how busy it is. */
#ifndef MW_OS_MACHINE_H
#define MW_OS_MACHINE_H

#include <stdint.h>

/* The CPUs that affinity and the control group allow. */
int mw_cpu_count(void);
/* The bytes of memory that the machine has and the control group allows. */
uint64_t mw_memory_size(void);
/* Those that programs could take now without swapping. */
uint64_t mw_memory_free(void);
/* The load average over a minute. */
double mw_load(void);
/* The part of a CPU that each of so many new busy processes would get, from 0 to 1. */
double mw_cpu_share(unsigned processes);
/* Floating-point operations a second on one core. Measuring takes a millisecond or two. */
double mw_measure_flops(void);

#endif
