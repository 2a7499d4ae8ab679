/* Lists as queues: popping and moving, at once or after a wait. */
#include "base/number.h"
#include "commands/families.h"
#include "commands/sequence_arguments.h"
#include "store/list.h"

/* Writes each element as a reply of its own. */
static enum status pop_into_reply(struct call *call, struct key *key, enum end end, size_t count)
{
    struct deque_cursor cursor = list_end(key, end);
    for (size_t i = 0; i < count; i++)
        write_bulk(call->out, deque_step(&cursor, other_end(end)));
    call_label(call, end == FRONT ? "lpop" : "rpop");
    if (count)
        list_trim(key, end == FRONT ? count : 0, end == BACK ? count : 0);
    return REPLIED;
}

static enum status pop_into_array(struct call *call, struct key *key, enum end end, size_t most)
{
    size_t count = min_u64(most, list_length(key));
    write_array(call->out, count);
    return pop_into_reply(call, key, end, count);
}

static enum status pop(struct call *call)
{
    enum end end = (enum end)call->command->variant;
    bool has_count = call->argc == 3;
    size_t count = 1;
    if (call->argc > 3)
        return ERR_ARITY;
    if (has_count)
        TRY(parse_pop_count(call, call->argv[2], &count));
    if (!key_admits(call->key, TYPE_LIST))
        return ERR_WRONG_TYPE;
    if (!call->key->entry)
        return has_count ? reply_null_array(call) : reply_null(call);
    return (has_count ? pop_into_array : pop_into_reply)(call, call->key, end, count);
}

static bool may_wait(const struct call *call)
{
    return call->may_block && call->command->flags & CMD_BLOCKING;
}

/* Pops from the first of the keys that exists, and replies with its name too. */
static enum status pop_from_any(struct call *call, struct multi_pop request, bool as_array)
{
    for (size_t i = 0; i < call->keys.count; i++) {
        struct key key;
        call_open(call, i, &key);
        if (!key_admits(&key, TYPE_LIST))
            return ERR_WRONG_TYPE;
        if (!key.entry)
            continue;
        write_array(call->out, 2);
        write_bulk(call->out, key.name);
        char digits[I64_TEXT_MAX];
        struct bytes words[] = {request.at_back ? BYTES("RPOP") : BYTES("LPOP"), key.name,
                                format_u64(digits, min_u64(request.count, list_length(&key)))};
        journal_words(call->engine, key.db->number, words, as_array ? 3 : 2);
        return (as_array ? pop_into_array : pop_into_reply)(
            call, &key, request.at_back ? BACK : FRONT, request.count);
    }
    return may_wait(call) ? block(call, (struct block){request.deadline, TYPE_LIST})
                          : reply_null_array(call);
}

static enum status blocking_pop(struct call *call)
{
    struct multi_pop request = {.at_back = call->command->variant == BACK, .count = 1};
    TRY(parse_timeout(call, call->argv[call->argc - 1], &request.deadline));
    return pop_from_any(call, request, false);
}

static enum status lmpop(struct call *call)
{
    struct multi_pop request;
    TRY(parse_multi_pop(call, "left", "right", &request));
    return pop_from_any(call, request, true);
}

static void push_copy(struct call *call, struct key *to, enum end end, struct bytes element,
                      bool is_its_own)
{
    struct buffer copy = {0};
    if (is_its_own) {
        buffer_append(&copy, element);
        element = buffer_bytes(&copy);
    }
    call_label(call, end == FRONT ? "lpush" : "rpush");
    list_push(to, end, &element, 1);
    buffer_free(&copy);
}

static struct bytes end_name(enum end end)
{
    return end == FRONT ? BYTES("LEFT") : BYTES("RIGHT");
}

static enum status move(struct call *call, enum end from_end, enum end to_end)
{
    uint64_t deadline = NO_DEADLINE;
    if (call->command->flags & CMD_BLOCKING)
        TRY(parse_timeout(call, call->argv[call->argc - 1], &deadline));
    struct key from, other;
    call_open(call, 0, &from);
    if (!key_admits(&from, TYPE_LIST))
        return ERR_WRONG_TYPE;
    if (!from.entry)
        return may_wait(call) ? block(call, (struct block){deadline, TYPE_LIST, .key_count = 1})
                              : reply_null(call);
    call_open(call, 1, &other);
    if (!key_admits(&other, TYPE_LIST))
        return ERR_WRONG_TYPE;

