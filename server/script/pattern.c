#include "script/pattern.h"

#include "script/values.h"

#include <ctype.h>

enum { DEPTH_MAX = 1000 };

/* One character of the subject, as the pattern describes it: a literal, `.`, `%a` or a set. */
struct item {
    const char *start, *end;
};

static const char *match(struct matcher *matcher, const char *at, const char *pattern);

static bool in_class(unsigned char c, unsigned char letter)
{
    bool inside;
    // clang-format off
    switch (ascii_lower((char)letter)) {
    case 'a': inside = isalpha(c); break;
    case 'c': inside = iscntrl(c); break;
    case 'd': inside = isdigit(c); break;
    case 'l': inside = islower(c); break;
    case 'p': inside = ispunct(c); break;
    case 's': inside = isspace(c); break;
    case 'u': inside = isupper(c); break;
    case 'w': inside = isalnum(c); break;
    case 'x': inside = isxdigit(c); break;
    case 'z': inside = !c; break;
    default: return c == letter;
    }
    // clang-format on
    return inside == (letter >= 'a');
}

static bool in_set(unsigned char c, struct item set)
{
    const unsigned char *at = (const unsigned char *)set.start + 1;
    const unsigned char *close = (const unsigned char *)set.end - 1;
    bool negated = *at == '^', found = false;
    for (at += negated; at < close && !found; at++) {
        if (*at == '%') {
            found = in_class(c, *++at);
        } else if (at + 2 < close && at[1] == '-') {
            found = c >= at[0] && c <= at[2];
            at += 2;
        } else {
            found = c == *at;
        }
    }
    return found != negated;
}

static void spend(struct matcher *matcher, ptrdiff_t steps)
{
    watchdog_spend(matcher->watchdog, matcher->lua, (size_t)steps);
}

static struct item read_item(struct matcher *matcher, const char *pattern)
{
    const char *end = pattern + 1;
    if (*pattern == '%' && !*end++)
        luaL_error(matcher->lua, "malformed pattern (ends with '%%')");
    if (*pattern == '[') {
        end += *end == '^';
        /* The first member may be a ]. */
        for (const char *first = end; end == first || *end != ']';
             end += *end == '%' && end[1] ? 2 : 1)
            if (!*end)
                luaL_error(matcher->lua, "malformed pattern (missing ']')");
        end++;
    }
    spend(matcher, end - pattern);
    return (struct item){pattern, end};
}

static inline bool accepts(struct matcher *matcher, struct item item, const char *at)
{
    if (at == matcher->end)
        return false;
    spend(matcher, item.end - item.start);
    if (*item.start == '%')
        return in_class((unsigned char)*at, (unsigned char)item.start[1]);
    if (*item.start == '[')
        return in_set((unsigned char)*at, item);
    return *item.start == '.' || *item.start == *at;
}

static const char *match_longest(struct matcher *matcher, const char *at, struct item item)
{
    const char *last = at, *end;
    while (accepts(matcher, item, last))
        last++;
    while (!(end = match(matcher, last, item.end + 1)) && last > at)
        last--;
    return end;
}

static const char *match_shortest(struct matcher *matcher, const char *at, struct item item)
{
    const char *end;
    while (!(end = match(matcher, at, item.end + 1)) && accepts(matcher, item, at))
        at++;
    return end;
}

static const char *open_capture(struct matcher *matcher, const char *at, const char *rest)
{
    if (matcher->capture_count == CAPTURES_MAX)
        luaL_error(matcher->lua, "too many captures");
    bool is_position = *rest == ')';
    matcher->captures[matcher->capture_count++] =
        (struct capture){at, is_position ? at : NULL, is_position};
    const char *end = match(matcher, at, rest + is_position);
    matcher->capture_count -= !end;
    return end;
}

static const char *close_capture(struct matcher *matcher, const char *at, const char *rest)
{
    for (int i = matcher->capture_count - 1; i >= 0; i--) {
        struct capture *capture = &matcher->captures[i];
        if (capture->end)
            continue;
        capture->end = at;
        const char *end = match(matcher, at, rest);
        capture->end = end ? at : NULL;
        return end;
    }
    luaL_error(matcher->lua, "invalid pattern capture");
    return NULL;
}

static const char *pass_balanced(struct matcher *matcher, const char *at, const char *pair)
{
    if (!pair[0] || !pair[1])
        luaL_error(matcher->lua, "unbalanced pattern");
    if (at == matcher->end || *at != pair[0])
        return NULL;
    for (size_t open = 1; ++at < matcher->end; spend(matcher, 1)) {
        if (*at != pair[1])
            open += *at == pair[0];
        else if (!--open)
            return at + 1;
    }
    return NULL;
}

