#pragma once

#include "engine/requests/call.h"

/* The loaded modules, as MODULE LIST and HELLO show them. */
enum status reply_modules(struct call *call);
