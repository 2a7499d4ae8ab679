#include "engine/clients/output.h"

#include "base/hints.h"
#include "base/number.h"
#include "ds/entry.h"
#include "engine/clients/client.h"

static NOINLINE void lend(struct client *client, struct entry *entry, struct bytes text)
{
    struct buffer *buffer = &client->output.buffer;
    buffer_printf(buffer, "$%zu\r\n", text.len);
    struct loan *loan = buffer_extend(&client->loans.list, sizeof *loan);
    *loan = (struct loan){buffer->len, text, entry_lend(entry)};
    client->loans.bytes += text.len;
    buffer_append(buffer, BYTES("\r\n"));
}

void output_write_value(struct client *client, struct entry *entry, struct bytes text)
{
    /* With no connection, the engine itself reads the reply from the buffer. */
    if (text.len >= LOAN_MIN && client->connection)
        lend(client, entry, text);
    else
        write_bulk(&client->output, text);
}

void output_cut(struct client *client, size_t offset)
{
    struct loans *loans = &client->loans;
    client->output.buffer.len = min_u64(client->output.buffer.len, offset);
    for (; loans->list.len; loans->list.len -= sizeof(struct loan)) {
        const struct loan *last = (struct loan *)(loans->list.data + loans->list.len) - 1;
        if (last->offset <= offset)
            break;
        loans->bytes -= last->text.len;
        share_release(last->share);
    }
}

void output_free(struct client *client)
{
    output_cut(client, 0);
    buffer_free(&client->loans.list);
    buffer_free(&client->output.buffer);
}
