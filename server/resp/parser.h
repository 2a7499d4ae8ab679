/* Slices requests out of a client's input, in place. */
#pragma once

#include "base/buffer.h"

enum { PARSER_LINE_MAX = 64 * 1024 };

/* Holds the words of many requests at once. All zeroes is an empty list. */
struct word_list {
    struct bytes *words;
    size_t count, capacity;
    size_t most;            /* if not 0, a request that announces more words is malformed */
    struct buffer unquoted; /* words of inline requests, which cannot stay in place */
};

/* How much of an incomplete request has been checked, so that no byte is checked twice however
 * the request arrives. All zeroes at the start of a request. */
struct parse_progress {
    size_t offset, words_left;
    size_t arrived;   /* how much of it there was */
    size_t announced; /* the least that there will be */
};

enum parse_status { PARSE_DONE, PARSE_INCOMPLETE, PARSE_MALFORMED };

struct parsed {
    enum parse_status status;
    size_t size;    /* PARSE_DONE: the bytes that the request took; it may have no words */
    char error[40]; /* PARSE_MALFORMED: the cause */
};

/* Appends the words of the request at the start of `input`, if it is whole. */
void parse_request(struct bytes input, size_t max_word_len, struct parse_progress *progress,
                   struct word_list *list, struct parsed *parsed);

/* Visits each of the requests that write_words put in `saved`. The last visit may free that. */
typedef void request_visitor(const struct bytes *words, size_t count, void *context);
void parse_saved(struct bytes saved, request_visitor *visit, void *context);

/* False when another request might move the words that are there. */
bool word_list_has_room(const struct word_list *list);
void word_list_clear(struct word_list *list);
void word_list_free(struct word_list *list);
