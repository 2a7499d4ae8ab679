/* Socket addresses as users write and read them. */
#pragma once

#include "engine/clients/client.h"

#include <uv.h>

/* `host` is an address, a name, or * or ::* for all of IPv4 or IPv6. Returns a libuv status. */
int address_resolve(uv_loop_t *loop, const char *host, int port, struct sockaddr_storage *address);
void address_show(const struct sockaddr *address, char text[ADDRESS_TEXT_MAX]);
void address_join(const char *host, int port, char text[ADDRESS_TEXT_MAX]);
/* Both ends of a connected socket. Returns false with errno set. */
bool address_describe(int descriptor, struct peer *peer);
