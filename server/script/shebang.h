/* A script's optional first line, such as "#!lua flags=no-writes". */
#pragma once

#include "engine/requests/call.h"

enum script_access {
    ACCESS_UNDECLARED, /* it has no such line */
    ACCESS_WRITES,
    ACCESS_READS,
};

struct shebang {
    enum script_access access;
    bool allows_oom;
};

/* Whether it is refused as a whole when memory is full. One with no such line is refused only what
 * it may add before it has written. */
static inline bool shebang_needs_room(struct shebang shebang)
{
    return shebang.access == ACCESS_WRITES && !shebang.allows_oom;
}

/* Takes the line off `source`, short of its end so that the others keep their numbers. A fault
 * is reported to `client`, unless that is NULL. */
enum status shebang_parse(struct client *client, struct bytes *source, struct shebang *shebang);
