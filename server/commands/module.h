#pragma once

#include "engine/call.h"

/* The loaded modules, as MODULE LIST and HELLO show them. */
enum status reply_modules(struct call *call);
