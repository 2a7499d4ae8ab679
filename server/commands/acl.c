/* ACL: what there is to ask about the one user. */
#include "commands/families.h"
#include "engine/settings/passwords.h"

static enum status whoami(struct call *call)
{
    return reply_bulk(call, BYTES("default"));
}

static enum status users(struct call *call)
{
    write_array(call->out, 1);
    return whoami(call);
}

static enum status list(struct call *call)
{
    struct buffer line = {0};
    buffer_append(&line, BYTES("user "));
    passwords_show_user(passwords_in_force(&call->engine->settings), &line);
    write_array(call->out, 1);
    write_bulk(call->out, buffer_bytes(&line));
    buffer_free(&line);
    return REPLIED;
}

static void write_hashes(struct writer *out, const struct passwords *passwords)
{
    struct buffer hex = {0};
    write_array(out, passwords->count);
    for (size_t i = 0; i < passwords->count; i++) {
        buffer_clear(&hex);
        passwords_show_hash(passwords, i, &hex);
        write_bulk(out, buffer_bytes(&hex));
    }
    buffer_free(&hex);
}

static enum status getuser(struct call *call)
{
    if (!bytes_equal(call->argv[2], BYTES("default")))
        return reply_null(call);
    static const char *const rights[] = {"commands", "+@all", "keys",      "~*",
                                         "channels", "&*",    "selectors", NULL};
    const struct passwords *passwords = passwords_in_force(&call->engine->settings);
    struct writer *out = call->out;
    write_map(out, 6);
    write_text(out, "flags");
    write_set(out, passwords->count ? 2 : 3);
    write_text(out, "on");
    if (!passwords->count)
        write_text(out, "nopass");
    write_text(out, "sanitize-payload");
    write_text(out, "passwords");
    write_hashes(out, passwords);
    for (const char *const *word = rights; *word; word++)
        write_text(out, *word);
    write_array(out, 0);
    return REPLIED;
}

enum { ASKS = CMD_NO_SCRIPT | CMD_NO_DATA };

static const struct command acl_rows[] = {
    {"acl|whoami", whoami, 2, ASKS, DOC("", "Name this connection's user")},
    {"acl|users", users, 2, ASKS | CMD_ADMIN, DOC("", "Name the one user there is")},
    {"acl|list", list, 2, ASKS | CMD_ADMIN, DOC("", "Show the user as a line of rules")},
    {"acl|getuser", getuser, 3, ASKS | CMD_ADMIN,
     DOC("username", "Show a user's rights and the hashes of its passwords")},
    HELP_ROW("acl"),
    {0},
};

static const struct command rows[] = {
    {"acl", NULL, -2, .subcommands = acl_rows, DOC("", "Describe the one user")},
    {0},
};

const struct family acl_family = {NULL, rows};
