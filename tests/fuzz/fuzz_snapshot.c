/* RDB files. One is refused with an offset, or else it loads, saves and loads again. */
#include "data.h"

static void run(struct bytes input)
{
    struct sim_disk *disk = sim_disk_new();
    buffer_append(sim_disk_put(disk, "dump.rdb"), input);
    data_load_twice(disk);
}

/* A checksum of zero is not checked, so that changes reach past it. */
static void prepare(void)
{
    struct sim *sim = data_sample();
    sim_run(sim, "SAVE");
    struct buffer *file = sim_disk_find(disk_of(sim), "dump.rdb");
    memset(file->data + file->len - sizeof(uint64_t), 0, sizeof(uint64_t));
    fuzz_seed(buffer_bytes(file));
    data_free(sim);

    /* Old versions have no checksum, and each type byte starts a reader of its own. */
    for (unsigned type = 0; type < 32; type++) {
        struct buffer seed = {0};
        buffer_printf(&seed, "REDIS0004%c\1k\1\1v\377", (int)type);
        fuzz_seed(buffer_bytes(&seed));
        buffer_free(&seed);
    }
    fuzz_word(BYTES("REDIS0014"));
    fuzz_word(BYTES("VALKEY080"));
}

const struct fuzz_target fuzz_target = {run, prepare};
