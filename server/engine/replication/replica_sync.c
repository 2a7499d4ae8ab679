#include "base/memory.h"
#include "base/number.h"
#include "engine/changes/commit.h"
#include "engine/requests/batch.h"

#include <inttypes.h>

/* Longer than others, as the primary holds its writes for us meanwhile. */
enum { INTAKE_SLICE_US = 4 * SLICE_US };

bool intake_start(struct engine *engine, struct bytes header)
{
    struct intake *intake = &engine->replication.uplink.intake;
    struct bytes marked = BYTES("$EOF:");
    if (bytes_start_with(header, marked) && header.len == marked.len + sizeof intake->mark) {
        memcpy(intake->mark, header.data + marked.len, sizeof intake->mark);
        intake->size = -1;
    } else if (header.data[0] != '$' || !bytes_to_i64(bytes_from(header, 1), &intake->size) ||
               intake->size < 0) {
        return false;
    }
    intake->store = mem_alloc(sizeof *intake->store);
    store_init(intake->store, engine->store.db_count, &engine->chance);
    engine_log(engine, LOG_NOTICE, "Receiving a snapshot from the primary");
    return true;
}

void intake_discard(struct engine *engine)
{
    struct intake *intake = &engine->replication.uplink.intake;
    if (!intake->store)
        return;
    store_abandon(intake->store, &engine->store.graveyard);
    mem_free(intake->store);
    intake->store = NULL;
}

/* Shows the reader what is at hand and is surely the snapshot's. It sees the last byte only once
 * that is known to be the last. */
static void offer(struct intake *intake, struct bytes input)
{
    struct file_reader *reader = &intake->reader;
    size_t mark_size = sizeof intake->mark;
    if (intake->size >= 0) {
        uint64_t left = (uint64_t)intake->size - reader->discarded;
        reader->is_partial = input.len < left;
        input.len = min_u64(input.len, left);
    } else {
        reader->is_partial = input.len < mark_size || memcmp(input.data + input.len - mark_size,
                                                             intake->mark, mark_size) != 0;
        input.len -= min_u64(input.len, mark_size + reader->is_partial);
    }
    reader->contents = input;
}

static void adopt(struct engine *engine)
{
    struct intake *intake = &engine->replication.uplink.intake;
    history_end(engine, "this server has loaded a snapshot from its own primary");
    store_take_over(&engine->store, intake->store);
    intake_discard(engine);
    commit(engine);
    blocking_serve(engine);
    log_restart(engine);
    engine->loading.started_us = engine->now_us; /* by which modules know of new data */
    history_begin(engine, intake->id, intake->offset, intake->reader.stream_db);
    engine_log(engine, LOG_NOTICE,
               "Loaded the snapshot, and following the primary from offset %" PRIu64,
               intake->offset);
}

enum intake_progress intake_step(struct engine *engine, struct buffer *error)
{
    struct client *client = engine->replication.uplink.client;
    struct intake *intake = &engine->replication.uplink.intake;
    struct file_reader *reader = &intake->reader;
    offer(intake, bytes_from(buffer_bytes(&client->input), client->consumed));
    if (reader->is_partial && reader->contents.len < intake->needed)
        return INTAKE_HUNGRY;

    intake->store->now = intake->store->clock = engine->store.clock;
    intake->store->usage = engine->store.usage;
    enum file_progress progress;
    uint64_t start_us = engine->now_us;
    do
        progress = file_read_step(reader, intake->store, error);
    while (progress == FILE_UNFINISHED && engine_tick(engine) - start_us < INTAKE_SLICE_US);

    /* Doubling keeps the cost of a record that comes in many pieces linear. */
    intake->needed = progress == FILE_CUT_SHORT ? 2 * (reader->contents.len - reader->offset) : 0;
    client->consumed += reader->offset;
    reader->discarded += reader->offset;
    reader->offset = 0;
    if (progress != FILE_LOADED)
        return progress == FILE_UNFINISHED  ? INTAKE_BUSY
               : progress == FILE_CUT_SHORT ? INTAKE_HUNGRY
                                            : INTAKE_REFUSED;
    client->consumed += intake->size < 0 ? sizeof intake->mark : 0;
    adopt(engine);
    return INTAKE_DONE;
}
