/* Inline requests, made up from the syntax in the command rows. */
#pragma once

#include "base/buffer.h"
#include "base/chance.h"
#include "engine/requests/command.h"

#define PICK(chance, choices) ((choices)[chance_below(chance, COUNT_OF(choices))])

/* Makes the keys that the requests name: one of each type, some with deadlines. */
extern const char requests_prelude[];

/* Every row that runs. */
const struct command *const *requests_rows(size_t *count);
void request_invent_for(struct chance *chance, const struct command *row, struct buffer *line);
void request_invent(struct chance *chance, struct buffer *line);
/* The keys and the integers that requests are made of. */
void requests_visit_words(void (*visit)(struct bytes word));
