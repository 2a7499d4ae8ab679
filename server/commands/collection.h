/* The handlers and replies that hashes, sets and sorted sets share. */
#pragma once

#include "engine/requests/call.h"
#include "store/members.h"

/* Flags that most rows of these families have. */
enum {
    MEMBER_LOOKUP = CMD_READ | CMD_FAST,
    MEMBER_EDIT = CMD_WRITE | CMD_FAST | CMD_TIMING,
    MEMBER_STORE = MEMBER_EDIT | CMD_GROWS,
};

/* A row that leaves the type check to a shared handler names the type as its variant. */
static inline enum type row_type(const struct call *call)
{
    return call->command->keys.type ? call->command->keys.type : call->command->variant;
}

static inline enum status require_type(const struct key *key, enum type type)
{
    return key_admits(key, type) ? OK : ERR_WRONG_TYPE;
}

/* Opens the row's `index`th key to read it, even in a command that writes another. */
enum status open_source(struct call *call, size_t index, enum type type, struct key *key);

void write_score(struct writer *out, double score);

enum parts {
    NAMES = 1,
    VALUES = 2,
    SCORES = 4,
    NESTED = 8, /* each member is an array of its own */
};

struct listing {
    struct writer *out;
    unsigned parts;
};

/* Starts an array of `count` names, with `extra` parts if any: RESP3 nests those. */
struct listing start_listing(struct writer *out, size_t count, unsigned extra);
/* A member_visitor. */
void list_member(const struct member *member, void *listing);

enum status collection_length(struct call *call);
enum status collection_has(struct call *call);
enum status collection_remove(struct call *call);
/* These two check the type themselves. */
enum status collection_random(struct call *call);
enum status collection_scan(struct call *call);
