#include "plugin/frame.h"

#include "plugin/replies.h"

struct ebm *frame_enter(struct frame *frame, const char *callback)
{
    struct plugins *plugins = frame->plugin->all;
    frame->outer = plugins->frame;
    frame->interrupted = plugins->hooks.running;
    plugins->frame = frame;
    plugins->hooks.running = (struct module_callback){frame->plugin->listing.name, callback};
    return &frame->plugin->api;
}

void frame_leave(struct frame *frame)
{
    replies_free(&frame->replies);
    frame->plugin->all->frame = frame->outer;
    frame->plugin->all->hooks.running = frame->interrupted;
}

struct interruption background_begin(struct plugins *plugins)
{
    struct client *caller = plugins->engine->caller;
    plugins->engine->caller = &plugins->client;
    return (struct interruption){caller, caller ? caller->output.buffer.len : 0};
}

void background_end(struct plugins *plugins, struct interruption interruption)
{
    struct engine *engine = plugins->engine;
    engine->caller = interruption.caller;
    if (!engine->caller)
        return;
    /* Messages for the caller must not pass for a part of its reply. */
    struct buffer *output = &engine->caller->output.buffer;
    buffer_append(&engine->caller_pushes.buffer,
                  bytes_from(buffer_bytes(output), interruption.output_len));
    output->len = interruption.output_len;
}
