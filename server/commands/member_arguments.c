#include "commands/member_arguments.h"

#include "base/number.h"
#include "commands/collection.h"

struct vocabulary {
    const char *noun, *list, *if_none, *if_all; /* in lower case */
    const char *shown_list, *shown_count, *shown_conditions;
};

static const struct vocabulary *vocabulary(const struct call *call)
{
    static const struct vocabulary of_fields = {"field",  "fields",    "fnx",       "fxx",
                                                "FIELDS", "numFields", "FXX or FNX"},
                                   of_members = {"member",  "members",    "mnx",       "mxx",
                                                 "MEMBERS", "numMembers", "MXX or MNX"};
    return row_type(call) == TYPE_HASH ? &of_fields : &of_members;
}

/* Spelled out, so that each comparison is with a constant. */
static bool starts_list(const struct call *call, struct bytes word)
{
    return row_type(call) == TYPE_HASH ? bytes_is(word, "fields") : bytes_is(word, "members");
}

enum status parse_member_list(struct call *call, struct member_list *members)
{
    int64_t count;
    if (!starts_list(call, call->argv[2]))
        return fail(call, "ERR Mandatory argument %s is missing or not at the right position",
                    vocabulary(call)->shown_list);
    if (!bytes_to_i64(call->argv[3], &count) || count < 1)
        return fail(call, "ERR Number of %s must be a positive integer", vocabulary(call)->list);
    if ((size_t)count != call->argc - 4)
        return fail(call, "ERR The `num%s` parameter must match the number of arguments",
                    vocabulary(call)->list);
    *members = (struct member_list){call->argv + 4, (size_t)count};
    return OK;
}

static enum status refuse_second_list(struct call *call)
{
    return fail(call, "ERR %s keyword specified multiple times", vocabulary(call)->shown_list);
}

static bool parse_count(struct bytes text, size_t *count)
{
    int64_t value;
    if (!bytes_to_i64(text, &value) || value < 1 || value > INT32_MAX)
        return false;
    *count = (size_t)value;
    return true;
}

/* `*at` is the count's word, and ends as the list's last. */
static enum status take_list(struct call *call, size_t *at, size_t width,
                             struct member_list *members)
{
    members->words = call->argv + *at + 1;
    *at += members->count * width;
    return *at < call->argc ? OK : fail(call, "ERR wrong number of arguments");
}

static enum status refuse_word(struct call *call, struct bytes word)
{
    return fail(call, "ERR unknown argument: %.*s", BYTES_SHOWN(word, ECHO_MAX));
}

static enum status require_list(struct call *call, const struct member_list *members)
{
    return members->count ? OK
                          : fail(call, "ERR missing %s argument", vocabulary(call)->shown_list);
}

enum status parse_member_condition(struct call *call, struct member_list *members,
                                   unsigned *condition)
{
    *members = (struct member_list){0};
    *condition = 0;
    for (size_t i = 3; i < call->argc; i++) {
        if (!starts_list(call, call->argv[i])) {
            unsigned named = condition_named(call->argv[i]);
            if (!named)
                return refuse_word(call, call->argv[i]);
            *condition |= named;
            continue;
        }
        if (members->count)
            return refuse_second_list(call);
        if (++i + 1 >= call->argc)
            return fail(call, "ERR %s requires at least num%s and one %s argument",
                        vocabulary(call)->shown_list, vocabulary(call)->list,
                        vocabulary(call)->noun);
        if (!parse_count(call->argv[i], &members->count))
            return fail(call, "ERR Parameter `%s` should be greater than 0",
                        vocabulary(call)->shown_count);
        TRY(take_list(call, &i, 1, members));
    }
    TRY(require_list(call, members));
    /* Valkey takes XX with GT or LT, and passes that on. */
    return *condition & (*condition - 1) && !call->client->is_replaying
               ? fail(call, "ERR Multiple condition flags specified")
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
        } else if (starts_list(call, word)) {
            if (options->members.count)
                return refuse_second_list(call);
            if (++i == call->argc)
                return ERR_ARITY;
            if (!parse_count(call->argv[i], &options->members.count))
                return fail(call, "ERR invalid number of %s", vocabulary(call)->list);
            TRY(take_list(call, &i, writes ? member_width(row_type(call)) : 1, &options->members));
        } else if (writes && (bytes_is(word, vocabulary(call)->if_none) ||
                              bytes_is(word, vocabulary(call)->if_all))) {
            if (options->if_none_exist || options->if_all_exist)
                return fail(call, "ERR Only one of %s arguments can be specified",
                            vocabulary(call)->shown_conditions);
            options->if_none_exist = bytes_is(word, vocabulary(call)->if_none);
            options->if_all_exist = !options->if_none_exist;
        } else {
            return refuse_word(call, word);
        }
    }
    return require_list(call, &options->members);
}
