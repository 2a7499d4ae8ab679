/* Inline requests, made up from the syntax in the command rows. */
#pragma once

#include "harness.h"

/* Makes the keys that the requests name: one of each type, some with deadlines. */
extern const char requests_prelude[];

void request_invent(struct chance *chance, struct buffer *line);
/* Offers every command's name and tokens as words, and a use of each command as a seed. */
void requests_prepare(void);

/* A setting's name and a value that may suit it, behind `prefix`. */
void settings_invent(struct chance *chance, const char *prefix, struct buffer *line);
