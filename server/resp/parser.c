#include "resp/parser.h"

#include "base/memory.h"
#include "base/number.h"
#include "base/quoting.h"

#include <stdio.h>

enum { KEPT_WORDS = 16 * 1024 };

static void add_word(struct word_list *list, struct bytes word)
{
    if (list->count == list->capacity) {
        list->capacity = list->capacity ? 2 * list->capacity : 256;
        list->words = mem_resize(list->words, list->capacity * sizeof *list->words);
    }
    list->words[list->count++] = word;
}

bool word_list_has_room(const struct word_list *list)
{
    return list->unquoted.len < PARSER_LINE_MAX;
}

void word_list_clear(struct word_list *list)
{
    if (list->capacity > KEPT_WORDS)
        word_list_free(list);
    list->count = list->unquoted.len = 0;
}

void word_list_free(struct word_list *list)
{
    mem_free(list->words);
    buffer_free(&list->unquoted);
    *list = (struct word_list){0};
}

static enum parse_status malformed(struct parsed *parsed, const char *cause)
{
    snprintf(parsed->error, sizeof parsed->error, "%s", cause);
    return PARSE_MALFORMED;
}

static enum parse_status parse_inline(struct bytes input, struct parse_progress *progress,
                                      struct word_list *list, struct parsed *parsed)
{
    size_t reach = min_u64(input.len, PARSER_LINE_MAX + 1);
    const char *newline = memchr(input.data + progress->offset, '\n', reach - progress->offset);
    if (!newline) {
        progress->offset = reach;
        return reach > PARSER_LINE_MAX ? malformed(parsed, "too big inline request")
                                       : PARSE_INCOMPLETE;
    }
    struct bytes line = {input.data, (size_t)(newline - input.data)}, word;
    parsed->size = line.len + 1;
    if (!list->unquoted.data)
        buffer_reserve(&list->unquoted, 2 * PARSER_LINE_MAX);
    enum unquote_status status;
    while ((status = unquote_word(&line, &list->unquoted, &word)) == UNQUOTE_WORD)
        add_word(list, word);
    return status == UNQUOTE_END ? PARSE_DONE : malformed(parsed, "unbalanced quotes in request");
}

struct header_errors {
    const char *invalid, *endless;
};

static enum parse_status parse_odd_header(struct bytes input, size_t *offset, int64_t *value,
                                          const struct header_errors *errors, struct parsed *parsed)
{
    struct bytes rest = bytes_from(input, *offset + 1);
    const char *end = memchr(rest.data, '\r', min_u64(rest.len, PARSER_LINE_MAX));
    if (!end)
        return rest.len >= PARSER_LINE_MAX ? malformed(parsed, errors->endless) : PARSE_INCOMPLETE;
    struct bytes digits = {rest.data, (size_t)(end - rest.data)};
    if (digits.len + 1 == rest.len)
        return PARSE_INCOMPLETE;
    if (end[1] != '\n' || !bytes_to_i64(digits, value))
        return malformed(parsed, errors->invalid);
    *offset += digits.len + 3;
    return PARSE_DONE;
}

/* Reads the marker, number and line end at `*offset`, and steps over them. */
static inline enum parse_status parse_header(struct bytes input, size_t *offset, int64_t *value,
                                             const struct header_errors *errors,
                                             struct parsed *parsed)
{
    /* Nearly every number has one or two digits. */
    const char *at = input.data + *offset + 1;
    if (input.len - *offset >= 5 && at[0] >= '1' && at[0] <= '9') {
        if (memcmp(at + 1, "\r\n", 2) == 0) {
            *value = at[0] - '0';
            *offset += 4;
            return PARSE_DONE;
        }
        if (at[1] >= '0' && at[1] <= '9' && memcmp(at + 2, "\r\n", 2) == 0) {
            *value = (at[0] - '0') * 10 + at[1] - '0';
            *offset += 5;
            return PARSE_DONE;
        }
    }
    return parse_odd_header(input, offset, value, errors, parsed);
}

