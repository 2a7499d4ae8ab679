#include "store/position.h"

#include "base/number.h"

#include <inttypes.h>
#include <isa-l/crc.h>

enum { NUMBERS = sizeof(struct position) / sizeof(uint64_t) };

void position_begin_stint(struct position *position, uint64_t id)
{
    struct stint *stints = position->stints;
    if (stints[0].start != position->changes)
        memmove(stints + 1, stints, (POSITION_STINTS - 1) * sizeof *stints);
    stints[0] = (struct stint){id, position->changes};
}

/* The stint that made this change, or 0 if that is forgotten. */
static uint64_t author_of(const struct position *position, uint64_t change)
{
    for (size_t i = 0; i < POSITION_STINTS; i++)
        if (position->stints[i].start < change)
            return position->stints[i].id;
    return 0;
}

/* Copies of one directory share a history, and part ways under different stints. */
bool position_leads_to(const struct position *earlier, const struct position *later)
{
    uint64_t author = author_of(later, earlier->changes);
    return earlier->history == later->history && earlier->changes <= later->changes &&
           (!author || author == author_of(earlier, earlier->changes));
}

/* A position can have its file passed over, and then nothing else is checked. */
static uint64_t sum_of(const uint64_t numbers[NUMBERS])
{
    return crc32_gzip_refl(0, (const unsigned char *)numbers, sizeof(struct position));
}

void position_show(const struct position *position, struct buffer *text)
{
    uint64_t numbers[NUMBERS + 1];
    memcpy(numbers, position, sizeof *position);
    numbers[NUMBERS] = sum_of(numbers);
    for (size_t i = 0; i <= NUMBERS; i++)
        buffer_printf(text, "%" PRIu64 ";", numbers[i]);
}

bool position_parse(struct bytes text, struct position *position)
{
    uint64_t numbers[NUMBERS + 1];
    for (size_t i = 0; i <= NUMBERS; i++) {
        const char *end = memchr(text.data, ';', text.len);
        if (!end ||
            !bytes_to_u64((struct bytes){text.data, (size_t)(end - text.data)}, &numbers[i]))
            return false;
        text = bytes_from(text, (size_t)(end + 1 - text.data));
    }
    memcpy(position, numbers, sizeof *position);
    return !text.len && numbers[NUMBERS] == sum_of(numbers);
}
