#include "engine/settings/settings_reader.h"

#include "base/quoting.h"
#include "engine/settings/passwords.h"

#include <ctype.h>

enum {
    INCLUDE_DEPTH_MAX = 16,
    /* What an include counts as beside its text, which bounds their number. */
    INCLUDE_COST = 4096,
    SHOWN_MAX = 80,
};

struct open_file {
    struct bytes text;
    size_t line_start, line_end, depth;
    const struct open_file *includer;
};

void settings_reader_init(struct settings_reader *reader, struct files *files,
                          struct settings *settings, const char *start_dir)
{
    *reader = (struct settings_reader){files, settings};
    settings_init(settings);
    size_t size = strnlen(start_dir, SETTING_TEXT_MAX - 1);
    *bytes_put(settings->start_dir, (struct bytes){start_dir, size}) = '\0';
    memcpy(settings->dir, settings->start_dir, sizeof settings->dir);
}

void settings_reader_free(struct settings_reader *reader)
{
    buffer_free(&reader->mentions);
    buffer_free(&reader->error);
}

#define refuse(reader, ...) (buffer_printf(&(reader)->error, __VA_ARGS__), false)

/* Puts a place in front of the error. */
__attribute__((format(printf, 2, 3))) static void locate(struct settings_reader *reader,
                                                         const char *format, ...)
{
    struct buffer place = {0};
    va_list args;
    va_start(args, format);
    buffer_vprintf(&place, format, args);
    va_end(args);
    buffer_insert(&reader->error, 0, buffer_bytes(&place));
    buffer_free(&place);
}

/* Appends the path with a terminator. As in Redis, a relative one starts at the latest `dir`. */
static void resolve(const struct settings *settings, struct bytes path, struct buffer *whole)
{
    if (path.len && path.data[0] != '/')
        buffer_printf(whole, "%s/", strcmp(settings->dir, "/") == 0 ? "" : settings->dir);
    buffer_append(whole, path);
    *buffer_reserve(whole, 1) = '\0';
}

const struct setting *settings_reader_find(const struct settings *settings, struct bytes name)
{
    return bytes_is(name, user_row.name) ? &user_row : setting_find(settings, name);
}

static bool was_mentioned(const struct settings_reader *reader, const struct setting *setting)
{
    const struct mention *mentions = (const struct mention *)reader->mentions.data;
    for (size_t i = reader->mentions.len / sizeof *mentions; i--;)
        if (mentions[i].setting == setting)
            return true;
    return false;
}

static void note_mention(struct settings_reader *reader, const struct setting *setting)
{
    const struct open_file *file = reader->open;
    struct mention *mention = buffer_extend(&reader->mentions, sizeof *mention);
    *mention = file ? (struct mention){setting, file->depth > 0, file->line_start, file->line_end}
                    : (struct mention){setting, true};
}

/* The one text that the setting's kind is to see. */
static void join_values(const struct settings_reader *reader, const struct setting *setting,
                        const struct bytes *values, size_t count, struct buffer *text)
{
    if (setting->offset == offsetof(struct settings, dir)) {
        resolve(reader->settings, values[0], text);
        return;
    }
    if (setting->form == SETTING_LIST && values[0].len && was_mentioned(reader, setting))
        setting_show(setting, reader->settings, text);
    for (size_t i = 0; i < count; i++) {
        if (i || text->len)
            buffer_append(text, BYTES(" "));
        if (setting->form == SETTING_QUOTED_WORDS)
            quote_word(text, values[i]);
        else
            buffer_append(text, values[i]);
    }
}

static bool takes_values(struct settings_reader *reader, const char *name, bool several,
                         const struct bytes *values, size_t count)
{
    if (!count)
        return refuse(reader, "'%s' needs a value", name);
    if (count == 1 || several)
        return true;
    return refuse(reader, "'%s' takes one value; %s", name,
                  bytes_start_with(values[1], BYTES("#")) ? "a comment needs a line of its own"
                                                          : "put one that has blanks in quotes");
}

