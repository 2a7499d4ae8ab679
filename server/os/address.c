#include "os/address.h"

#include <stdio.h>
#include <sys/un.h>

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

void address_join(const char *host, int port, char text[ADDRESS_TEXT_MAX])
{
    snprintf(text, ADDRESS_TEXT_MAX, strchr(host, ':') ? "[%s]:%d" : "%s:%d", host, port);
}

void address_show(const struct sockaddr *address, char text[ADDRESS_TEXT_MAX])
{
    if (address->sa_family == AF_UNIX) {
        snprintf(text, ADDRESS_TEXT_MAX, "%s:0", ((const struct sockaddr_un *)address)->sun_path);
        return;
    }
    char host[INET6_ADDRSTRLEN] = "";
    uv_ip_name(address, host, sizeof host);
    address_join(host,
                 ntohs(address->sa_family == AF_INET6
                           ? ((const struct sockaddr_in6 *)address)->sin6_port
                           : ((const struct sockaddr_in *)address)->sin_port),
                 text);
}

static bool is_loopback(const struct sockaddr *address)
{
    if (address->sa_family == AF_INET6)
        return IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *)address)->sin6_addr);
    return ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
}

bool address_describe(int descriptor, struct peer *peer)
{
    struct sockaddr_storage storage[2] = {0};
    struct sockaddr *remote = (struct sockaddr *)&storage[0],
                    *local = (struct sockaddr *)&storage[1];
    if (getpeername(descriptor, remote, &(socklen_t){sizeof *storage}) ||
        getsockname(descriptor, local, &(socklen_t){sizeof *storage}))
        return false;
    bool is_unix = local->sa_family == AF_UNIX;
    *peer = (struct peer){
        .descriptor = descriptor, .is_local = is_unix || is_loopback(remote), .is_unix = is_unix};
    address_show(is_unix ? local : remote, peer->address);
    address_show(local, peer->local_address);
    return true;
}
