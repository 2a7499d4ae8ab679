#include "base/glob.h"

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
static bool token_admits(struct bytes pattern, size_t *at, char c)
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

bool glob_match(struct bytes pattern, struct bytes text)
{
    /* Only the latest star ever needs to take more of the text. */
    size_t at = 0, after_star = 0, star_end = 0;
    for (size_t i = 0; i < text.len;) {
        if (at < pattern.len && pattern.data[at] == '*') {
            if (++at == pattern.len)
                return true;
            after_star = at;
            star_end = i;
        } else if (at < pattern.len && token_admits(pattern, &at, text.data[i])) {
            i++;
        } else if (after_star) {
            at = after_star;
            i = ++star_end;
        } else {
            return false;
        }
    }
    while (at < pattern.len && pattern.data[at] == '*')
        at++;
    return at == pattern.len;
}
