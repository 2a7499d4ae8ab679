/* Names that are integers, which a small set keeps in ascending order. */
#pragma once

#include "base/number.h"

static inline bool is_numeral(struct bytes name)
{
    int64_t value;
    return bytes_to_i64(name, &value);
}

/* An order of all names in which integers ascend. */
static inline int numerals_compare(struct bytes a, struct bytes b)
{
    bool a_negative = a.len && a.data[0] == '-', b_negative = b.len && b.data[0] == '-';
    if (a_negative != b_negative)
        return b_negative - a_negative;
    int order = (int)(a.len > b.len) - (a.len < b.len);
    for (size_t i = 0; !order && i < a.len; i++)
        order = a.data[i] - b.data[i];
    return a_negative ? -order : order;
}
