/* A script's optional first line, such as "#!lua flags=no-writes". */
#pragma once

#include "engine/call.h"

enum script_access {
    ACCESS_UNDECLARED, /* it has no such line */
    ACCESS_WRITES,
    ACCESS_READS,
};

/* Takes the line off `source`, short of its end so that the others keep their numbers. */
enum status shebang_parse(struct call *call, struct bytes *source, enum script_access *access);
