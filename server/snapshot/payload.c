#include "snapshot/payload.h"

#include "snapshot/checksum.h"

enum { VERSION_SIZE = 2, FOOTER_SIZE = VERSION_SIZE + CHECKSUM_SIZE };

void payload_seal(struct sink *sink, unsigned version)
{
    sink_unsigned(sink, version, VERSION_SIZE);
    sink_unsigned(sink, checksum_add(0, buffer_bytes(&sink->bytes)), CHECKSUM_SIZE);
}

void payload_write(struct sink *sink, const struct key *key)
{
    struct value_plan plan = value_plan(key);
    sink_byte(sink, plan.type);
    value_write(sink, key, plan);
    /* A server refuses any version after its own, so claim no more than the type needs. */
    payload_seal(sink, plan.type == RDB_TIMED_HASH ? RDB_REDIS_7_4 : RDB_REDIS_7_2);
}

bool payload_open(struct payload *payload, struct bytes bytes)
{
    if (bytes.len < FOOTER_SIZE)
        return false;
    struct source footer = {bytes};
    payload->source = (struct source){source_take(&footer, bytes.len - FOOTER_SIZE)};
    payload->version = (unsigned)source_unsigned(&footer, VERSION_SIZE);
    uint64_t sum = source_unsigned(&footer, CHECKSUM_SIZE);
    /* Zero stands for a checksum that was not computed. */
    return (payload->version <= RDB_REDIS_8_8 || payload->version == RDB_VALKEY_9) &&
           (!sum || sum == checksum_add(0, (struct bytes){bytes.data, bytes.len - CHECKSUM_SIZE}));
}

void payload_read(struct payload *payload, struct key *draft)
{
    struct source *source = &payload->source;
    value_read(source, source_byte(source), payload->version, draft);
    source_require(source, !source->rest.len);
}
