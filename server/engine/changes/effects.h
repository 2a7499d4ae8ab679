/* Turns what a command did, and what expired, into the journal's commands, in Redis's forms. */
#pragma once

#include "engine/requests/call.h"

/* Before a write, and after it has succeeded, while the journal is wanted. The first returns what
 * the second takes. */
uint64_t effects_expect(struct call *call);
void effects_write(struct call *call, uint64_t changes_made);

/* Writes a deletion for each removal in the record that has none yet. */
void effects_write_removals(struct engine *engine);
