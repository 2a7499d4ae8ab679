/* Writing files durably. What returns an int gives 0 or an errno. */
#pragma once

#include "base/bytes.h"

struct store;

/* Returns a descriptor, or -1 with errno set. */
int files_open_folder(const char *path);
int files_write(int file, uint64_t offset, struct bytes data);
/* These two take how the writing has gone as `code`, and return the first error. After one, the
 * first only closes the file, and the second removes the temporary. */
int files_close_synced(int file, int code);
int files_replace(const char *folder, const char *target, const char *temporary, int code);
/* Replaces a file of the working directory with a snapshot, whole or not at all. */
int files_save(const char *name, struct store *store);
