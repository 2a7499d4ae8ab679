/* What the targets for data files share. */
#pragma once

#include "harness.h"
#include "sim_disk.h"

/* A server whose log has a key of each type. */
struct sim *data_sample(void);
void data_free(struct sim *sim);
/* Unless the disk is refused with an offset, what it held must load again from our own log and
 * then from a snapshot. Frees the disk. */
void data_load_twice(struct sim_disk *disk);
