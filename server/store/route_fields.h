/* The fields of the entry that a route adds for an expiration: see docs/routes.md. */
#pragma once

#include "store/observer.h"

/* How much of a whole collection an entry shows. */
enum { ROUTE_ITEMS_MAX = 256, ROUTE_ITEM_BYTES_MAX = 64 * 1024 };

/* Appends names and values by turns, and returns how many words that is. */
size_t route_fields_put(struct buffer *out, const struct expiration *expiration);

static inline void route_word_put(struct buffer *out, struct bytes word)
{
    store_u48(buffer_extend(out, U48_SIZE), word.len);
    buffer_append(out, word);
}

static inline struct bytes route_word_take(struct bytes *words)
{
    struct bytes word = {words->data + U48_SIZE, load_u48(words->data)};
    *words = bytes_from(*words, U48_SIZE + word.len);
    return word;
}
