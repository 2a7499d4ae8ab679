#include "base/buffer.h"

#include "base/memory.h"
#include "base/number.h"

#include <stdio.h>

void buffer_set_capacity(struct buffer *buffer, size_t capacity)
{
    buffer->capacity = mem_size_class(capacity);
    buffer->data = mem_resize(buffer->data, buffer->capacity);
}

NOINLINE void buffer_grow(struct buffer *buffer, size_t extra)
{
    size_t needed = buffer->len + extra + 1, doubled = 2 * buffer->capacity;
    buffer_set_capacity(buffer, max_u64(needed, doubled));
}

void buffer_append_i64(struct buffer *buffer, int64_t value)
{
    buffer->len += format_i64(buffer_reserve(buffer, I64_TEXT_MAX), value).len;
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    buffer_vprintf(buffer, format, args);
    va_end(args);
}

void buffer_vprintf(struct buffer *buffer, const char *format, va_list args)
{
    va_list again;
    va_copy(again, args);
    char *end = buffer_reserve(buffer, 0);
    size_t room = buffer->capacity - buffer->len, len = (size_t)vsnprintf(end, room, format, args);
    if (len >= room)
        vsnprintf(buffer_reserve(buffer, len + 1), len + 1, format, again);
    va_end(again);
    buffer->len += len;
}

void buffer_insert(struct buffer *buffer, size_t offset, struct bytes text)
{
    size_t tail = buffer->len - offset;
    buffer_extend(buffer, text.len);
    memmove(buffer->data + offset + text.len, buffer->data + offset, tail);
    memcpy(buffer->data + offset, text.data, text.len);
}

void buffer_erase(struct buffer *buffer, size_t offset, size_t size)
{
    buffer->len -= size;
    memmove(buffer->data + offset, buffer->data + offset + size, buffer->len - offset);
}

void buffer_clear(struct buffer *buffer)
{
    if (buffer->capacity > BUFFER_KEPT_MAX)
        buffer_free(buffer);
    buffer->len = 0;
}

void buffer_free(struct buffer *buffer)
{
    mem_free(buffer->data);
    *buffer = (struct buffer){0};
}
