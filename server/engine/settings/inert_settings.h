/* The settings of Redis and Valkey that nothing here acts on. */
#pragma once

#include "engine/settings/settings.h"

/* Ends with a row that has no name. */
extern const struct setting inert_rows[];
