#include "os/directory.h"

#include "engine/engine.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* Returns whether `code`, an errno, is 0. */
static bool succeeded(int code, struct buffer *error)
{
    if (code)
        buffer_printf(error, "%s", strerror(code));
    return !code;
}

/* What cannot be looked at may be there, and opening it will say what is wrong. */
static bool has(struct disk *disk, const char *name)
{
    (void)disk;
    return !lstat(name, &(struct stat){0}) || errno != ENOENT;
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

static bool open_file(struct disk *disk, const char *name, struct bytes *contents,
                      struct buffer *error)
{
    int file = open(name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return succeeded(errno, error);
    int code = map(file, &((struct directory *)disk)->loaded, contents);
    close(file);
    return succeeded(code, error);
}

static void close_file(struct disk *disk, struct bytes contents)
{
    (void)disk;
    if (contents.len)
        munmap((void *)contents.data, contents.len);
}

static int open_directory(void)
{
    return open(".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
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
    int lock = open_directory();
    if (lock < 0)
        return succeeded(errno, error);
    if (flock(lock, LOCK_EX | LOCK_NB)) {
        buffer_printf(error, "%s",
                      errno == EWOULDBLOCK
                          ? "another server saves in this directory; give each a 'dir' of its own"
                          : strerror(errno));
    } else if (is_unseen(directory, name)) {
        buffer_printf(error, "something else has written it since this server started; move it "
                             "away, or restart to load it");
    } else {
        directory->lock = lock;
        /* One name will do under the lock, and so what a crash leaves does not pile up. */
        snprintf(directory->temporary, sizeof directory->temporary, "%s.saving", name);
        unlink(directory->temporary);
        return true;
    }
    close(lock);
    return false;
}

static int write_piece(void *file, struct bytes piece)
{
    while (piece.len) {
        ssize_t written = write(*(int *)file, piece.data, piece.len);
        if (written >= 0)
            piece = bytes_from(piece, (size_t)written);
        else if (errno != EINTR)
            return errno;
    }
    return 0;
}

/* Closes it too. Returns the first error, which may be `code`. */
static int make_durable(int file, int code)
{
    if (!code && fsync(file))
        code = errno;
    if (close(file) && !code)
        code = errno;
    return code;
}

static int replace_file(const char *name, const char *temporary, struct store *store)
{
    int file = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file < 0)
        return errno;
    int code = make_durable(file, file_write(store, write_piece, &file));
    if (!code && rename(temporary, name))
        code = errno;
    if (code) {
        unlink(temporary);
        return code;
    }
    int parent = open_directory();
    return parent < 0 ? errno : make_durable(parent, 0);
}

static bool save(struct disk *disk, const char *name, struct store *store, struct buffer *error)
{
    return succeeded(replace_file(name, ((struct directory *)disk)->temporary, store), error);
}

/* The child must not outlive the server, whose successor's file it would replace. Nor may it keep
 * the sockets open, or pass its signals on to the server through libuv's pipe. jemalloc's own fork
 * handlers leave it an allocator with no background thread. */
static void detach_child(pid_t server, const sigset_t *usual_mask)
{
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != server)
        _exit(ECANCELED);
    closefrom(STDERR_FILENO + 1);
    signal(SIGTERM, SIG_DFL);
    signal(SIGINT, SIG_DFL);
    signal(SIGCHLD, SIG_DFL);
    pthread_sigmask(SIG_SETMASK, usual_mask, NULL);
}

static bool start_saving(struct disk *disk, const char *name, struct store *store,
                         struct buffer *error)
{
    struct directory *directory = (struct directory *)disk;
    sigset_t all, usual;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &usual);
    pid_t server = getpid(), child = fork();
    if (!child) {
        detach_child(server, &usual);
        _exit(replace_file(name, directory->temporary, store));
    }
    int code = child < 0 ? errno : 0;
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    directory->saver = code ? 0 : child;
    return succeeded(code, error);
}

static void forget_saver(struct directory *directory)
{
    directory->saver = 0;
    unlink(directory->temporary);
}

static void cancel_saving(struct disk *disk)
{
    struct directory *directory = (struct directory *)disk;
    if (!directory->saver)
        return;
    kill(directory->saver, SIGKILL);
    while (waitpid(directory->saver, NULL, 0) < 0 && errno == EINTR)
        continue;
    forget_saver(directory);
}

void directory_reap(struct engine *engine)
{
    struct directory *directory = (struct directory *)engine->host->disk;
    int status;
    if (!directory->saver || waitpid(directory->saver, &status, WNOHANG) <= 0)
        return;
    forget_saver(directory);
    saving_report(engine, WIFSIGNALED(status)   ? strsignal(WTERMSIG(status))
                          : WEXITSTATUS(status) ? strerror(WEXITSTATUS(status))
                                                : NULL);
}

void directory_init(struct directory *directory)
{
    *directory = (struct directory){
        {has, open_file, close_file, claim, save, start_saving, cancel_saving}, .lock = -1};
}

void directory_close(struct directory *directory)
{
    if (directory->lock >= 0)
        close(directory->lock);
}
