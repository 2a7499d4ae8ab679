#include "engine/requests/status.h"

#include "base/hints.h"
#include "engine/clients/client.h"

static const char *const wordings[] = {
    [ERR_SYNTAX] = "ERR syntax error",
    [ERR_WRONG_TYPE] = "WRONGTYPE Operation against a key holding the wrong kind of value",
    [ERR_NOT_INTEGER] = "ERR value is not an integer or out of range",
    [ERR_NOT_FLOAT] = "ERR value is not a valid float",
    [ERR_OVERFLOW] = "ERR increment or decrement would overflow",
    [ERR_NOT_FINITE] = "ERR increment would produce NaN or Infinity",
    [ERR_BUSY] =
        "BUSY Redis is busy running a script. You can only call SCRIPT KILL or SHUTDOWN NOSAVE.",
    [ERR_LOADING] = "LOADING Redis is loading the dataset in memory",
    [ERR_NO_SUCH_DB] = "ERR DB index is out of range",
    [ERR_NO_SUCH_KEY] = "ERR no such key",
    [ERR_STREAM_ID] = "ERR Invalid stream ID specified as stream command argument",
    [ERR_SAME_KEY] = "ERR source and destination objects are the same",
    [ERR_STRING_TOO_LONG] = "ERR string exceeds maximum allowed size (proto-max-bulk-len)",
};

RARE void status_report(struct client *client, enum status error, const char *command_name)
{
    if (error == ERR_ARITY)
        client_error(client, "ERR wrong number of arguments for '%s' command", command_name);
    else if (error == ERR_EXPIRE_TIME)
        client_error(client, "ERR invalid expire time in '%s' command", command_name);
    else
        client_error(client, "%s", wordings[error]);
}
