#include "sim_network.h"

#include "base/number.h"

static int keep_piece(void *snapshot, struct bytes piece)
{
    buffer_append(snapshot, piece);
    return 0;
}

static int start_snapshot(struct snapshots *snapshots, struct engine *engine)
{
    struct sim_node *node = (struct sim_node *)snapshots;
    if (node->on_snapshot)
        node->on_snapshot(node);
    return full_sync_write(engine, keep_piece, &node->snapshot);
}

static bool read_snapshot(struct snapshots *snapshots, struct buffer *piece, size_t most,
                          const char **failure)
{
    (void)failure;
    struct sim_node *node = (struct sim_node *)snapshots;
    struct bytes rest = bytes_from(buffer_bytes(&node->snapshot), node->snapshot_read);
    size_t drawn = 1 + chance_below(&node->sim->chance, 200 + node->snapshot.len / 8);
    rest.len = min_u64(min_u64(rest.len, most), drawn);
    buffer_append(piece, rest);
    node->snapshot_read += rest.len;
    return rest.len;
}

static void stop_snapshot(struct snapshots *snapshots)
{
    buffer_free(&((struct sim_node *)snapshots)->snapshot);
    ((struct sim_node *)snapshots)->snapshot_read = 0;
}

static void dial(struct host *host, struct client *client, const char *name, int port)
{
    (void)name;
    struct sim *far = ((struct sim_node *)host->snapshots)->ports[port - 1]->sim;
    if (!far) {
        client_close(client, CLIENT_DROPPED);
        return;
    }
    struct client *far_end = sim_connect(far);
    client->connection = far_end;
    far_end->connection = client;
}

void sim_plug_in(struct sim_node *node, struct sim *sim)
{
    node->snapshots = (struct snapshots){start_snapshot, read_snapshot, stop_snapshot};
    node->sim = sim;
    sim->host.snapshots = &node->snapshots;
    sim->host.dial = dial;
}

void sim_cut(struct client *end)
{
    if (end->connection)
        client_free(end->connection);
    client_free(end);
}

/* `most` is 0 to cut them all. */
static void serve_wires(struct sim_node *node, size_t most)
{
    for (struct client *end = TAILQ_FIRST(&node->sim->engine->clients), *next; end; end = next) {
        next = TAILQ_NEXT(end, link);
        if (!end->connection && !end->is_uplink)
            continue;
        if (end->state != CLIENT_OPEN || !most) {
            sim_cut(end);
        } else if (end->output.buffer.len) {
            size_t size =
                min_u64(end->output.buffer.len, 1 + chance_below(&node->sim->chance, most));
            client_receive(end->connection, (struct bytes){end->output.buffer.data, size});
            buffer_erase(&end->output.buffer, 0, size);
            client_note_sent(end, size, 0);
        }
    }
}

void sim_carry(struct sim_node *node, size_t most)
{
    serve_wires(node, most);
}

void sim_cut_all(struct sim_node *node)
{
    serve_wires(node, 0);
}
