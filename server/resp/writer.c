#include "resp/writer.h"

#include "base/hints.h"
#include "base/number.h"

enum { LINE_END = 2, HEADER_MAX = 1 + I64_TEXT_MAX + LINE_END };

/* What is short always fits at first, however low the ceiling. */
enum { CEILING_SLACK = 64 * 1024 };
/* Past the ceiling an error keeps enough for its code to be counted. */
enum { CUT_ERROR_SIZE = 32 };

static NOINLINE bool grow(struct writer *writer, size_t extra)
{
    struct buffer *buffer = &writer->buffer;
    size_t needed = buffer->len + extra + 1;
    size_t most = writer->ceiling ? writer->ceiling + CEILING_SLACK : SIZE_MAX;
    if (needed > most) {
        writer->has_overflowed = true;
        return false;
    }
    buffer_set_capacity(buffer, min_u64(max_u64(needed, 2 * buffer->capacity), most));
    return true;
}

static inline bool make_room(struct writer *writer, size_t extra)
{
    return LIKELY(writer->buffer.capacity - writer->buffer.len > extra) || grow(writer, extra);
}

static char *end_of(const struct writer *writer)
{
    return writer->buffer.data + writer->buffer.len;
}

static char *put_line_end(char *at)
{
    return mempcpy(at, "\r\n", LINE_END);
}

static inline char *put_header(char *at, char marker, int64_t value)
{
    *at++ = marker;
    if (value < 0 || value >= 100)
        return put_line_end(at + format_i64(at, value).len);
    if (value >= 10)
        *at++ = (char)('0' + value / 10);
    *at++ = (char)('0' + value % 10);
    return put_line_end(at);
}

static void finish_at(struct writer *writer, const char *end)
{
    writer->buffer.len = (size_t)(end - writer->buffer.data);
}

static void write_header(struct writer *writer, char marker, int64_t value)
{
    if (make_room(writer, HEADER_MAX))
        finish_at(writer, put_header(end_of(writer), marker, value));
}

static void write_line(struct writer *writer, char marker, struct bytes text)
{
    if (!make_room(writer, 1 + text.len + LINE_END))
        return;
    char *at = end_of(writer);
    *at = marker;
    finish_at(writer, put_line_end(mempcpy(at + 1, text.data, text.len)));
}

void write_status(struct writer *writer, const char *text)
{
    write_line(writer, '+', bytes_of(text));
}

static void blank_line_ends(char *at, const char *end)
{
    for (; at < end; at++)
        if (*at == '\r' || *at == '\n')
            *at = ' ';
}

void write_users_line(struct writer *writer, char marker, struct bytes text)
{
    size_t start = writer->buffer.len;
    write_line(writer, marker, text);
    if (writer->buffer.len > start)
        blank_line_ends(writer->buffer.data + start, end_of(writer) - LINE_END);
}

void write_error(struct writer *writer, const char *format, va_list args)
{
    struct buffer *buffer = &writer->buffer;
    size_t start = buffer->len;
    buffer_append(buffer, BYTES("-"));
    buffer_vprintf(buffer, format, args);
    if (writer->ceiling && buffer->len > writer->ceiling + CEILING_SLACK) {
        writer->has_overflowed = true;
        buffer->len = min_u64(buffer->len, start + CUT_ERROR_SIZE);
    }
    blank_line_ends(buffer->data + start, end_of(writer));
    put_line_end(buffer_extend(buffer, LINE_END));
}

void write_integer(struct writer *writer, int64_t value)
{
    write_header(writer, ':', value);
}

void write_bulk(struct writer *writer, struct bytes text)
{
    if (!make_room(writer, HEADER_MAX + text.len + LINE_END))
        return;
    char *at = put_header(end_of(writer), '$', (int64_t)text.len);
    finish_at(writer, put_line_end(bytes_put(at, text)));
}

void write_text(struct writer *writer, const char *text)
{
    write_bulk(writer, bytes_of(text));
}

void write_double(struct writer *writer, struct bytes digits)
{
    if (writer->resp3)
        write_line(writer, ',', digits);
    else
        write_bulk(writer, digits);
}

void write_verbatim(struct writer *writer, struct bytes text)
{
    struct bytes format = writer->resp3 ? BYTES("txt:") : BYTES("");
    if (!make_room(writer, HEADER_MAX + format.len + text.len + LINE_END))
        return;
    write_header(writer, writer->resp3 ? '=' : '$', (int64_t)(format.len + text.len));
    buffer_append(&writer->buffer, format);
    buffer_append(&writer->buffer, text);
    put_line_end(buffer_extend(&writer->buffer, LINE_END));
}

void write_encoded(struct writer *writer, const struct writer *other)
{
    if (make_room(writer, other->buffer.len))
        buffer_append(&writer->buffer, buffer_bytes(&other->buffer));
}

void write_null(struct writer *writer)
{
    buffer_append(&writer->buffer, writer->resp3 ? BYTES("_\r\n") : BYTES("$-1\r\n"));
}

void write_null_array(struct writer *writer)
{
    buffer_append(&writer->buffer, writer->resp3 ? BYTES("_\r\n") : BYTES("*-1\r\n"));
}

void write_words(struct writer *writer, const struct bytes *words, size_t count)
{
    write_array(writer, count);
    for (size_t i = 0; i < count; i++)
        write_bulk(writer, words[i]);
}

void write_array(struct writer *writer, size_t count)
{
    write_header(writer, '*', (int64_t)count);
}

void write_set(struct writer *writer, size_t count)
{
    write_header(writer, writer->resp3 ? '~' : '*', (int64_t)count);
}

void write_map(struct writer *writer, size_t count)
{
    write_header(writer, writer->resp3 ? '%' : '*', (int64_t)(writer->resp3 ? count : 2 * count));
}

void write_push(struct writer *writer, size_t count)
{
    write_header(writer, writer->resp3 ? '>' : '*', (int64_t)count);
}

struct open_array write_array_start(struct writer *writer)
{
    return (struct open_array){writer, writer->buffer.len, 0};
}

static void insert_header(const struct open_array *array, char marker)
{
    char header[HEADER_MAX];
    size_t len = (size_t)(put_header(header, marker, (int64_t)array->count) - header);
    buffer_insert(&array->writer->buffer, array->start, (struct bytes){header, len});
}

void write_array_end(const struct open_array *array)
{
    insert_header(array, '*');
}

void write_pairs_end(const struct open_array *array)
{
    insert_header(array, array->writer->resp3 ? '%' : '*');
}
