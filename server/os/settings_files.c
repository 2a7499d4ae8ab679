#include "os/settings_files.h"

#include "os/files.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { READ_SIZE = 16 * 1024 };

/* Closes it too. */
static bool read_all(int file, struct buffer *text, struct buffer *error)
{
    if (file < 0)
        return refuse_with(error, strerror(errno));
    ssize_t got = 1;
    while (got > 0 && text->len <= SETTINGS_FILE_MAX)
        if ((got = read(file, buffer_reserve(text, READ_SIZE), READ_SIZE)) > 0)
            text->len += (size_t)got;
    bool whole = !got || refuse_with(error, got < 0 ? strerror(errno) : "it is longer than 16 MB");
    close(file);
    return whole;
}

static bool read_any(struct files *files, const char *path, struct buffer *text,
                     struct buffer *error)
{
    (void)files;
    return read_all(strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC),
                    text, error);
}

static bool read_regular(struct files *files, const char *path, struct buffer *text,
                         struct buffer *error)
{
    struct stat status;
    if (!stat(path, &status) && !S_ISREG(status.st_mode))
        return refuse_with(error, "it is not a regular file");
    return read_any(files, path, text, error);
}

/* A folder that cannot be read may hold the password. */
static int stops_search(const char *path, int code)
{
    (void)path;
    return code != ENOENT && code != ENOTDIR;
}

static bool list(struct files *files, const char *pattern, struct buffer *paths,
                 struct buffer *error)
{
    (void)files;
    glob_t found = {0};
    int status = glob(pattern, 0, stops_search, &found);
    for (size_t i = 0; !status && i < found.gl_pathc; i++)
        buffer_append(paths, (struct bytes){found.gl_pathv[i], strlen(found.gl_pathv[i]) + 1});
    globfree(&found);
    return !status || status == GLOB_NOMATCH || refuse_with(error, "a folder cannot be read");
}

/* If the group cannot be kept, another must not gain its rights. */
static int copy_rights(int file, const struct stat *old)
{
    mode_t mode = old->st_mode & ALLPERMS;
    if (fchown(file, old->st_uid, old->st_gid) && fchown(file, (uid_t)-1, old->st_gid))
        mode &= ~(mode_t)S_IRWXG;
    return fchmod(file, mode);
}

/* The new text starts out under a hidden name, which a wildcard in an include passes over. */
static int replace_target(const char *path, struct bytes text)
{
    char target[PATH_MAX], copy[PATH_MAX], temporary[PATH_MAX + 32];
    struct stat old;
    if (!realpath(path, target) || stat(target, &old) || access(target, W_OK))
        return errno;
    const char *folder = dirname(memcpy(copy, target, strlen(target) + 1));
    snprintf(temporary, sizeof temporary, "%.*s/.rewrite-XXXXXX", PATH_MAX, folder);
    int file = mkostemp(temporary, O_CLOEXEC);
    if (file < 0)
        return errno;
    int code =
        files_close_synced(file, copy_rights(file, &old) ? errno : files_write(file, 0, text));
    return files_replace(folder, target, temporary, code);
}

static bool replace(struct files *files, const char *path, struct bytes text, struct buffer *error)
{
    (void)files;
    int code = replace_target(path, text);
    return !code || refuse_with(error, strerror(code));
}

struct files settings_files_at_start(void)
{
    return (struct files){read_any, list, replace};
}

struct files settings_files_while_serving(void)
{
    return (struct files){read_regular, list, replace};
}
