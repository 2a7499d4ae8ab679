#include "sim_files.h"

#include "base/glob.h"

#include <assert.h>

struct buffer *sim_files_get(struct sim_files *files, const char *path)
{
    for (size_t i = 0; i < files->count; i++)
        if (strcmp(files->list[i].path, path) == 0)
            return &files->list[i].text;
    return NULL;
}

void sim_files_put(struct sim_files *files, const char *path, struct bytes text)
{
    struct buffer *file = sim_files_get(files, path);
    if (!file) {
        assert(files->count < SIM_SETTINGS_FILES_MAX);
        files->list[files->count].path = path;
        file = &files->list[files->count++].text;
    }
    buffer_clear(file);
    buffer_append(file, text);
    *buffer_reserve(file, 1) = '\0';
}

static bool read_file(struct files *files, const char *path, struct buffer *text,
                      struct buffer *error)
{
    const struct buffer *file = sim_files_get((struct sim_files *)files, path);
    if (file)
        buffer_append(text, buffer_bytes(file));
    else
        buffer_append(error, BYTES("no such file"));
    return file;
}

static bool list(struct files *files, const char *pattern, struct buffer *paths,
                 struct buffer *error)
{
    (void)error;
    const struct sim_files *all = (struct sim_files *)files;
    for (size_t i = 0; i < all->count; i++) {
        struct bytes path = bytes_of(all->list[i].path);
        if (glob_match(bytes_of(pattern), path))
            buffer_append(paths, (struct bytes){path.data, path.len + 1});
    }
    return true;
}

static bool replace(struct files *files, const char *path, struct bytes text, struct buffer *error)
{
    (void)error;
    sim_files_put((struct sim_files *)files, path, text);
    return true;
}

void sim_files_init(struct sim_files *files)
{
    *files = (struct sim_files){{read_file, list, replace}};
}

void sim_files_free(struct sim_files *files)
{
    for (size_t i = 0; i < files->count; i++)
        buffer_free(&files->list[i].text);
}
