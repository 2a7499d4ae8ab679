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
    struct sink items;
    size_t count;
};

void listpack_add_integer(struct listpack *listpack, int64_t value);
void listpack_add(struct listpack *listpack, struct bytes text);
/* Writes it as a string, and empties it. There must be an item. */
void listpack_flush(struct listpack *listpack, struct sink *sink);
void listpack_free(struct listpack *listpack);
