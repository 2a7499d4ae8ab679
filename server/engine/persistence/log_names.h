/* The log's files are numbered. ebuckets.7.aof holds changes, and ebuckets.7.base.rdb, if it
 * exists, holds all that came before them. */
#pragma once

#include <stdint.h>

struct disk;

struct log_name {
    char text[64];
};

struct log_name log_file_name(uint64_t number);
struct log_name log_base_name(uint64_t number);

/* Each is 0 for none. */
struct log_numbers {
    uint64_t lowest_file, highest_file, highest_base;
};

/* Returns 0 or an errno. */
int log_find_numbers(struct disk *disk, struct log_numbers *numbers);
/* Removes the files that are numbered outside this range, and any half-written base. */
void log_remove_outside(struct disk *disk, uint64_t first, uint64_t last);
