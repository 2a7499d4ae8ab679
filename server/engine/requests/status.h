/* How a handler ends. An error that several commands share has its wording in status.c; for one
 * of its own, a handler calls `fail`. */
#pragma once

enum status {
    REPLIED,
    /* Much is dead, and the command cannot pass over it. It has written nothing, and runs again
     * after other clients have had their turn. */
    RETRY,
    BLOCKED, /* see blocking.h */
    FAILED,  /* the error is already in the output */
    ERR_ARITY,
    ERR_SYNTAX,
    ERR_WRONG_TYPE,
    ERR_NOT_INTEGER,
    ERR_NOT_FLOAT,
    ERR_OVERFLOW,
    ERR_NOT_FINITE,
    ERR_EXPIRE_TIME,
    ERR_NO_SUCH_DB,
    ERR_NO_SUCH_KEY,
    ERR_SAME_KEY,
    ERR_STREAM_ID,
    ERR_STRING_TOO_LONG,
    ERR_BUSY,
    ERR_LOADING,
};

/* Lets a handler pass on the error of a step. A step that succeeds returns OK. */
#define OK REPLIED
#define TRY(step)                                                                                  \
    do {                                                                                           \
        enum status status_ = (step);                                                              \
        if (status_ != OK)                                                                         \
            return status_;                                                                        \
    } while (0)

struct client;
void status_report(struct client *client, enum status error, const char *command_name);
