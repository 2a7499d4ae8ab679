/* Replies as modules read them. Each is one block, which refers to nothing outside itself. */
#pragma once

#include "plugin/plugin.h"

/* `resp` is one whole reply in RESP2. What these return belongs to the frame. */
const struct ebm_reply *replies_parse(struct frame *frame, struct bytes resp);
const struct ebm_reply *replies_text(struct frame *frame, int type, struct bytes text);

void replies_keep(struct ebm *eb, const struct ebm_reply *reply);
void replies_release(struct ebm *eb, const struct ebm_reply *reply);
void replies_free(struct held_replies *replies);
