#include "data.h"

#include "requests.h"

#include <assert.h>

static struct sim *start(struct sim_disk *disk)
{
    struct sim *sim = sim_boot(disk, 2, SIM_START_MS, true);
    sim_settle(sim);
    return sim;
}

struct sim *data_sample(void)
{
    struct sim *sim = start(sim_disk_new());
    sim_run(sim, "%s", requests_prelude);
    sim_settle(sim);
    return sim;
}

void data_free(struct sim *sim)
{
    struct sim_disk *disk = disk_of(sim);
    sim_kill(sim);
    sim_disk_free(disk);
}

void data_load_twice(struct sim_disk *disk)
{
    struct sim *sim = start(disk);
    if (sim->engine->shutting_down) {
        assert(strstr(sim->engine->loading.fault.data, "offset"));
    } else {
        size_t keys = sim->engine->store.dbs->keyspace.table.count;
        sim_kill(sim);
        sim = start(disk);
        sim->engine->settings.debug_access = DEBUG_FOR_ALL;
        assert(!sim->engine->shutting_down);
        assert(strcmp(sim_run(sim, "DEBUG RELOAD"), "+OK") == 0);
        assert(sim->engine->store.dbs->keyspace.table.count == keys);
    }
    data_free(sim);
}