    if (call->command->journal == BY_HANDLER)
        JOURNAL(call->engine, from.db->number, BYTES("LMOVE"), from.name, other.name,
                end_name(from_end), end_name(to_end));
    /* The push comes first, so a list that is moved onto itself is never empty and keeps its TTL.
     */
    bool rotates = other.entry == from.entry;
    struct deque_cursor cursor = list_end(&from, from_end);
    push_copy(call, rotates ? &from : &other, to_end, deque_step(&cursor, other_end(from_end)),
              rotates);
    return pop_into_reply(call, &from, from_end, 1);
}

static enum status parse_end(struct bytes text, enum end *end)
{
    *end = bytes_is(text, "left") ? FRONT : BACK;
    return *end == FRONT || bytes_is(text, "right") ? OK : ERR_SYNTAX;
}

static enum status lmove(struct call *call)
{
    enum end from, to;
    TRY(parse_end(call->argv[3], &from));
    TRY(parse_end(call->argv[4], &to));
    return move(call, from, to);
}

static enum status rpoplpush(struct call *call)
{
    return move(call, BACK, FRONT);
}

enum { POPS = CMD_WRITE | CMD_BRIEF, MOVES = POPS | CMD_GROWS };

static const struct command rows[] = {
    {"lpop", pop, -2, CMD_WRITE | CMD_FAST, ANY_KEY, .variant = FRONT,
     DOC("key [count:int]", "Take items from the head of a list")},
    {"rpop", pop, -2, CMD_WRITE | CMD_FAST, ANY_KEY, .variant = BACK,
     DOC("key [count:int]", "Take items from the tail of a list")},
    {"blpop", blocking_pop, -3, POPS | CMD_BLOCKING, KEYS(1, -2, 1), .variant = FRONT,
     .journal = BY_HANDLER,
     DOC("key... timeout:double", "Take an item from the head of a list, waiting for one")},
    {"brpop", blocking_pop, -3, POPS | CMD_BLOCKING, KEYS(1, -2, 1), .variant = BACK,
     .journal = BY_HANDLER,
     DOC("key... timeout:double", "Take an item from the tail of a list, waiting for one")},
    {"lmpop", lmpop, -4, POPS, COUNTED_KEYS(2, 1), .journal = BY_HANDLER,
     DOC("numkeys:int key... where=<LEFT|RIGHT> [COUNT count:int]",
         "Take items from an end of the first list that has any")},
    {"blmpop", lmpop, -5, POPS | CMD_BLOCKING, COUNTED_KEYS(3, 1), .journal = BY_HANDLER,
     DOC("timeout:double numkeys:int key... where=<LEFT|RIGHT> [COUNT count:int]",
         "Take items as LMPOP does, waiting for some")},
    {"lmove", lmove, 5, MOVES, KEYS(1, 2, 1),
     DOC("source:key destination:key wherefrom=<LEFT|RIGHT> whereto=<LEFT|RIGHT>",
         "Move an item from an end of one list to an end of another")},
    {"blmove", lmove, 6, MOVES | CMD_BLOCKING, KEYS(1, 2, 1), .journal = BY_HANDLER,
     DOC("source:key destination:key wherefrom=<LEFT|RIGHT> whereto=<LEFT|RIGHT> timeout:double",
         "Move an item as LMOVE does, waiting for one")},
    {"rpoplpush", rpoplpush, 3, MOVES, KEYS(1, 2, 1),
     DOC("source:key destination:key", "Move the tail of one list to the head of another")},
    {"brpoplpush", rpoplpush, 4, MOVES | CMD_BLOCKING, KEYS(1, 2, 1), .journal = BY_HANDLER,
     DOC("source:key destination:key timeout:double",
         "Move an item as RPOPLPUSH does, waiting for one")},
    {0},
};

const struct family list_pop_family = {"list", rows};
