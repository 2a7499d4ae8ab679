#include "engine/settings/passwords.h"

#include "base/memory.h"
#include "base/quoting.h"
#include "engine/settings/setting_kinds.h"

#include <sodium/crypto_hash_sha256.h>
#include <sodium/utils.h>

_Static_assert(PASSWORD_HASH_SIZE == crypto_hash_sha256_BYTES, "ACL rules give SHA-256 hashes");

static void hash_password(uint8_t hash[PASSWORD_HASH_SIZE], struct bytes password)
{
    crypto_hash_sha256(hash, (const uint8_t *)password.data, password.len);
}

const struct passwords *passwords_in_force(const struct settings *settings)
{
    return settings->user.count ? &settings->user : &settings->requirepass.hashed;
}

bool passwords_include(const struct passwords *passwords, struct bytes password)
{
    uint8_t hash[PASSWORD_HASH_SIZE];
    hash_password(hash, password);
    bool found = false;
    for (size_t i = 0; i < passwords->count; i++)
        found |= sodium_memcmp(hash, passwords->hashes[i], sizeof hash) == 0;
    return found;
}

void passwords_show_hash(const struct passwords *passwords, size_t index, struct buffer *text)
{
    char hex[2 * PASSWORD_HASH_SIZE + 1];
    sodium_bin2hex(hex, sizeof hex, passwords->hashes[index], PASSWORD_HASH_SIZE);
    buffer_append(text, bytes_of(hex));
}

void passwords_show_user(const struct passwords *passwords, struct buffer *text)
{
    buffer_append(text, passwords->count ? BYTES("default on") : BYTES("default on nopass"));
    buffer_append(text, BYTES(" sanitize-payload"));
    for (size_t i = 0; i < passwords->count; i++) {
        buffer_append(text, BYTES(" #"));
        passwords_show_hash(passwords, i, text);
    }
    buffer_append(text, BYTES(" ~* &* +@all"));
}

static bool parse_password(const struct setting *setting, struct bytes text, void *field,
                           struct buffer *error)
{
    struct password_setting *password = field;
    if (!setting_text.parse(setting, text, password->text, error))
        return false;
    password->hashed.count = text.len > 0;
    hash_password(password->hashed.hashes[0], text);
    return true;
}

static void show_password(const struct setting *setting, const void *field, struct buffer *text)
{
    setting_text.show(setting, ((const struct password_setting *)field)->text, text);
}

const struct setting_kind setting_password = {parse_password, show_password};

/* ---- The "user" line ---- */

enum right {
    MAY_LOG_IN = 1 << 0,
    ALL_KEYS = 1 << 1,
    ALL_COMMANDS = 1 << 2,
    ALL_CHANNELS = 1 << 3,
    ALL_DATABASES = 1 << 4,
    EVERY_RIGHT = (1 << 5) - 1,
};

static const struct {
    const char *word;
    unsigned grants, revokes;
} right_rules[] = {
    {"on", MAY_LOG_IN},
    {"off", 0, MAY_LOG_IN},
    {"~*", ALL_KEYS},
    {"%rw~*", ALL_KEYS},
    {"allkeys", ALL_KEYS},
    {"resetkeys", 0, ALL_KEYS},
    {"+@all", ALL_COMMANDS},
    {"allcommands", ALL_COMMANDS},
    {"-@all", 0, ALL_COMMANDS},
    {"nocommands", 0, ALL_COMMANDS},
    {"&*", ALL_CHANNELS},
    {"allchannels", ALL_CHANNELS},
    {"resetchannels", 0, ALL_CHANNELS},
    {"alldbs", ALL_DATABASES},
    {"resetdbs", 0, ALL_DATABASES},
    {"sanitize-payload"},
    {"skip-sanitize-payload"},
};

struct user {
    unsigned rights;
    bool is_open; /* nopass */
    struct passwords passwords;
};

/* This and the next return the fault, or NULL. It never quotes a rule, which may be a password. */
static const char *add_password(struct user *user, struct bytes rule)
{
    if (user->passwords.count == PASSWORDS_MAX)
        return "a user may have at most 16 passwords";
    uint8_t *hash = user->passwords.hashes[user->passwords.count++];
    struct bytes rest = bytes_from(rule, 1);
    user->is_open = false;
    if (rule.data[0] == '>')
        hash_password(hash, rest);
    else if (rest.len != (size_t)2 * PASSWORD_HASH_SIZE ||
             sodium_hex2bin(hash, PASSWORD_HASH_SIZE, rest.data, rest.len, NULL, NULL, NULL))
        return "a password's hash must be 64 hexadecimal digits";
    return NULL;
}

#define RESTRICTED                                                                                 \
    "this server cannot restrict a user: beside passwords, the rules must be 'on ~* &* +@all'"

static const char *apply_rule(struct user *user, struct bytes rule)
{
    if (bytes_start_with(rule, BYTES(">")) || bytes_start_with(rule, BYTES("#")))
        return add_password(user, rule);
    if (bytes_is(rule, "nopass") || bytes_is(rule, "resetpass")) {
        *user = (struct user){user->rights, bytes_is(rule, "nopass")};
        return NULL;
    }
    if (bytes_is(rule, "reset")) {
        *user = (struct user){ALL_DATABASES};
        return NULL;
    }
    for (size_t i = 0; i < COUNT_OF(right_rules); i++) {
        if (bytes_is(rule, right_rules[i].word)) {
            user->rights = (user->rights | right_rules[i].grants) & ~right_rules[i].revokes;
            return NULL;
        }
    }
    return RESTRICTED;
}

static bool parse_user(const struct setting *setting, struct bytes text, void *field,
                       struct buffer *error)
{
    (void)setting;
    /* A line that is older than the rules for channels and databases is silent on them. */
    struct user user = {ALL_CHANNELS | ALL_DATABASES};
    struct buffer space = {0};
    struct bytes word;
    const char *fault = NULL;
    if (unquote_word(&text, &space, &word) != UNQUOTE_WORD || !bytes_equal(word, BYTES("default")))
        fault = "this server has one user, 'default'";
    while (!fault && unquote_word(&text, &space, &word) == UNQUOTE_WORD)
        fault = apply_rule(&user, word);
    buffer_free(&space);
    if (!fault && user.rights != EVERY_RIGHT)
        fault = RESTRICTED;
    if (!fault && !user.is_open && !user.passwords.count)
        fault = "the user needs a password or 'nopass', or nobody could log in";
    if (fault)
        buffer_append(error, bytes_of(fault));
    else
        *(struct passwords *)field = user.passwords;
    return !fault;
}

static void show_user(const struct setting *setting, const void *field, struct buffer *text)
{
    (void)setting;
    passwords_show_user(field, text);
}

static const struct setting_kind setting_user = {parse_user, show_user};

const struct setting user_row = {"user",
                                 "default on nopass sanitize-payload ~* &* +@all",
                                 &setting_user,
                                 offsetof(struct settings, user),
                                 sizeof(struct passwords),
                                 .form = SETTING_QUOTED_WORDS,
                                 .is_secret = true};
