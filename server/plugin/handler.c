#include "plugin/handler.h"

#include "base/number.h"
#include "plugin/frame.h"
#include "plugin/replies.h"

/* Where the next reply goes, which `children` others are to follow; NULL if none is owed. */
static struct writer *next_reply(struct ebm *eb, size_t children)
{
    struct frame *frame = frame_of(eb);
    struct answer *answer = &frame->answer;
    answer->has_excess |= !answer->owed || children > UINT32_MAX;
    if (answer->has_excess)
        return NULL;
    answer->owed += children - 1;
    return frame->call->out;
}

static void give_null(struct ebm *eb)
{
    struct writer *out = next_reply(eb, 0);
    if (out)
        write_null(out);
}

static void give_integer(struct ebm *eb, int64_t value)
{
    struct writer *out = next_reply(eb, 0);
    if (out)
        write_integer(out, value);
}

static void give_bulk(struct ebm *eb, struct ebm_text text)
{
    struct writer *out = next_reply(eb, 0);
    if (out)
        write_bulk(out, bytes_of_text(text));
}

static void give_status(struct ebm *eb, const char *text)
{
    struct writer *out = next_reply(eb, 0);
    if (out)
        write_users_line(out, '+', bytes_of(text));
}

EBM_PRINTF(2) static void give_error(struct ebm *eb, const char *format, ...)
{
    if (!next_reply(eb, 0))
        return;
    struct buffer text = {0};
    va_list args;
    va_start(args, format);
    buffer_vprintf(&text, format, args);
    va_end(args);
    client_error(frame_of(eb)->call->client, "%s", text.len ? text.data : "ERR");
    buffer_free(&text);
}

static void give_array(struct ebm *eb, size_t count)
{
    struct writer *out = next_reply(eb, count);
    if (out)
        write_array(out, count);
}

static void give_map(struct ebm *eb, size_t pairs)
{
    struct writer *out = next_reply(eb, 2 * min_u64(pairs, UINT32_MAX));
    if (out)
        write_map(out, pairs);
}

static void give_copy(struct ebm *eb, const struct ebm_reply *reply)
{
    switch (reply->type) {
    case EBM_NULL:
        give_null(eb);
        break;
    case EBM_INTEGER:
        give_integer(eb, reply->integer);
        break;
    case EBM_BULK:
        give_bulk(eb, reply->text);
        break;
    case EBM_STATUS:
        give_status(eb, reply->text.data);
        break;
    case EBM_ERROR:
        give_error(eb, "%s", reply->text.data);
        break;
    case EBM_ARRAY:
        give_array(eb, reply->count);
        for (size_t i = 0; i < reply->count; i++)
            give_copy(eb, &reply->elements[i]);
    }
}

static void ask_to_wait(struct ebm *eb, const struct ebm_text *signal, uint64_t timeout_ms)
{
    struct frame *frame = frame_of(eb);
    struct answer *answer = &frame->answer;
    if (!next_reply(eb, 0))
        return;
    answer->waits = true;
    answer->timeout_ms = timeout_ms;
    answer->has_signal = signal;
    if (signal)
        answer->signal = bytes_of_text(replies_text(frame, EBM_BULK, bytes_of_text(*signal))->text);
}

static bool send_signal(struct ebm *eb, struct ebm_text signal)
{
    const struct frame *frame = frame_of(eb);
    struct plugins *plugins = frame->plugin->all;
    if (!frame_may_change(frame))
        return false;
    plugins->signals_sent++;
    blocking_signal(&plugins->engine->blocking, frame->db->number, bytes_of_text(signal));
    return true;
}

void handler_offer(struct ebm *api)
{
    api->reply_null = give_null;
    api->reply_integer = give_integer;
    api->reply_bulk = give_bulk;
    api->reply_status = give_status;
    api->reply_error = give_error;
    api->reply_array = give_array;
    api->reply_map = give_map;
    api->reply_with = give_copy;
    api->wait = ask_to_wait;
    api->signal = send_signal;
}

static enum status check_types(struct call *call, enum type type)
{
    for (size_t i = 0; type && i < call->keys.count; i++) {
        struct key key;
        call_inspect(call, i, call->client->db, &key);
        if (!key_admits(&key, type))
            return ERR_WRONG_TYPE;
    }
    return OK;
}

/* Goes up with whatever could wake a client. */
static uint64_t activity(const struct plugins *plugins)
{
    return plugins->engine->store.changes.made + plugins->signals_sent;
}

/* What the module has done wrong, or NULL. */
static const char *fault_in(const struct frame *frame, bool has_replied, bool would_spin)
{
    const struct answer *answer = &frame->answer;
    if (answer->has_excess || (answer->waits && has_replied))
        return "gave more than one reply";
    if (answer->owed)
        return has_replied ? "left its reply unfinished" : "gave no reply";
    if (!answer->waits)
        return NULL;
    if (!(frame->call->command->flags & CMD_BLOCKING))
        return "waited without the flag EBM_BLOCKS";
    if (!answer->has_signal && !frame->call->keys.count)
        return "waited for its keys, and has none";
    return would_spin ? "was woken, changed something and waited again" : NULL;
}

static enum status start_wait(struct call *call, const struct answer *answer)
{
    if (!call->may_block)
        return reply_null_array(call);
    bool ends = answer->timeout_ms && answer->timeout_ms <= EB_MAX_EXPIRE;
    return block(
        call, (struct block){.deadline = ends ? call_now(call) + answer->timeout_ms : NO_DEADLINE,
                             .or_when_gone = true,
                             .signal = answer->has_signal ? &answer->signal : NULL});
}

enum status handler_run(struct call *call)
{
    struct plugins *plugins = plugins_of(call->engine);
    struct plugin *plugin = plugins->list[call->command->variant];
    const struct ebm_command *command = &plugin->module->commands[call->command - plugin->rows];
    TRY(check_types(call, (enum type)command->keys.type));

    struct buffer *output = &call->out->buffer;
    size_t start = output->len;
    uint64_t activity_before = activity(plugins);
    struct ebm_request request = {(const struct ebm_text *)call->argv, call->argc,
                                  call->may_block && call->client->waiter.keys.count};
    bool may_write = call->command->flags & CMD_WRITE && !call->engine->store.hides_dead;
    struct frame frame = {plugin, may_write ? MAY_WRITE : MAY_READ, call->client->db, call,
                          .answer = {.owed = 1}};
    command->run(frame_enter(&frame, call->command->name), &request);

    const char *fault = fault_in(&frame, output->len > start,
                                 request.was_woken && activity(plugins) != activity_before);
    enum status status;
    if (fault) {
        output->len = start;
        status = fail(call, "ERR '%s' of the module '%s' %s", call->command->name,
                      plugin->listing.name, fault);
    } else if (frame.answer.waits) {
        status = start_wait(call, &frame.answer);
    } else {
        /* Nothing is there if the reply is too long, which the caller reports. */
        status = output->len > start && output->data[start] == '-' ? FAILED : REPLIED;
    }
    frame_leave(&frame);
    return status;
}
