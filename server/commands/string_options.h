/* The options that SET, GETEX, MSETEX and DELEX draw from. */
#pragma once

#include "commands/times.h"

enum string_option {
    OPT_NX = 1 << 0,
    OPT_XX = 1 << 1,
    OPT_IFEQ = 1 << 2,
    OPT_IFNE = 1 << 3,
    OPT_IFDEQ = 1 << 4,
    OPT_IFDNE = 1 << 5,
    OPT_GET = 1 << 6,
    OPT_KEEPTTL = 1 << 7,
    OPT_PERSIST = 1 << 8,
    OPT_TIME = 1 << 9,

    OPT_COMPARISONS = OPT_IFEQ | OPT_IFNE | OPT_IFDEQ | OPT_IFDNE,
    OPT_CONDITIONS = OPT_NX | OPT_XX | OPT_COMPARISONS,
    OPT_LIFETIMES = OPT_KEEPTTL | OPT_PERSIST | OPT_TIME,
};

struct string_options {
    unsigned given;
    enum time_form form;
    struct bytes time, operand;
};

/* Reads the words from `first` on. An option may repeat, but not contradict another. */
enum status string_options_parse(const struct call *call, size_t first, unsigned allowed,
                                 struct string_options *options);
/* Leaves `*deadline` as it is if no option speaks of one. */
enum status string_options_deadline(const struct call *call, const struct string_options *options,
                                    uint64_t *deadline);
/* Whether the key, which a comparison needs to be absent or a string, meets the condition. */
enum status string_options_test(struct call *call, const struct string_options *options,
                                const struct key *key, bool *holds);

enum { DIGEST_LEN = 16 };
struct bytes string_digest(char space[DIGEST_LEN + 1], struct bytes value);
