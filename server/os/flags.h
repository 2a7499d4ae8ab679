/* The command line: any setting as --name value, --help and --version. */
#pragma once

#include "engine/settings/settings.h"

enum flags_outcome { FLAGS_SERVE, FLAGS_REPAIR, FLAGS_ANSWERED, FLAGS_REFUSED };

enum flags_outcome flags_read(char **argv, struct settings *settings);
