/* A row's syntax and summary, as COMMAND DOCS and HELP show them. */
#pragma once

#include "engine/requests/call.h"

#define EXPIRY_SYNTAX                                                                              \
    "EX seconds:int|PX milliseconds:int|EXAT unix-time-seconds:time|PXAT "                         \
    "unix-time-milliseconds:time"

/* Writes one pair of COMMAND DOCS's map. */
void docs_write(struct writer *out, const struct command *row, const struct family *family);

/* The handler of every HELP subcommand: describes its siblings. */
enum status reply_help(struct call *call);
// clang-format off
#define HELP_ROW(parent) {parent "|help", reply_help, 2, CMD_NO_DATA, DOC("", "List the subcommands")}
// clang-format on
