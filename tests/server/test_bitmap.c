/* The vector code against one bit at a time, at every alignment and around each stride. */
#include "suite.h"

#include "base/bitmap.h"
#include "base/chance.h"
#include "base/memory.h"

enum { ROUNDS = 400, LONGEST = 9000, MOST_SOURCES = 4 };

static bool bit_of(struct bytes bitmap, uint64_t bit)
{
    return bit / 8 < bitmap.len && (uint8_t)bitmap.data[bit / 8] & bit_mask(bit);
}

/* Noise, or all zeroes or ones with a few exceptions. In a block of its own, to catch overruns. */
static struct bytes draw_bitmap(struct chance *chance)
{
    size_t len = 1 + chance_below(chance, chance_below(chance, 2) ? 150 : LONGEST);
    char *data = memset(mem_alloc(len), chance_below(chance, 2) ? 0xff : 0, len);
    for (size_t left = chance_below(chance, 2) ? 2 * len : 2; left; left--)
        data[chance_below(chance, len)] = (char)chance_below(chance, 256);
    return (struct bytes){data, len};
}

static void counts_and_positions_match(void **state)
{
    (void)state;
    struct chance chance = {.state = 1};
    for (size_t round = 0; round < ROUNDS; round++) {
        struct bytes bitmap = draw_bitmap(&chance);
        uint64_t first = chance_below(&chance, 4 * bitmap.len), count = 0;
        uint64_t last = 8 * bitmap.len - 1 - chance_below(&chance, round % 2 ? 4 * bitmap.len : 1);
        int64_t found[2] = {-1, -1};
        for (uint64_t bit = last + 1; bit-- > first;) {
            count += bit_of(bitmap, bit);
            found[bit_of(bitmap, bit)] = (int64_t)bit;
        }
        assert_int_equal(bitmap_count(bitmap.data, first, last), count);
        assert_int_equal(bitmap_find(bitmap.data, first, last, false), found[0]);
        assert_int_equal(bitmap_find(bitmap.data, first, last, true), found[1]);
        mem_free((char *)bitmap.data);
    }
}

static bool combined_bit(enum bit_operator operation, const struct bytes *sources, size_t count,
                         uint64_t bit)
{
    bool first = bit_of(sources[0], bit);
    size_t others = 0;
    for (size_t i = 1; i < count; i++)
        others += bit_of(sources[i], bit);
    size_t all = first + others;
    const bool results[] = {[BITS_AND] = all == count,
                            [BITS_OR] = all > 0,
                            [BITS_XOR] = all % 2,
                            [BITS_NOT] = !first,
                            [BITS_ONE] = all == 1,
                            [BITS_DIFF] = first && !others,
                            [BITS_DIFF1] = !first && others,
                            [BITS_ANDOR] = first && others};
    return results[operation];
}

static void combinations_match(void **state)
{
    (void)state;
    struct chance chance = {.state = 2};
    for (size_t round = 0; round < ROUNDS; round++) {
        enum bit_operator operation = (enum bit_operator)(round % (BITS_ANDOR + 1));
        size_t count = 1 + chance_below(&chance, MOST_SOURCES);
        struct bytes sources[MOST_SOURCES], result = draw_bitmap(&chance);
        for (size_t i = 0; i < MOST_SOURCES; i++)
            sources[i] = draw_bitmap(&chance);
        bitmap_combine(operation, sources, count, (char *)result.data, result.len);
        for (uint64_t bit = 0; bit < 8 * result.len; bit++)
            assert_int_equal(bit_of(result, bit), combined_bit(operation, sources, count, bit));
        for (size_t i = 0; i < MOST_SOURCES; i++)
            mem_free((char *)sources[i].data);
        mem_free((char *)result.data);
    }
}

SUITE(bitmap, cmocka_unit_test(counts_and_positions_match), cmocka_unit_test(combinations_match))
