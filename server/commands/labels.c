#include "commands/labels.h"

enum status label_check(struct call *call, struct bytes text, struct bytes what)
{
    for (size_t i = 0; i < text.len; i++)
        if (text.data[i] < '!' || text.data[i] > '~')
            return fail(call, "ERR %.*s cannot contain spaces, newlines or special characters.",
                        BYTES_SHOWN(what, ECHO_MAX));
    return OK;
}

void label_set(struct buffer *label, struct bytes text)
{
    buffer_clear(label);
    buffer_append(label, text);
}
