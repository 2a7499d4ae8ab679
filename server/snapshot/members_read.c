/* Reads hashes, sets and sorted sets. */
#include "base/double.h"
#include "base/memory.h"
#include "snapshot/blob.h"
#include "snapshot/types.h"
#include "store/loader.h"
#include "store/score.h"

#include <math.h>

enum deadline_form {
    UNTIMED,
    ABSOLUTE, /* 0 for none. It leads a member, or in a blob follows it, as does the next form. */
    BASED,    /* the value starts with the earliest; outside a blob, 1 stands for that one */
    TRAILING, /* eight bytes, and -1 for none */
};

struct layout {
    enum type type;
    enum blob_form blob;
    enum deadline_form deadlines;
    bool has_text_scores; /* as every blob has */
};

static const struct layout layouts[] = {
    [RDB_SET] = {TYPE_SET},
    [RDB_SET_INTSET] = {TYPE_SET, INTSET},
    [RDB_SET_LISTPACK] = {TYPE_SET, LISTPACK},
    [RDB_TIMED_SET] = {TYPE_SET, NO_BLOB, BASED},
    [RDB_ZSET] = {TYPE_ZSET},
    [RDB_ZSET_TEXT_SCORES] = {TYPE_ZSET, .has_text_scores = true},
    [RDB_ZSET_ZIPLIST] = {TYPE_ZSET, ZIPLIST},
    [RDB_ZSET_LISTPACK] = {TYPE_ZSET, LISTPACK},
    [RDB_TIMED_ZSET] = {TYPE_ZSET, NO_BLOB, BASED},
    [RDB_HASH] = {TYPE_HASH},
    [RDB_HASH_ZIPMAP] = {TYPE_HASH, ZIPMAP},
    [RDB_HASH_ZIPLIST] = {TYPE_HASH, ZIPLIST},
    [RDB_HASH_LISTPACK] = {TYPE_HASH, LISTPACK},
    [RDB_TIMED_HASH_EARLY] = {TYPE_HASH, NO_BLOB, ABSOLUTE},
    [RDB_TIMED_HASH_LISTPACK_EARLY] = {TYPE_HASH, LISTPACK, ABSOLUTE},
    [RDB_TIMED_HASH] = {TYPE_HASH, NO_BLOB, BASED},
    [RDB_TIMED_HASH_LISTPACK] = {TYPE_HASH, LISTPACK, BASED},
};

static const struct layout valkey_timed_hash = {TYPE_HASH, NO_BLOB, TRAILING};

struct reader {
    struct source *source;
    struct layout layout;
    struct loader *loader;
    struct buffer name_space, value_space;
    char score_space[SCORE_SIZE_MAX];
};

static uint64_t checked_deadline(struct source *source, uint64_t deadline)
{
    if (source_require(source, deadline <= INT64_MAX) && deadline > MEMBER_DEADLINE_MAX)
        source_refuse(source, "member deadlines past the year 4199");
    return deadline;
}

static uint64_t deadline_unless_zero(struct source *source, uint64_t stored, uint64_t base)
{
    if (!stored)
        return NO_DEADLINE;
    source_require(source, stored <= INT64_MAX && base <= INT64_MAX);
    return checked_deadline(source, base + stored - 1);
}

static struct bytes score_value(struct reader *reader, double score)
{
    source_require(reader->source, !isnan(score));
    return score_pack(reader->score_space, score);
}

static double parse_score(struct bytes text)
{
    double score;
    return bytes_to_double(text, &score) ? score : NAN;
}

static double read_score(struct source *source, bool is_text)
{
    if (!is_text) {
        double score;
        memcpy(&score, &(uint64_t){source_unsigned(source, sizeof score)}, sizeof score);
        return score;
    }
    /* The last three lengths stand for values. */
    static const double specials[] = {-INFINITY, INFINITY, NAN};
    size_t len = source_byte(source), special = UINT8_MAX - len;
    return special < COUNT_OF(specials) ? specials[special] : parse_score(source_take(source, len));
}

static void add(struct reader *reader, struct bytes name, struct bytes value, uint64_t deadline)
{
    if (!reader->source->failed)
        source_require(reader->source, loader_add(reader->loader, name, value, deadline));
}

static FLATTEN void read_member(struct reader *reader, uint64_t base)
{
    struct source *source = reader->source;
    const struct layout *layout = &reader->layout;
    uint64_t deadline = NO_DEADLINE;
    if (layout->deadlines == ABSOLUTE || layout->deadlines == BASED)
        deadline = deadline_unless_zero(source, source_length(source), base);
    struct bytes name = source_string(source, &reader->name_space), value = BYTES("");
    if (layout->type == TYPE_HASH)
        value = source_string(source, &reader->value_space);
    else if (layout->type == TYPE_ZSET)
        value = score_value(reader, read_score(source, layout->has_text_scores));
    if (layout->deadlines == TRAILING) {
        int64_t stored = source_signed(source, sizeof stored);
        deadline = stored == -1 ? NO_DEADLINE : checked_deadline(source, (uint64_t)stored);
    }
    add(reader, name, value, deadline);
}

static void read_blob(struct reader *reader)
{
    struct source *source = reader->source;
    const struct layout *layout = &reader->layout;
    struct blob blob = blob_open(source, layout->blob, &reader->name_space);
    while (blob_has_more(&blob) && !source->failed) {
        struct digits name_digits, value_digits;
        struct bytes name = blob_text(&blob, &name_digits);
        struct bytes value = layout->type == TYPE_SET ? BYTES("") : blob_text(&blob, &value_digits);
        if (layout->type == TYPE_ZSET)
            value = score_value(reader, parse_score(value));
        uint64_t stored = layout->deadlines == UNTIMED ? 0 : (uint64_t)blob_integer(&blob);
        add(reader, name, value, deadline_unless_zero(source, stored, 1));
    }
    blob_close(&blob, source);
}

void rdb_members_read(struct source *source, uint8_t type, unsigned version, struct key *draft)
{
    if (!source_require(source, type < COUNT_OF(layouts) && layouts[type].type))
        return;
    bool is_valkeys = type == RDB_TIMED_HASH_EARLY && version == RDB_VALKEY_9;
    struct loader loader;
    struct reader reader = {source, is_valkeys ? valkey_timed_hash : layouts[type], &loader};
    if (type >= RDB_TIMED_SET && source_byte(source) != RDB_OWN_FORMAT)
        source_refuse(source, "member deadlines in a later format");
    uint64_t base = reader.layout.deadlines == BASED ? source_unsigned(source, sizeof base) : 1;
    size_t count = reader.layout.blob == NO_BLOB ? source_count(source) : 0;
    loader_start(&loader, draft, reader.layout.type, count);
    for (; count && !source->failed; count--)
        read_member(&reader, base);
    if (reader.layout.blob != NO_BLOB)
        read_blob(&reader);
    source_require(source, loader_end(&loader));
    buffer_free(&reader.name_space);
    buffer_free(&reader.value_space);
}
