#include "os/directory.h"

#include "base/memory.h"
#include "engine/engine.h"
#include "os/child.h"
#include "os/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* What cannot be looked at may be there, and opening it will say what is wrong. */
static bool has(struct disk *disk, const char *name)
{
    (void)disk;
    return !lstat(name, &(struct stat){0}) || errno != ENOENT;
}

static int list(struct disk *disk, const char *folder, name_visitor *visit, void *context)
{
    (void)disk;
    struct dirent **entries;
    int count = scandir(folder, &entries, NULL, NULL);
    if (count < 0)
        return errno;
    for (int i = 0; i < count; i++) {
        if (entries[i]->d_name[0] != '.')
            visit(entries[i]->d_name, context);
        free(entries[i]);
    }
    free(entries);
    return 0;
}

static int map(int file, struct stat *status, struct bytes *contents)
{
    if (fstat(file, status))
        return errno;
    if (S_ISDIR(status->st_mode))
        return EISDIR;
    *contents = BYTES("");
    size_t size = (size_t)status->st_size;
    if (!size)
        return 0;
    void *start = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
    if (start == MAP_FAILED)
        return errno;
    madvise(start, size, MADV_SEQUENTIAL);
    *contents = (struct bytes){start, size};
    return 0;
}

static int open_file(struct disk *disk, const char *name, struct bytes *contents)
{
    int file = open(name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return errno;
    int code = map(file, &((struct directory *)disk)->loaded, contents);
    close(file);
    return code;
}

static void close_file(struct disk *disk, struct bytes contents)
{
    (void)disk;
    if (contents.len)
        munmap((void *)contents.data, contents.len);
}

static void on_released(uv_fs_t *request)
{
    uv_fs_req_cleanup(request);
    mem_free(request);
}

/* The last close of a removed file frees its blocks, which takes long for a large one. */
static void release(struct disk *disk, int file)
{
    uv_loop_t *loop = ((struct directory *)disk)->loop;
    if (loop)
        uv_fs_close(loop, mem_alloc(sizeof(uv_fs_t)), file, on_released);
    else
        close(file);
}

static void remove_file(struct disk *disk, const char *name)
{
    int file = open(name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    unlink(name);
    if (file >= 0)
        release(disk, file);
}

static bool is_unseen(const struct directory *directory, const char *name)
{
    const struct stat *loaded = &directory->loaded;
    struct stat now;
    return !stat(name, &now) && (now.st_ino != loaded->st_ino || now.st_size != loaded->st_size ||
                                 now.st_mtim.tv_sec != loaded->st_mtim.tv_sec ||
                                 now.st_mtim.tv_nsec != loaded->st_mtim.tv_nsec);
}

static bool claim(struct disk *disk, const char *name, struct buffer *error)
{
    struct directory *directory = (struct directory *)disk;
    if (directory->lock >= 0)
        return true;
    int lock = files_open_folder(".");
    if (lock < 0 || flock(lock, LOCK_EX | LOCK_NB)) {
        buffer_printf(
            error, "%s",
            errno == EWOULDBLOCK
                ? "another server keeps its data in this directory; give each a 'dir' of its own"
                : strerror(errno));
    } else if (name && is_unseen(directory, name)) {
        buffer_printf(error, "something else has written it since this server started; move it "
                             "away, or restart to load it");
    } else {
        directory->lock = lock;
        return true;
    }
    if (lock >= 0)
        close(lock);
    return false;
}

static int save(struct disk *disk, const char *name, struct store *store)
{
    (void)disk;
    return files_save(name, store);
}

struct job {
    const char *name;
    struct store *store;
};

static int save_in_child(void *context)
{
    const struct job *job = context;
    return files_save(job->name, job->store);
}

static int start_saving(struct disk *disk, const char *name, struct store *store)
{
    struct directory *directory = (struct directory *)disk;
    directory->temporary.len = 0;
    buffer_printf(&directory->temporary, "%s" SAVING_SUFFIX, name);
    return child_start(&directory->saver, -1, save_in_child, &(struct job){name, store});
}

static void cancel_saving(struct disk *disk)
{
    struct directory *directory = (struct directory *)disk;
    child_kill(&directory->saver);
    remove_file(disk, directory->temporary.data);
}

void directory_reap(struct engine *engine)
{
    struct directory *directory = (struct directory *)engine->host->disk;
    const char *failure;
    if (!child_reap(&directory->saver, &failure))
        return;
    remove_file(&directory->disk, directory->temporary.data);
    saving_report(engine, failure);
}

static int open_log(struct disk *disk, const char *name, uint64_t size, int *file)
{
    (void)disk;
    *file = open(name, O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (*file < 0)
        return errno;
    if (size == KEEP_SIZE || !ftruncate(*file, (off_t)size))
        return 0;
    int code = errno;
    close(*file);
    return code;
}

/* Where space cannot be taken ahead, a full disk shows when the log is written. */
static int reserve(struct disk *disk, int file, uint64_t from, uint64_t to)
{
    (void)disk;
    struct rlimit limit;
    if (!getrlimit(RLIMIT_FSIZE, &limit) && to > limit.rlim_cur)
        return EFBIG;
    return fallocate(file, FALLOC_FL_KEEP_SIZE, (off_t)from, (off_t)(to - from)) &&
                   errno != EOPNOTSUPP
               ? errno
               : 0;
}

static uint64_t free_bytes(struct disk *disk)
{
    (void)disk;
    struct statvfs status;
    return statvfs(".", &status) || !status.f_blocks ? UINT64_MAX
                                                     : (uint64_t)status.f_bavail * status.f_frsize;
}

static int write_log(struct disk *disk, int file, uint64_t offset, struct bytes data)
{
    (void)disk;
    return files_write(file, offset, data);
}

static int sync_all(struct disk *disk, struct sync_list list)
{
    for (size_t i = 0; i < list.count; i++)
        if (fdatasync(list.files[i]))
            return errno;
    return list.with_folder && fsync(((struct directory *)disk)->lock) ? errno : 0;
}

static void sync_in_thread(uv_work_t *work)
{
    struct directory *directory = work->data;
    directory->sync_result = sync_all(&directory->disk, directory->sync_list);
}

static void on_synced(uv_work_t *work, int status)
{
    (void)status;
    const struct directory *directory = work->data;
    log_report_sync(directory->engine, directory->sync_result);
}

static void start_syncing(struct disk *disk, struct sync_list list)
{
    struct directory *directory = (struct directory *)disk;
    directory->sync_list = list;
    directory->sync_work.data = directory;
    uv_queue_work(directory->loop, &directory->sync_work, sync_in_thread, on_synced);
}

void directory_init(struct directory *directory)
{
    *directory = (struct directory){{has, list, open_file, close_file, remove_file, claim, save,
                                     start_saving, cancel_saving, open_log, reserve, free_bytes,
                                     write_log, sync_all, start_syncing, release},
                                    .lock = -1};
}

void directory_use_loop(struct engine *engine, uv_loop_t *loop)
{
    struct directory *directory = (struct directory *)engine->host->disk;
    directory->engine = engine;
    directory->loop = loop;
}

void directory_close(struct directory *directory)
{
    if (directory->lock >= 0)
        close(directory->lock);
    buffer_free(&directory->temporary);
}
