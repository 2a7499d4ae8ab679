#include "commands/families.h"

#define LIST_FAMILY(name) &(name),

const struct family *const command_families[] = {FAMILIES(LIST_FAMILY) NULL};
