/* Modules' own expiring items: one table to find them by name, and one index of deadlines. */
#pragma once

#include "plugin/plugin.h"

void items_init(struct plugins *plugins);
/* Leaves them all to the graveyard. */
void items_free(struct plugins *plugins);

bool items_set(struct ebm *eb, const struct ebm_item_kind *kind, struct ebm_text name,
               uint64_t deadline, struct ebm_text value);
bool items_cancel(struct ebm *eb, const struct ebm_item_kind *kind, struct ebm_text name);

/* NO_DEADLINE also while nothing may be written. */
uint64_t items_next_deadline(const struct plugins *plugins);
bool items_expire_one(struct engine *engine);
