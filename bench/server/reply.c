#include "reply.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>

enum { SHOWN_BYTES = 120 };

static _Noreturn void reject(const char *why, const char *start, const char *end)
{
    char shown[SHOWN_BYTES + 1] = {0};
    for (size_t i = 0; i < SHOWN_BYTES && start + i < end; i++)
        shown[i] = (char)(start[i] < ' ' ? ' ' : start[i]);
    errx(EXIT_FAILURE, "%s: %s", why, shown);
}

size_t reply_check(const char *start, const char *end, const char *expected, size_t expected_size)
{
    const char *at = start;
    for (size_t pending = 1; pending; pending--) {
        const char *line = at;
        size_t number = 0;
        if (at == end)
            return 0;
        for (at++; at < end && *at != '\r'; at++)
            number = number * 10 + (size_t)(*at - '0');
        if (end - at < 2)
            return 0;
        at += 2;

        if (line[0] == '-')
            reject("error reply", line, at);
        if (line[1] == '-') {
            if (expected_size && (size_t)(at - start) > expected_size)
                reject("unexpected miss", start, at);
        } else if (line[0] == '*') {
            pending += number;
        } else if (line[0] == '$') {
            if ((size_t)(end - at) < number + 2)
                return 0;
            at += number + 2;
        } else if (line[0] != '+' && line[0] != ':') {
            reject("malformed reply", line, at);
        }
    }
    size_t size = (size_t)(at - start);
    if (expected && (size < expected_size || memcmp(start, expected, expected_size)))
        reject("unexpected reply", start, at);
    return size;
}
