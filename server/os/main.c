#include "base/allocator.h"
#include "commands/families.h"
#include "engine/settings/passwords.h"
#include "os/crash_report.h"
#include "os/flags.h"
#include "os/loop.h"
#include "os/module_files.h"
#include "os/network.h"
#include "os/system.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sodium/core.h>
#include <stdlib.h>
#include <unistd.h>

static int refuse(const char *action, const char *path)
{
    fprintf(stderr, "ebuckets-server: cannot %s '%s': %s\n", action, path, strerror(errno));
    return EXIT_FAILURE;
}

/* A socket must not take the number of a standard stream that was closed, and so get the log. */
static void fill_standard_streams(void)
{
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0)
            open("/dev/null", O_RDWR);
}

static void report_settings(struct engine *engine)
{
    const struct settings *settings = &engine->settings;
    if (*settings->file)
        engine_log(engine, LOG_NOTICE, "Read the settings in '%s'", settings->file);
    engine_log_inert(engine, &engine->settings.inert, NULL);
    const char *password = settings->requirepass.text;
    if (*password && !passwords_include(passwords_in_force(settings), bytes_of(password)))
        engine_log(engine, LOG_WARNING,
                   "requirepass is overridden by the passwords of the 'user default' line");
}

static struct engine *new_engine(struct system *system, const struct settings *settings)
{
    struct seed seed;
    randombytes_buf(&seed, sizeof seed);
    return engine_new(&system->host, settings, command_families, &seed);
}

static int repair(struct settings *settings)
{
    struct system system;
    struct buffer report = {0};
    *settings->logfile = '\0';
    system_open(&system, settings);
    struct engine *engine = new_engine(&system, settings);
    bool repaired = log_repair(engine, &report);
    fprintf(repaired ? stdout : stderr, "%s%s\n", repaired ? "" : "ebuckets-server: ", report.data);
    buffer_free(&report);
    engine_free(engine);
    system_close(&system);
    return repaired ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int serve(struct settings *settings)
{
    struct system system;
    if (!system_open(&system, settings))
        return refuse("open the log file", settings->logfile);
    if (!service_start(&system.service, settings))
        return refuse("carry out", "daemonize");
    system.host.process_id = getpid();
    signal(SIGPIPE, SIG_IGN);
    /* Past 'ulimit -f' the save fails, and not the server. */
    signal(SIGXFSZ, SIG_IGN);
    /* A terminal that closes must not take the data with it. */
    signal(SIGHUP, SIG_IGN);

    struct engine *engine = new_engine(&system, settings);
    engine_log(engine, LOG_NOTICE, "ebuckets-server " EBUCKETS_VERSION ", process %d", getpid());
    report_settings(engine);
    bool served =
        module_files_load(engine) && loading_start(engine) && loop_run(engine, &system.loop);
    if (engine->loading.fault.len) {
        fprintf(stderr, "ebuckets-server: %s\n", engine->loading.fault.data);
        if (*settings->logfile)
            engine_log(engine, LOG_WARNING, "Stopped: %s", engine->loading.fault.data);
        served = false;
    }
    service_stop(&system.service, engine);
    engine_free(engine);
    crash_report_stop();
    system_close(&system);
    return served ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    (void)argc;
    fill_standard_streams();
    network_reserve_descriptors();
    allocator_start();
    struct settings settings;
    enum flags_outcome outcome = flags_read(argv, &settings);
    if (outcome == FLAGS_ANSWERED || outcome == FLAGS_REFUSED)
        return outcome == FLAGS_ANSWERED ? EXIT_SUCCESS : EXIT_FAILURE;
    if (sodium_init() < 0)
        return refuse("start", "libsodium");
    char dir[SETTING_TEXT_MAX];
    if (chdir(settings.dir) || !getcwd(dir, sizeof dir))
        return refuse("use the directory", settings.dir);
    memcpy(settings.dir, dir, sizeof dir);
    return outcome == FLAGS_REPAIR ? repair(&settings) : serve(&settings);
}
