#include "host.h"

#include "contender.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

void *(*host_realloc)(void *, size_t);
void (*host_free)(void *);
size_t (*host_used_bytes)(void);

void fail(const char *why)
{
    fprintf(stderr, "%s\n", why);
    _exit(1);
}

static double read_clock(clockid_t id)
{
    struct timespec time;
    clock_gettime(id, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

double cpu_ns(void)
{
    return read_clock(CLOCK_THREAD_CPUTIME_ID);
}

double wall_ns(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

static struct figure {
    const char *name;
    double sum, weight;
} figures[16];

void record(const char *name, double sum, double weight)
{
    struct figure *figure = figures;
    while (figure->name && strcmp(figure->name, name))
        figure++;
    *figure = (struct figure){name, figure->sum + sum, figure->weight + weight};
}

void finish(void)
{
    for (const struct figure *figure = figures; figure->name; figure++)
        printf("@ %s %.2f\n", figure->name, figure->sum / figure->weight);
    fflush(stdout);
    _exit(0);
}

static void *host_symbol(const char *in_redis, const char *in_valkey)
{
    void *symbol = dlsym(RTLD_DEFAULT, in_redis);
    if (!symbol)
        symbol = dlsym(RTLD_DEFAULT, in_valkey);
    if (!symbol)
        fail("the server does not export its allocator");
    return symbol;
}

__attribute__((visibility("default"))) int RedisModule_OnLoad(void);

int RedisModule_OnLoad(void)
{
    const char *workload = getenv("BENCH_WORKLOAD"), *items = getenv("BENCH_ITEMS");
    if (!workload || !items)
        fail("start this module through bench/index/run");
    /* The server's handlers only set a flag for an event loop that never runs. */
    signal(SIGTERM, SIG_DFL);
    signal(SIGINT, SIG_DFL);
    host_realloc = host_symbol("zrealloc", "valkey_realloc");
    host_free = host_symbol("zfree", "valkey_free");
    host_used_bytes = host_symbol("zmalloc_used_memory", "zmalloc_used_memory");
    run_workload(workload, strtoull(items, NULL, 10));
    finish();
}