static bool apply(struct settings_reader *reader, const struct setting *setting,
                  const struct bytes *values, size_t count)
{
    if (!takes_values(reader, setting->name, setting->form != SETTING_WORD, values, count))
        return false;
    struct buffer text = {0}, shown = {0};
    join_values(reader, setting, values, count, &text);
    bool applied = setting_parse(setting, reader->settings, buffer_bytes(&text), &reader->error);
    if (applied) {
        note_mention(reader, setting);
    } else if (setting->is_secret) {
        locate(reader, "%s: ", setting->name);
    } else {
        quote_word(&shown, buffer_bytes(&text));
        locate(reader, "%s %.*s: ", setting->name, BYTES_SHOWN(buffer_bytes(&shown), SHOWN_MAX));
    }
    buffer_free(&text);
    buffer_free(&shown);
    return applied;
}

static bool load(struct settings_reader *reader, const char *path, struct buffer *text)
{
    if (reader->files->read(reader->files, path, text, &reader->error))
        return true;
    locate(reader, "cannot read '%s': ", path);
    return false;
}

/* A file is known by its text, whatever path or link leads to it. */
static bool may_include(struct settings_reader *reader, const char *path, struct bytes text)
{
    for (const struct open_file *file = reader->open; file; file = file->includer)
        if (bytes_equal(file->text, text))
            return refuse(reader, "'%s' includes itself", path);
    if (reader->open && reader->open->depth == INCLUDE_DEPTH_MAX)
        return refuse(reader, "includes are nested more than %d deep", INCLUDE_DEPTH_MAX);
    reader->included_bytes += text.len + INCLUDE_COST;
    return reader->included_bytes <= SETTINGS_FILE_MAX ||
           refuse(reader, "the included files are too many or too long");
}

bool settings_read_input(struct settings_reader *reader, const char *path)
{
    struct buffer text = {0};
    bool read = load(reader, path, &text) && may_include(reader, path, buffer_bytes(&text)) &&
                settings_read_text(reader, path, buffer_bytes(&text));
    buffer_free(&text);
    return read;
}

static bool has_wildcard(struct bytes path)
{
    return memchr(path.data, '*', path.len) || memchr(path.data, '?', path.len) ||
           memchr(path.data, '[', path.len);
}

static bool include(struct settings_reader *reader, struct bytes pattern)
{
    struct buffer whole = {0}, paths = {0};
    resolve(reader->settings, pattern, &whole);
    bool read = true;
    if (!has_wildcard(pattern)) {
        read = settings_read_input(reader, whole.data);
    } else if (!reader->files->list(reader->files, whole.data, &paths, &reader->error)) {
        locate(reader, "cannot look for '%s': ", whole.data);
        read = false;
    }
    for (size_t at = 0; read && at < paths.len; at += strlen(paths.data + at) + 1)
        read = settings_read_input(reader, paths.data + at);
    buffer_free(&whole);
    buffer_free(&paths);
    return read;
}

static bool add_module(struct settings_reader *reader, const struct bytes *values, size_t count)
{
    struct settings *settings = reader->settings;
    struct buffer path = {0}, lines = {0};
    resolve(settings, values[0], &path);
    buffer_append(&lines, bytes_of(settings->modules));
    for (size_t i = 0; i < count; i++) {
        quote_word(&lines, i ? values[i] : buffer_bytes(&path));
        buffer_printf(&lines, "%c", i + 1 < count ? ' ' : '\n');
    }
    bool fits = lines.len < sizeof settings->modules;
    if (fits)
        memcpy(settings->modules, lines.data, lines.len + 1);
    buffer_free(&path);
    buffer_free(&lines);
    return fits || refuse(reader, "loadmodule: the paths and arguments may take %zu bytes in all",
                          sizeof settings->modules);
}

