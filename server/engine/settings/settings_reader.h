/* Reads settings as redis.conf spells them. */
#pragma once

#include "engine/host.h"
#include "engine/settings/settings.h"

/* A line that names a setting. */
struct mention {
    const struct setting *setting;
    bool is_included;  /* it is not in the outermost file */
    size_t start, end; /* in its file, the line's ending included */
};

struct open_file;

struct settings_reader {
    struct files *files;
    struct settings *settings;
    struct buffer mentions; /* of struct mention, in the order of reading */
    struct buffer error;    /* after a failure: where, and why. It never holds a secret. */
    const struct open_file *open;
    size_t included_bytes;
};

/* Starts `settings` from the defaults, with relative paths taken from the absolute `start_dir`. */
void settings_reader_init(struct settings_reader *reader, struct files *files,
                          struct settings *settings, const char *start_dir);
void settings_reader_free(struct settings_reader *reader);

/* Reads the file that CONFIG REWRITE is to keep. */
bool settings_read_file(struct settings_reader *reader, const char *path);
/* Reads one that it is not to keep, such as standard input. */
bool settings_read_input(struct settings_reader *reader, const char *path);
/* `name` is for errors. */
bool settings_read_text(struct settings_reader *reader, const char *name, struct bytes text);
/* One line's worth: a name and its values. */
bool settings_read_words(struct settings_reader *reader, const struct bytes *words, size_t count);

/* As setting_find, and knows "user" too. */
const struct setting *settings_reader_find(const struct settings *settings, struct bytes name);
