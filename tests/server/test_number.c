/* The hand-tuned conversions against libc's. */
#include "suite.h"

#include "base/chance.h"
#include "base/number.h"
#include "script/values.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static void integers_read_and_print_as_libc_has_them(void **state)
{
    (void)state;
    struct chance chance = {0};
    for (int round = 0; round < 200000; round++) {
        int64_t value = (int64_t)chance_next(&chance) >> chance_below(&chance, 64), parsed;
        char text[32], space[I64_TEXT_MAX];
        size_t len = (size_t)snprintf(text, sizeof text, "%" PRId64, value);
        assert_true(bytes_equal(format_i64(space, value), bytes_of(text)));

        /* With any one byte changed, it is an integer only if it prints back the same. */
        text[chance_below(&chance, len + 1)] =
            (char)(round % 2 ? '0' + chance_below(&chance, 10) : 1 + chance_below(&chance, 255));
        text[len + 1] = '\0';
        char again[32];
        errno = 0;
        value = strtoll(text, NULL, 10);
        bool in_range = !errno;
        snprintf(again, sizeof again, "%" PRId64, value);
        bool valid = in_range && strcmp(text, again) == 0;
        assert_int_equal(bytes_to_i64(bytes_of(text), &parsed), valid);
        if (valid)
            assert_int_equal(parsed, value);
    }
}

static void the_ends_of_the_ranges_are_exact(void **state)
{
    (void)state;
    int64_t value;
    uint64_t magnitude;
    assert_true(bytes_to_i64(BYTES("-9223372036854775808"), &value) && value == INT64_MIN);
    assert_false(bytes_to_i64(BYTES("-9223372036854775809"), &value));
    assert_false(bytes_to_i64(BYTES("9223372036854775808"), &value));
    assert_true(bytes_to_u64(BYTES("18446744073709551615"), &magnitude) && magnitude == UINT64_MAX);
    assert_false(bytes_to_u64(BYTES("18446744073709551616"), &magnitude));
    assert_false(bytes_to_i64(BYTES(""), &value));
    assert_false(bytes_to_i64(BYTES("-"), &value));
}

static void scripts_round_numbers_as_libc_does(void **state)
{
    (void)state;
    struct chance chance = {0};
    for (int round = 0; round < 100000; round++) {
        double digits = (double)((int64_t)chance_next(&chance) >> chance_below(&chance, 64));
        double number = digits / pow(10, (double)chance_below(&chance, 20));
        char text[DOUBLE_TEXT_MAX], space[DOUBLE_TEXT_MAX];
        snprintf(text, sizeof text, "%.14g", number);
        assert_true(bytes_equal(format_rounded(space, number, LUA_DIGITS), bytes_of(text)));
    }
}

SUITE(number, cmocka_unit_test(scripts_round_numbers_as_libc_does),
      cmocka_unit_test(integers_read_and_print_as_libc_has_them),
      cmocka_unit_test(the_ends_of_the_ranges_are_exact))
