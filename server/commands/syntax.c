#include "commands/syntax.h"

#include "base/memory.h"

#include <ctype.h>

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
    return take(reader, strcspn(reader->at, " []<>|."));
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

static struct argument *read_value(struct reader *reader)
{
    static const struct {
        const char *suffix, *type;
    } types[] = {
        {":int", "integer"}, {":double", "double"}, {":time", "unix-time"}, {":key", "key"}};
    struct bytes word = take_word(reader);
    const char *type = bytes_is(word, "key")       ? "key"
                       : bytes_is(word, "pattern") ? "pattern"
                                                   : "string";
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        size_t len = strlen(types[i].suffix);
        if (word.len > len && bytes_is(bytes_from(word, word.len - len), types[i].suffix)) {
            word.len -= len;
            type = types[i].type;
        }
    }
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

static void show_if(struct buffer *text, bool condition, const char *mark)
{
    if (condition)
        buffer_append(text, bytes_of(mark));
}

static void show(const struct argument *argument, struct buffer *text)
{
    bool needs_brackets =
        argument->parts && (!argument->optional || argument->token.len || argument->multiple);
    show_if(text, argument->optional, "[");
    if (argument->token.len)
        buffer_append(text, argument->token);
    show_if(text, argument->token.len && (argument->word.len || argument->parts), " ");
    if (argument->word.len)
        buffer_append(text, argument->word);
    show_if(text, needs_brackets, "<");
    for (const struct argument *part = argument->parts; part; part = part->next) {
        show(part, text);
        show_if(text, part->next, argument->is_choice ? "|" : " ");
    }
    show_if(text, needs_brackets, ">");
    show_if(text, argument->multiple && !argument->multiple_token, "...");
    show_if(text, argument->optional, "]");
    show_if(text, argument->multiple_token, "...");
}

void syntax_show(const struct syntax *syntax, struct buffer *text)
{
    for (const struct argument *argument = syntax->first; argument; argument = argument->next) {
        buffer_append(text, BYTES(" "));
        show(argument, text);
    }
}
