#include "base/quoting.h"

#include <ctype.h>
#include <stdlib.h>

static const char letters[] = "nrtba\\\"", meanings[] = "\n\r\t\b\a\\\"";

static bool starts_blank(struct bytes text)
{
    return text.len && isspace((unsigned char)text.data[0]);
}

static char take(struct bytes *text, size_t count)
{
    *text = bytes_from(*text, count);
    return text->data[-1];
}

/* `text` starts with a backslash and has more behind it. */
static char take_escape(struct bytes *text)
{
    const char *at = text->data;
    if (at[1] == 'x' && text->len >= 4 && isxdigit((unsigned char)at[2]) &&
        isxdigit((unsigned char)at[3])) {
        take(text, 4);
        return (char)strtol((char[]){at[2], at[3], '\0'}, NULL, 16);
    }
    char letter = take(text, 2);
    const char *known = memchr(letters, letter, sizeof letters - 1);
    return (char)(known ? meanings[known - letters] : letter);
}

/* Reads up to the closing quote, which must end the word. */
static bool take_quoted(struct bytes *text, char quote, char **out)
{
    while (text->len && text->data[0] != quote) {
        bool escaped =
            text->data[0] == '\\' && text->len > 1 && (quote == '"' || text->data[1] == quote);
        *(*out)++ = (char)(escaped ? take_escape(text) : take(text, 1));
    }
    if (!text->len)
        return false;
    take(text, 1);
    return !text->len || starts_blank(*text);
}

enum unquote_status unquote_word(struct bytes *line, struct buffer *space, struct bytes *word)
{
    while (starts_blank(*line))
        take(line, 1);
    if (!line->len)
        return UNQUOTE_END;
    char *start = buffer_reserve(space, line->len), *out = start;
    while (line->len && !starts_blank(*line)) {
        char c = take(line, 1);
        if (c != '"' && c != '\'')
            *out++ = c;
        else if (!take_quoted(line, c, &out))
            return UNQUOTE_UNBALANCED;
    }
    *word = (struct bytes){start, (size_t)(out - start)};
    space->len += word->len;
    return UNQUOTE_WORD;
}

void quote_word(struct buffer *text, struct bytes word)
{
    buffer_append(text, BYTES("\""));
    for (const char *c = word.data; c < word.data + word.len; c++) {
        const char *special = memchr(meanings, *c, sizeof meanings - 1);
        if (special)
            buffer_printf(text, "\\%c", letters[special - meanings]);
        else if (isprint((unsigned char)*c))
            buffer_append(text, (struct bytes){c, 1});
        else
            buffer_printf(text, "\\x%02x", (unsigned char)*c);
    }
    buffer_append(text, BYTES("\""));
}
