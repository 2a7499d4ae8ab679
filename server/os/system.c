#include "os/system.h"

#include "base/memory.h"
#include "base/number.h"
#include "engine/engine.h"
#include "os/connection.h"
#include "os/loop.h"
#include "os/settings_files.h"
#include "os/syslog.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>
#include <uv.h>

static uint64_t now_us(struct host *host)
{
    (void)host;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (uint64_t)now.tv_sec * US_PER_SECOND + (uint64_t)now.tv_nsec / 1000;
}

static uint64_t to_us(uv_timeval_t time)
{
    return (uint64_t)time.tv_sec * US_PER_SECOND + (uint64_t)time.tv_usec;
}

static size_t allowed_bytes(void)
{
    struct rlimit space;
    getrlimit(RLIMIT_AS, &space);
    uint64_t bytes = min_u64(uv_get_total_memory(), space.rlim_cur),
             group = uv_get_constrained_memory();
    return group ? min_u64(bytes, group) : bytes;
}

static void measure(struct host *host, struct host_usage *usage)
{
    const struct system *system = (struct system *)host;
    *usage = (struct host_usage){mem_used(), system->system_bytes, system->allowed_bytes};
}

static struct cpu_time cpu_time(struct host *host)
{
    (void)host;
    uv_rusage_t resources = {0};
    uv_getrusage(&resources);
    return (struct cpu_time){to_us(resources.ru_utime), to_us(resources.ru_stime)};
}

/* Opening the file costs more than all the rest of INFO, so it stays open. That is not done at the
 * start, when "self" may yet fork into the background. */
static size_t resident_bytes(struct host *host)
{
    struct system *system = (struct system *)host;
    if (system->page_counts < 0)
        system->page_counts = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    char counts[64] = "";
    if (pread(system->page_counts, counts, sizeof counts - 1, 0) < 0)
        return 0;
    const char *second = counts + strcspn(counts, " ");
    return strtoull(second, NULL, 10) * (size_t)getpagesize();
}

static void exchange(struct host *host)
{
    loop_exchange(((struct system *)host)->loop);
}

/* For every line, as logrotate moves the file and sends no signal. */
static FILE *reopen_log(struct system *system)
{
    FILE *log = system->log == stdout ? NULL : fopen(system->settings->logfile, "ae");
    if (log) {
        fclose(system->log);
        system->log = log;
    }
    return system->log;
}

static void dial(struct host *host, struct client *client, const char *name, int port)
{
    connection_dial(loop_network(((struct system *)host)->loop), client, name, port);
}

static bool adopt(struct host *host, const struct settings *settings, bool renew_tls,
                  struct buffer *error)
{
    return network_adopt(loop_network(((struct system *)host)->loop), settings, renew_tls, error);
}

static void log_line(struct host *host, enum log_level level, struct bytes line)
{
    struct system *system = (struct system *)host;
    if (system->settings->syslog_enabled)
        syslog_send(level, line);
    FILE *log = reopen_log(system);
    uint64_t now = now_us(host);
    time_t seconds = (time_t)(now / US_PER_SECOND);
    char stamp[32];
    strftime(stamp, sizeof stamp, "%Y-%m-%dT%H:%M:%S", gmtime_r(&seconds, &(struct tm){0}));
    fprintf(log, "%s.%03dZ %s", stamp, (int)(now / US_PER_MS % 1000),
            level == LOG_WARNING ? "Warning: " : "");
    /* What a user typed must not start a line of its own or steer a terminal. */
    for (size_t i = 0; i < line.len; i++) {
        unsigned char c = (unsigned char)line.data[i];
        if (iscntrl(c))
            fprintf(log, "\\x%02x", c);
        else
            fputc(c, log);
    }
    fputc('\n', log);
    fflush(log);
}

/* A signal ends it early, so that the server can still be stopped. */
static void sleep_us(struct host *host, uint64_t us)
{
    (void)host;
    nanosleep(&(struct timespec){(time_t)(us / US_PER_SECOND), (long)(us % US_PER_SECOND * 1000)},
              NULL);
}

bool system_open(struct system *system, const struct settings *settings)
{
    const char *logfile = settings->logfile;
    *system =
        (struct system){{now_us, measure, exchange, log_line, sleep_us, &system->directory.disk},
                        *logfile ? fopen(logfile, "ae") : stdout};
    system->settings = settings;
    system->files = settings_files_while_serving();
    system->host.files = &system->files;
    if (settings->syslog_enabled)
        syslog_open(settings->syslog_ident, (int)settings->syslog_facility);
    system->host.resident_bytes = resident_bytes;
    system->page_counts = -1;
    system->host.cpu_time = cpu_time;
    system->system_bytes = uv_get_total_memory();
    system->allowed_bytes = allowed_bytes();
    system->host.dial = dial;
    system->host.adopt = adopt;
    directory_init(&system->directory);
    return system->log;
}

void system_close(struct system *system)
{
    directory_close(&system->directory);
    if (system->page_counts >= 0)
        close(system->page_counts);
    if (system->log != stdout)
        fclose(system->log);
}
