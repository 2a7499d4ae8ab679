/* The hash is SipHash-1-3, by Aumasson and Bernstein. It is written out here so that the module
 * is one file that needs only the C library. */
#include "ontime/name.h"

#include "ontime/host.h"

#include <string.h>

static uint64_t secret[2];

static uint64_t word_at(struct name name, size_t at)
{
    uint64_t word;
    memcpy(&word, name.bytes + at, sizeof word);
    return word;
}

/* The C library's memcmp loads whole vectors, which reach into a line that was not prefetched. */
bool name_equals(struct name one, struct name other)
{
    if (one.size != other.size)
        return false;
    size_t at = 0;
    for (; at + sizeof(uint64_t) <= one.size; at += sizeof(uint64_t))
        if (word_at(one, at) != word_at(other, at))
            return false;
    while (at < one.size && one.bytes[at] == other.bytes[at])
        at++;
    return at == one.size;
}

void name_seed(void)
{
    host.GetRandomBytes((unsigned char *)secret, sizeof secret);
}

static inline uint64_t rotate(uint64_t word, int bits)
{
    return word << bits | word >> (64 - bits);
}

static inline void mix(uint64_t v[4])
{
    v[0] += v[1];
    v[2] += v[3];
    v[1] = rotate(v[1], 13) ^ v[0];
    v[3] = rotate(v[3], 16) ^ v[2];
    v[0] = rotate(v[0], 32) + v[3];
    v[2] += v[1];
    v[1] = rotate(v[1], 17) ^ v[2];
    v[3] = rotate(v[3], 21) ^ v[0];
    v[2] = rotate(v[2], 32);
}

static inline void absorb(uint64_t v[4], uint64_t word)
{
    v[3] ^= word;
    mix(v);
    v[0] ^= word;
}

uint64_t name_hash(struct name name)
{
    uint64_t v[4] = {secret[0] ^ 0x736f6d6570736575, secret[1] ^ 0x646f72616e646f6d,
                     secret[0] ^ 0x6c7967656e657261, secret[1] ^ 0x7465646279746573};
    size_t at = 0;
    for (; at + sizeof(uint64_t) <= name.size; at += sizeof(uint64_t))
        absorb(v, word_at(name, at));
    uint64_t word = (uint64_t)name.size << 56;
    for (; at < name.size; at++)
        word |= (uint64_t)(unsigned char)name.bytes[at] << at % 8 * 8;
    absorb(v, word);
    v[2] ^= 0xff;
    mix(v);
    mix(v);
    mix(v);
    return v[0] ^ v[1] ^ v[2] ^ v[3];
}