/* Shows no more than looks like a name, because of such slips as "requirepass=secret". */
static bool refuse_unknown(struct settings_reader *reader, struct bytes word)
{
    struct bytes name = {word.data, 0};
    while (name.len < word.len && (isalnum((unsigned char)word.data[name.len]) ||
                                   (word.data[name.len] && strchr("-_.", word.data[name.len]))))
        name.len++;
    if (name.len < word.len && settings_reader_find(reader->settings, name))
        return refuse(reader, "a plain space must follow '%.*s', and then its value",
                      BYTES_SHOWN(name, SHOWN_MAX));
    return refuse(reader, "unknown setting '%.*s%s'", BYTES_SHOWN(name, SHOWN_MAX),
                  name.len < word.len ? "..." : "");
}

bool settings_read_words(struct settings_reader *reader, const struct bytes *words, size_t count)
{
    if (bytes_is(words[0], "include"))
        return takes_values(reader, "include", false, words + 1, count - 1) &&
               include(reader, words[1]);
    if (bytes_is(words[0], "loadmodule"))
        return takes_values(reader, "loadmodule", true, words + 1, count - 1) &&
               add_module(reader, words + 1, count - 1);
    if (bytes_is(words[0], "rename-command"))
        return refuse(reader, "rename-command: this server cannot rename or hide a command");
    if (bytes_is(words[0], "sentinel"))
        return refuse(reader, "sentinel: this server is no Sentinel");
    const struct setting *setting = settings_reader_find(reader->settings, words[0]);
    return setting ? apply(reader, setting, words + 1, count - 1)
                   : refuse_unknown(reader, words[0]);
}

static bool read_line(struct settings_reader *reader, struct bytes line)
{
    if (memchr(line.data, '\0', line.len))
        return refuse(reader, "there is a zero byte, as in UTF-16; save the file as UTF-8");
    while (line.len && isspace((unsigned char)line.data[0]))
        line = bytes_from(line, 1);
    if (!line.len || line.data[0] == '#')
        return true;
    struct buffer space = {0}, words = {0};
    /* All at once, so that the words do not move. */
    buffer_reserve(&space, line.len);
    struct bytes word;
    enum unquote_status status;
    while ((status = unquote_word(&line, &space, &word)) == UNQUOTE_WORD)
        *(struct bytes *)buffer_extend(&words, sizeof word) = word;
    bool read =
        status == UNQUOTE_END && words.len
            ? settings_read_words(reader, (const struct bytes *)words.data, words.len / sizeof word)
            : refuse(reader, "unbalanced quotes");
    buffer_free(&space);
    buffer_free(&words);
    return read;
}

/* A line ends with LF, CRLF or CR. Files that were joined have a byte-order mark at each seam. */
static struct bytes next_line(struct open_file *file)
{
    struct bytes text = file->text, mark = BYTES("\xef\xbb\xbf");
    size_t at = file->line_end;
    at += bytes_start_with(bytes_from(text, at), mark) ? mark.len : 0;
    file->line_start = at;
    while (at < text.len && text.data[at] != '\n' && text.data[at] != '\r')
        at++;
    file->line_end = at + (at < text.len) + bytes_start_with(bytes_from(text, at), BYTES("\r\n"));
    return (struct bytes){text.data + file->line_start, at - file->line_start};
}

bool settings_read_text(struct settings_reader *reader, const char *name, struct bytes text)
{
    const struct open_file *includer = reader->open;
    struct open_file file = {text, .depth = includer ? includer->depth + 1 : 0, includer};
    reader->open = &file;
    size_t number = 0;
    bool read = true;
    for (; read && file.line_end < text.len; number++)
        read = read_line(reader, next_line(&file));
    reader->open = includer;
    if (!read)
        locate(reader, "%s, line %zu: ", name, number);
    return read;
}

bool settings_read_file(struct settings_reader *reader, const char *path)
{
    struct buffer whole = {0}, text = {0};
    resolve(reader->settings, bytes_of(path), &whole);
    bool read = whole.len < SETTING_TEXT_MAX
                    ? load(reader, whole.data, &text)
                    : refuse(reader, "the path of the settings file is too long");
    if (read) {
        memcpy(reader->settings->file, whole.data, whole.len + 1);
        read = settings_read_text(reader, whole.data, buffer_bytes(&text));
    }
    buffer_free(&whole);
    buffer_free(&text);
    return read;
}
