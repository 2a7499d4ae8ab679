/* Logs. The first byte says what the rest is: a file of ours, the body of a sound record at the
 * end of one, or a file of Redis's. It is refused with an offset, or else it loads twice. */
#include "data.h"

#define FILE_NAME "ebuckets.1.aof"

static void add_record(struct sim_disk *disk, struct bytes body)
{
    struct sim *sim = sim_boot(disk, 1, SIM_START_MS, true);
    sim_settle(sim);
    sim_kill(sim);
    struct buffer *file = sim_disk_find(disk, FILE_NAME);
    size_t start = file->len + LOG_HEADER_SIZE;
    buffer_extend(file, LOG_HEADER_SIZE);
    buffer_append(file, body);
    log_record_seal(
        &(struct log_record){RECORD_COMMANDS, true, 1, bytes_from(buffer_bytes(file), start)});
}

static void run(struct bytes input)
{
    if (!input.len)
        return;
    struct sim_disk *disk = sim_disk_new();
    char form = input.data[0];
    input = bytes_from(input, 1);
    if (form == 'R')
        add_record(disk, input);
    else
        buffer_append(sim_disk_put(disk, form == 'F' ? FILE_NAME : "appendonly.aof"), input);
    data_load_twice(disk);
}

static void seed(char form, struct bytes contents)
{
    struct buffer input = {0};
    buffer_append(&input, (struct bytes){&form, 1});
    buffer_append(&input, contents);
    fuzz_seed(buffer_bytes(&input));
    buffer_free(&input);
}

static void prepare(void)
{
    struct sim *sim = data_sample();
    struct log_reader reader = log_reader_of(buffer_bytes(sim_disk_find(disk_of(sim), FILE_NAME)));
    seed('F', reader.contents);
    for (struct log_record record; log_read(&reader, &record) == READ_RECORD;) {
        seed('R', record.body);
        seed('A', record.body);
    }
    data_free(sim);
    fuzz_word(BYTES("*1\r\n$5\r\nMULTI\r\n"));
    fuzz_word(BYTES("*1\r\n$4\r\nEXEC\r\n"));
    fuzz_word(BYTES("#TS:1\r\n"));
    fuzz_word(BYTES("REDIS0003\377"));
}

const struct fuzz_target fuzz_target = {run, prepare};
