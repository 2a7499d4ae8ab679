#include "snapshot/log_record.h"

#include <isa-l/crc.h>

enum { BODY_SUM = 4, CHANGES = 8, LENGTH = 16, FLAG = 22, KIND = 23, SUM_SIZE = 4 };

static uint32_t sum_of(const char *data, size_t len)
{
    return crc32_gzip_refl(0, (const unsigned char *)data, len);
}

static uint32_t header_sum(const char *header)
{
    return sum_of(header + BODY_SUM, LOG_HEADER_SIZE - BODY_SUM);
}

void log_record_describe(const struct log_record *record, char *header)
{
    memcpy(header + BODY_SUM, &(uint32_t){sum_of(record->body.data, record->body.len)}, SUM_SIZE);
    memcpy(header + CHANGES, &record->changes, sizeof record->changes);
    store_u48(header + LENGTH, record->body.len);
    header[FLAG] = (char)record->is_settled;
    header[KIND] = (char)record->kind;
    memcpy(header, &(uint32_t){header_sum(header)}, SUM_SIZE);
}

void log_record_seal(const struct log_record *record)
{
    log_record_describe(record, (char *)record->body.data - LOG_HEADER_SIZE);
}

struct log_reader log_reader_of(struct bytes contents)
{
    while (contents.len && !contents.data[contents.len - 1])
        contents.len--;
    return (struct log_reader){contents, 0};
}

static enum log_reading read_magic(struct log_reader *reader)
{
    if (!bytes_start_with(reader->contents, LOG_MAGIC))
        return bytes_start_with(LOG_MAGIC, reader->contents)                ? READ_END
               : bytes_start_with(reader->contents, BYTES("EBUCKETS LOG ")) ? READ_OTHER_VERSION
                                                                            : READ_DAMAGE;
    reader->offset = LOG_MAGIC.len;
    return READ_RECORD;
}

enum log_reading log_read(struct log_reader *reader, struct log_record *record)
{
    enum log_reading start = reader->offset ? READ_RECORD : read_magic(reader);
    if (start != READ_RECORD)
        return start;
    struct bytes rest = bytes_from(reader->contents, reader->offset);
    const char *header = rest.data;
    if (rest.len < LOG_HEADER_SIZE)
        return READ_END;
    if (memcmp(header, &(uint32_t){header_sum(header)}, SUM_SIZE) != 0)
        return READ_DAMAGE;
    struct bytes body = {header + LOG_HEADER_SIZE, load_u48(header + LENGTH)};
    if (body.len > rest.len - LOG_HEADER_SIZE)
        return READ_END;
    if (memcmp(header + BODY_SUM, &(uint32_t){sum_of(body.data, body.len)}, SUM_SIZE) != 0)
        return READ_DAMAGE;
    *record = (struct log_record){(unsigned char)header[KIND], header[FLAG],
                                  load_u64(header + CHANGES), body};
    reader->offset += LOG_HEADER_SIZE + body.len;
    return READ_RECORD;
}
