#include "base/chance.h"

#include <sodium/crypto_shorthash_siphash24.h>

void chance_init(struct chance *chance, const struct seed *seed)
{
    randombytes_buf_deterministic(chance, sizeof *chance, seed->bytes);
}

uint64_t chance_hash(const struct chance *chance, struct bytes name)
{
    uint64_t hash;
    crypto_shorthash_siphash24((unsigned char *)&hash, (const unsigned char *)name.data, name.len,
                               chance->hash_key);
    return hash;
}

/* SplitMix64. */
uint64_t chance_next(struct chance *chance)
{
    uint64_t z = chance->state += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
}

uint64_t chance_below(struct chance *chance, uint64_t bound)
{
    return (uint64_t)((__uint128_t)chance_next(chance) * bound >> 64);
}
