#include "os/network.h"

#include "base/number.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

enum { OWN_DESCRIPTORS = 32, EARLY_DESCRIPTORS = 16 * 1024 };

/* The usual soft limit of 1,024 is far below maxclients, so this raises it to the hard one. */
static int64_t make_room_for_clients(void)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
    return limit.rlim_max > OWN_DESCRIPTORS ? (int64_t)limit.rlim_max - OWN_DESCRIPTORS : 1;
}

void network_reserve_descriptors(void)
{
    int highest = (int)min_u64((uint64_t)make_room_for_clients(), EARLY_DESCRIPTORS - 1);
    int spare = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, highest);
    if (spare >= 0)
        close(spare);
}

bool network_open(struct network *network, uv_loop_t *uv)
{
    struct settings *settings = &network->engine->settings;
    int64_t room = make_room_for_clients();
    if (settings->maxclients > room) {
        settings->maxclients = room;
        engine_log(network->engine, LOG_WARNING,
                   "maxclients is lowered to %" PRId64 ", as 'ulimit -Hn' allows no more", room);
    }
    struct buffer error = {0};
    if (!poller_open(&network->poller, uv))
        buffer_printf(&error, "cannot start the event loop: %s", strerror(errno));
    else if (tls_configure(&network->tls, &settings->tls, &error))
        return true;
    fprintf(stderr, "ebuckets-server: %s\n", error.data);
    buffer_free(&error);
    return false;
}

bool network_adopt(struct network *network, const struct settings *settings, bool renew_tls,
                   struct buffer *error)
{
    int64_t room = make_room_for_clients();
    if (settings->maxclients > room &&
        settings->maxclients > network->engine->settings.maxclients) {
        buffer_printf(error,
                      "The operating system is not able to handle the specified number of "
                      "clients, try with %" PRId64,
                      room);
        return false;
    }
    return !renew_tls || tls_configure(&network->tls, &settings->tls, error);
}

void network_close(struct network *network)
{
    buffer_free(&network->arrived);
    tls_free(&network->tls);
    poller_close(&network->poller);
}
