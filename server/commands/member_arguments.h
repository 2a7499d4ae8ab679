/* The forms in which commands name members: FIELDS, a count, and that many, among options. For
 * a set or a sorted set, by the row's type, the words are MEMBERS, MNX and MXX. */
#pragma once

#include "commands/times.h"

struct member_list {
    const struct bytes *words;
    size_t count; /* of members, each of which may be two words */
};

/* How many words a command that writes a member gives it. */
static inline size_t member_width(enum type type)
{
    return type == TYPE_SET ? 1 : 2;
}

/* KEY FIELDS n member..., and nothing else. */
enum status parse_member_list(struct call *call, struct member_list *members);

/* KEY time [NX|XX|GT|LT] FIELDS n member..., after the time. */
enum status parse_member_condition(struct call *call, struct member_list *members,
                                   unsigned *condition);

enum member_use {
    MEMBERS_TO_READ,  /* KEY [time option|PERSIST] FIELDS n member... */
    MEMBERS_TO_WRITE, /* KEY [FNX|FXX] [time option|KEEPTTL] FIELDS n member value... */
};

struct member_options {
    struct member_list members;
    uint64_t deadline;
    bool if_none_exist, if_all_exist;
};

enum status parse_member_options(struct call *call, enum member_use use,
                                 struct member_options *options);
