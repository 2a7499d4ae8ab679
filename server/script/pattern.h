/* Lua 5.1's patterns. Matching can take exponential time, and unlike LuaJIT's matcher this one
 * reports its work to the watchdog, so the script can still be killed. */
#pragma once

#include "script/watchdog.h"

enum { CAPTURES_MAX = 32 };

struct matcher {
    lua_State *lua;
    struct watchdog *watchdog;
    const char *start, *end; /* of the subject */
    int depth, capture_count;
    struct capture {
        const char *start;
        const char *end; /* NULL while it is open */
        bool is_position;
    } captures[CAPTURES_MAX];
};

void matcher_init(struct matcher *matcher, lua_State *lua, struct bytes subject);
/* Where a match that begins at `at` ends, or NULL. A zero byte ends the pattern. */
const char *matcher_try(struct matcher *matcher, const char *at, const char *pattern);

/* If there are no captures, `whole` counts as the first. */
void matcher_push_capture(const struct matcher *matcher, int index, struct bytes whole);
int matcher_push_captures(const struct matcher *matcher, struct bytes whole);
