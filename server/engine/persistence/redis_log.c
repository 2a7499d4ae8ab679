#include "engine/persistence/redis_log.h"

#include "base/number.h"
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

struct listing {
    struct buffer path;
    uint64_t sequence;
    char type; /* 0 for a line that lists nothing */
};

/* A line is pairs of words, as in "file appendonly.aof.1.base.rdb seq 1 type b". */
static bool parse_line(struct bytes line, const char *folder, struct listing *listing)
{
    if (line.data[0] == '#')
        return true;
    struct buffer space = {0};
    buffer_reserve(&space, line.len);
    struct bytes name, value;
    enum unquote_status status;
    bool is_sound = !memchr(line.data, '\0', line.len);
    while (is_sound && (status = unquote_word(&line, &space, &name)) != UNQUOTE_END) {
        if (status != UNQUOTE_WORD || unquote_word(&line, &space, &value) != UNQUOTE_WORD) {
            is_sound = false;
        } else if (bytes_is(name, "type")) {
            is_sound = !listing->type && value.len == 1 && strchr("bih", value.data[0]);
            if (is_sound)
                listing->type = value.data[0];
        } else if (bytes_is(name, "file")) {
            is_sound = !memchr(value.data, '/', value.len);
            buffer_printf(&listing->path, "%s/%.*s", folder, (int)value.len, value.data);
        } else if (bytes_is(name, "seq")) {
            is_sound = bytes_to_u64(value, &listing->sequence);
        }
    }
    bool is_blank = !space.len;
    buffer_free(&space);
    return is_sound && (is_blank || (listing->path.len && listing->sequence && listing->type));
}

static bool open_listed(struct engine *engine, const struct data_file *manifest, char wanted_type,
                        struct data_files *files, struct buffer *fault)
{
    struct bytes rest = manifest->contents;
    uint64_t sequence = 0;
    bool is_sound = true;
    for (size_t number = 1; rest.len && is_sound; number++) {
        const char *end = memchr(rest.data, '\n', rest.len);
        struct bytes line = {rest.data, end ? (size_t)(end + 1 - rest.data) : rest.len};
        rest = bytes_from(rest, line.len);
        struct listing listing = {0};
        if (!parse_line(line, engine->settings.appenddirname, &listing)) {
            is_sound = data_fault(engine, fault, manifest->name,
                                  "line %zu is not like 'file NAME seq 1 type i'", number);
        } else if (listing.type == wanted_type) {
            is_sound = listing.sequence > sequence
                           ? data_files_add(engine, files, listing.path.data, REDIS_LOG_FILE, fault)
                           : data_fault(engine, fault, manifest->name,
                                        "line %zu is repeated or out of order", number);
            /* There is one base at most. */
            sequence = wanted_type == 'b' ? UINT64_MAX : listing.sequence;
        }
        buffer_free(&listing.path);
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
