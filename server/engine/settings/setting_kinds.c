#include "engine/settings/setting_kinds.h"

#include "base/memory.h"
#include "base/number.h"
#include "engine/changes/event_flags.h"

#include <inttypes.h>

static bool store_in_range(const struct setting *setting, int64_t value, void *field,
                           struct buffer *error)
{
    if (value < setting->min || value > setting->max) {
        buffer_printf(error, "argument must be between %" PRId64 " and %" PRId64 " inclusive",
                      setting->min, setting->max);
        return false;
    }
    *(int64_t *)field = value;
    return true;
}

static bool parse_integer(const struct setting *setting, struct bytes text, void *field,
                          struct buffer *error)
{
    int64_t value;
    if (!bytes_to_i64(text, &value))
        return refuse_with(error, "argument couldn't be parsed into an integer");
    return store_in_range(setting, value, field, error);
}

static bool parse_memory(const struct setting *setting, struct bytes text, void *field,
                         struct buffer *error)
{
    static const struct {
        const char *suffix;
        int64_t factor;
    } units[] = {{"", 1},        {"b", 1},        {"k", 1000},       {"kb", 1 << 10},
                 {"m", 1000000}, {"mb", 1 << 20}, {"g", 1000000000}, {"gb", 1 << 30}};
    struct bytes digits = {text.data, 0};
    while (digits.len < text.len && text.data[digits.len] >= '0' && text.data[digits.len] <= '9')
        digits.len++;
    uint64_t count;
    int64_t value;
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (bytes_is(bytes_from(text, digits.len), units[i].suffix) &&
            bytes_to_u64(digits, &count) && !__builtin_mul_overflow(count, units[i].factor, &value))
            return store_in_range(setting, value, field, error);
    return refuse_with(error, "argument must be a memory value");
}

static void show_integer(const struct setting *setting, const void *field, struct buffer *text)
{
    (void)setting;
    buffer_append_i64(text, *(const int64_t *)field);
}

static bool parse_octal(const struct setting *setting, struct bytes text, void *field,
                        struct buffer *error)
{
    int64_t value = 0;
    size_t i = 0;
    while (i < text.len && text.data[i] >= '0' && text.data[i] <= '7' && value <= setting->max)
        value = value * 8 + (text.data[i++] - '0');
    if (!i || i < text.len || value > setting->max) {
        buffer_printf(error, "argument must be an octal number up to %" PRIo64,
                      (uint64_t)setting->max);
        return false;
    }
    *(int64_t *)field = value;
    return true;
}

static void show_octal(const struct setting *setting, const void *field, struct buffer *text)
{
    (void)setting;
    buffer_printf(text, "%" PRIo64, *(const uint64_t *)field);
}

static bool parse_flag(const struct setting *setting, struct bytes text, void *field,
                       struct buffer *error)
{
    (void)setting;
    if (!bytes_is(text, "yes") && !bytes_is(text, "no"))
        return refuse_with(error, "argument must be 'yes' or 'no'");
    *(int64_t *)field = bytes_is(text, "yes");
    return true;
}

static void show_flag(const struct setting *setting, const void *field, struct buffer *text)
{
    (void)setting;
    buffer_append(text, *(const int64_t *)field ? BYTES("yes") : BYTES("no"));
}

static bool parse_choice(const struct setting *setting, struct bytes text, void *field,
                         struct buffer *error)
{
    for (int64_t i = 0; setting->choices[i]; i++) {
        if (bytes_is(text, setting->choices[i])) {
            *(int64_t *)field = i;
            return true;
        }
    }
    refuse_with(error, "argument(s) must be one of the following:");
    for (size_t i = 0; setting->choices[i]; i++)
        buffer_printf(error, "%s %s", i ? "," : "", setting->choices[i]);
    return false;
}

static void show_choice(const struct setting *setting, const void *field, struct buffer *text)
{
    buffer_append(text, bytes_of(setting->choices[*(const int64_t *)field]));
}

