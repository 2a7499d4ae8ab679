#include "engine/clients/input.h"

#include "base/hints.h"
#include "base/number.h"
#include "engine/engine.h"

enum {
    PLENTY_OF_INPUT = 256 * 1024,
    SHORT_INPUT = 4096,
    BULKY_BYTES = 64 * 1024,
    MOVE_SLICE = 256 * 1024,
    SPARE_BYTES = 256 * 1024,
    GROWTH = 16,
    /* From here on, a read of its own costs less than a copy. */
    LONG_WORD = 256 * 1024,
};

static struct bytes waiting_input(const struct client *client)
{
    return bytes_from(buffer_bytes(&client->input), client->consumed);
}

static size_t room_of(const struct buffer *buffer)
{
    return buffer->capacity ? buffer->capacity - buffer->len - 1 : 0;
}

/* For a request that is mostly one long word, the steps are laid out to end just behind it. So the
 * last block is one that a key can keep, and all the moves together copy little. */
static size_t next_capacity(const struct client *client, size_t least)
{
    size_t waiting = waiting_input(client).len, doubled = waiting + max_u64(waiting, least) + 1;
    size_t announced = client->progress.announced;
    bool is_one_word =
        announced >= max_u64(waiting, LONG_WORD) && client->progress.offset < announced / GROWTH;
    size_t capacity = announced + (is_one_word ? 2 * least : SPARE_BYTES);
    while (capacity / GROWTH >= doubled)
        capacity /= GROWTH;
    return is_one_word ? capacity : max_u64(capacity, doubled);
}

/* Returns whether the move is complete. */
static bool move_slice(struct client *client, size_t most)
{
    struct input_move *move = &client->input_move;
    struct bytes rest = bytes_from(buffer_bytes(&client->input), move->start + move->target.len);
    buffer_append(&move->target, (struct bytes){rest.data, min_u64(rest.len, most)});
    if (rest.len > most)
        return false;
    buffer_free(&client->input);
    client->input = move->target;
    client->consumed -= move->start;
    *move = (struct input_move){0};
    return true;
}

bool input_is_bulky(const struct client *client)
{
    return waiting_input(client).len >= BULKY_BYTES ||
           (client->input.len && client->input.capacity >= 2 * BULKY_BYTES);
}

size_t input_first_read(const struct client *client)
{
    return client->sends_long_words ? BULKY_BYTES : SIZE_MAX;
}

size_t input_make_room(struct client *client, size_t least)
{
    struct input_move *move = &client->input_move;
    size_t waiting = waiting_input(client).len;
    if (!move->target.data) {
        if (room_of(&client->input) >= least)
            return room_of(&client->input);
        /* It is about to be used up, or to tell how long it will be. */
        if (client->is_runnable && waiting)
            return 0;
        if (waiting <= MOVE_SLICE && client->consumed >= max_u64(waiting, least)) {
            buffer_erase(&client->input, 0, client->consumed);
            client->consumed = 0;
            return room_of(&client->input);
        }
        move->start = client->consumed;
        buffer_set_capacity(&move->target, next_capacity(client, least));
        client->input_is_untouched = mem_has_grown();
    }
    return move_slice(client, MOVE_SLICE) && room_of(&client->input) >= least
               ? room_of(&client->input)
               : 0;
}

bool client_check_input(struct client *client, size_t more)
{
    struct engine *engine = client->engine;
    size_t waiting = waiting_input(client).len + client->transaction.queue.buffer.len + more;
    if (waiting > (size_t)engine->settings.query_buffer_limit && client->state == CLIENT_OPEN &&
        !client->is_replaying)
        limits_drop(client, "its input is past client-query-buffer-limit",
                    &engine->stats.input_limit_drops);
    return client->state == CLIENT_OPEN;
}

void input_note_arrival(struct client *client, size_t size)
{
    client->engine->stats.input_bytes += size;
    if (client->state != CLIENT_OPEN || !client_check_input(client, size))
        return;
    client->input.len += size;
    if (!client->is_runnable)
        client_set_runnable(client, true);
    /* A short request that can run is counted once it has, which is less work. */
    if (client->holds || size > SHORT_INPUT) {
        client->last_active_us = client->engine->now_us;
        limits_review(client);
    }
}

char *input_reserve(struct client *client, size_t size)
{
    if (client->input_move.target.data)
        move_slice(client, SIZE_MAX);
    /* Moving no more than has been consumed keeps the cost linear. */
    if (room_of(&client->input) < size && client->consumed &&
        client->consumed >= waiting_input(client).len) {
        buffer_erase(&client->input, 0, client->consumed);
        client->consumed = 0;
    }
    return buffer_reserve(&client->input, size);
}

void client_receive(struct client *client, struct bytes data)
{
    memcpy(input_reserve(client, data.len), data.data, data.len);
    input_note_arrival(client, data.len);
}

void input_take(struct client *client, struct buffer *arrived)
{
    struct bytes data = buffer_bytes(arrived);
    arrived->len = 0;
    if (data.len < BULKY_BYTES || client->input.len) {
        client_receive(client, data);
        return;
    }
    buffer_free(&client->input);
    client->input = *arrived;
    *arrived = (struct buffer){0};
    input_note_arrival(client, data.len);
}

bool client_wants_input(const struct client *client)
{
    size_t unparsed = waiting_input(client).len - client->progress.arrived;
    if (client->is_uplink && client->engine->replication.uplink.is_busy)
        return false;
    /* A stranger's requests are small, so it has no need to send more while it is held. */
    return !client->input_ended &&
           (unparsed <= PLENTY_OF_INPUT || !(client->is_runnable || client->is_stranger));
}

struct share *input_share(struct client *client, struct bytes word)
{
    const struct buffer *input = &client->input;
    if (word.len < LONG_WORD || word.len < input->capacity / 4 * 3 ||
        (uintptr_t)word.data - (uintptr_t)input->data >= input->len)
        return NULL;
    client->input_share = share_new(input->data);
    return share_hold(client->input_share);
}

static void cancel_move(struct client *client)
{
    buffer_free(&client->input_move.target);
    client->input_move.start = 0;
}

NOINLINE void input_settle(struct client *client, size_t request_size)
{
    client->sends_long_words = request_size >= LONG_WORD;
    struct bytes rest = waiting_input(client);
    struct buffer kept = {0};
    if (rest.len) {
        buffer_append(&kept, rest);
        /* Its other requests in the batch point into the block that is going. */
        client_postpone(client);
    }
    input_free(client);
    client->input = kept;
}

struct buffer input_detach(struct client *client)
{
    struct buffer pinned = client->input;
    client->input = (struct buffer){0};
    buffer_append(&client->input, buffer_bytes(&pinned));
    cancel_move(client);
    return pinned;
}

void input_free(struct client *client)
{
    if (client->input_share)
        share_release(client->input_share);
    else
        mem_free(client->input.data);
    client->input = (struct buffer){0};
    client->input_share = NULL;
    client->input_is_untouched = false;
    client->consumed = 0;
    cancel_move(client);
}