static inline enum parse_status parse_bulk(struct bytes input, size_t *offset, size_t max_len,
                                           struct bytes *word, struct parsed *parsed)
{
    static const struct header_errors errors = {"invalid bulk length", "too big bulk count string"};
    size_t at = *offset;
    if (at == input.len)
        return PARSE_INCOMPLETE;
    if (input.data[at] != '$') {
        snprintf(parsed->error, sizeof parsed->error, "expected '$', got '%c'",
                 input.data[at] ? input.data[at] : ' ');
        return PARSE_MALFORMED;
    }
    int64_t len;
    enum parse_status status = parse_header(input, &at, &len, &errors, parsed);
    if (status != PARSE_DONE)
        return status;
    if ((uint64_t)len > max_len)
        return malformed(parsed, errors.invalid);
    *word = (struct bytes){input.data + at, (size_t)len};
    if (input.len - at < word->len + 2)
        return PARSE_INCOMPLETE;
    /* A wrong length would otherwise store a cut value and run its remains as a command. */
    if (memcmp(word->data + word->len, "\r\n", 2) != 0)
        return malformed(parsed, "expected CRLF after bulk string");
    *offset = at + word->len + 2;
    return PARSE_DONE;
}

/* Goes on from `progress`. With no `list` it only checks. */
static inline enum parse_status parse_bulks(struct bytes input, size_t max_word_len,
                                            struct parse_progress *progress, struct word_list *list,
                                            struct parsed *parsed)
{
    enum parse_status status = PARSE_DONE;
    size_t offset = progress->offset, left = progress->words_left;
    for (struct bytes word; left; left--) {
        status = parse_bulk(input, &offset, max_word_len, &word, parsed);
        if (status != PARSE_DONE)
            break;
        if (list)
            add_word(list, word);
    }
    *progress = (struct parse_progress){offset, left};
    parsed->size = offset;
    return status;
}

static enum parse_status parse_array(struct bytes input, size_t max_word_len,
                                     struct parse_progress *progress, struct word_list *list,
                                     struct parsed *parsed)
{
    static const struct header_errors errors = {"invalid multibulk length",
                                                "too big mbulk count string"};
    enum parse_status status;
    if (progress->offset) {
        status = parse_bulks(input, max_word_len, progress, NULL, parsed);
        if (status != PARSE_DONE)
            return status;
    }
    int64_t count;
    size_t offset = 0;
    status = parse_header(input, &offset, &count, &errors, parsed);
    if (status != PARSE_DONE)
        return status;
    if (count > INT32_MAX)
        return malformed(parsed, errors.invalid);
    *progress = (struct parse_progress){offset, count < 0 ? 0 : (size_t)count};
    return parse_bulks(input, max_word_len, progress, list, parsed);
}

void parse_request(struct bytes input, size_t max_word_len, struct parse_progress *progress,
                   struct word_list *list, struct parsed *parsed)
{
    size_t count = list->count;
    if (!input.len)
        parsed->status = PARSE_INCOMPLETE;
    else if (input.data[0] == '*')
        parsed->status = parse_array(input, max_word_len, progress, list, parsed);
    else
        parsed->status = parse_inline(input, progress, list, parsed);

    if (parsed->status != PARSE_DONE)
        list->count = count;
    if (parsed->status != PARSE_INCOMPLETE)
        *progress = (struct parse_progress){0};
}

void parse_saved(struct bytes saved, request_visitor *visit, void *context)
{
    struct word_list list = {0};
    while (saved.len) {
        struct parsed parsed;
        list.count = 0;
        parse_request(saved, INT64_MAX, &(struct parse_progress){0}, &list, &parsed);
        saved = bytes_from(saved, parsed.size);
        visit(list.words, list.count, context);
    }
    word_list_free(&list);
}
