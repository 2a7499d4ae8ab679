/* Writing files in the working directory. What returns an int gives 0 or an errno. */
#pragma once

#include "base/bytes.h"

struct store;

/* Returns a descriptor, or -1 with errno set. */
int files_open_folder(void);
int files_write(int file, uint64_t offset, struct bytes data);
/* Replaces the file with a snapshot, durably, and whole or not at all. */
int files_save(const char *name, struct store *store);
