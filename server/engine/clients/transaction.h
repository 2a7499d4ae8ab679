/* A client's queue between MULTI and EXEC, and the keys that it watches. */
#pragma once

#include "engine/clients/registry.h"
#include "resp/writer.h"
#include "store/key.h"

struct engine;

struct transaction {
    bool is_open;
    bool is_broken; /* a command was refused as it was queued */
    unsigned flags; /* of all the queued commands */
    size_t count;
    struct writer queue;

    struct interests watched; /* marked if the key was present */
    bool is_spoiled;          /* a watched key has changed */
    uint64_t spoils_after;    /* the earliest deadline in those keys, or 0 for none */
};

void transaction_queue(struct client *client, unsigned flags, const struct bytes *argv,
                       size_t argc);
/* Ends the transaction and every watch. */
void transaction_discard(struct client *client);

/* Whatever opening the key expired must be committed first. */
void watch_key(struct client *client, const struct key *key);
void watch_release(struct client *client);
/* Whether a watched key has changed, or anything in one has fallen due. */
bool watch_is_spoiled(const struct client *client);
void watch_follow(struct engine *engine, const struct change *change);
