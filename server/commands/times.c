#include "commands/times.h"

#include "base/hints.h"
#include "commands/arguments.h"

bool time_form_named(struct bytes word, enum time_form *form)
{
    bool in_ms = bytes_is(word, "px") || bytes_is(word, "pxat");
    *form = (in_ms ? IN_MS : IN_SECONDS) | (word.len == strlen("exat") ? AT_SECONDS : 0);
    return in_ms || bytes_is(word, "ex") || bytes_is(word, "exat");
}

static enum status to_deadline(const struct call *call, int64_t time, enum time_form form,
                               uint64_t *deadline)
{
    if (__builtin_mul_overflow(time, form & IN_MS ? 1 : MS_PER_SECOND, &time) ||
        __builtin_add_overflow(time, form & AT_SECONDS ? 0 : call_now(call), &time))
        return ERR_EXPIRE_TIME;
    *deadline = time < 0 ? 0 : (uint64_t)time;
    return OK;
}

enum status parse_any_key_time(const struct call *call, struct bytes text, enum time_form form,
                               uint64_t *deadline)
{
    int64_t time;
    TRY(parse_integer(text, &time));
    return to_deadline(call, time, form, deadline);
}

enum status parse_key_time(const struct call *call, struct bytes text, enum time_form form,
                           uint64_t *deadline)
{
    int64_t time;
    TRY(parse_integer(text, &time));
    return time > 0 ? to_deadline(call, time, form, deadline) : ERR_EXPIRE_TIME;
}

enum status parse_member_time(struct call *call, struct bytes text, enum time_form form,
                              uint64_t *deadline)
{
    int64_t time;
    TRY(parse_integer(text, &time));
    if (time < 0)
        return fail(call, "ERR invalid expire time, must be >= 0");
    TRY(to_deadline(call, time, form, deadline));
    return *deadline <= MEMBER_DEADLINE_MAX ? OK : ERR_EXPIRE_TIME;
}

static uint64_t guess(const struct call *call, struct bytes text, enum time_form form)
{
    uint64_t deadline;
    return parse_key_time(call, text, form, &deadline) == OK ? deadline : 0;
}

FLATTEN uint64_t guess_after_key(const struct call *call)
{
    return guess(call, call->argv[2], call->command->variant);
}

FLATTEN uint64_t guess_from_option(const struct call *call)
{
    const struct bytes *last = &call->argv[call->argc - 1];
    enum time_form form;
    return time_form_named(last[-1], &form) ? guess(call, *last, form) : 0;
}

int64_t show_deadline(const struct call *call, uint64_t deadline, enum time_form form,
                      enum rounding rounding)
{
    if (deadline == NO_DEADLINE)
        return TTL_NONE;
    uint64_t ms = deadline - (form & AT_SECONDS ? 0 : call_now(call));
    return (int64_t)(form & IN_MS ? ms : (ms + rounding) / MS_PER_SECOND);
}

unsigned condition_named(struct bytes word)
{
    return bytes_is(word, "nx")   ? IF_NO_TTL
           : bytes_is(word, "xx") ? IF_ANY_TTL
           : bytes_is(word, "gt") ? IF_LATER
           : bytes_is(word, "lt") ? IF_SOONER
                                  : 0;
}

bool conditions_hold(unsigned conditions, uint64_t current, uint64_t wanted)
{
    unsigned holding = (current == NO_DEADLINE ? IF_NO_TTL : IF_ANY_TTL) |
                       (wanted > current ? IF_LATER : 0) | (wanted < current ? IF_SOONER : 0);
    return !(conditions & ~holding);
}
