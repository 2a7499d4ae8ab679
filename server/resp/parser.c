#include "resp/parser.h"

#include "base/hints.h"
#include "base/memory.h"
#include "base/number.h"
#include "base/quoting.h"

#include <assert.h>
#include <stdio.h>

enum { KEPT_WORDS = 16 * 1024 };

static RARE void grow_words(struct word_list *list)
{
    list->capacity = list->capacity ? 2 * list->capacity : 256;
    list->words = mem_resize(list->words, list->capacity * sizeof *list->words);
}

static void add_word(struct word_list *list, struct bytes word)
{
    if (list->count == list->capacity)
        grow_words(list);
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

/* Reads the marker, number and line end at `*offset`, and steps over them. */
static enum parse_status parse_header(struct bytes input, size_t *offset, int64_t *value,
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

static enum parse_status parse_bulk(struct bytes input, size_t *offset, size_t max_len,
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
static enum parse_status parse_bulks(struct bytes input, size_t max_word_len,
                                     struct parse_progress *progress, struct word_list *list,
                                     struct parsed *parsed)
{
    enum parse_status status = PARSE_DONE;
    size_t offset = progress->offset, left = progress->words_left;
    struct bytes word = {input.data, 0};
    for (; left; left--) {
        status = parse_bulk(input, &offset, max_word_len, &word, parsed);
        if (status != PARSE_DONE)
            break;
        if (list)
            add_word(list, word);
    }
    *progress = (struct parse_progress){offset, left,
                                        .announced = (size_t)(word.data - input.data) + word.len};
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
    if (count > (list->most ? (int64_t)list->most : INT32_MAX))
        return malformed(parsed, errors.invalid);
    *progress = (struct parse_progress){offset, count < 0 ? 0 : (size_t)count};
    return parse_bulks(input, max_word_len, progress, list, parsed);
}

static NOINLINE void parse_any(struct bytes input, size_t max_word_len,
                               struct parse_progress *progress, struct word_list *list,
                               struct parsed *parsed)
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
    else if (progress->offset)
        progress->arrived = input.len;
}

/* ---- A short cut for the usual request: whole, well formed, and with no long word. ---- */

enum { SHORT_HEADER_MAX = sizeof "$999\r\n" - 1 };

static bool is_line_end(const char *at)
{
    return memcmp(at, "\r\n", 2) == 0;
}

/* Reads a number from 1 to 999 and returns what follows its line, or else NULL. */
static const char *take_short_header(const char *at, const char *end, char marker, size_t *value)
{
    if (end - at < SHORT_HEADER_MAX || at[0] != marker)
        return NULL;
    *value = (size_t)(unsigned char)at[1] - '0';
    if (*value - 1 > 8)
        return NULL;
    for (size_t i = 2; i <= SHORT_HEADER_MAX - 2; i++) {
        if (is_line_end(at + i))
            return at + i + 2;
        size_t digit = (size_t)(unsigned char)at[i] - '0';
        if (digit > 9)
            break;
        *value = *value * 10 + digit;
    }
    return NULL;
}

/* Returns the request's size, or 0 having changed nothing. */
static size_t parse_usual(struct bytes input, struct word_list *list)
{
    size_t count, len;
    const char *end = input.data + input.len, *at = take_short_header(input.data, end, '*', &count);
    if (!at || count > list->capacity - list->count)
        return 0;
    for (struct bytes *word = list->words + list->count, *last = word + count; word < last;
         word++) {
        at = take_short_header(at, end, '$', &len);
        if (!at || (size_t)(end - at) < len + 2 || !is_line_end(at + len))
            return 0;
        *word = (struct bytes){at, len};
        at += len + 2;
    }
    list->count += count;
    return (size_t)(at - input.data);
}

void parse_request(struct bytes input, size_t max_word_len, struct parse_progress *progress,
                   struct word_list *list, struct parsed *parsed)
{
    parsed->status = PARSE_DONE;
    parsed->size = progress->offset ? 0 : parse_usual(input, list);
    if (!parsed->size)
        parse_any(input, max_word_len, progress, list, parsed);
}

void parse_saved(struct bytes saved, request_visitor *visit, void *context)
{
    struct word_list list = {0};
    while (saved.len) {
        struct parsed parsed;
        list.count = 0;
        parse_request(saved, INT64_MAX, &(struct parse_progress){0}, &list, &parsed);
        assert(parsed.status == PARSE_DONE);
        saved = bytes_from(saved, parsed.size);
        visit(list.words, list.count, context);
    }
    word_list_free(&list);
}
