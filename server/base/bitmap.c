#include "base/bitmap.h"

/* The compiler builds such a function once for each width of vector, and the loader picks one. */
#ifdef __x86_64__
#define VECTORIZED __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define VECTORIZED
#endif
#define INLINED static inline __attribute__((always_inline))

typedef uint64_t vector __attribute__((vector_size(64), aligned(1), may_alias));

enum {
    VECTOR = sizeof(vector),
    WORD = sizeof(uint64_t),
    LANES = VECTOR / WORD,
    ALIGNED_FROM = 4096
};

/* The processor's own prefetching stops at the end of each page. */
INLINED void prefetch_ahead(const char *data, size_t at, size_t size, size_t len)
{
    enum { AHEAD = 4096 };
    if (at + AHEAD + size <= len)
        for (size_t i = 0; i < size; i += VECTOR)
            __builtin_prefetch(data + at + AHEAD + i, 0, 2);
}

INLINED uint64_t count_vector(const vector *bits)
{
    uint64_t count = 0;
    for (size_t i = 0; i < LANES; i++)
        count += (uint64_t)__builtin_popcountll((*bits)[i]);
    return count;
}

/* In each bit position, adds `a` and `b` to `sum`. */
INLINED void add_with_carry(vector *sum, const vector *a, const vector *b, vector *carry)
{
    vector odd = *a ^ *b;
    *carry = (*a & *b) | (odd & *sum);
    *sum ^= odd;
}

INLINED void add_four(vector *digits, const vector *input, vector *carry)
{
    vector low, high;
    add_with_carry(&digits[0], &input[0], &input[1], &low);
    add_with_carry(&digits[0], &input[2], &input[3], &high);
    add_with_carry(&digits[1], &low, &high, carry);
}

INLINED void add_eight(vector *digits, const vector *input, vector *carry)
{
    vector low, high;
    add_four(digits, input, &low);
    add_four(digits, input + 4, &high);
    add_with_carry(&digits[2], &low, &high, carry);
}

/* Harley and Seal's method: a binary counter for each bit position, of which only the overflow is
 * counted bit by bit. */
VECTORIZED static uint64_t count_bytes(const char *data, size_t len)
{
    enum { DIGITS = 4, STRIDE = VECTOR << DIGITS };
    uint64_t count = 0;
    size_t at = 0;
    if (len >= STRIDE) {
        vector digits[DIGITS] = {0}, low, high, overflow;
        for (; at + STRIDE <= len; at += STRIDE) {
            prefetch_ahead(data, at, STRIDE, len);
            add_eight(digits, (const vector *)(data + at), &low);
            add_eight(digits, (const vector *)(data + at + STRIDE / 2), &high);
            add_with_carry(&digits[3], &low, &high, &overflow);
            count += count_vector(&overflow);
        }
        for (size_t i = DIGITS; i--;)
            count = 2 * count + count_vector(&digits[i]);
    }
    for (; at + WORD <= len; at += WORD)
        count += (uint64_t)__builtin_popcountll(load_u64(data + at));
    for (; at < len; at++)
        count += (uint64_t)__builtin_popcount((uint8_t)data[at]);
    return count;
}

uint64_t bitmap_count(const char *data, uint64_t first, uint64_t last)
{
    unsigned before = (uint8_t)data[first / 8] >> (8 - first % 8);
    unsigned after = (uint8_t)data[last / 8] & (bit_mask(last) - 1);
    const char *start = data + first / 8;
    size_t len = last / 8 - first / 8 + 1;
    /* Vectors that span two cache lines take half as long again. */
    size_t lead = len > ALIGNED_FROM ? -(uintptr_t)start % VECTOR : 0;
    return (lead ? count_bytes(start, lead) : 0) + count_bytes(start + lead, len - lead) -
           (uint64_t)__builtin_popcount(before << 8 | after);
}

/* How many bytes at the start equal `filler`, which is all zeroes or all ones. */
VECTORIZED static size_t skip_bytes(const char *data, size_t len, uint64_t filler)
{
    enum { STRIDE = 8 * VECTOR };
    size_t at = 0;
    for (; at + STRIDE <= len; at += STRIDE) {
        vector differences = {0};
        for (size_t i = 0; i < STRIDE; i += VECTOR)
            differences |= *(const vector *)(data + at + i) ^ filler;
        uint64_t any = 0;
        for (size_t i = 0; i < LANES; i++)
            any |= differences[i];
        if (any)
            break;
    }
    while (at + WORD <= len && load_u64(data + at) == filler)
        at += WORD;
    while (at < len && data[at] == (char)filler)
        at++;
    return at;
}

int64_t bitmap_find(const char *data, uint64_t first, uint64_t last, bool value)
{
    uint64_t filler = value ? 0 : UINT64_MAX;
    size_t at = first / 8;
    uint8_t matches = (uint8_t)(data[at] ^ (char)filler) & 0xff >> first % 8;
    if (!matches) {
        at += 1 + skip_bytes(data + at + 1, last / 8 - at, filler);
        if (at > last / 8)
            return -1;
        matches = (uint8_t)(data[at] ^ (char)filler);
    }
    uint64_t bit = 8 * at + (uint64_t)__builtin_clz((unsigned)matches << 24);
    return bit <= last ? (int64_t)bit : -1;
}

INLINED void load(vector *bits, struct bytes source, size_t at)
{
    if (at + VECTOR <= source.len) {
        *bits = *(const vector *)(source.data + at);
        return;
    }
    char padded[VECTOR] = {0};
    if (at < source.len)
        memcpy(padded, source.data + at, source.len - at);
    *bits = *(const vector *)padded;
}

INLINED void combine_at(enum bit_operator operation, const struct bytes *sources, size_t count,
                        size_t at, vector *result)
{
    vector first, next, others = {0};
    load(&first, sources[0], at);
    for (size_t i = 1; i < count; i++) {
        load(&next, sources[i], at);
        if (operation == BITS_AND) {
            first &= next;
        } else if (operation == BITS_XOR) {
            first ^= next;
        } else if (operation == BITS_ONE) {
            others |= first & next;
            first ^= next;
        } else {
            others |= next;
        }
    }
    if (operation == BITS_OR)
        *result = first | others;
    else if (operation == BITS_ANDOR)
        *result = first & others;
    else if (operation == BITS_DIFF1)
        *result = ~first & others;
    else if (operation == BITS_NOT)
        *result = ~first;
    else
        *result = first & ~others;
}

INLINED void combine_all(enum bit_operator operation, const struct bytes *sources, size_t count,
                         char *result, size_t len)
{
    for (size_t at = 0; at < len; at += VECTOR) {
        char last[VECTOR];
        bool is_whole = at + VECTOR <= len;
        combine_at(operation, sources, count, at, (vector *)(is_whole ? result + at : last));
        if (!is_whole)
            memcpy(result + at, last, len - at);
    }
}

VECTORIZED static void combine(enum bit_operator operation, const struct bytes *sources,
                               size_t count, char *result, size_t len)
{
    /* The common operations get loops of their own. */
    if (operation == BITS_AND)
        combine_all(BITS_AND, sources, count, result, len);
    else if (operation == BITS_OR)
        combine_all(BITS_OR, sources, count, result, len);
    else if (operation == BITS_XOR)
        combine_all(BITS_XOR, sources, count, result, len);
    else
        combine_all(operation, sources, count, result, len);
}

void bitmap_combine(enum bit_operator operation, const struct bytes *sources, size_t count,
                    char *result, size_t len)
{
    combine(operation, sources, count, result, len);
}
