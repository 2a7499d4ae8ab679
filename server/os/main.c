#include "commands/families.h"
#include "os/flags.h"
#include "os/loop.h"
#include "os/system.h"

#include <errno.h>
#include <signal.h>
#include <sodium/core.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

static int refuse(const char *action, const char *path)
{
    fprintf(stderr, "ebuckets-server: cannot %s '%s': %s\n", action, path, strerror(errno));
    return EXIT_FAILURE;
}

/* The usual soft limit of 1,024 is far below maxclients. */
static void allow_many_sockets(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

static int serve(struct settings *settings)
{
    char dir[SETTING_TEXT_MAX];
    if (chdir(settings->dir) || !getcwd(dir, sizeof dir))
        return refuse("use the directory", settings->dir);
    memcpy(settings->dir, dir, sizeof dir);

    struct system system;
    if (!system_open(&system, settings->logfile))
        return refuse("open the log file", settings->logfile);
    signal(SIGPIPE, SIG_IGN);
    allow_many_sockets();

    struct seed seed;
    randombytes_buf(&seed, sizeof seed);
    struct engine *engine = engine_new(&system.host, settings, command_families, &seed);
    engine_log(engine, LOG_NOTICE, "ebuckets-server " EBUCKETS_VERSION ", process %d", getpid());
    bool served = loop_run(engine, &system.loop);
    engine_free(engine);
    system_close(&system);
    return served ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    (void)argc;
    struct settings settings;
    enum flags_outcome outcome = flags_read(argv, &settings);
    if (outcome != FLAGS_SERVE)
        return outcome == FLAGS_ANSWERED ? EXIT_SUCCESS : EXIT_FAILURE;
    if (sodium_init() < 0)
        return refuse("start", "libsodium");
    return serve(&settings);
}
