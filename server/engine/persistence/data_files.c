#include "engine/persistence/data_files.h"

#include "base/memory.h"
#include "base/number.h"
#include "engine/engine.h"

#include <xxhash.h>

bool data_fault(const struct engine *engine, struct buffer *fault, const char *name,
                const char *format, ...)
{
    buffer_printf(fault, "cannot load '%s/%s': ", engine->settings.dir, name);
    va_list args;
    va_start(args, format);
    buffer_vprintf(fault, format, args);
    va_end(args);
    return false;
}

bool data_files_add(struct engine *engine, struct data_files *files, const char *name,
                    enum file_role role, struct buffer *fault)
{
    struct disk *disk = engine->host->disk;
    struct bytes contents;
    int code = disk->open(disk, name, &contents);
    if (code)
        return data_fault(engine, fault, name, "%s", strerror(code));
    size_t size = strlen(name) + 1;
    files->list = mem_resize(files->list, (files->count + 1) * sizeof *files->list);
    files->list[files->count++] =
        (struct data_file){memcpy(mem_alloc(size), name, size), contents, role};
    return true;
}

void data_files_keep(struct engine *engine, struct data_files *files, size_t count)
{
    while (files->count > count) {
        struct data_file *file = &files->list[--files->count];
        engine->host->disk->close(engine->host->disk, file->contents);
        mem_free(file->name);
    }
    if (!files->count) {
        mem_free(files->list);
        files->list = NULL;
    }
}

size_t data_files_size(const struct data_files *files)
{
    size_t size = 0;
    for (size_t i = 0; i < files->count; i++)
        size += files->list[i].contents.len;
    return size;
}

/* An RDB file starts with its time and ends with its checksum, and a log only grows. */
uint64_t data_files_fingerprint(const struct data_files *files)
{
    enum { END_SIZE = 64 * 1024 };
    uint64_t print = 0;
    for (size_t i = 0; i < files->count; i++) {
        struct bytes contents = files->list[i].contents;
        size_t len = min_u64(contents.len, END_SIZE);
        print = XXH3_64bits_withSeed(contents.data, len, print + contents.len);
        print = XXH3_64bits_withSeed(contents.data + contents.len - len, len, print) | 1;
    }
    return print;
}
