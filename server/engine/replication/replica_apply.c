#include "base/hints.h"
#include "engine/requests/dispatch.h"

#include <inttypes.h>

enum { NAME_SHOWN_MAX = 32, FAULT_SHOWN_MAX = 200 };

/* A part of it may have been applied, so the data belongs to no history any more. */
RARE void uplink_diverge(struct client *client, struct bytes what)
{
    struct engine *engine = client->engine;
    uplink_fail(engine, "%.*s after offset %" PRIu64 " cannot be applied: %.*s",
                BYTES_SHOWN(what, NAME_SHOWN_MAX), replication_offset(&engine->replication),
                BYTES_SHOWN(client->replay_fault, FAULT_SHOWN_MAX));
    history_end(engine, "this server no longer follows its own primary");
}

/* The offset never stands inside a transaction, so a lost link resumes before its MULTI. */
static void keep(struct client *client, size_t size)
{
    struct replication *replication = &client->engine->replication;
    struct buffer *unfinished = &replication->uplink.unfinished;
    struct bytes request = {client->input.data + client->consumed, size};
    if (client->transaction.is_open) {
        buffer_append(unfinished, request);
        return;
    }
    if (unfinished->len) {
        buffer_append(&replication->fresh.buffer, buffer_bytes(unfinished));
        buffer_clear(unfinished);
    }
    buffer_append(&replication->fresh.buffer, request);
    replication->db = client->db->number;
}

NOINLINE bool uplink_apply(struct client *client, struct call *call, size_t size)
{
    /* A reader's script is running, and the data must stand still under it. */
    if (client->engine->busy_client) {
        client_hold(client, HELD_BUSY);
        return false;
    }
    if (call && !dispatch(call))
        return false;
    if (call && client->replay_fault.len)
        uplink_diverge(client, call->argv[0]);
    else if (client == client->engine->replication.uplink.client)
        keep(client, size);
    return true;
}
