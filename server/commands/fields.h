/* The named values that INFO and CLIENT LIST are made of. Monitors ask for hundreds at a time, and
 * printf would be most of the cost. */
#pragma once

#include "base/buffer.h"
#include "base/number.h"

/* These three append a label as it is, and then the value. */
static inline void append_text(struct buffer *text, const char *label, struct bytes value)
{
    buffer_append(text, bytes_of(label));
    buffer_append(text, value);
}

static inline void append_count(struct buffer *text, const char *label, uint64_t value)
{
    buffer_append(text, bytes_of(label));
    text->len += format_u64(buffer_reserve(text, I64_TEXT_MAX), value).len;
}

static inline void append_signed(struct buffer *text, const char *label, int64_t value)
{
    buffer_append(text, bytes_of(label));
    buffer_append_i64(text, value);
}

/* These append a line of INFO. */
void field_text(struct buffer *text, const char *name, const char *value);
void field_count(struct buffer *text, const char *name, uint64_t value);
void field_signed(struct buffer *text, const char *name, int64_t value);
/* With two decimals. */
void field_real(struct buffer *text, const char *name, double value);
/* 0 if `whole` is. */
void field_ratio(struct buffer *text, const char *name, uint64_t part, uint64_t whole);
void field_seconds(struct buffer *text, const char *name, uint64_t us);
/* And a second line, in a unit that suits the size. */
void field_bytes(struct buffer *text, const char *name, uint64_t bytes);
