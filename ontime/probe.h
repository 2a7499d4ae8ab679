/* Tries the host for the fault in reselect.h, as its version does not tell. */
#pragma once

#include "ontime/host.h"

struct probe {
    bool moves_clients;
    bool filter_is_a_context; /* as far as GetSelectedDb reads one */
};

/* Only while the module loads. It touches no key, and nobody else hears its event. */
struct probe probe_host(struct host_context *loading);
