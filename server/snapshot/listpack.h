/* Builds listpacks, whose layout is in blob.h. All zeroes is an empty one. */
#pragma once

#include "snapshot/sink.h"

/* The first byte of an item. Below LISTPACK_STRING_6, it is the number itself. */
enum {
    LISTPACK_STRING_6 = 0x80,
    LISTPACK_INT13 = 0xc0,
    LISTPACK_STRING_12 = 0xe0,
    LISTPACK_STRING_32 = 0xf0,
    LISTPACK_INT16 = 0xf1, /* the next three are for 24, 32 and 64 bits */
};

/* An item's size follows it in groups of 7 bits, of which all but the first have this one. */
enum { LISTPACK_MORE = 0x80 };

struct listpack {
    struct buffer bytes;
    size_t count;
    /* After one that hardly compresses, ever more of the next are written as they are. */
    unsigned pause, pause_left;
};

/* Items are put one behind another, between these two calls. The first makes room for so many, and
 * for so much text in them; the second is told where they end and how many there were. */
char *listpack_begin(struct listpack *listpack, size_t count, size_t text_size);
void listpack_end(struct listpack *listpack, const char *end, size_t count);
char *listpack_put_integer(char *at, int64_t value);
char *listpack_put(char *at, struct bytes text);

/* Writes it as a string, and empties it. There must be an item. */
void listpack_flush(struct listpack *listpack, struct sink *sink);
void listpack_free(struct listpack *listpack);
