#include "script/shebang.h"

#include "base/memory.h"
#include "base/quoting.h"

#define REFUSE(client, ...) ((client) ? client_error(client, __VA_ARGS__) : (void)0, FAILED)

/* These concern replicas and clusters, and so change nothing here. */
static bool is_idle_flag(struct bytes flag)
{
    static const char *const names[] = {"allow-stale", "no-cluster", "allow-cross-slot-keys"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (bytes_equal(flag, bytes_of(names[i])))
            return true;
    return false;
}

static enum status parse_option(struct client *client, struct bytes option, struct shebang *shebang)
{
    if (!bytes_start_with(option, BYTES("flags=")))
        return REFUSE(client, "ERR Unknown lua shebang option: %.*s",
                      BYTES_SHOWN(option, ECHO_MAX));
    struct bytes rest = bytes_from(option, strlen("flags="));
    for (bool more = rest.len; more;) {
        const char *comma = memchr(rest.data, ',', rest.len);
        struct bytes flag = {rest.data, comma ? (size_t)(comma - rest.data) : rest.len};
        if (bytes_equal(flag, BYTES("no-writes")))
            shebang->access = ACCESS_READS;
        else if (bytes_equal(flag, BYTES("allow-oom")))
            shebang->allows_oom = true;
        else if (!is_idle_flag(flag))
            return REFUSE(client, "ERR Unexpected flag in script shebang: %.*s",
                          BYTES_SHOWN(flag, ECHO_MAX));
        more = comma;
        rest = bytes_from(rest, flag.len + more);
    }
    return OK;
}

static enum status parse_line(struct client *client, struct bytes line, struct buffer *space,
                              struct shebang *shebang)
{
    struct bytes word;
    enum unquote_status found;
    for (struct bytes rest = line; (found = unquote_word(&rest, space, &word)) != UNQUOTE_END;)
        if (found == UNQUOTE_UNBALANCED)
            return REFUSE(client, "ERR Invalid engine in script shebang");
    unquote_word(&line, space, &word);
    if (!bytes_equal(word, BYTES("#!lua")))
        return REFUSE(client, "ERR Unexpected engine in script shebang: %.*s",
                      BYTES_SHOWN(word, ECHO_MAX));
    shebang->access = ACCESS_WRITES;
    while (unquote_word(&line, space, &word) == UNQUOTE_WORD)
        TRY(parse_option(client, word, shebang));
    return OK;
}

enum status shebang_parse(struct client *client, struct bytes *source, struct shebang *shebang)
{
    *shebang = (struct shebang){ACCESS_UNDECLARED};
    if (!bytes_start_with(*source, BYTES("#!")))
        return OK;
    const char *end = memchr(source->data, '\n', source->len);
    if (!end)
        return REFUSE(client, "ERR Invalid script shebang");
    struct bytes line = {source->data, (size_t)(end - source->data)};
    *source = bytes_from(*source, line.len);
    struct buffer space = {0};
    enum status status = parse_line(client, line, &space, shebang);
    buffer_free(&space);
    return status;
}
