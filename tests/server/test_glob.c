#include "suite.h"

#include "base/buffer.h"
#include "base/chance.h"
#include "base/glob.h"
#include "base/memory.h"

#include <fnmatch.h>

static void repeat(struct buffer *text, const char *piece, size_t times)
{
    while (times--)
        buffer_append(text, bytes_of(piece));
}

/* With these tokens, the C library's patterns mean the same. */
static void agrees_with_fnmatch(void **state)
{
    (void)state;
    static const char *const tokens[] = {"a", "a", "b", "?", "*", "[ab]", "[^a]", "[a-c]", "\\*"};
    struct chance chance = {.state = 1};
    struct buffer pattern = {0}, text = {0};
    size_t matches = 0;
    for (int round = 0; round < 30000; round++) {
        pattern.len = text.len = 0;
        for (size_t i = chance_below(&chance, 9); i; i--)
            repeat(&pattern, tokens[chance_below(&chance, COUNT_OF(tokens))], 1);
        for (size_t i = chance_below(&chance, 9); i; i--) {
            buffer_append(&text, (struct bytes){&"aabc*"[chance_below(&chance, 5)], 1});
            repeat(&text, "d", chance_below(&chance, 40) ? 0 : 1100);
        }
        *buffer_reserve(&pattern, 1) = *buffer_reserve(&text, 1) = '\0';
        bool matched = glob_match(buffer_bytes(&pattern), buffer_bytes(&text));
        if (matched == (bool)fnmatch(pattern.data, text.data, 0))
            fail_msg("'%s' on '%.60s'", pattern.data, text.data);
        matches += matched;
    }
    assert_in_range(matches, 1000, 29000);
    buffer_free(&pattern);
    buffer_free(&text);
}

/* Backtracking would take some 10^11 steps over the first two. */
static void long_patterns_are_matched_or_refused(void **state)
{
    (void)state;
    static const struct {
        const char *start, *piece;
        size_t times;
        const char *end;
        bool is_tame;
    } cases[] = {
        {"*", "a", 300000, "b*", true}, {"*", "?", 300000, "b", true},
        {"", "a*", 300000, "b", true},  {"*", "[ac]", 255, "b*", true},
        {"*", "?", 256, "b*", false},   {"", "*", 257, "b", false},
        {"*[", "b", 255, "]", false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct buffer pattern = {0}, text = {0};
        repeat(&pattern, cases[i].start, 1);
        repeat(&pattern, cases[i].piece, cases[i].times);
        repeat(&pattern, cases[i].end, 1);
        assert_int_equal(glob_is_tame(buffer_bytes(&pattern)), cases[i].is_tame);
        repeat(&text, "a", cases[i].is_tame ? 600000 : 2000);
        assert_false(glob_match(buffer_bytes(&pattern), buffer_bytes(&text)));
        repeat(&text, "b", 1);
        assert_true(glob_match(buffer_bytes(&pattern), buffer_bytes(&text)));
        buffer_free(&pattern);
        buffer_free(&text);
    }
}

SUITE(glob, cmocka_unit_test(agrees_with_fnmatch),
      cmocka_unit_test(long_patterns_are_matched_or_refused))
