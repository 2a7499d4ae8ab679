/* Writes replies in RESP2 or RESP3. Callers name the RESP3 type, and RESP2 gets its nearest. */
#pragma once

#include "base/buffer.h"

struct writer {
    struct buffer buffer;
    bool resp3;
    bool has_overflowed; /* something is missing, so what it holds is no valid reply */
    size_t ceiling;      /* if not 0, the buffer grows no further but for a few bytes a reply */
};

void write_status(struct writer *writer, const char *text);
/* In these two, line ends become spaces, so that a user's words cannot forge a reply. */
void write_users_line(struct writer *writer, char marker, struct bytes text);
__attribute__((format(printf, 2, 0))) void write_error(struct writer *writer, const char *format,
                                                       va_list args);
void write_integer(struct writer *writer, int64_t value);
void write_bulk(struct writer *writer, struct bytes text);
void write_text(struct writer *writer, const char *text);
void write_double(struct writer *writer, struct bytes digits);
/* Text meant for people, such as INFO's. */
void write_verbatim(struct writer *writer, struct bytes text);
/* What another writer has written. */
void write_encoded(struct writer *writer, const struct writer *other);
void write_null(struct writer *writer);
void write_null_array(struct writer *writer);
/* An array of bulk strings, which is also the form of a request. */
void write_words(struct writer *writer, const struct bytes *words, size_t count);

/* Headers, to be followed by `count` replies; by twice that for a map. */
void write_array(struct writer *writer, size_t count);
void write_set(struct writer *writer, size_t count);
void write_map(struct writer *writer, size_t count);
void write_push(struct writer *writer, size_t count);

/* For an array whose length is known only at its end. Count each element as you write it. */
struct open_array {
    struct writer *writer;
    size_t start, count;
};

struct open_array write_array_start(struct writer *writer);
void write_array_end(const struct open_array *array);
/* Ends it as a RESP3 map, in which each name and value count as one. In RESP2 it stays an array. */
void write_pairs_end(const struct open_array *array);
