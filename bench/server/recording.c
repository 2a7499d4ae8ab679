#include "recording.h"

#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "reply.h"

/* A command has the form of an array reply. */
static size_t command_size(const struct recording *recording, size_t position)
{
    const char *text = recording->text;
    return reply_check(text + position, text + recording->size, "*", 1);
}

struct recording recording_open(const char *path)
{
    struct stat status;
    int file = open(path, O_RDONLY);
    if (file < 0 || fstat(file, &status))
        err(EXIT_FAILURE, "cannot open %s", path);
    struct recording recording = {.size = (size_t)status.st_size};
    recording.text = mmap(NULL, recording.size, PROT_READ, MAP_PRIVATE, file, 0);
    if (recording.text == MAP_FAILED)
        err(EXIT_FAILURE, "cannot read %s", path);
    close(file);

    for (size_t at = 0, size; at < recording.size; at += size, recording.count++) {
        size = command_size(&recording, at);
        if (!size)
            errx(EXIT_FAILURE, "%s ends within a command", path);
        if (size > recording.longest)
            recording.longest = size;
    }
    return recording;
}

size_t recording_next(struct recording *recording, char *room)
{
    size_t size = command_size(recording, recording->position);
    memcpy(room, recording->text + recording->position, size);
    recording->position = (recording->position + size) % recording->size;
    return size;
}
