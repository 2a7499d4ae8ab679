#include "engine/clients/access.h"

#include "base/hints.h"
#include "base/number.h"

enum {
    STRANGER_WORDS_MAX = 10,
    STRANGER_WORD_BYTES_MAX = 16 * 1024,
    STRANGER_OUTPUT_MAX = 64 * 1024,
};

static bool has_password(const struct client *client)
{
    return passwords_in_force(&client->engine->settings)->count;
}

bool access_admit(struct client *client)
{
    if (has_password(client) || !client->engine->settings.protected_mode || client->peer.is_local)
        return true;
    client_error(client, "DENIED This server has no password, so it takes connections from its own "
                         "host only. Set a password with requirepass. Or, to let every host that "
                         "can reach it read and write all data, set protected-mode no.");
    return false;
}

void access_log_out(struct client *client)
{
    client->is_stranger = has_password(client);
}

/* Reads the number behind the marker, and steps over its line. False if that is not all there, or
 * is malformed, which the parser will report. */
static bool take_header(struct bytes *input, char marker, int64_t *number)
{
    if (!input->len || input->data[0] != marker)
        return false;
    const char *end = memchr(input->data, '\r', min_u64(input->len - 1, I64_TEXT_MAX + 1));
    if (!end)
        return false;
    struct bytes digits = {input->data + 1, (size_t)(end - input->data) - 1};
    *input = bytes_from(*input, digits.len + 3);
    return bytes_to_i64(digits, number);
}

/* Which length, if any, the request announces too much of. */
static const char *excess_of(struct bytes input)
{
    int64_t count, len;
    if (!take_header(&input, '*', &count))
        return NULL;
    if (count > STRANGER_WORDS_MAX)
        return "multibulk";
    for (; count > 0 && take_header(&input, '$', &len) && len >= 0; count--) {
        if (len > STRANGER_WORD_BYTES_MAX)
            return "bulk";
        input = bytes_from(input, min_u64((size_t)len + 2, input.len));
    }
    return NULL;
}

RARE bool access_screen(struct client *client)
{
    if (client->is_replaying || !has_password(client))
        return true;
    const char *excess = excess_of(bytes_from(buffer_bytes(&client->input), client->consumed));
    if (excess)
        client_error(client, "ERR Protocol error: unauthenticated %s length", excess);
    else if (client_unsent(client) <= STRANGER_OUTPUT_MAX)
        return true;
    client_close(client, CLIENT_CLOSING);
    return false;
}

RARE enum status access_check(struct call *call)
{
    if (call->client->is_replaying)
        return OK;
    if (has_password(call->client))
        return call->command->flags & CMD_NO_AUTH ? OK
                                                  : fail(call, "NOAUTH Authentication required.");
    /* The password has been taken away since it connected, so it is judged as a newcomer. */
    if (!access_admit(call->client)) {
        client_close(call->client, CLIENT_CLOSING);
        return FAILED;
    }
    call->client->is_stranger = false;
    return OK;
}

enum status access_log_in(struct call *call, struct bytes user, struct bytes password)
{
    const struct passwords *passwords = passwords_in_force(&call->engine->settings);
    bool matches = !passwords->count || passwords_include(passwords, password);
    if (!matches || !bytes_equal(user, BYTES("default"))) {
        call->engine->stats.failed_logins++;
        return fail(call, "WRONGPASS invalid username-password pair or user is disabled.");
    }
    call->client->is_stranger = false;
    return OK;
}

/* A web page can make a browser send an HTTP request here, with commands in its body. */
RARE bool access_drop_http(struct call *call)
{
    bool is_http = bytes_is(call->argv[0], "post") || bytes_is(call->argv[0], "host:") ||
                   (call->argc == 3 && bytes_start_with(call->argv[2], BYTES("HTTP/1.")));
    /* A script's client has no connection to drop. */
    if (!is_http || call->client != call->engine->caller)
        return false;
    engine_log(call->engine, LOG_WARNING, "Closing the client at %s: it speaks HTTP",
               call->client->peer.address);
    client_close(call->client, CLIENT_DROPPED);
    return true;
}
