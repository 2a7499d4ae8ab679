#include "os/crash_report.h"

#include <execinfo.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

enum { FRAMES_MAX = 32, STACK_SIZE = 128 * 1024 };

static const struct {
    int number;
    const char *name;
} fatal[] = {{SIGSEGV, "SIGSEGV"}, {SIGBUS, "SIGBUS"},   {SIGFPE, "SIGFPE"},
             {SIGILL, "SIGILL"},   {SIGTRAP, "SIGTRAP"}, {SIGABRT, "SIGABRT"}};

/* A signal handler can be given nothing. */
static const struct engine *watched;
static struct sigaction usual[COUNT_OF(fatal)];

static void say(int log, const char *const *texts)
{
    while (*texts && write(log, *texts, strlen(*texts)) >= 0)
        texts++;
}

/* The heap may be damaged, so this allocates nothing and leaves stdio alone. */
static void report(int number)
{
    const struct engine *engine = watched;
    const char *logfile = engine->settings.logfile;
    int log = *logfile ? open(logfile, O_WRONLY | O_APPEND | O_CREAT, 0666) : STDOUT_FILENO;
    const struct module_callback *running = engine->modules ? &engine->modules->running : NULL;
    crash_report_stop();
    size_t at = 0;
    while (fatal[at].number != number)
        at++;
    say(log, (const char *[]){"Crashed with ", fatal[at].name, NULL});
    if (running && running->module)
        say(log, (const char *[]){" in '", running->name, "' of the module '", running->module,
                                  "':\n", NULL});
    else
        say(log, (const char *[]){" outside the modules' callbacks. One of them may have damaged "
                                  "memory, or used 'eb' from a thread or after it returned:\n",
                                  NULL});
    void *frames[FRAMES_MAX];
    backtrace_symbols_fd(frames, backtrace(frames, FRAMES_MAX), log);
    (void)raise(number);
}

void crash_report_start(const struct engine *engine)
{
    watched = engine;
    /* The first use loads the unwinder, which allocates. */
    backtrace(&(void *){NULL}, 1);
    /* Endless recursion leaves no room on the usual one. */
    static char stack[STACK_SIZE];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    struct sigaction action = {.sa_handler = report, .sa_flags = SA_ONSTACK};
    for (size_t i = 0; i < COUNT_OF(fatal); i++)
        sigaction(fatal[i].number, &action, &usual[i]);
}

void crash_report_stop(void)
{
    for (size_t i = 0; watched && i < COUNT_OF(fatal); i++)
        sigaction(fatal[i].number, &usual[i], NULL);
    watched = NULL;
}
