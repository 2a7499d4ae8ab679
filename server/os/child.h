/* A forked copy of the server, which sees the data as it was at the fork. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Returns 0 or an errno. */
typedef int child_job(void *context);

/* Runs `job` in a child that has no descriptor but the standard streams and `kept`, which may be
 * -1. Returns 0 or an errno. */
int child_start(pid_t *child, int kept, child_job *job, void *context);
/* These two take 0 for no child, and leave that once it is gone. */
void child_kill(pid_t *child);
/* Returns true if it has just ended. `*failure` is then the cause, or NULL for success. */
bool child_reap(pid_t *child, const char **failure);
