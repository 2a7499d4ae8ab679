/* Expands LZF. liblzf copies a byte at a time, and takes several times as long. */
#pragma once

#include "base/bytes.h"

/* The bytes after the result that may be overwritten. */
enum { LZF_SLACK = 32 };

/* Returns whether `packed`, which need not be sound, stands for exactly `len` bytes. */
bool lzf_expand(struct bytes packed, char *text, size_t len);
