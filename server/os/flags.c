#include "os/flags.h"

#include "engine/engine.h"

#include <stdio.h>

static void print_help(void)
{
    puts("Usage: ebuckets-server [--SETTING VALUE]...\n"
         "       ebuckets-server --help | --version\n\n"
         "A Redis-protocol server whose keys and fields expire on time.\n\n"
         "Settings and their defaults:");
    for (const struct setting *setting = setting_rows; setting->name; setting++) {
        printf("  --%-32s %-10s  %s", setting->name, *setting->initial ? setting->initial : "\"\"",
               setting->summary);
        if (setting->alias)
            printf("; also called --%s", setting->alias);
        putchar('\n');
    }
}

static bool is_flag(const char *word)
{
    return strncmp(word, "--", 2) == 0;
}

/* Applies the flag at `*next` and steps over it. As in Redis, its value is all the words up to
 * the next flag. */
static bool apply_flag(char ***next, struct settings *settings)
{
    const char *flag = *(*next)++;
    const struct setting *setting = is_flag(flag) ? setting_find(bytes_of(flag + 2)) : NULL;
    if (!setting || !**next || is_flag(**next)) {
        fprintf(stderr, "ebuckets-server: %s '%s'; see --help\n",
                setting         ? "no value for"
                : is_flag(flag) ? "unknown setting"
                                : "expected a --setting, not",
                flag);
        return false;
    }
    struct buffer value = {0}, error = {0};
    /* As in Redis, each --save adds to the rules, and an empty one clears them. */
    if (strcmp(setting->name, "save") == 0 && ***next)
        setting_show(setting, settings, &value);
    for (const char *gap = value.len ? " " : ""; **next && !is_flag(**next); gap = " ")
        buffer_printf(&value, "%s%s", gap, *(*next)++);
    bool applied = setting_parse(setting, settings, buffer_bytes(&value), &error);
    if (!applied)
        fprintf(stderr, "ebuckets-server: %s '%.*s': %.*s\n", flag, (int)value.len, value.data,
                (int)error.len, error.data);
    buffer_free(&value);
    buffer_free(&error);
    return applied;
}

enum flags_outcome flags_read(char **argv, struct settings *settings)
{
    settings_init(settings);
    for (char **next = argv + 1; *next;) {
        if (strcmp(*next, "--help") == 0 || strcmp(*next, "-h") == 0) {
            print_help();
            return FLAGS_ANSWERED;
        }
        if (strcmp(*next, "--version") == 0 || strcmp(*next, "-v") == 0) {
            puts("ebuckets-server " EBUCKETS_VERSION " (speaks as Redis " REDIS_VERSION ")");
            return FLAGS_ANSWERED;
        }
        if (!apply_flag(&next, settings))
            return FLAGS_REFUSED;
    }
    return FLAGS_SERVE;
}
