/* Runs the commands of a log, through a client that no connection stands behind. */
#pragma once

#include "engine/clients/client.h"

struct replay {
    struct client client;
    struct word_list words;
};

enum replay_progress {
    REPLAY_UNFINISHED,
    REPLAY_ENDED, /* what remains is no whole command */
    REPLAY_FAILED /* at the command that now comes first; the client has the cause */
};

void replay_init(struct replay *replay, struct engine *engine);
void replay_free(struct replay *replay);
/* Runs a batch from the front of `commands`, and takes it off. */
enum replay_progress replay_step(struct replay *replay, struct bytes *commands);
