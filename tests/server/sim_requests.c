#include "sim_requests.h"

#include "base/memory.h"
#include "commands/families.h"
#include "commands/syntax.h"

#include <ctype.h>

const char requests_prelude[] =
    "SET string abc PX 500\nSET number 7\nRPUSH list a b c 1\nHSET hash a 1 b x c 3\n"
    "HPEXPIRE hash 20 FIELDS 1 a\nSADD set a b 1\nSPEXPIRE set 30 MEMBERS 1 b\n"
    "ZADD zset 1 a 2 b 2 c\nZPEXPIRE zset 40 MEMBERS 1 c\nXADD stream 1-1 a 1\n"
    "XADD stream 2-1 b 2\nXGROUP CREATE stream a 0\nXREADGROUP GROUP a a COUNT 1 STREAMS stream >";

static const char *const keys[] = {"string", "number", "list",   "hash",
                                   "set",    "zset",   "stream", "none"};
static const char *const integers[] = {"0",
                                       "1",
                                       "1",
                                       "1",
                                       "2",
                                       "3",
                                       "-1",
                                       "-2",
                                       "25",
                                       "1000",
                                       "1030",
                                       "9000",
                                       "-9000",
                                       "4294967296",
                                       "9223372036854775807",
                                       "-9223372036854775808"};
static const char *const doubles[] = {"0", "1", "2.5", "-1", "0.01", "inf", "-inf", "1e308"};
static const char *const texts[] = {"a", "a", "a",  "b",  "b",   "c",   "1",   "0", "-1", "''", "*",
                                    "-", "+", "(1", "[a", "1-1", "2-1", "5-*", "$", ">",  "inf"};
static const char *const scripts[] = {
    "'return redis.call(unpack(ARGV))'",
    "'return {KEYS, cjson.encode(ARGV), 1.5}'",
    "'return cmsgpack.unpack(ARGV[1])'",
    "'return {string.find(ARGV[1], ARGV[2])}'",
    "'return struct.pack(ARGV[1], 1)'",
    "'for i = 1, 200 do redis.call(\"HSETEX\", \"hash\", \"PX\", i, \"FIELDS\", 1, i, i) end'",
    "'for i = 1, 200 do redis.call(\"ZADD\", \"zset\", i % 7, i) end'",
    "'for i = 1, 200 do redis.call(\"SADD\", \"set\", i) end'",
    "'for i = 1, 200 do redis.call(\"XADD\", \"stream\", \"*\", i, i) end'",
    "'for i = 1, 200 do redis.call(\"RPUSH\", \"list\", string.rep(\"x\", i)) end'"};

static const char *value_for(struct chance *chance, const struct argument *argument)
{
    const char *type = argument->type;
    if (bytes_is(argument->name, "script"))
        return PICK(chance, scripts);
    if (strcmp(type, "key") == 0)
        return PICK(chance, keys);
    if (strcmp(type, "double") == 0)
        return PICK(chance, doubles);
    if (strcmp(type, "integer") != 0 && strcmp(type, "unix-time") != 0)
        return PICK(chance, texts);
    /* It must agree with the number of words that follow. */
    return bytes_start_with(argument->name, BYTES("num")) ? "1" : PICK(chance, integers);
}

static void put_word(struct buffer *line, struct bytes word)
{
    if (word.len)
        buffer_printf(line, " %.*s", (int)word.len, word.data);
}

static void put_argument(struct chance *chance, const struct argument *argument,
                         struct buffer *line)
{
    if (argument->optional && chance_below(chance, 2))
        return;
    put_word(line, argument->token);
    do {
        if (argument->word.len)
            put_word(line, bytes_of(value_for(chance, argument)));
        size_t count = 0;
        for (const struct argument *part = argument->parts; part; part = part->next)
            count++;
        size_t chosen = count ? chance_below(chance, count) : 0;
        for (const struct argument *part = argument->parts; part; part = part->next)
            if (!argument->is_choice || !chosen--)
                put_argument(chance, part, line);
    } while (argument->multiple && !chance_below(chance, 4));
}

void request_invent_for(struct chance *chance, const struct command *row, struct buffer *line)
{
    for (const char *c = row->name; *c; c++)
        buffer_printf(line, "%c", *c == '|' ? ' ' : toupper(*c));
    struct syntax syntax;
    syntax_parse(&syntax, row->syntax);
    for (const struct argument *argument = syntax.first; argument; argument = argument->next)
        put_argument(chance, argument, line);
}

const struct command *const *requests_rows(size_t *count)
{
    static const struct command *rows[COMMAND_SLOTS];
    static size_t found;
    for (const struct family *const *family = found ? NULL : command_families; family && *family;
         family++) {
        for (const struct command *row = (*family)->rows; row->name; row++) {
            if (row->run)
                rows[found++] = row;
            for (size_t i = 0; i < command_count_rows(row->subcommands); i++)
                rows[found++] = &row->subcommands[i];
        }
    }
    *count = found;
    return rows;
}

void request_invent(struct chance *chance, struct buffer *line)
{
    size_t count;
    const struct command *const *rows = requests_rows(&count);
    request_invent_for(chance, rows[chance_below(chance, count)], line);
}

void requests_visit_words(void (*visit)(struct bytes word))
{
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        visit(bytes_of(keys[i]));
    for (size_t i = 0; i < COUNT_OF(integers); i++)
        visit(bytes_of(integers[i]));
}
