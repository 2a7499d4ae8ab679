/* A fuzz target is one file, fuzz_NAME.c, which defines `fuzz_target`. */
#pragma once

#include "base/buffer.h"
#include "base/chance.h"

struct fuzz_target {
    /* Aborts if it finds a fault. */
    void (*run)(struct bytes input);
    /* Offers what to start from, with fuzz_word and fuzz_seed. */
    void (*prepare)(void);
    /* Optional: writes a well-formed line, which is put into an input as one of the mutations. */
    void (*invent_line)(struct chance *chance, struct buffer *line);
};

extern const struct fuzz_target fuzz_target;

void fuzz_word(struct bytes word);
void fuzz_seed(struct bytes input);

/* Takes what comes before the next `separator`, and that too. */
struct bytes fuzz_take(struct bytes *input, char separator);
