/* A client's input. It is one block, so that requests are parsed in place. It grows only as bytes
 * arrive, and a large one moves to its next block a slice at a time. */
#pragma once

#include "base/buffer.h"
#include "base/share.h"

struct client;

struct input_move {
    struct buffer target; /* has no block unless the input is moving */
    size_t start;         /* where in the input it begins */
};

/* ---- For the host ---- */

/* Whether its bytes are many, and best read straight into input_make_room's. */
bool input_is_bulky(const struct client *client);
/* If not, the most to read. It is little after a long word, as the start of another must move. */
size_t input_first_read(const struct client *client);
/* Returns how many bytes fit behind the input: `least` or more, or else 0 while it has to be asked
 * again after the next turn. */
size_t input_make_room(struct client *client, size_t least);
/* Makes room at once, however much must move for it, and returns where it is. */
char *input_reserve(struct client *client, size_t size);
/* That many have been put there. */
void input_note_arrival(struct client *client, size_t size);
/* Like client_receive, but it may take the block and leave `arrived` without one. */
void input_take(struct client *client, struct buffer *arrived);

/* ---- For the engine ---- */

/* If `word`, of the running request, is long and fills most of the input's block: that block, for
 * the caller to release. Otherwise NULL. */
struct share *input_share(struct client *client, struct bytes word);
/* After a request that has used up a large input, or shared it. */
void input_settle(struct client *client, size_t request_size);
/* Gives the client a copy to go on with, and returns the block that requests point into. */
struct buffer input_detach(struct client *client);
void input_free(struct client *client);
