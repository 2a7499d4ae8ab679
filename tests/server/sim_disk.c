#include "sim_disk.h"

#include "base/memory.h"
#include "base/number.h"
#include "engine/turn.h"

#include <errno.h>
#include <stdio.h>

#define EACH_FILE(disk, file)                                                                      \
    for (struct sim_file * (file) = (disk)->files; (file) < (disk)->files + SIM_FILES_MAX; (file)++)

static struct sim_disk *own(struct disk *disk)
{
    return (struct sim_disk *)disk;
}

static void step(struct sim_disk *disk)
{
    if (disk->on_step)
        disk->on_step(disk->context);
}

static void assign(struct buffer *buffer, struct bytes contents)
{
    buffer->len = 0;
    buffer_append(buffer, contents);
}

static void resize(struct buffer *buffer, size_t size)
{
    size_t added = size - min_u64(size, buffer->len);
    memset(buffer_extend(buffer, added), 0, added);
    buffer->len = size;
}

static void forget(struct sim_file *file)
{
    buffer_free(&file->data);
    buffer_free(&file->synced);
    *file = (struct sim_file){0};
}

static struct sim_file *find(struct sim_disk *disk, const char *name)
{
    EACH_FILE(disk, file)
    if (!file->is_removed && strcmp(file->name, name) == 0)
        return file;
    return NULL;
}

static struct sim_file *create(struct sim_disk *disk, const char *name)
{
    struct sim_file *file = find(disk, name);
    if (!file) {
        file = find(disk, "");
        assert_non_null(file);
        snprintf(file->name, sizeof file->name, "%s", name);
    }
    return file;
}

static uint64_t free_bytes(struct disk *disk)
{
    size_t used = 0;
    EACH_FILE(own(disk), file)
    used += file->is_removed ? 0 : max_u64(file->data.len, file->reserved);
    return own(disk)->capacity - min_u64(used, own(disk)->capacity);
}

static bool has_room(struct sim_disk *disk, const struct sim_file *grower, size_t size)
{
    size_t held = grower ? max_u64(grower->data.len, grower->reserved) : 0;
    return size <= held || size - held <= free_bytes(&disk->disk);
}

static bool has(struct disk *disk, const char *name)
{
    return find(own(disk), name);
}

static int list(struct disk *disk, const char *folder, name_visitor *visit, void *context)
{
    EACH_FILE(own(disk), file)
    if (strcmp(folder, ".") == 0 && *file->name && !file->is_removed)
        visit(file->name, context);
    return 0;
}

/* A copy of the exact size, so that a read past its end is caught. */
static int open_file(struct disk *disk, const char *name, struct bytes *contents)
{
    const struct sim_file *file = find(own(disk), name);
    if (!file)
        return ENOENT;
    struct bytes data = buffer_bytes(&file->data);
    *contents =
        (struct bytes){memcpy(mem_alloc(data.len + !data.len), data.data, data.len), data.len};
    return 0;
}

static void close_file(struct disk *disk, struct bytes contents)
{
    (void)disk;
    mem_free((void *)contents.data);
}

static void remove_file(struct disk *disk, const char *name)
{
    struct sim_file *file = find(own(disk), name);
    step(own(disk));
    if (file)
        file->is_removed = true;
}

static bool claim(struct disk *disk, const char *name, struct buffer *error)
{
    (void)disk;
    (void)name;
    (void)error;
    return true;
}

static void sync_folder(struct sim_disk *disk)
{
    step(disk);
    EACH_FILE(disk, file)
    {
        file->is_named_durably = *file->name && !file->is_removed;
        if (file->is_removed && !file->opens)
            forget(file);
    }
}

static int write_aside(void *aside, struct bytes piece)
{
    buffer_append(aside, piece);
    return 0;
}

static int put_in_place(struct sim_disk *disk, const char *name, struct bytes contents)
{
    if (disk->fails_writes || disk->fails_syncs)
        return EIO;
    if (!has_room(disk, NULL, contents.len))
        return ENOSPC;
    sync_folder(disk);
    struct sim_file *file = create(disk, name);
    assign(&file->data, contents);
    assign(&file->synced, contents);
    sync_folder(disk);
    return 0;
}

static int save(struct disk *disk, const char *name, struct store *store)
{
    struct buffer contents = {0};
    assert_int_equal(file_write(store, write_aside, &contents), 0);
    own(disk)->saves_begun++;
    int code = put_in_place(own(disk), name, buffer_bytes(&contents));
    buffer_free(&contents);
    return code;
}

static int start_saving(struct disk *interface, const char *name, struct store *store)
{
    struct sim_disk *disk = own(interface);
    assert_false(disk->is_saving);
    disk->is_saving = true;
    disk->saves_begun++;
    step(disk);
    disk->saving_data.len = 0;
    snprintf(disk->saving_name, sizeof disk->saving_name, "%s", name);
    return file_write(store, write_aside, &disk->saving_data);
}

static void cancel_saving(struct disk *disk)
{
    own(disk)->is_saving = false;
}

static int open_log(struct disk *disk, const char *name, uint64_t size, int *number)
{
    step(own(disk));
    struct sim_file *file = create(own(disk), name);
    if (size != KEEP_SIZE)
        resize(&file->data, file->reserved = size);
    file->opens++;
    file->lost_pages &= size != 0;
    *number = (int)(file - own(disk)->files);
    return 0;
}

static struct sim_file *opened(struct disk *disk, int number)
{
    assert_in_range(number, 0, SIM_FILES_MAX - 1);
    assert_true(own(disk)->files[number].opens);
    return &own(disk)->files[number];
}

