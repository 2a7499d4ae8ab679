/* Strings used as numbers. */
#include "base/number.h"
#include "commands/arguments.h"
#include "commands/families.h"
#include "commands/times.h"
#include "store/string.h"

#include <float.h>
#include <math.h>

/* An absent key counts as zero. */
static enum status stored_integer(const struct key *key, int64_t *value)
{
    *value = 0;
    if (!key_admits(key, TYPE_STRING))
        return ERR_WRONG_TYPE;
    return key->entry ? parse_integer(string_get(key), value) : OK;
}

static enum status stored_float(const struct key *key, long double *value)
{
    *value = 0;
    if (!key_admits(key, TYPE_STRING))
        return ERR_WRONG_TYPE;
    return !key->entry || bytes_to_float(string_get(key), value) ? OK : ERR_NOT_FLOAT;
}

/* INCR, DECR, INCRBY and DECRBY; the variant is the sign. */
static enum status increment(struct call *call)
{
    int64_t step = 1, value;
    if (call->argc == 3)
        TRY(parse_integer(call->argv[2], &step));
    if (__builtin_mul_overflow(step, call->command->variant, &step))
        return fail(call, "ERR decrement would overflow");
    TRY(stored_integer(call->key, &value));
    if (__builtin_add_overflow(value, step, &value))
        return ERR_OVERFLOW;
    char space[I64_TEXT_MAX];
    string_update(call->key, format_i64(space, value), KEEP_DEADLINE);
    return reply_integer(call, value);
}

static enum status incrbyfloat(struct call *call)
{
    long double step, value;
    TRY(stored_float(call->key, &value));
    if (!bytes_to_float(call->argv[2], &step))
        return ERR_NOT_FLOAT;
    if (!isfinite(value + step))
        return ERR_NOT_FINITE;
    char space[FLOAT_TEXT_MAX];
    struct bytes text = format_float(space, value + step);
    string_update(call->key, text, KEEP_DEADLINE);
    return reply_bulk(call, text);
}

/* ---- INCREX ---- */

struct increx {
    const struct bytes *step, *lower, *upper, *time; /* the words as given, or NULL */
    bool is_float, saturate, persist, only_if_untimed;
    enum time_form form;
    int64_t integer_step;
    long double float_step;
};

static enum status parse_step(struct call *call, struct increx *o)
{
    if (!o->is_float)
        return bytes_to_i64(*o->step, &o->integer_step)
                   ? OK
                   : fail(call, "ERR Increment is not an integer or out of range");
    if (!bytes_to_float(*o->step, &o->float_step))
        return fail(call, "ERR Increment is not a valid float");
    return isinf(o->float_step) ? fail(call, "ERR BYFLOAT increment cannot be Infinity") : OK;
}

static enum status parse_increx(struct call *call, struct increx *o)
{
    for (size_t i = 2; i < call->argc; i++) {
        struct bytes word = call->argv[i];
        bool has_value = i + 1 < call->argc, by_float = bytes_is(word, "byfloat");
        if (has_value && !o->step && (by_float || bytes_is(word, "byint"))) {
            o->is_float = by_float;
            o->step = &call->argv[++i];
            TRY(parse_step(call, o));
        } else if (has_value && !o->lower && bytes_is(word, "lbound")) {
            o->lower = &call->argv[++i];
        } else if (has_value && !o->upper && bytes_is(word, "ubound")) {
            o->upper = &call->argv[++i];
        } else if (!o->saturate && bytes_is(word, "saturate")) {
            o->saturate = true;
        } else if (!o->only_if_untimed && !o->persist && bytes_is(word, "enx")) {
            o->only_if_untimed = true;
        } else if (!o->time && !o->persist && !o->only_if_untimed && bytes_is(word, "persist")) {
            o->persist = true;
        } else if (has_value && !o->time && !o->persist && time_form_named(word, &o->form)) {
            o->time = &call->argv[++i];
        } else {
            return ERR_SYNTAX;
        }
    }
    return OK;
}

/* The checks that follow those of the bounds' spelling. */
static enum status plan_deadline(struct call *call, const struct increx *o, bool bounds_cross,
                                 uint64_t *deadline)
{
    if (bounds_cross)
        return fail(call, "ERR LBOUND can't be greater than UBOUND");
    if (o->only_if_untimed && !o->time)
        return fail(call, "ERR ENX flag requires an expiration");
    *deadline = o->persist ? NO_DEADLINE : KEEP_DEADLINE;
    if (o->time)
        TRY(parse_key_time(call, *o->time, o->form, deadline));
    if (o->only_if_untimed && key_deadline(call->key) != NO_DEADLINE)
        *deadline = KEEP_DEADLINE;
    return OK;
}

