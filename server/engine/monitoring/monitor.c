#include "engine/monitoring/monitor.h"

#include "base/hints.h"
#include "base/quoting.h"

#include <inttypes.h>

void monitor_start(struct client *client)
{
    if (!client->is_monitor)
        TAILQ_INSERT_TAIL(&client->engine->monitors, client, monitor_link);
    client->is_monitor = true;
}

void monitor_stop(struct client *client)
{
    if (client->is_monitor)
        TAILQ_REMOVE(&client->engine->monitors, client, monitor_link);
    client->is_monitor = false;
}

NOINLINE void monitor_show(const struct call *call)
{
    struct engine *engine = call->engine;
    if (call->command->flags & CMD_ADMIN)
        return;
    struct buffer line = {0};
    buffer_printf(&line, "+%" PRIu64 ".%06" PRIu64 " [%" PRIu32 " %s]",
                  engine->now_us / US_PER_SECOND, engine->now_us % US_PER_SECOND,
                  call->client->db->number, call->client->peer.address);
    for (size_t i = 0; i < call->argc; i++) {
        buffer_append(&line, BYTES(" "));
        quote_word(&line, call_public_word(call, i));
    }
    buffer_append(&line, BYTES("\r\n"));

    struct client *monitor;
    TAILQ_FOREACH (monitor, &engine->monitors, monitor_link) {
        struct writer *out = client_push(monitor);
        if (out)
            buffer_append(&out->buffer, buffer_bytes(&line));
    }
    buffer_free(&line);
}
