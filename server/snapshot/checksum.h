/* CRC-64/Jones, which ends a payload and a file. */
#pragma once

#include "base/bytes.h"

#include <isa-l/crc64.h>

enum { CHECKSUM_SIZE = 8 };

/* A sum starts at 0. ISA-L inverts it before and after, and Redis does not. */
static inline uint64_t checksum_add(uint64_t sum, struct bytes more)
{
    return ~crc64_jones_refl(~sum, (const unsigned char *)more.data, more.len);
}
