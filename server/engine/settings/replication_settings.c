#include "engine/settings/replication_settings.h"

#include "base/number.h"

#include <ctype.h>

bool endpoint_set_host(struct endpoint *endpoint, struct bytes host)
{
    if (!host.len || host.len >= sizeof endpoint->host)
        return false;
    for (size_t i = 0; i < host.len; i++)
        if (!isalnum((unsigned char)host.data[i]) &&
            (!host.data[i] || !strchr(".-_:%", host.data[i])))
            return false;
    *bytes_put(endpoint->host, host) = '\0';
    return true;
}

bool endpoint_set_port(struct endpoint *endpoint, struct bytes port)
{
    uint64_t number;
    if (!bytes_to_u64(port, &number) || number > UINT16_MAX)
        return false;
    endpoint->port = (int)number;
    return true;
}

static bool parse_endpoint(const struct setting *setting, struct bytes text, void *field,
                           struct buffer *error)
{
    (void)setting;
    struct endpoint endpoint = {0};
    const char *blank = memchr(text.data, ' ', text.len);
    struct bytes host = {text.data, blank ? (size_t)(blank - text.data) : 0};
    if (text.len && !bytes_is(text, "no one") &&
        !(endpoint_set_host(&endpoint, host) &&
          endpoint_set_port(&endpoint, bytes_from(text, host.len + 1)) && endpoint.port)) {
        buffer_printf(error, "argument must be a host and a port, or 'no one'");
        return false;
    }
    *(struct endpoint *)field = endpoint;
    return true;
}

static void show_endpoint(const struct setting *setting, const void *field, struct buffer *text)
{
    (void)setting;
    const struct endpoint *endpoint = field;
    if (endpoint->port)
        buffer_printf(text, "%s %d", endpoint->host, endpoint->port);
}

const struct setting_kind setting_endpoint = {parse_endpoint, show_endpoint};
