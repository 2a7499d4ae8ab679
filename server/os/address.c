#include "os/address.h"

#include <stdio.h>

int address_resolve(uv_loop_t *loop, const char *host, int port, struct sockaddr_storage *address)
{
    if (strcmp(host, "*") == 0)
        host = "0.0.0.0";
    else if (strcmp(host, "::*") == 0)
        host = "::";
    char service[16];
    snprintf(service, sizeof service, "%d", port);
    struct addrinfo hints = {.ai_family = strchr(host, ':') ? AF_INET6 : AF_INET,
                             .ai_socktype = SOCK_STREAM};
    uv_getaddrinfo_t lookup;
    int status = uv_getaddrinfo(loop, &lookup, NULL, host, service, &hints);
    if (status)
        return status;
    memcpy(address, lookup.addrinfo->ai_addr, lookup.addrinfo->ai_addrlen);
    uv_freeaddrinfo(lookup.addrinfo);
    return 0;
}

void address_show(const struct sockaddr *address, char text[ADDRESS_TEXT_MAX])
{
    char host[INET6_ADDRSTRLEN] = "";
    uv_ip_name(address, host, sizeof host);
    if (address->sa_family == AF_INET6)
        snprintf(text, ADDRESS_TEXT_MAX, "[%s]:%d", host,
                 ntohs(((const struct sockaddr_in6 *)address)->sin6_port));
    else
        snprintf(text, ADDRESS_TEXT_MAX, "%s:%d", host,
                 ntohs(((const struct sockaddr_in *)address)->sin_port));
}

bool address_is_loopback(const struct sockaddr *address)
{
    if (address->sa_family == AF_INET6)
        return IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *)address)->sin6_addr);
    return ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
}