static bool parse_text(const struct setting *setting, struct bytes text, void *field,
                       struct buffer *error)
{
    (void)setting;
    if (text.len >= SETTING_TEXT_MAX || memchr(text.data, '\0', text.len)) {
        buffer_printf(error, "argument must be text of under %d bytes", SETTING_TEXT_MAX);
        return false;
    }
    *(char *)mempcpy(field, text.data, text.len) = '\0';
    return true;
}

static void show_text(const struct setting *setting, const void *field, struct buffer *text)
{
    (void)setting;
    buffer_append(text, bytes_of(field));
}

static bool parse_file_name(const struct setting *setting, struct bytes text, void *field,
                            struct buffer *error)
{
    if (!text.len || memchr(text.data, '/', text.len))
        return refuse_with(error, "argument must be a file's name, and not a path");
    return parse_text(setting, text, field, error);
}

/* Takes a number, and the blank behind it if more follows. */
static bool take_number(struct bytes *text, uint64_t *number)
{
    const char *blank = memchr(text->data, ' ', text->len);
    struct bytes word = {text->data, blank ? (size_t)(blank - text->data) : text->len};
    *text = bytes_from(*text, word.len + (word.len + 1 < text->len));
    return bytes_to_u64(word, number) && *number <= INT32_MAX;
}

static bool parse_save_rules(const struct setting *setting, struct bytes text, void *field,
                             struct buffer *error)
{
    (void)setting;
    struct save_rules rules = {.is_given = true};
    while (text.len) {
        struct save_rule rule;
        if (rules.count == SAVE_RULES_MAX || !take_number(&text, &rule.seconds) || !rule.seconds ||
            !take_number(&text, &rule.changes))
            return refuse_with(error, "Invalid save parameters");
        rules.list[rules.count++] = rule;
    }
    *(struct save_rules *)field = rules;
    return true;
}

static void show_save_rules(const struct setting *setting, const void *field, struct buffer *text)
{
    (void)setting;
    const struct save_rules *rules = field;
    for (size_t i = 0; i < rules->count; i++)
        buffer_printf(text, "%s%" PRIu64 " %" PRIu64, i ? " " : "", rules->list[i].seconds,
                      rules->list[i].changes);
}

static bool parse_events(const struct setting *setting, struct bytes text, void *field,
                         struct buffer *error)
{
    (void)setting;
    return event_flags_parse(text, field) ||
           refuse_with(error, "Invalid event class character. Use 'Ag$lshzxeKEtmdnocaSTIV'.");
}

static void show_events(const struct setting *setting, const void *field, struct buffer *text)
{
    (void)setting;
    event_flags_show(*(const int64_t *)field, text);
}

static bool parse_fixed(const struct setting *setting, struct bytes text, void *field,
                        struct buffer *error)
{
    (void)field;
    if (bytes_is(text, setting->initial))
        return true;
    buffer_printf(error, "argument must be '%s': %s", setting->initial, setting->summary);
    return false;
}

static void show_fixed(const struct setting *setting, const void *field, struct buffer *text)
{
    (void)field;
    buffer_append(text, bytes_of(setting->initial));
}

const struct setting_kind setting_integer = {parse_integer, show_integer};
const struct setting_kind setting_memory = {parse_memory, show_integer};
const struct setting_kind setting_octal = {parse_octal, show_octal};
const struct setting_kind setting_flag = {parse_flag, show_flag};
const struct setting_kind setting_choice = {parse_choice, show_choice};
const struct setting_kind setting_text = {parse_text, show_text};
const struct setting_kind setting_events = {parse_events, show_events};
const struct setting_kind setting_file_name = {parse_file_name, show_text};
const struct setting_kind setting_save_rules = {parse_save_rules, show_save_rules};
const struct setting_kind setting_fixed = {parse_fixed, show_fixed};
