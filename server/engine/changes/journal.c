#include "engine/changes/journal.h"

#include "base/hints.h"
#include "base/number.h"
#include "engine/changes/effects.h"

void journal_listen(struct engine *engine, enum journal_outlet outlet, journal_listener *listener)
{
    struct journal *journal = &engine->journal;
    journal->listeners[outlet] = listener;
    journal->wanted = journal->listeners[JOURNAL_LOG] || journal->listeners[JOURNAL_REPLICAS];
    if (journal->wanted)
        engine->store.changes.wanted |= REMOVAL_KINDS;
}

static NOINLINE void write_select(struct writer *out, uint32_t db)
{
    char digits[I64_TEXT_MAX];
    write_words(out, (struct bytes[]){BYTES("SELECT"), format_u64(digits, db)}, 2);
}

static struct writer *start(struct unit *unit, uint32_t db, size_t word_count)
{
    if (!unit->count++)
        unit->first_db = db;
    else if (db != unit->last_db)
        write_select(&unit->commands, db);
    unit->last_db = db;
    write_array(&unit->commands, word_count);
    return &unit->commands;
}

struct writer *unit_command(struct unit *unit, uint32_t db, size_t word_count)
{
    unit->has_data = true;
    return start(unit, db, word_count);
}

void journal_start_request(struct engine *engine)
{
    effects_write_removals(engine);
    engine->journal.unit.has_request = true;
}

struct writer *journal_command(struct engine *engine, uint32_t db, size_t word_count)
{
    struct journal *journal = &engine->journal;
    if (!journal->wanted)
        return NULL;
    journal_start_request(engine);
    return unit_command(&journal->unit, db, word_count);
}

static void write_each(struct writer *out, const struct bytes *words, size_t count)
{
    for (size_t i = 0; out && i < count; i++)
        write_bulk(out, words[i]);
}

void journal_words(struct engine *engine, uint32_t db, const struct bytes *words, size_t count)
{
    write_each(journal_command(engine, db, count), words, count);
}

void journal_message(struct engine *engine, uint32_t db, const struct bytes *words, size_t count)
{
    if (engine->journal.listeners[JOURNAL_REPLICAS])
        write_each(start(&engine->journal.unit, db, count), words, count);
}

void journal_needs_ebuckets(struct engine *engine)
{
    engine->journal.unit.needs_ebuckets = engine->journal.wanted;
}

void journal_end_unit(struct engine *engine)
{
    struct journal *journal = &engine->journal;
    struct unit *unit = &journal->unit;
    /* A script that was cut short leaves no trace. */
    for (size_t i = 0; unit->count && !engine->script_abandoned && i < JOURNAL_OUTLETS; i++)
        if (journal->listeners[i])
            journal->listeners[i](engine, unit);
    buffer_clear(&unit->commands.buffer);
    *unit = (struct unit){unit->commands};
}

void unit_append(const struct unit *unit, bool as_transaction, uint32_t *db, struct writer *stream)
{
    bool wraps = as_transaction && unit->count > 1 && unit->has_request;
    if (*db != unit->first_db)
        write_select(stream, unit->first_db);
    if (wraps)
        write_words(stream, &BYTES("MULTI"), 1);
    buffer_append(&stream->buffer, buffer_bytes(&unit->commands.buffer));
    if (wraps)
        write_words(stream, &BYTES("EXEC"), 1);
    *db = unit->last_db;
}
