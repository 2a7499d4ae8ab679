#include "commands/string_options.h"

#include "base/hints.h"
#include "base/memory.h"
#include "store/string.h"

#include <sodium/utils.h>
#include <xxhash.h>

static unsigned option_named(struct bytes word)
{
    static const char *const names[] = {"nx",    "xx",  "ifeq",    "ifne",   "ifdeq",
                                        "ifdne", "get", "keepttl", "persist"};
    for (unsigned i = 0; i < COUNT_OF(names); i++)
        if (bytes_is(word, names[i]))
            return 1U << i;
    return 0;
}

enum status string_options_parse(const struct call *call, size_t first, unsigned allowed,
                                 struct string_options *options)
{
    *options = (struct string_options){0};
    for (size_t i = first; i < call->argc; i++) {
        enum time_form form;
        unsigned option =
            time_form_named(call->argv[i], &form) ? OPT_TIME : option_named(call->argv[i]);
        unsigned rivals = option & OPT_CONDITIONS  ? OPT_CONDITIONS
                          : option & OPT_LIFETIMES ? OPT_LIFETIMES
                                                   : 0;
        if (!(option & allowed) || options->given & rivals & ~option)
            return ERR_SYNTAX;
        if (option & (OPT_TIME | OPT_COMPARISONS) && ++i == call->argc)
            return ERR_SYNTAX;
        if (option == OPT_TIME) {
            if (options->given & OPT_TIME && options->form != form)
                return ERR_SYNTAX;
            options->form = form;
            options->time = call->argv[i];
        } else if (option & OPT_COMPARISONS) {
            options->operand = call->argv[i];
        }
        options->given |= option;
    }
    return OK;
}

enum status string_options_deadline(const struct call *call, const struct string_options *options,
                                    uint64_t *deadline)
{
    if (options->given & OPT_TIME)
        return parse_key_time(call, options->time, options->form, deadline);
    if (options->given & OPT_LIFETIMES)
        *deadline = options->given & OPT_KEEPTTL ? KEEP_DEADLINE : NO_DEADLINE;
    return OK;
}

NOINLINE struct bytes string_digest(char space[DIGEST_LEN + 1], struct bytes value)
{
    XXH64_canonical_t digest;
    XXH64_canonicalFromHash(&digest, XXH3_64bits(value.data, value.len));
    return (struct bytes){sodium_bin2hex(space, DIGEST_LEN + 1, digest.digest, sizeof digest),
                          DIGEST_LEN};
}

enum status string_options_test(struct call *call, const struct string_options *options,
                                const struct key *key, bool *holds)
{
    unsigned condition = options->given & OPT_CONDITIONS;
    bool matches = key->entry;
    if (matches && condition & (OPT_IFEQ | OPT_IFNE)) {
        matches = bytes_equal(string_get(key), options->operand);
    } else if (matches && condition & (OPT_IFDEQ | OPT_IFDNE)) {
        if (options->operand.len != DIGEST_LEN)
            return fail(call, "ERR must be exactly 16 hexadecimal characters");
        char digest[DIGEST_LEN + 1];
        matches = bytes_is(options->operand, string_digest(digest, string_get(key)).data);
    }
    *holds = !condition || matches == !(condition & (OPT_NX | OPT_IFNE | OPT_IFDNE));
    return OK;
}
