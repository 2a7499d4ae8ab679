#include "base/chance.h"

#include "base/hints.h"
#include "base/number.h"

#include <sodium/crypto_shorthash_siphash24.h>

enum { LONG_NAME = 128, PAIR_SIZE = 2 * sizeof(uint64_t) };

void chance_init(struct chance *chance, const struct seed *seed)
{
    randombytes_buf_deterministic(chance, sizeof *chance, seed->bytes);
}

static uint64_t sip_hash(const struct chance *chance, struct bytes name)
{
    uint64_t hash;
    crypto_shorthash_siphash24((unsigned char *)&hash, (const unsigned char *)name.data, name.len,
                               chance->hash_key);
    return hash;
}

/* NH, of UMAC (Black and others, 1999), shortens each block several times faster than SipHash
 * would. Two blocks of one length give the same sum under one key in 2^64. SipHash chains the sums.
 */
static NOINLINE uint64_t hash_long(const struct chance *chance, struct bytes name)
{
    uint64_t hash = name.len;
    for (size_t start = 0; start < name.len; start += sizeof chance->block_key) {
        size_t end = min_u64(start + sizeof chance->block_key, name.len);
        const uint64_t *key = chance->block_key;
        __uint128_t sum = 0;
        for (size_t at = start; at < end; at += PAIR_SIZE, key += 2) {
            const char *pair = name.data + min_u64(at, name.len - PAIR_SIZE);
            sum += (__uint128_t)(load_u64(pair) + key[0]) * (load_u64(pair + sizeof *key) + key[1]);
        }
        uint64_t link[] = {hash, (uint64_t)sum, (uint64_t)(sum >> 64)};
        hash = sip_hash(chance, (struct bytes){(const char *)link, sizeof link});
    }
    return hash;
}

uint64_t chance_hash(const struct chance *chance, struct bytes name)
{
    return name.len < LONG_NAME ? sip_hash(chance, name) : hash_long(chance, name);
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
