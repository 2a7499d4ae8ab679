/* Settings files. A fault must give its line. Otherwise the settings are changed further, and the
 * rewrite must succeed, which it does only with a text that reads back, and then be stable.
 *
 * Form feeds split the input into the main file, two that it may include, and the changes. */
#include "requests.h"
#include "sim_files.h"

#include "base/memory.h"
#include "engine/settings/settings_reader.h"
#include "engine/settings/settings_writer.h"

#include <assert.h>

static void rewrite_twice(const struct settings *settings, struct sim_files *files)
{
    struct buffer error = {0}, first = {0};
    const struct buffer *file = sim_files_get(files, "/main");
    if (settings_rewrite(settings, &files->files, &error)) {
        buffer_append(&first, buffer_bytes(file));
        assert(settings_rewrite(settings, &files->files, &error));
        assert(bytes_equal(buffer_bytes(&first), buffer_bytes(file)));
    } else {
        /* It may only come to equal a file that it includes, which counts as a loop. */
        assert(memmem(error.data, error.len, "includes itself", strlen("includes itself")));
    }
    buffer_free(&error);
    buffer_free(&first);
}

static void change(struct settings *settings, struct bytes changes)
{
    struct buffer error = {0};
    while (changes.len) {
        struct bytes line = fuzz_take(&changes, '\n');
        const struct setting *setting = setting_find(settings, fuzz_take(&line, ' '));
        if (setting && setting->access == SETTING_LIVE)
            setting_parse(setting, settings, line, &error);
    }
    settings_settle(settings);
    buffer_free(&error);
}

static void run(struct bytes input)
{
    static const char *const paths[] = {"/main", "/a", "/ab"};
    struct sim_files files;
    sim_files_init(&files);
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        sim_files_put(&files, paths[i], fuzz_take(&input, '\f'));
    struct settings *settings = mem_alloc(sizeof *settings);
    struct settings_reader reader;
    settings_reader_init(&reader, &files.files, settings, "/");
    if (settings_read_file(&reader, "main")) {
        change(settings, input);
        rewrite_twice(settings, &files);
    } else {
        assert(bytes_start_with(buffer_bytes(&reader.error), BYTES("/main, line ")));
    }
    settings_reader_free(&reader);
    mem_free(settings);
    sim_files_free(&files);
}

static void prepare(void)
{
    static const char *const words[] = {"\f",    "\r\n",  "\xef\xbb\xbf", "include", "nopass",
                                        "\\x0a", "reset", "allkeys",      " \"\"",   "gb"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        fuzz_word(bytes_of(words[i]));
    for (const struct setting *setting = NULL; (setting = setting_next(setting));)
        fuzz_word(bytes_of(setting->name));
    fuzz_seed(BYTES("# a\nsave 1 1\ninclude a*\nhz 5\n\fsave 2 2\n\fhz '6'\n\fsave 3 3\nhz 7\n"));
    fuzz_seed(BYTES("user default on >a ~* &* +@all\r\nbind a b\r\n\f\f\frequirepass a \"b\n"));
}

static void invent_line(struct chance *chance, struct buffer *line)
{
    settings_invent(chance, "", line);
}

const struct fuzz_target fuzz_target = {run, prepare, invent_line};
