/* Output that the host has taken from a client and not yet sent. It is a queue of pieces: one
 * growing buffer would be copied as it grew, and kept whole until its last byte was sent. */
#pragma once

#include "engine/clients/client.h"

#include <sys/uio.h>

STAILQ_HEAD(outbox, piece);

/* Takes all of the client's output, and adds to its `in_flight_memory`. */
void outbox_take(struct outbox *outbox, struct client *client);
/* Points up to `count` vectors at the first `most` bytes, and returns how many. */
size_t outbox_peek(const struct outbox *outbox, struct iovec *vectors, size_t count, size_t most);
/* Lets go of the first `size` bytes, or of all if there are fewer. Returns the memory that
 * this frees. */
size_t outbox_discard(struct outbox *outbox, size_t size);
