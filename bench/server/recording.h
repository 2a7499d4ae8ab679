/* A file of commands in RESP, to be sent in order, round and round. */
#ifndef BENCH_SERVER_RECORDING_H
#define BENCH_SERVER_RECORDING_H

#include <stddef.h>

struct recording {
    const char *text;
    size_t size, position;
    size_t count, longest; /* of its commands */
};

/* Ends the program unless the file holds whole commands. */
struct recording recording_open(const char *path);

/* Copies the next command to `room`, and returns its size. */
size_t recording_next(struct recording *recording, char *room);

#endif
