/* The stack of running callbacks. */
#pragma once

#include "plugin/plugin.h"

/* `frame` has its plugin, access and database set. Returns what to pass to the callback. */
struct ebm *frame_enter(struct frame *frame, const char *callback);
/* Frees what the callback was given. */
void frame_leave(struct frame *frame);

static inline bool frame_may_change(const struct frame *frame)
{
    return frame->access >= MAY_QUEUE;
}

/* Around work that no client has asked for. It joins the open unit of the journal. */
struct interruption {
    struct client *caller;
    size_t output_len;
};

struct interruption background_begin(struct plugins *plugins);
void background_end(struct plugins *plugins, struct interruption interruption);
