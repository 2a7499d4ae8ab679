#include "commands/arguments.h"

#include "base/glob.h"
#include "base/number.h"

#include <inttypes.h>

enum status parse_integer(struct bytes text, int64_t *value)
{
    return bytes_to_i64(text, value) ? OK : ERR_NOT_INTEGER;
}

enum status parse_in_range(struct call *call, struct bytes text, int64_t min, int64_t max,
                           int64_t *value)
{
    TRY(parse_integer(text, value));
    if (*value < min || *value > max)
        return fail(call, "ERR value is out of range, value must between %" PRId64 " and %" PRId64,
                    min, max);
    return OK;
}

enum status parse_switch(struct bytes text, bool *on)
{
    if (!bytes_is(text, "on") && !bytes_is(text, "off"))
        return ERR_SYNTAX;
    *on = bytes_is(text, "on");
    return OK;
}

struct db *db_numbered(struct call *call, int64_t number)
{
    struct store *store = &call->engine->store;
    return (uint64_t)number < store->db_count ? &store->dbs[number] : NULL;
}

enum status parse_db(struct call *call, struct bytes text, struct db **db)
{
    int64_t number;
    TRY(parse_in_range(call, text, INT32_MIN, INT32_MAX, &number));
    *db = db_numbered(call, number);
    return *db ? OK : ERR_NO_SUCH_DB;
}

enum status check_pattern(struct call *call, struct bytes pattern)
{
    if (glob_is_tame(pattern))
        return OK;
    return fail(call,
                "ERR The pattern is too complex: a class, a run of stars, and what lies between "
                "two stars if it has ?, [ or \\, may each be %d long",
                GLOB_PART_MAX);
}

bool pattern_names(struct bytes pattern, const char *name)
{
    /* It is copied for each of some hundred names, all of them short. */
    if (pattern.len > ECHO_MAX)
        return false;
    char lowered[ECHO_MAX];
    for (size_t i = 0; i < pattern.len; i++)
        lowered[i] = ascii_lower(pattern.data[i]);
    return glob_match((struct bytes){lowered, pattern.len}, bytes_of(name));
}
