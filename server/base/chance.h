/* Keyed hashing and random numbers. All of it follows from one seed, so a test can replay it. */
#pragma once

#include "base/bytes.h"

#include <sodium/crypto_shorthash.h>
#include <sodium/randombytes.h>

struct seed {
    unsigned char bytes[randombytes_SEEDBYTES];
};

enum { CHANCE_BLOCK_WORDS = 128 };

struct chance {
    unsigned char hash_key[crypto_shorthash_KEYBYTES];
    uint64_t state;
    uint64_t block_key[CHANCE_BLOCK_WORDS]; /* for long names */
};

void chance_init(struct chance *chance, const struct seed *seed);
/* Clients who do not know the seed cannot make names collide. */
uint64_t chance_hash(const struct chance *chance, struct bytes name);
/* Fast and predictable: not for secrets. */
uint64_t chance_next(struct chance *chance);
uint64_t chance_below(struct chance *chance, uint64_t bound);
