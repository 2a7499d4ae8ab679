/* A command template. Every placeholder has a fixed width, so the command is encoded once and
 * only its digits are rewritten for each entry. */
#ifndef BENCH_SERVER_TEMPLATE_H
#define BENCH_SERVER_TEMPLATE_H

#include <stddef.h>
#include <stdint.h>

struct shape {
    uint64_t entries, name_size, value_size;
};

struct command_template {
    char *text; /* the command in RESP */
    size_t size;
    struct slot *slots;
    size_t slot_count;
    uint64_t entries;
    uint64_t random;
};

/* Ends the program on an unknown placeholder, or on names too short to tell the entries apart. */
void template_init(struct command_template *command, char *const *words, size_t count,
                   struct shape shape, uint64_t seed);
void template_release(struct command_template *command);

/* Turns `copy`, a copy of command->text, into the command for `entry`. */
void template_fill(struct command_template *command, char *copy, uint64_t entry);

#endif
