/* Moves bytes between a socket and its client in the engine. */
#pragma once

#include "os/network.h"

/* Takes over a socket that has just been accepted. */
void connection_accept(struct network *network, int descriptor, bool uses_tls);
/* The host's `dial`. */
void connection_dial(struct network *network, struct client *client, const char *name, int port);
/* Sends a pending client's output, and follows its state. It stays pending if it has more to send
 * than one slice. */
void connection_serve(struct client *client);
/* Frees the client. */
void connection_close(struct client *client);
