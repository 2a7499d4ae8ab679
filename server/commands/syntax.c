#include "commands/syntax.h"

#include "base/memory.h"

#include <ctype.h>

#define ENDS_A_WORD " []<>|."

struct reader {
    const char *at;
    struct syntax *syntax;
    bool is_malformed;
};

/* A fault skips the rest of the text, so that the reading ends. */
static void expect(struct reader *reader, bool condition)
{
    reader->is_malformed |= !condition;
    if (!condition)
        reader->at = "";
}

static bool skip(struct reader *reader, const char *text)
{
    bool found = strncmp(reader->at, text, strlen(text)) == 0;
    reader->at += found ? strlen(text) : 0;
    return found;
}

static struct bytes take(struct reader *reader, size_t len)
{
    struct bytes taken = {reader->at, len};
    reader->at += len;
    expect(reader, len);
    return taken;
}

static struct bytes take_word(struct reader *reader)
{
    return take(reader, strcspn(reader->at, ENDS_A_WORD));
}

/* 0 if the text does not start with a name and its equals sign. */
static size_t name_length(const char *text)
{
    size_t len = strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789-_");
    return text[len] == '=' ? len : 0;
}

static struct argument *add(struct reader *reader, struct argument argument)
{
    struct syntax *syntax = reader->syntax;
    expect(reader, syntax->count < SYNTAX_ARGUMENTS_MAX);
    syntax->count -= syntax->count == SYNTAX_ARGUMENTS_MAX;
    syntax->space[syntax->count] = argument;
    return &syntax->space[syntax->count++];
}

static const struct value_type {
    const char *suffix, *name;
} value_types[] = {
    {":int", "integer"}, {":double", "double"}, {":time", "unix-time"}, {":key", "key"}};

/* NULL if the rest of this word is not a type. */
static const struct value_type *type_at(const char *text)
{
    struct bytes rest = {text, strcspn(text, ENDS_A_WORD)};
    for (size_t i = 0; i < COUNT_OF(value_types); i++)
        if (bytes_is(rest, value_types[i].suffix))
            return &value_types[i];
    return NULL;
}

static struct argument *read_value(struct reader *reader)
{
    struct bytes word = take_word(reader);
    const char *colon = memrchr(word.data, ':', word.len);
    const struct value_type *given = colon ? type_at(colon) : NULL;
    const char *type = given                       ? given->name
                       : bytes_is(word, "key")     ? "key"
                       : bytes_is(word, "pattern") ? "pattern"
                                                   : "string";
    word.len -= given ? strlen(given->suffix) : 0;
    return add(reader, (struct argument){type, word, word});
}

static struct argument *read_argument(struct reader *reader);

static struct argument *read_several(struct reader *reader, const char *separator,
                                     struct argument *first)
{
    for (struct argument *last = first; skip(reader, separator); last = last->next)
        last->next = read_argument(reader);
    return first;
}

/* The opening bracket has been read. */
static struct argument *read_group(struct reader *reader, const char *closing)
{
    struct argument *first = read_argument(reader);
    bool is_choice = *reader->at == '|';
    read_several(reader, is_choice ? "|" : " ", first);
    expect(reader, skip(reader, closing));
    struct argument *group = first;
    if (first->next)
        group = add(reader, (struct argument){is_choice ? "oneof" : "block", .is_choice = is_choice,
                                              .parts = first});
    group->optional |= *closing == ']';
    if (skip(reader, "...")) {
        group->multiple = true;
        group->multiple_token = group->token.len;
    }
    return group;
}

static struct argument *read_token(struct reader *reader)
{
    struct bytes token = take_word(reader);
    const char *next = reader->at + (*reader->at == ' ');
    bool takes_next = *reader->at == ' ' &&
                      (*next == '<' || (islower((unsigned char)*next) && !name_length(next)));
    struct argument *argument = takes_next && skip(reader, " ")
                                    ? read_argument(reader)
                                    : add(reader, (struct argument){"pure-token", token});
    argument->token = token;
    return argument;
}

static struct argument *read_argument(struct reader *reader)
{
    struct bytes name = {reader->at, name_length(reader->at)};
    reader->at += name.len ? name.len + 1 : 0;
    struct argument *argument = skip(reader, "[")                     ? read_group(reader, "]")
                                : skip(reader, "<")                   ? read_group(reader, ">")
                                : islower((unsigned char)*reader->at) ? read_value(reader)
                                                                      : read_token(reader);
    argument->multiple |= skip(reader, "...");
    if (name.len)
        argument->name = name;
    return argument;
}

bool syntax_parse(struct syntax *syntax, const char *text)
{
    struct reader reader = {text ? text : "", syntax};
    syntax->count = 0;
    syntax->first = *reader.at ? read_several(&reader, " ", read_argument(&reader)) : NULL;
    expect(&reader, !*reader.at);
    for (size_t i = 0; i < syntax->count; i++)
        expect(&reader, syntax->space[i].name.len);
    return !reader.is_malformed;
}

void syntax_show(const char *syntax, struct buffer *text)
{
    if (!syntax || !*syntax)
        return;
    char *out = buffer_reserve(text, strlen(syntax) + 1);
    *out++ = ' ';
    char *word = out;
    for (const char *at = syntax; *at; at++) {
        const struct value_type *type = *at == ':' ? type_at(at) : NULL;
        if (type) {
            at += strlen(type->suffix) - 1;
        } else if (*at == '=') {
            out = word;
        } else {
            *out++ = *at;
            if (*at == ' ' || *at == '[' || *at == '<' || *at == '|')
                word = out;
        }
    }
    text->len = (size_t)(out - text->data);
}
