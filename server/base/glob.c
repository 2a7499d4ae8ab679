#include "base/glob.h"

#include <limits.h>

/* Stars cut a pattern into parts, each of which matches a fixed number of characters. The first and
 * last are tied to the ends of the text, and any other may as well match as early as it can. */

enum {
    WORD_BITS = 64,
    PART_WORDS = GLOB_PART_MAX / WORD_BITS,
    /* From here on, a search pays for the making of a table. */
    LONG_TEXT = 1024,
};

/* `*at` is just past the opening bracket. A class that is never closed runs to the end. */
static bool class_admits(struct bytes pattern, size_t *at, unsigned char c)
{
    const unsigned char *p = (const unsigned char *)pattern.data;
    size_t i = *at;
    bool negated = i < pattern.len && p[i] == '^', found = false;
    for (i += negated; i < pattern.len && p[i] != ']'; i++) {
        if (p[i] == '\\' && i + 1 < pattern.len) {
            found |= p[++i] == c;
        } else if (i + 2 < pattern.len && p[i + 1] == '-') {
            found |= (p[i] <= c && c <= p[i + 2]) || (p[i + 2] <= c && c <= p[i]);
            i += 2;
        } else {
            found |= p[i] == c;
        }
    }
    *at = i + (i < pattern.len);
    return found != negated;
}

/* Tests `c` against the one-character token at `*at`, and steps over the token. */
static inline bool token_admits(struct bytes pattern, size_t *at, char c)
{
    char token = pattern.data[(*at)++];
    if (token == '?')
        return true;
    if (token == '[')
        return class_admits(pattern, at, (unsigned char)c);
    if (token == '\\' && *at < pattern.len)
        token = pattern.data[(*at)++];
    return token == c;
}

static bool ends_part(struct bytes pattern, size_t at)
{
    return at == pattern.len || pattern.data[at] == '*';
}

/* Matches the part at the start of `pattern` to the start of `text`, and steps over both. */
static inline bool take_part(struct bytes *pattern, struct bytes *text)
{
    size_t at = 0, taken = 0;
    while (!ends_part(*pattern, at))
        if (taken == text->len || !token_admits(*pattern, &at, text->data[taken++]))
            return false;
    *pattern = bytes_from(*pattern, at);
    *text = bytes_from(*text, taken);
    return true;
}

struct part {
    struct bytes source;
    size_t width, longest_token;
    bool is_plain;
};

/* The one at the start of `pattern`. Stops once it is wider than `most`. */
static inline struct part measure_part(struct bytes pattern, size_t most)
{
    struct part part = {{pattern.data, 0}, .is_plain = true};
    for (size_t at = 0; part.width <= most && !ends_part(pattern, at); part.source.len = at) {
        part.is_plain &= pattern.data[at] != '?' && pattern.data[at] != '[';
        token_admits(pattern, &at, 0);
        if (at - part.source.len > part.longest_token)
            part.longest_token = at - part.source.len;
        part.width++;
    }
    part.is_plain &= part.width == part.source.len;
    return part;
}

static bool starts_with(struct bytes text, struct bytes part)
{
    return take_part(&part, &text);
}

/* Shift-and: bit i of `reached` says that the part's first i + 1 tokens match up to here. */
static size_t find_by_table(const struct part *part, struct bytes text)
{
    uint64_t admitted[UCHAR_MAX + 1][PART_WORDS], reached[PART_WORDS] = {0};
    bool is_known[UCHAR_MAX + 1] = {0};
    size_t last = part->width - 1;
    for (size_t end = 0; end < text.len; end++) {
        unsigned char c = (unsigned char)text.data[end];
        if (!is_known[c]) {
            is_known[c] = true;
            memset(admitted[c], 0, sizeof admitted[c]);
            for (size_t i = 0, at = 0; i <= last; i++)
                admitted[c][i / WORD_BITS] |= (uint64_t)token_admits(part->source, &at, (char)c)
                                              << i % WORD_BITS;
        }
        for (uint64_t word = 0, carry = 1; word < PART_WORDS; word++) {
            uint64_t before = reached[word];
            reached[word] = (before << 1 | carry) & admitted[c][word];
            carry = before >> (WORD_BITS - 1);
        }
        if (reached[last / WORD_BITS] >> last % WORD_BITS & 1)
            return end - last;
    }
    return SIZE_MAX;
}

/* Where it first matches, or SIZE_MAX. */
static size_t find(const struct part *part, struct bytes text)
{
    if (part->is_plain) {
        const char *found = memmem(text.data, text.len, part->source.data, part->source.len);
        return found ? (size_t)(found - text.data) : SIZE_MAX;
    }
    if (text.len >= LONG_TEXT && part->width <= GLOB_PART_MAX)
        return find_by_table(part, text);
    for (size_t start = 0; start + part->width <= text.len; start++)
        if (starts_with(bytes_from(text, start), part->source))
            return start;
    return SIZE_MAX;
}

static size_t count_stars(struct bytes pattern)
{
    size_t count = 0;
    while (count < pattern.len && pattern.data[count] == '*')
        count++;
    return count;
}

bool glob_match(struct bytes pattern, struct bytes text)
{
    if (!take_part(&pattern, &text))
        return false;
    if (!pattern.len)
        return !text.len;
    while ((pattern = bytes_from(pattern, count_stars(pattern))).len) {
        struct part part = measure_part(pattern, text.len);
        if (part.width > text.len)
            return false;
        pattern = bytes_from(pattern, part.source.len);
        if (!pattern.len)
            return starts_with(bytes_from(text, text.len - part.width), part.source);
        size_t start = find(&part, text);
        if (start == SIZE_MAX)
            return false;
        text = bytes_from(text, start + part.width);
    }
    return true;
}

bool glob_is_tame(struct bytes pattern)
{
    while (pattern.len) {
        size_t stars = count_stars(pattern);
        struct part part = measure_part(bytes_from(pattern, stars), SIZE_MAX);
        pattern = bytes_from(pattern, stars + part.source.len);
        bool is_sought = stars && pattern.len;
        if (stars > GLOB_PART_MAX || part.longest_token > GLOB_PART_MAX ||
            (is_sought && !part.is_plain && part.width > GLOB_PART_MAX))
            return false;
    }
    return true;
}
