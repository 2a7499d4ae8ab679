#include "os/flags.h"

#include "engine/engine.h"
#include "engine/settings/settings_reader.h"
#include "os/settings_files.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#define REPAIR_FLAG "--repair-log"

static void print_help(void)
{
    puts("Usage: ebuckets-server [FILE|-] [--SETTING VALUE]...\n"
         "       ebuckets-server [FILE] [--dir DIR] " REPAIR_FLAG "\n"
         "       ebuckets-server --help | --version\n\n"
         "A Redis-protocol server whose keys and fields expire on time.\n\n"
         "FILE is a redis.conf, and - is one on standard input. Flags override it.\n"
         "Settings of Redis and Valkey that are harmless here are accepted too.\n"
         "--loadmodule FILE.so [ARG]... loads a module, and may be repeated.\n\n"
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

/* Anyone may look at a process's command line. */
static void blot_out(char *value)
{
    if (*value)
        *(char *)memset(value, 0, strlen(value)) = '*';
}

static void add_word(struct buffer *words, struct bytes word)
{
    *(struct bytes *)buffer_extend(words, sizeof word) = word;
}

/* Applies the flag at `*next` and steps over it. As in Redis, its values are all the words up to
 * the next flag, and the first may share the flag's word, as in "--port 7000" in quotes. */
static bool read_flag(struct settings_reader *reader, char ***next)
{
    char *name = *(*next)++ + strlen("--"), *joined = strchr(name, ' '), **values = *next;
    struct bytes word = {name, strcspn(name, " ")};
    const struct setting *setting = settings_reader_find(reader->settings, word);
    bool is_secret = setting && setting->is_secret;
    struct buffer words = {0};
    add_word(&words, word);
    if (joined)
        add_word(&words, bytes_of(joined + 1));
    /* A password may look like a flag. */
    for (bool must = is_secret && !joined; **next && (must || !is_flag(**next)); must = false)
        add_word(&words, bytes_of(*(*next)++));
    if (words.len == sizeof word && setting && setting->form == SETTING_LIST)
        add_word(&words, BYTES(""));
    bool read =
        settings_read_words(reader, (const struct bytes *)words.data, words.len / sizeof word);
    buffer_free(&words);
    if (is_secret && joined)
        blot_out(joined + 1);
    while (is_secret && values < *next)
        blot_out(*values++);
    return read;
}

static bool read_all(struct settings_reader *reader, char **next)
{
    if (*next && !is_flag(*next) && strcmp(*next, "-") != 0 && !settings_read_file(reader, *next++))
        return false;
    if (*next && strcmp(*next, "-") == 0 && !settings_read_input(reader, *next++))
        return false;
    if (*next && !is_flag(*next)) {
        buffer_printf(&reader->error, "only --settings may follow the settings file");
        return false;
    }
    while (*next)
        if (strcmp(*next, REPAIR_FLAG) == 0)
            next++;
        else if (!read_flag(reader, &next))
            return false;
    return true;
}

static bool is_asked(char **argv, const char *flag, const char *short_flag)
{
    for (char **word = argv + 1; *word; word++)
        if (strcmp(*word, flag) == 0)
            return true;
    return argv[1] && strcmp(argv[1], short_flag) == 0;
}

enum flags_outcome flags_read(char **argv, struct settings *settings)
{
    if (is_asked(argv, "--help", "-h")) {
        print_help();
        return FLAGS_ANSWERED;
    }
    if (is_asked(argv, "--version", "-v")) {
        puts("ebuckets-server " EBUCKETS_VERSION " (speaks as Redis " REDIS_VERSION ")");
        return FLAGS_ANSWERED;
    }
    char start_dir[SETTING_TEXT_MAX];
    if (!getcwd(start_dir, sizeof start_dir)) {
        fprintf(stderr, "ebuckets-server: cannot use the working directory: %s\n", strerror(errno));
        return FLAGS_REFUSED;
    }
    struct files files = settings_files_at_start();
    struct settings_reader reader;
    settings_reader_init(&reader, &files, settings, start_dir);
    bool read = read_all(&reader, argv + 1);
    if (!read)
        fprintf(stderr, "ebuckets-server: %.*s\n", (int)reader.error.len, reader.error.data);
    settings_reader_free(&reader);
    return !read                                      ? FLAGS_REFUSED
           : is_asked(argv, REPAIR_FLAG, REPAIR_FLAG) ? FLAGS_REPAIR
                                                      : FLAGS_SERVE;
}
