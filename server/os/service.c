#include "os/service.h"

#include "base/allocator.h"
#include "os/network.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

static _Noreturn void await_daemon(pid_t daemon, int news)
{
    if (read(news, &(char){0}, 1) == 1)
        _exit(EXIT_SUCCESS);
    int status;
    _exit(waitpid(daemon, &status, 0) == daemon && WIFEXITED(status) ? WEXITSTATUS(status)
                                                                     : EXIT_FAILURE);
}

bool service_start(struct service *service, const struct settings *settings)
{
    *service = (struct service){.starter = -1};
    service->is_supervised = settings->supervised != SUPERVISED_NO && getenv("NOTIFY_SOCKET");
    /* systemd takes the news only from the process that it started. */
    if (!settings->daemonize || service->is_supervised)
        return true;
    int ends[2];
    pid_t daemon = pipe2(ends, O_CLOEXEC) ? -1 : fork();
    if (daemon < 0)
        return false;
    close(ends[daemon != 0]);
    if (daemon)
        await_daemon(daemon, ends[0]);
    service->starter = ends[1];
    network_reserve_descriptors();
    allocator_start();
    return setsid() >= 0;
}

/* The protocol of sd_notify(3): one datagram, to a path or to an abstract name behind an @. */
static void notify_systemd(struct engine *engine, const char *news)
{
    const char *name = getenv("NOTIFY_SOCKET");
    struct sockaddr_un address = {AF_UNIX};
    size_t len = name ? strnlen(name, sizeof address.sun_path) : 0;
    if (len)
        memcpy(address.sun_path, name, len);
    if (address.sun_path[0] == '@')
        address.sun_path[0] = '\0';
    int channel = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (channel < 0 || sendto(channel, news, strlen(news), 0, (struct sockaddr *)&address,
                              (socklen_t)(offsetof(struct sockaddr_un, sun_path) + len)) < 0)
        engine_log(engine, LOG_WARNING, "Cannot notify systemd: %s", strerror(errno));
    if (channel >= 0)
        close(channel);
}

/* Only once it listens, so that a second server which finds the port taken leaves the file alone.
 * As in Redis, it can do without. */
static bool write_pidfile(struct engine *engine)
{
    const char *path = engine->settings.pidfile;
    int file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0644);
    bool written = file >= 0 && dprintf(file, "%d\n", getpid()) > 0;
    if (!written)
        engine_log(engine, LOG_WARNING, "Cannot write the pidfile '%s': %s", path, strerror(errno));
    if (file >= 0)
        close(file);
    return written;
}

/* Until now the daemon has kept the terminal, so that the cause of a failed start is seen. */
static void release_starter(struct service *service)
{
    int nowhere = open("/dev/null", O_RDWR);
    if (nowhere >= 0) {
        for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
            dup2(nowhere, stream);
        close(nowhere);
    }
    dprintf(service->starter, "\n");
    close(service->starter);
    service->starter = -1;
}

void service_advance(struct service *service, struct engine *engine)
{
    if (service->phase == SERVICE_STARTING && *engine->settings.pidfile)
        service->has_pidfile = write_pidfile(engine);
    service->phase = engine->loading.in_progress ? SERVICE_LISTENING : SERVICE_READY;
    if (service->phase != SERVICE_READY)
        return;
    engine_log(engine, LOG_NOTICE, "Ready to accept connections");
    if (service->is_supervised)
        notify_systemd(engine, "READY=1\nSTATUS=Ready to accept connections\n");
    else if (engine->settings.supervised == SUPERVISED_SYSTEMD)
        engine_log(engine, LOG_WARNING, "Cannot notify systemd: NOTIFY_SOCKET is not set");
    if (service->starter >= 0)
        release_starter(service);
}

void service_stop(struct service *service, struct engine *engine)
{
    if (service->is_supervised)
        notify_systemd(engine, "STOPPING=1\n");
    if (service->has_pidfile)
        unlink(engine->settings.pidfile);
}
