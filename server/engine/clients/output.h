/* A client's output is its writer's buffer, with long strings spliced in from where they lie. */
#pragma once

#include "base/buffer.h"
#include "base/share.h"

struct client;
struct entry;

enum { LOAN_MIN = 32 * 1024 };

struct loan {
    size_t offset; /* in the buffer, of the byte that follows it */
    struct bytes text;
    struct share *share;
};

/* The host takes them with the buffer, and releases their shares. */
struct loans {
    struct buffer list; /* of struct loan, in order */
    size_t bytes;
};

/* Writes a bulk string that is all or part of `entry`'s value. */
void output_write_value(struct client *client, struct entry *entry, struct bytes text);
/* Takes back what was written from `offset` of the buffer on. */
void output_cut(struct client *client, size_t offset);
void output_free(struct client *client);
