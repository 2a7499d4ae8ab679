/* Arguments that several families take. */
#pragma once

#include "engine/requests/call.h"

enum status parse_integer(struct bytes text, int64_t *value);
enum status parse_in_range(struct call *call, struct bytes text, int64_t min, int64_t max,
                           int64_t *value);
/* ON or OFF. */
enum status parse_switch(struct bytes text, bool *on);
enum status parse_db(struct call *call, struct bytes text, struct db **db);
/* NULL if there is no such database. */
struct db *db_numbered(struct call *call, int64_t number);

/* Refuses a glob pattern that could take long to match. */
enum status check_pattern(struct call *call, struct bytes pattern);
/* Whether a glob pattern in any letter case matches `name`, which is lower case. */
bool pattern_names(struct bytes pattern, const char *name);
