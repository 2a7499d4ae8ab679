/* Our expansion of LZF against liblzf's. */
#include "suite.h"

#include "base/chance.h"
#include "base/memory.h"
#include "snapshot/lzf_expand.h"

#include <lzf.h>

enum { TEXT_MAX = 2000 };

/* Patterns of every short period, among noise. */
static size_t make_text(struct chance *chance, char *text)
{
    size_t len = 1 + chance_below(chance, TEXT_MAX), period = 0;
    for (size_t i = 0; i < len; i++) {
        if (!chance_below(chance, 50))
            period = chance_below(chance, 40);
        text[i] = (char)(period && period <= i ? text[i - period] : (char)chance_next(chance));
    }
    return len;
}

static void sound_and_damaged_input_expands_as_liblzf_has_it(void **state)
{
    (void)state;
    struct chance chance = {0};
    for (int round = 0; round < 5000; round++) {
        char text[TEXT_MAX], space[2 * TEXT_MAX];
        size_t len = make_text(&chance, text);
        size_t size = lzf_compress(text, (unsigned)len, space, sizeof space);
        if (round % 3 == 1)
            space[chance_below(&chance, size)] = (char)chance_next(&chance);
        if (round % 3 == 2)
            size = 1 + chance_below(&chance, size);
        bool is_sound = lzf_decompress(space, (unsigned)size, text, (unsigned)len) == len;
        assert_true(is_sound || round % 3);

        /* Blocks of the exact size, so that the sanitizer sees any overrun. */
        char *packed = memcpy(mem_alloc(size), space, size), *made = mem_alloc(len + LZF_SLACK);
        assert_int_equal(lzf_expand((struct bytes){packed, size}, made, len), is_sound);
        if (is_sound)
            assert_memory_equal(made, text, len);
        mem_free(packed);
        mem_free(made);
    }
}

SUITE(lzf, cmocka_unit_test(sound_and_damaged_input_expands_as_liblzf_has_it))
