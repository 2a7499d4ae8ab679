/* Which words of a request observers must not see. In a request that is malformed the password
 * could be anywhere, so all that is in doubt is hidden. */
#include "engine/requests/call.h"

static bool is_secret_in_hello(const struct call *call, size_t index)
{
    if (call->argv[1].len != 1)
        return true;
    for (size_t at = 2; at <= index;) {
        bool is_auth = bytes_is(call->argv[at], "auth");
        if (!is_auth && !bytes_is(call->argv[at], "setname"))
            return true;
        size_t end = at + (is_auth ? 3 : 2);
        if (index < end)
            return is_auth && index > at;
        at = end;
    }
    return false;
}

static bool is_secret_in_config_set(const struct call *call, size_t index)
{
    if (index < 2)
        return false;
    const struct setting *setting = NULL;
    for (size_t at = 2; at <= index; at += 2)
        if (!(setting = setting_find(&call->engine->settings, call->argv[at])))
            return true;
    return index % 2 && setting->is_secret;
}

static bool is_secret(const struct call *call, size_t index)
{
    const char *name = call->command->name;
    if (strcmp(name, "hello") == 0)
        return is_secret_in_hello(call, index);
    if (strcmp(name, "config|set") == 0)
        return is_secret_in_config_set(call, index);
    return true;
}

struct bytes call_public_word(const struct call *call, size_t index)
{
    bool hidden = index && call->command->flags & CMD_SECRET && is_secret(call, index);
    return hidden ? BYTES("(redacted)") : call->argv[index];
}
