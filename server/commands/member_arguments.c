#include "commands/member_arguments.h"

#include "base/number.h"

static bool starts_list(struct bytes word)
{
    return bytes_is(word, "fields");
}

enum status parse_member_list(struct call *call, struct member_list *members)
{
    int64_t count;
    if (!starts_list(call->argv[2]))
        return fail(call, "ERR Mandatory argument FIELDS is missing or not at the right position");
    if (!bytes_to_i64(call->argv[3], &count) || count < 1)
        return fail(call, "ERR Number of fields must be a positive integer");
    if ((size_t)count != call->argc - 4)
        return fail(call, "ERR The `numfields` parameter must match the number of arguments");
    *members = (struct member_list){call->argv + 4, (size_t)count};
    return OK;
}

static enum status refuse_second_list(struct call *call)
{
    return fail(call, "ERR FIELDS keyword specified multiple times");
}

/* `*at` is the count's word, and ends as the list's last. */
static enum status take_list(struct call *call, size_t *at, size_t width, const char *bad_count,
                             struct member_list *members)
{
    int64_t count;
    if (!bytes_to_i64(call->argv[*at], &count) || count < 1 || count > INT32_MAX)
        return fail(call, "ERR %s", bad_count);
    *members = (struct member_list){call->argv + *at + 1, (size_t)count};
    *at += members->count * width;
    return *at < call->argc ? OK : fail(call, "ERR wrong number of arguments");
}

static enum status refuse_word(struct call *call, struct bytes word)
{
    return fail(call, "ERR unknown argument: %.*s", BYTES_SHOWN(word, ECHO_MAX));
}

static enum status require_list(struct call *call, const struct member_list *members)
{
    return members->count ? OK : fail(call, "ERR missing FIELDS argument");
}

enum status parse_member_condition(struct call *call, struct member_list *members,
                                   unsigned *condition)
{
    *members = (struct member_list){0};
    *condition = 0;
    for (size_t i = 3; i < call->argc; i++) {
        if (!starts_list(call->argv[i])) {
            unsigned named = condition_named(call->argv[i]);
            if (!named)
                return refuse_word(call, call->argv[i]);
            *condition |= named;
            continue;
        }
        if (members->count)
            return refuse_second_list(call);
        if (++i + 1 >= call->argc)
            return fail(call, "ERR FIELDS requires at least numfields and one field argument");
        TRY(take_list(call, &i, 1, "Parameter `numFields` should be greater than 0", members));
    }
    TRY(require_list(call, members));
    return *condition & (*condition - 1) ? fail(call, "ERR Multiple condition flags specified")
                                         : OK;
}

enum status parse_member_options(struct call *call, enum member_use use,
                                 struct member_options *options)
{
    bool writes = use == MEMBERS_TO_WRITE, has_lifetime = false;
    *options = (struct member_options){.deadline = writes ? NO_DEADLINE : KEEP_DEADLINE};
    for (size_t i = 2; i < call->argc; i++) {
        struct bytes word = call->argv[i];
        enum time_form form;
        bool is_time = time_form_named(word, &form);
        if (is_time || bytes_is(word, writes ? "keepttl" : "persist")) {
            if (has_lifetime)
                return fail(call,
                            "ERR Only one of EX, PX, EXAT, PXAT or %s arguments can be specified",
                            writes ? "KEEPTTL" : "PERSIST");
            has_lifetime = true;
            if (!is_time)
                options->deadline = writes ? KEEP_DEADLINE : NO_DEADLINE;
            else if (++i == call->argc)
                return fail(call, "ERR missing expire time");
            else
                TRY(parse_member_time(call, call->argv[i], form, &options->deadline));
        } else if (starts_list(word)) {
            if (options->members.count)
                return refuse_second_list(call);
            if (++i == call->argc)
                return ERR_ARITY;
            TRY(take_list(call, &i, 1 + writes, "invalid number of fields", &options->members));
        } else if (writes && (bytes_is(word, "fnx") || bytes_is(word, "fxx"))) {
            if (options->if_none_exist || options->if_all_exist)
                return fail(call, "ERR Only one of FXX or FNX arguments can be specified");
            options->if_none_exist = bytes_is(word, "fnx");
            options->if_all_exist = !options->if_none_exist;
        } else {
            return refuse_word(call, word);
        }
    }
    return require_list(call, &options->members);
}