static int reserve(struct disk *disk, int number, uint64_t from, uint64_t to)
{
    struct sim_file *file = opened(disk, number);
    assert_true(from < to);
    if (own(disk)->cannot_reserve)
        return 0;
    if (!has_room(own(disk), file, to))
        return ENOSPC;
    file->reserved = max_u64(file->reserved, to);
    return 0;
}

static int write_log(struct disk *disk, int number, uint64_t offset, struct bytes data)
{
    struct sim_file *file = opened(disk, number);
    int code = own(disk)->fails_writes                        ? EIO
               : has_room(own(disk), file, offset + data.len) ? 0
                                                              : ENOSPC;
    size_t len = code ? data.len / 2 : data.len;
    for (size_t halves = 1; halves <= 2; halves++) {
        step(own(disk));
        resize(&file->data, max_u64(file->data.len, offset + len * halves / 2));
        memcpy(file->data.data + offset, data.data, len * halves / 2);
    }
    return code;
}

static int sync_files(struct disk *disk, struct sync_list files)
{
    own(disk)->syncs++;
    for (size_t i = 0; i < files.count; i++) {
        struct sim_file *file = &own(disk)->files[files.files[i]];
        step(own(disk));
        file->lost_pages |= own(disk)->fails_syncs;
        if (!file->lost_pages)
            assign(&file->synced, buffer_bytes(&file->data));
    }
    if (own(disk)->fails_syncs)
        return EIO;
    if (files.with_folder)
        sync_folder(own(disk));
    return 0;
}

static void start_syncing(struct disk *disk, struct sync_list files)
{
    assert_false(own(disk)->is_syncing);
    own(disk)->is_syncing = true;
    own(disk)->sync_list = files;
}

static void release(struct disk *disk, int number)
{
    own(disk)->files[number].opens--;
}

struct sim_disk *sim_disk_new(void)
{
    struct sim_disk *disk = mem_zalloc(sizeof *disk);
    disk->disk =
        (struct disk){has,       list,         open_file,     close_file, remove_file, claim,
                      save,      start_saving, cancel_saving, open_log,   reserve,     free_bytes,
                      write_log, sync_files,   start_syncing, release};
    disk->capacity = SIZE_MAX;
    return disk;
}

struct sim_disk *sim_disk_copy(struct sim_disk *disk)
{
    struct sim_disk *copy = sim_disk_new();
    EACH_FILE(disk, file)
    {
        struct sim_file *twin = &copy->files[file - disk->files];
        if (!*file->name)
            continue;
        *twin = *file;
        twin->data = twin->synced = (struct buffer){0};
        twin->opens = 0;
        assign(&twin->data, buffer_bytes(&file->data));
        assign(&twin->synced, buffer_bytes(&file->synced));
    }
    return copy;
}

void sim_disk_free(struct sim_disk *disk)
{
    EACH_FILE(disk, file)
    forget(file);
    buffer_free(&disk->saving_data);
    mem_free(disk);
}

struct buffer *sim_disk_find(struct sim_disk *disk, const char *name)
{
    struct sim_file *file = find(disk, name);
    return file ? &file->data : NULL;
}

struct buffer *sim_disk_put(struct sim_disk *disk, const char *name)
{
    assert_int_equal(put_in_place(disk, name, BYTES("")), 0);
    return sim_disk_find(disk, name);
}

static void tear(struct sim_file *file, struct chance *chance)
{
    size_t size = file->data.len;
    if (!bytes_start_with(buffer_bytes(&file->data), buffer_bytes(&file->synced))) {
        if (chance_below(chance, 2))
            assign(&file->data, buffer_bytes(&file->synced));
    } else {
        file->data.len = file->synced.len + chance_below(chance, size - file->synced.len + 1);
        if (chance_below(chance, 2))
            resize(&file->data, size);
    }
    assign(&file->synced, buffer_bytes(&file->data));
    file->lost_pages = false;
}

void sim_disk_cut_power(struct sim_disk *disk, struct chance *chance)
{
    EACH_FILE(disk, file)
    {
        bool either_way = chance_below(chance, 2);
        if (!file->is_named_durably)
            file->is_removed |= *file->name && either_way;
        else if (file->is_removed && !find(disk, file->name))
            file->is_removed = either_way;
        if (*file->name)
            tear(file, chance);
    }
    sync_folder(disk);
}

struct sim *sim_boot(struct sim_disk *disk, uint64_t seed, uint64_t now_ms, bool appendonly)
{
    struct sim *sim = sim_new(seed);
    sim->host.disk = &disk->disk;
    sim_set_clock(sim, now_ms);
    engine_tick(sim->engine);
    sim->engine->settings.appendonly = appendonly;
    sim->engine->settings.save.is_given = true;
    loading_start(sim->engine);
    return sim;
}

void sim_end_saving(struct sim *sim)
{
    struct sim_disk *disk = disk_of(sim);
    if (!disk->is_saving)
        return;
    disk->is_saving = false;
    saving_report(sim->engine, failure_of(put_in_place(disk, disk->saving_name,
                                                       buffer_bytes(&disk->saving_data))));
}

void sim_end_syncing(struct sim *sim)
{
    struct sim_disk *disk = disk_of(sim);
    if (!disk->is_syncing)
        return;
    disk->is_syncing = false;
    log_report_sync(sim->engine, sync_files(&disk->disk, disk->sync_list));
}

void sim_settle(struct sim *sim)
{
    while (!sim->engine->shutting_down) {
        engine_turn(sim->engine);
        sim_end_saving(sim);
        sim_end_syncing(sim);
        if (engine_wake_time(sim->engine) > sim->now_us)
            return;
    }
}

void sim_kill(struct sim *sim)
{
    disk_of(sim)->is_syncing = false;
    sim_free(sim);
}
