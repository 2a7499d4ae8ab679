#pragma once

#include "engine/requests/call.h"

/* DEBUG RELOAD. */
enum status snapshot_reload(struct call *call, enum file_role source);