static const char *pass_copy(struct matcher *matcher, const char *at, int index)
{
    if (index < 0 || index >= matcher->capture_count || !matcher->captures[index].end) {
        luaL_error(matcher->lua, "invalid capture index");
        return NULL;
    }
    const struct capture *capture = &matcher->captures[index];
    ptrdiff_t length = capture->end - capture->start;
    spend(matcher, length);
    return !capture->is_position && length <= matcher->end - at &&
                   !memcmp(at, capture->start, (size_t)length)
               ? at + length
               : NULL;
}

static bool is_frontier(const struct matcher *matcher, const char *at, struct item set)
{
    return !in_set(at == matcher->start ? 0 : (unsigned char)at[-1], set) &&
           in_set(at == matcher->end ? 0 : (unsigned char)*at, set);
}

/* Takes a %b, %f or %1 off the pattern. */
static const char *pass_special(struct matcher *matcher, const char *at, const char **pattern)
{
    char letter = (*pattern)[1];
    const char *rest = *pattern += 2;
    if (letter == 'b') {
        at = pass_balanced(matcher, at, rest);
        *pattern += 2;
        return at;
    }
    if (letter != 'f')
        return pass_copy(matcher, at, letter - '1');
    if (*rest != '[')
        luaL_error(matcher->lua, "missing '[' after '%%f' in pattern");
    struct item set = read_item(matcher, rest);
    *pattern = set.end;
    return is_frontier(matcher, at, set) ? at : NULL;
}

static const char *match_items(struct matcher *matcher, const char *at, const char *pattern)
{
    while (at && *pattern) {
        char next = pattern[1];
        if (*pattern == '(')
            return open_capture(matcher, at, pattern + 1);
        if (*pattern == ')')
            return close_capture(matcher, at, pattern + 1);
        if (*pattern == '$' && !next)
            return at == matcher->end ? at : NULL;
        if (*pattern == '%' && (next == 'b' || next == 'f' || isdigit((unsigned char)next))) {
            at = pass_special(matcher, at, &pattern);
            continue;
        }
        struct item item = read_item(matcher, pattern);
        pattern = item.end;
        if (*pattern == '*')
            return match_longest(matcher, at, item);
        if (*pattern == '-')
            return match_shortest(matcher, at, item);
        bool accepted = accepts(matcher, item, at);
        if (*pattern == '+')
            return accepted ? match_longest(matcher, at + 1, item) : NULL;
        if (*pattern == '?') {
            const char *end = accepted ? match(matcher, at + 1, pattern + 1) : NULL;
            if (end)
                return end;
            pattern++;
        } else {
            at = accepted ? at + 1 : NULL;
        }
    }
    return at;
}

static const char *match(struct matcher *matcher, const char *at, const char *pattern)
{
    if (++matcher->depth > DEPTH_MAX)
        luaL_error(matcher->lua, "pattern too complex");
    spend(matcher, 1);
    const char *end = match_items(matcher, at, pattern);
    matcher->depth--;
    return end;
}

void matcher_init(struct matcher *matcher, lua_State *lua, struct bytes subject)
{
    matcher->lua = lua;
    matcher->watchdog = watchdog_of(lua);
    matcher->start = subject.data;
    matcher->end = subject.data + subject.len;
    matcher->depth = matcher->capture_count = 0;
}

const char *matcher_try(struct matcher *matcher, const char *at, const char *pattern)
{
    matcher->capture_count = 0;
    return match(matcher, at, pattern);
}

void matcher_push_capture(const struct matcher *matcher, int index, struct bytes whole)
{
    lua_State *lua = matcher->lua;
    const struct capture *capture = &matcher->captures[index];
    if (!index && !matcher->capture_count)
        push_bytes(lua, whole);
    else if (index >= matcher->capture_count)
        luaL_error(lua, "invalid capture index");
    else if (!capture->end)
        luaL_error(lua, "unfinished capture");
    else if (capture->is_position)
        lua_pushinteger(lua, capture->start - matcher->start + 1);
    else
        lua_pushlstring(lua, capture->start, (size_t)(capture->end - capture->start));
}

int matcher_push_captures(const struct matcher *matcher, struct bytes whole)
{
    int count = matcher->capture_count ? matcher->capture_count : 1;
    luaL_checkstack(matcher->lua, count, "too many captures");
    for (int i = 0; i < count; i++)
        matcher_push_capture(matcher, i, whole);
    return count;
}
