/* Settings files on the real disk. */
#pragma once

#include "engine/host.h"

/* Also reads pipes, and takes the path "-" for standard input. */
struct files settings_files_at_start(void);
/* Regular files only, as anything else could stall the server. */
struct files settings_files_while_serving(void);
