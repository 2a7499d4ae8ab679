/* The notation in which a row spells its arguments, read when COMMAND DOCS or HELP asks.
 *
 *     key  count:int         a value, which is a string unless it is called key or pattern or has
 *                            one of the types int, double, time and key
 *     NX                     a token: any word that does not start in lower case
 *     EX seconds:int         a token takes the value or the <group> that follows it
 *     [GET]  <field value>   an optional and a required group; a group of one is that argument
 *     [NX|XX]                a choice
 *     member...              one or more; after a group, as in [PREFIX prefix]..., with its token
 *     condition=[NX|XX]      a name, which a group of several needs
 *
 * Names and structure follow Redis's, from which redis-cli makes its hints. */
#pragma once

#include "base/buffer.h"

enum { SYNTAX_ARGUMENTS_MAX = 64 };

struct argument {
    const char *type;  /* as COMMAND DOCS calls it */
    struct bytes name; /* in any letter case */
    struct bytes word; /* a value's, as it is shown; empty for the rest */
    struct bytes token;
    bool is_choice, optional, multiple, multiple_token;
    struct argument *parts, *next;
};

struct syntax {
    struct argument *first; /* NULL if there are no arguments */
    size_t count;
    struct argument space[SYNTAX_ARGUMENTS_MAX];
};

/* `text` may be NULL. If it is malformed this returns false, and `syntax` is of no use. */
bool syntax_parse(struct syntax *syntax, const char *text);
/* Appends a blank and the notation, without its names and types; nothing for an empty or NULL one.
 */
void syntax_show(const char *syntax, struct buffer *text);
