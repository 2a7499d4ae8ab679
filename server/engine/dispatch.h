/* Runs one command: the checks that its row asks for, the handler, then the commit. */
#pragma once

#include "engine/call.h"

/* The call must be prepared and its probes prefetched. Returns false if it must be run again. */
bool dispatch(struct call *call);