static enum status increx_integer(struct call *call, const struct increx *o)
{
    int64_t lower = INT64_MIN, upper = INT64_MAX, value, added = 0;
    uint64_t deadline;
    if (o->lower && !bytes_to_i64(*o->lower, &lower))
        return fail(call, "ERR LBOUND is not an integer or out of range");
    if (o->upper && !bytes_to_i64(*o->upper, &upper))
        return fail(call, "ERR UBOUND is not an integer or out of range");
    TRY(plan_deadline(call, o, lower > upper, &deadline));
    TRY(stored_integer(call->key, &value));

    __int128_t sum = (__int128_t)value + o->integer_step;
    int64_t bounded = sum < lower ? lower : sum > upper ? upper : (int64_t)sum;
    if (bounded == sum || o->saturate) {
        if (__builtin_sub_overflow(bounded, value, &added))
            return fail(call, "ERR applied increment would overflow");
        value = bounded;
        char space[I64_TEXT_MAX];
        string_update(call->key, format_i64(space, value), deadline);
    }
    write_array(call->out, 2);
    write_integer(call->out, value);
    return reply_integer(call, added);
}

static enum status increx_float(struct call *call, const struct increx *o)
{
    long double lower = -LDBL_MAX, upper = LDBL_MAX, value, added = 0;
    uint64_t deadline;
    if (o->lower && !bytes_to_float(*o->lower, &lower))
        return fail(call, "ERR LBOUND is not a valid float");
    if (o->upper && !bytes_to_float(*o->upper, &upper))
        return fail(call, "ERR UBOUND is not a valid float");
    TRY(plan_deadline(call, o, lower > upper, &deadline));
    TRY(stored_float(call->key, &value));
    if (isinf(value))
        return fail(call, "ERR value cannot be Infinity");

    char space[FLOAT_TEXT_MAX];
    long double sum = value + o->float_step, bounded = fminl(fmaxl(sum, lower), upper);
    if ((bounded == sum && isfinite(sum)) || o->saturate) {
        added = bounded - value;
        if (!isfinite(added))
            return fail(call, "ERR applied increment would be Infinity");
        value = bounded;
        call_label(call, "incrbyfloat");
        string_update(call->key, format_float(space, value), deadline);
    }
    write_array(call->out, 2);
    write_double(call->out, format_float(space, value));
    write_double(call->out, format_float(space, added));
    return REPLIED;
}

static enum status increx(struct call *call)
{
    struct increx options = {.integer_step = 1};
    TRY(parse_increx(call, &options));
    return options.is_float ? increx_float(call, &options) : increx_integer(call, &options);
}

enum { COUNTS = CMD_WRITE | CMD_GROWS | CMD_FAST };

static const struct command rows[] = {
    {"incr", increment, 2, COUNTS, ANY_KEY, .variant = 1, .event = "incrby",
     DOC("key", "Add one to an integer")},
    {"decr", increment, 2, COUNTS, ANY_KEY, .variant = -1, .event = "incrby",
     DOC("key", "Take one from an integer")},
    {"incrby", increment, 3, COUNTS, ANY_KEY, .variant = 1, .event = "incrby",
     DOC("key increment:int", "Add to an integer")},
    {"decrby", increment, 3, COUNTS, ANY_KEY, .variant = -1, .event = "incrby",
     DOC("key decrement:int", "Take from an integer")},
    {"incrbyfloat", incrbyfloat, 3, COUNTS, ANY_KEY, .event = "incrbyfloat", .journal = AS_STRING,
     DOC("key increment:double", "Add to a decimal number")},
    {"increx", increx, -2, COUNTS | CMD_TIMING, ANY_KEY, .event = "incrby", .journal = AS_STRING,
     DOC("key increment=[BYFLOAT float:double|BYINT integer:int] [SATURATE] [LBOUND lowerbound] "
         "[UBOUND upperbound] expiration=[" EXPIRY_SYNTAX "|PERSIST] [ENX]",
         "Add to a number within bounds, and change its deadline")},
    {0},
};

const struct family counter_family = {"string", rows};
