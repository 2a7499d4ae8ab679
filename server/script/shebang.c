#include "script/shebang.h"

#include "base/memory.h"
#include "base/quoting.h"

/* These concern memory limits, replicas and clusters, and so change nothing here. */
static bool is_idle_flag(struct bytes flag)
{
    static const char *const names[] = {"allow-oom", "allow-stale", "no-cluster",
                                        "allow-cross-slot-keys"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (bytes_equal(flag, bytes_of(names[i])))
            return true;
    return false;
}

static enum status parse_option(struct call *call, struct bytes option, enum script_access *access)
{
    if (!bytes_start_with(option, BYTES("flags=")))
        return fail(call, "ERR Unknown lua shebang option: %.*s", BYTES_SHOWN(option, ECHO_MAX));
    struct bytes rest = bytes_from(option, strlen("flags="));
    for (bool more = rest.len; more;) {
        const char *comma = memchr(rest.data, ',', rest.len);
        struct bytes flag = {rest.data, comma ? (size_t)(comma - rest.data) : rest.len};
        if (bytes_equal(flag, BYTES("no-writes")))
            *access = ACCESS_READS;
        else if (!is_idle_flag(flag))
            return fail(call, "ERR Unexpected flag in script shebang: %.*s",
                        BYTES_SHOWN(flag, ECHO_MAX));
        more = comma;
        rest = bytes_from(rest, flag.len + more);
    }
    return OK;
}

static enum status parse_line(struct call *call, struct bytes line, struct buffer *space,
                              enum script_access *access)
{
    struct bytes word;
    enum unquote_status found;
    for (struct bytes rest = line; (found = unquote_word(&rest, space, &word)) != UNQUOTE_END;)
        if (found == UNQUOTE_UNBALANCED)
            return fail(call, "ERR Invalid engine in script shebang");
    unquote_word(&line, space, &word);
    if (!bytes_equal(word, BYTES("#!lua")))
        return fail(call, "ERR Unexpected engine in script shebang: %.*s",
                    BYTES_SHOWN(word, ECHO_MAX));
    *access = ACCESS_WRITES;
    while (unquote_word(&line, space, &word) == UNQUOTE_WORD)
        TRY(parse_option(call, word, access));
    return OK;
}

enum status shebang_parse(struct call *call, struct bytes *source, enum script_access *access)
{
    *access = ACCESS_UNDECLARED;
    if (!bytes_start_with(*source, BYTES("#!")))
        return OK;
    const char *end = memchr(source->data, '\n', source->len);
    if (!end)
        return fail(call, "ERR Invalid script shebang");
    struct bytes line = {source->data, (size_t)(end - source->data)};
    *source = bytes_from(*source, line.len);
    struct buffer space = {0};
    enum status status = parse_line(call, line, &space, access);
    buffer_free(&space);
    return status;
}
