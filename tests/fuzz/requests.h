/* What the targets for commands and settings start from. */
#pragma once

#include "harness.h"
#include "sim_requests.h"

/* Offers every command's name and tokens as words, and a use of each command as a seed. */
void requests_prepare(void);

/* A setting's name and a value that may suit it, behind `prefix`. */
void settings_invent(struct chance *chance, const char *prefix, struct buffer *line);
