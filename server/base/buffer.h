/* A growable run of bytes. All zeroes is an empty buffer. */
#pragma once

#include "base/bytes.h"
#include "base/hints.h"

#include <stdarg.h>

enum { BUFFER_KEPT_MAX = 32 * 1024 };

struct buffer {
    char *data;
    size_t len, capacity;
};

/* At least that, which must be more than its length. */
void buffer_set_capacity(struct buffer *buffer, size_t capacity);
void buffer_grow(struct buffer *buffer, size_t extra);

/* Returns the end of the contents, with room for `extra` bytes behind it. */
static inline char *buffer_reserve(struct buffer *buffer, size_t extra)
{
    if (!LIKELY(buffer->capacity - buffer->len > extra))
        buffer_grow(buffer, extra);
    return buffer->data + buffer->len;
}

/* Adds `size` bytes for the caller to fill. */
static inline void *buffer_extend(struct buffer *buffer, size_t size)
{
    char *end = buffer_reserve(buffer, size);
    buffer->len += size;
    return end;
}

static inline void buffer_append(struct buffer *buffer, struct bytes text)
{
    memcpy(buffer_extend(buffer, text.len), text.data, text.len);
}

static inline struct bytes buffer_bytes(const struct buffer *buffer)
{
    return (struct bytes){buffer->data ? buffer->data : "", buffer->len};
}

/* For what returns false with its cause appended to `error`. */
static inline bool refuse_with(struct buffer *error, const char *cause)
{
    buffer_append(error, bytes_of(cause));
    return false;
}

void buffer_append_i64(struct buffer *buffer, int64_t value);
/* These two leave a terminator behind the contents. */
__attribute__((format(printf, 2, 3))) void buffer_printf(struct buffer *buffer, const char *format,
                                                         ...);
__attribute__((format(printf, 2, 0))) void buffer_vprintf(struct buffer *buffer, const char *format,
                                                          va_list args);
void buffer_insert(struct buffer *buffer, size_t offset, struct bytes text);
void buffer_erase(struct buffer *buffer, size_t offset, size_t size);

/* Empties the buffer, and keeps its memory only up to BUFFER_KEPT_MAX. */
void buffer_clear(struct buffer *buffer);
void buffer_free(struct buffer *buffer);
