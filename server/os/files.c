#include "os/files.h"

#include "engine/host.h"
#include "snapshot/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { WRITE_OUT_BYTES = 4 * 1024 * 1024 };

int files_open_folder(const char *path)
{
    return open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

int files_write(int file, uint64_t offset, struct bytes data)
{
    for (size_t done = 0; done < data.len;) {
        ssize_t written = pwrite(file, data.data + done, data.len - done, (off_t)(offset + done));
        if (written >= 0)
            done += (size_t)written;
        else if (errno != EINTR)
            return errno;
    }
    return 0;
}

int files_close_synced(int file, int code)
{
    if (!code && fsync(file))
        code = errno;
    if (close(file) && !code)
        code = errno;
    return code;
}

static int sync_folder(const char *path)
{
    int folder = files_open_folder(path);
    return folder < 0 ? errno : files_close_synced(folder, 0);
}

int files_replace(const char *folder, const char *target, const char *temporary, int code)
{
    if (!code && rename(temporary, target))
        code = errno;
    if (code)
        unlink(temporary);
    return code ? code : sync_folder(folder);
}

struct output {
    int file;
    uint64_t size, written_out;
};

/* Left for the final sync, a large file would hold up the log's writes all at once. */
static int write_piece(void *context, struct bytes piece)
{
    struct output *output = context;
    int code = files_write(output->file, output->size, piece);
    output->size += piece.len;
    if (code || output->size - output->written_out < WRITE_OUT_BYTES)
        return code;
    output->written_out = output->size;
    return sync_file_range(output->file, 0, 0,
                           SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE) &&
                   errno != ENOSYS
               ? errno
               : 0;
}

static int save_through(const char *name, const char *temporary, struct store *store)
{
    unlink(temporary);
    int file = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file < 0)
        return errno;
    int code = files_close_synced(file, file_write(store, write_piece, &(struct output){file}));
    /* A base must not outlast the name of the log's file that goes with it. */
    return files_replace(".", name, temporary, code ? code : sync_folder("."));
}

int files_save(const char *name, struct store *store)
{
    struct buffer temporary = {0};
    buffer_printf(&temporary, "%s" SAVING_SUFFIX, name);
    int code = save_through(name, temporary.data, store);
    buffer_free(&temporary);
    return code;
}
