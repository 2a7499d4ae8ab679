/* What SCAN and the scans of collections share. */
#pragma once

#include "engine/requests/call.h"

enum scan_option { SCAN_TYPE = 1, SCAN_NO_VALUES = 2 };

struct scan {
    uint64_t cursor;
    size_t count;
    const struct bytes *pattern, *type; /* or NULL */
    bool no_values;
    struct open_array found;
};

enum status scan_parse_cursor(struct call *call, struct bytes text, struct scan *scan);
/* `allowed` has the options that the command takes beyond MATCH and COUNT. */
enum status scan_parse_options(struct call *call, size_t first, unsigned allowed,
                               struct scan *scan);

/* Adds the name to `found`, if it matches, and says whether it did. */
bool scan_offer(struct scan *scan, struct bytes name);
enum status reply_scan(struct scan *scan, uint64_t next_cursor);
