#include "commands/fields.h"

#include <math.h>

static void end_line(struct buffer *text)
{
    buffer_append(text, BYTES("\r\n"));
}

/* Appends `parts` / `one`, where `one` is a power of ten. */
static void append_decimal(struct buffer *text, const char *label, uint64_t parts, uint64_t one)
{
    append_count(text, label, parts / one);
    /* A leading 1 keeps the zeroes, and gives its place to the point. */
    size_t point = text->len;
    append_count(text, "", one + parts % one);
    text->data[point] = '.';
}

static void append_real(struct buffer *text, const char *label, double value)
{
    append_decimal(text, label, (uint64_t)llrint(100 * value), 100);
}

void field_text(struct buffer *text, const char *name, const char *value)
{
    buffer_append(text, bytes_of(name));
    /* A line end in a user's text must not start a field of its own. */
    append_text(text, ":", (struct bytes){value, strcspn(value, "\r\n")});
    end_line(text);
}

void field_count(struct buffer *text, const char *name, uint64_t value)
{
    buffer_append(text, bytes_of(name));
    append_count(text, ":", value);
    end_line(text);
}

void field_signed(struct buffer *text, const char *name, int64_t value)
{
    buffer_append(text, bytes_of(name));
    append_signed(text, ":", value);
    end_line(text);
}

void field_real(struct buffer *text, const char *name, double value)
{
    buffer_append(text, bytes_of(name));
    append_real(text, ":", value);
    end_line(text);
}

void field_ratio(struct buffer *text, const char *name, uint64_t part, uint64_t whole)
{
    field_real(text, name, whole ? (double)part / (double)whole : 0);
}

void field_seconds(struct buffer *text, const char *name, uint64_t us)
{
    buffer_append(text, bytes_of(name));
    append_decimal(text, ":", us, 1000000);
    end_line(text);
}

void field_bytes(struct buffer *text, const char *name, uint64_t bytes)
{
    field_count(text, name, bytes);
    const char *unit = "BKMGT";
    double scaled = (double)bytes;
    for (; scaled >= 1024 && unit[1]; unit++)
        scaled /= 1024;
    buffer_append(text, bytes_of(name));
    if (bytes < 1024)
        append_count(text, "_human:", bytes);
    else
        append_real(text, "_human:", scaled);
    buffer_append(text, (struct bytes){unit, 1});
    end_line(text);
}
