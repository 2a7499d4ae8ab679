#include "engine/redis_log.h"

#include "base/quoting.h"
#include "engine/engine.h"

#define MANIFEST_SUFFIX ".manifest"

struct search {
    const struct settings *settings;
    size_t entries, manifests;
    bool has_named; /* the manifest that appendfilename names */
    struct buffer path;
};

static void consider(const char *name, void *context)
{
    struct search *search = context;
    search->entries++;
    size_t stem = strlen(name) - strlen(MANIFEST_SUFFIX);
    if (stem > strlen(name) || strcmp(name + stem, MANIFEST_SUFFIX) != 0 || search->has_named ||
        bytes_start_with(bytes_of(name), BYTES("temp-")))
        return;
    search->has_named =
        bytes_equal((struct bytes){name, stem}, bytes_of(search->settings->appendfilename));
    search->manifests = search->has_named ? 1 : search->manifests + 1;
    search->path.len = 0;
    buffer_printf(&search->path, "%s/%s", search->settings->appenddirname, name);
}

/* A line is pairs of words, as in "file appendonly.aof.1.base.rdb seq 1 type b". */
static bool parse_line(struct bytes line, const char *folder, struct buffer *path, char *type)
{
    struct buffer space = {0};
    buffer_reserve(&space, line.len);
    struct bytes name, value;
    while (unquote_word(&line, &space, &name) == UNQUOTE_WORD &&
           unquote_word(&line, &space, &value) == UNQUOTE_WORD) {
        if (bytes_is(name, "type") && value.len == 1)
            *type = value.data[0];
        else if (bytes_is(name, "file") && !memchr(value.data, '/', value.len))
            buffer_printf(path, "%s/%.*s", folder, (int)value.len, value.data);
    }
    buffer_free(&space);
    return path->len && *type && strchr("bih", *type);
}

static bool open_listed(struct engine *engine, const struct data_file *manifest, char wanted_type,
                        struct data_files *files, struct buffer *fault)
{
    struct bytes rest = manifest->contents;
    bool is_sound = true;
    for (size_t number = 1; rest.len && is_sound; number++) {
        const char *end = memchr(rest.data, '\n', rest.len);
        struct bytes line = {rest.data, end ? (size_t)(end + 1 - rest.data) : rest.len};
        rest = bytes_from(rest, line.len);
        if (strchr("#\r\n", line.data[0]))
            continue;
        struct buffer path = {0};
        char type = 0;
        if (!parse_line(line, engine->settings.appenddirname, &path, &type))
            is_sound = data_fault(engine, fault, manifest->name, "line %zu names no file and type",
                                  number);
        else if (type == wanted_type)
            is_sound = data_files_add(engine, files, path.data, REDIS_LOG_FILE, fault);
        buffer_free(&path);
    }
    return is_sound;
}

static bool open_manifest(struct engine *engine, const char *path, struct data_files *files,
                          struct buffer *fault)
{
    struct data_files manifest = {0};
    bool opened = data_files_add(engine, &manifest, path, REDIS_LOG_FILE, fault) &&
                  open_listed(engine, manifest.list, 'b', files, fault) &&
                  open_listed(engine, manifest.list, 'i', files, fault) &&
                  (files->count || data_fault(engine, fault, path, "it lists no file"));
    data_files_keep(engine, &manifest, 0);
    return opened;
}

bool redis_log_open(struct engine *engine, struct data_files *files, struct buffer *fault)
{
    struct disk *disk = engine->host->disk;
    const char *folder = engine->settings.appenddirname, *single = engine->settings.appendfilename;
    struct search search = {&engine->settings};
    int code = disk->has(disk, folder) ? disk->list(disk, folder, consider, &search) : 0;
    bool opened;
    if (code)
        opened = data_fault(engine, fault, folder, "%s", strerror(code));
    else if (search.manifests == 1)
        opened = open_manifest(engine, search.path.data, files, fault);
    else if (search.entries)
        opened = data_fault(engine, fault, folder,
                            "it has files, and no '%s" MANIFEST_SUFFIX "' to list them", single);
    else
        opened = !disk->has(disk, single) ||
                 data_files_add(engine, files, single, REDIS_LOG_FILE, fault);
    buffer_free(&search.path);
    return opened;
}
