#include "os/outbox.h"

#include "base/number.h"

struct piece {
    STAILQ_ENTRY(piece) link;
    struct bytes text;
    struct share *share;
    size_t memory; /* of the output buffer whose last piece it is */
};

static struct piece *add(struct outbox *outbox, struct bytes text, struct share *share)
{
    struct piece *piece = mem_alloc(sizeof *piece);
    *piece = (struct piece){.text = text, .share = share};
    STAILQ_INSERT_TAIL(outbox, piece, link);
    return piece;
}

void outbox_take(struct outbox *outbox, struct client *client)
{
    struct bytes written = buffer_bytes(&client->output.buffer);
    struct share *share = share_new(client->output.buffer.data);
    const struct loan *loans = (struct loan *)client->loans.list.data;
    size_t start = 0;
    for (size_t i = 0; i < client->loans.list.len / sizeof *loans; start = loans[i++].offset) {
        add(outbox, (struct bytes){written.data + start, loans[i].offset - start},
            share_hold(share));
        add(outbox, loans[i].text, loans[i].share);
    }
    add(outbox, bytes_from(written, start), share)->memory = client->output.buffer.capacity;
    client->in_flight_memory += client->output.buffer.capacity;
    client->output.buffer = (struct buffer){0};
    client->loans.bytes = 0;
    buffer_clear(&client->loans.list);
}

size_t outbox_peek(const struct outbox *outbox, struct iovec *vectors, size_t count, size_t most)
{
    size_t filled = 0;
    for (const struct piece *piece = STAILQ_FIRST(outbox); piece && most && filled < count;
         piece = STAILQ_NEXT(piece, link)) {
        vectors[filled] = (struct iovec){(void *)piece->text.data, min_u64(piece->text.len, most)};
        most -= vectors[filled++].iov_len;
    }
    return filled;
}

size_t outbox_discard(struct outbox *outbox, size_t size)
{
    size_t freed = 0;
    for (struct piece *piece; (piece = STAILQ_FIRST(outbox));) {
        if (size < piece->text.len) {
            piece->text = bytes_from(piece->text, size);
            break;
        }
        size -= piece->text.len;
        freed += piece->memory;
        STAILQ_REMOVE_HEAD(outbox, link);
        share_release(piece->share);
        mem_free(piece);
    }
    return freed;
}
