/* What the files behind log.h ask of each other. What returns an int gives 0 or an errno. */
#pragma once

#include "engine/engine.h"

static inline struct disk *log_disk(const struct engine *engine)
{
    return engine->host->disk;
}

/* log.c */
void log_enter(struct engine *engine, enum log_state state);
/* Writes are refused until it is set to NULL. */
void log_set_fault(struct engine *engine, const char *fault);

/* log_append.c */
void log_open_record(struct log *log);
void log_add_position(struct engine *engine, enum record_kind kind, struct bytes lead);
void log_take_unit(struct engine *engine, const struct unit *unit);
int log_write_pending(struct engine *engine);

/* log_sync.c */
int log_sync_now(struct engine *engine);
uint64_t log_sync_due_us(const struct engine *engine);
void log_sync_if_due(struct engine *engine);
void log_end_sync(struct engine *engine, int code);
void log_settle_if_durable(struct log *log);

/* log_space.c */
void log_measure_room(struct log *log);
/* Ends the fault if there is space again. */
void log_retry_reserving(struct engine *engine);

/* log_files.c */
void log_release_file(struct engine *engine, int *file);
