#include "engine/persistence/log_names.h"

#include "base/number.h"
#include "engine/host.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define PREFIX "ebuckets."
#define FILE_SUFFIX ".aof"
#define BASE_SUFFIX ".base.rdb"

static struct log_name name_of(uint64_t number, const char *suffix)
{
    struct log_name name;
    snprintf(name.text, sizeof name.text, PREFIX "%" PRIu64 "%s", number, suffix);
    return name;
}

struct log_name log_file_name(uint64_t number)
{
    return name_of(number, FILE_SUFFIX);
}

struct log_name log_base_name(uint64_t number)
{
    return name_of(number, BASE_SUFFIX);
}

/* 0 unless it is the name that its number and this suffix make. */
static uint64_t number_in(const char *name, const char *suffix)
{
    if (!bytes_start_with(bytes_of(name), BYTES(PREFIX)))
        return 0;
    uint64_t number = strtoull(name + strlen(PREFIX), NULL, 10);
    return number < INT64_MAX && strcmp(name, name_of(number, suffix).text) == 0 ? number : 0;
}

static void note_number(const char *name, void *context)
{
    struct log_numbers *numbers = context;
    uint64_t file = number_in(name, FILE_SUFFIX);
    if (file && (!numbers->lowest_file || file < numbers->lowest_file))
        numbers->lowest_file = file;
    numbers->highest_file = max_u64(numbers->highest_file, file);
    numbers->highest_base = max_u64(numbers->highest_base, number_in(name, BASE_SUFFIX));
}

int log_find_numbers(struct disk *disk, struct log_numbers *numbers)
{
    *numbers = (struct log_numbers){0};
    return disk->list(disk, ".", note_number, numbers);
}

struct removal {
    struct disk *disk;
    uint64_t first, last;
    const char *suffix;
};

static void remove_if_outside(const char *name, void *context)
{
    const struct removal *removal = context;
    uint64_t number = number_in(name, removal->suffix);
    if (number && (number < removal->first || number > removal->last))
        removal->disk->remove(removal->disk, name);
}

void log_remove_outside(struct disk *disk, uint64_t first, uint64_t last)
{
    disk->list(disk, ".", remove_if_outside,
               &(struct removal){disk, 1, 0, BASE_SUFFIX SAVING_SUFFIX});
    disk->list(disk, ".", remove_if_outside, &(struct removal){disk, first, last, BASE_SUFFIX});
    disk->list(disk, ".", remove_if_outside, &(struct removal){disk, first, last, FILE_SUFFIX});
}
