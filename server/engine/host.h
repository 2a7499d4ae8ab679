/* All that the engine asks of the world outside. Tests supply a simulated one. */
#pragma once

#include "base/bytes.h"

enum log_level { LOG_DEBUG, LOG_VERBOSE, LOG_NOTICE, LOG_WARNING, LOG_NOTHING };

struct host_usage {
    int64_t process_id;
    size_t allocated_bytes, resident_bytes, system_bytes;
    size_t peak_bytes; /* the most ever allocated, as far as the allocator knows */
    uint64_t user_cpu_us, system_cpu_us;
};

struct host {
    uint64_t (*now_us)(struct host *host); /* Unix time, which may step either way */
    void (*measure)(struct host *host, struct host_usage *usage);
    /* Serves pending clients, then takes in what has arrived, without waiting. The engine calls
     * it from inside a long script. */
    void (*exchange)(struct host *host);
    void (*log)(struct host *host, enum log_level level, struct bytes line);
    void (*sleep)(struct host *host, uint64_t us);
};
