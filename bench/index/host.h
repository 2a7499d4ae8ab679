/* The process around the workloads: a peer's server, which loads them as a module. */
#ifndef HOST_H
#define HOST_H

#include <stddef.h>

extern size_t (*host_used_bytes)(void);

double cpu_ns(void);
double wall_ns(void);

/* Adds to a figure, which is the sum of its sums over the sum of its weights. */
void record(const char *name, double sum, double weight);

/* Prints the figures as "@ name value" and exits, before the server serves anything. */
_Noreturn void finish(void);

void run_workload(const char *name, size_t item_count);

#endif
