#include "engine/engine.h"

#include "base/memory.h"

#include <sodium/crypto_generichash.h>
#include <sodium/utils.h>

/* The id is public, so it must give the seed away no more than a hash does. */
static void name_run(struct engine *engine, const struct seed *seed)
{
    unsigned char id[sizeof engine->run_id / 2];
    crypto_generichash(id, sizeof id, seed->bytes, sizeof seed->bytes, NULL, 0);
    sodium_bin2hex(engine->run_id, sizeof engine->run_id, id, sizeof id);
}

struct engine *engine_new(struct host *host, const struct settings *settings,
                          const struct family *const *families, const struct seed *seed)
{
    struct engine *engine = mem_zalloc(sizeof *engine);
    engine->host = host;
    engine->settings = *settings;
    settings_settle(&engine->settings);
    log_init(&engine->log);
    engine->rewrite.last_seconds = -1;
    name_run(engine, seed);
    chance_init(&engine->chance, seed);
    store_init(&engine->store, (size_t)settings->databases, &engine->chance);
    command_table_init(&engine->commands, families);
    pubsub_init(&engine->pubsub, &engine->chance);
    registry_init(&engine->watched, &engine->chance);
    blocking_init(&engine->blocking, &engine->chance);
    tracking_init(&engine->tracking, &engine->chance);
    table_init(&engine->clients_by_id, &engine->chance);
    TAILQ_INIT(&engine->meter.slow_log);
    TAILQ_INIT(&engine->monitors);
    TAILQ_INIT(&engine->clients);
    TAILQ_INIT(&engine->runnable);
    TAILQ_INIT(&engine->pending);
    engine->started_us = engine->slice_end_us = engine_tick(engine);
    engine->saving = (struct saving){.saved_us = engine->started_us, .last_seconds = -1};
    memory_cap_configure(engine);
    limits_configure(engine);
    idle_init(&engine->idle);
    idle_configure(engine);
    replication_init(engine);
    engine->store.hides_dead = engine_hides_dead(engine);
    return engine;
}

void engine_free(struct engine *engine)
{
    if (engine->modules)
        engine->modules->free(engine);
    replication_free(engine);
    saving_cancel(engine);
    rewrite_cancel(engine);
    log_free(engine);
    loading_free(engine);
    if (engine->scripts)
        engine->free_scripts(engine->scripts);
    meter_trim_slow_log(&engine->meter, 0);
    registry_free(&engine->watched);
    blocking_free(&engine->blocking);
    ebDestroy(engine->idle.timers);
    eviction_free(&engine->cap.eviction);
    store_free(&engine->store);
    pubsub_free(&engine->pubsub);
    buffer_free(&engine->caller_pushes.buffer);
    buffer_free(&engine->journal.unit.commands.buffer);
    buffer_free(&engine->catalog.reply.buffer);
    word_list_free(&engine->words);
    defrag_free(&engine->defrag);
    mem_free(engine);
}

uint64_t engine_read_clock(struct engine *engine)
{
    return engine->clock_us = engine->host->now_us(engine->host);
}

void engine_catch_up(struct engine *engine)
{
    if (engine->busy_client || engine->now_us == engine->clock_us)
        return;
    engine->now_us = engine->clock_us;
    engine->store.now = engine->store.clock = engine->now_us / US_PER_MS;
    engine->store.clock_us = engine->now_us;
    usage_set_clock(&engine->store.usage, engine->store.clock);
}

uint64_t engine_tick(struct engine *engine)
{
    engine_read_clock(engine);
    engine_catch_up(engine);
    return engine->clock_us;
}

uint64_t engine_elapsed_us(const struct engine *engine, uint64_t then_us)
{
    return engine->now_us > then_us ? engine->now_us - then_us : 0;
}

void engine_log(struct engine *engine, enum log_level level, const char *format, ...)
{
    if (level < engine->settings.loglevel)
        return;
    struct buffer line = {0};
    va_list args;
    va_start(args, format);
    buffer_vprintf(&line, format, args);
    va_end(args);
    engine->host->log(engine->host, level, buffer_bytes(&line));
    buffer_free(&line);
}

void engine_log_inert(struct engine *engine, const struct inert_values *values,
                      const struct inert_values *before)
{
    struct buffer names = {0};
    settings_list_inert(values, before, &names);
    if (names.len)
        engine_log(engine, LOG_NOTICE, "These settings have no effect here: %s", names.data);
    buffer_free(&names);
}
