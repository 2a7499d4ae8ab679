/* Forgets keys that lost their TTL by being overwritten. Hearing of that would cost every write a
 * call into the module. Instead, the host's count of keys with a TTL shows when there are some.
 * Until it is found, such a key costs memory and at worst one needless look. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Compares the counts, if it is time to. */
void audit_plan(void);

/* Checks a few keys. Returns false if none were planned. */
bool audit_some(void);

/* The tracked keys, less those that the counts show to have lost their TTL. */
size_t audit_count_keys(void);
