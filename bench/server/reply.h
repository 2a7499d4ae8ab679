/* Checks RESP2 replies. */
#ifndef BENCH_SERVER_REPLY_H
#define BENCH_SERVER_REPLY_H

#include <stddef.h>

/* Returns the size of the reply at `start`, or 0 if it goes on past `end`.
 * Ends the program unless the reply begins with `expected` and holds no error and no miss.
 * A miss is a null or a negative integer; it is allowed where `expected` spells it out.
 * With no `expected`, only an error is wrong. */
size_t reply_check(const char *start, const char *end, const char *expected, size_t expected_size);

#endif
