/* The module's table against an array, on the C library's allocator, so that sanitizers see it. */
#include "ontime/host.h"
#include "ontime/table.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NAMES = 20000, LONGEST = 300 };

static struct entry *model[NAMES];

/* Good until the next call. */
static struct name name_of(unsigned number)
{
    static char bytes[LONGEST + 1];
    int width = (int)(number % 8 ? number % 24 : number % LONGEST);
    return (struct name){bytes, (size_t)snprintf(bytes, sizeof bytes, "%*u", width, number)};
}

static void count_entry(struct entry *entry, void *count)
{
    assert_non_null(entry);
    ++*(size_t *)count;
}

static void set_presence(struct table *table, unsigned number, bool wanted)
{
    struct name name = name_of(number);
    uint64_t hash = name_hash(name);
    struct entry *likely;
    table_prefetch(table, &hash, 1, &likely);
    assert_true(likely || !model[number]);
    assert_ptr_equal(table_find(table, name, hash), model[number]);
    if (wanted && !model[number]) {
        model[number] = table_add(table, name, hash);
        assert_true(name_equals(entry_name(model[number]), name));
    } else if (!wanted && model[number]) {
        table_remove(table, model[number], hash);
        model[number] = NULL;
    }
}

static void it_finds_what_it_holds_while_it_grows_and_shrinks(void **state)
{
    (void)state;
    struct table table = {0};
    static const unsigned percent_present[] = {90, 2, 50, 0, 100};
    uint64_t dice = 1;
    for (size_t phase = 0; phase < sizeof percent_present / sizeof *percent_present; phase++) {
        for (int step = 0; step < 5 * NAMES; step++) {
            dice = dice * 6364136223846793005U + 1;
            set_presence(&table, (dice >> 40) % NAMES, (dice >> 20) % 100 < percent_present[phase]);
        }
        size_t held = 0, visited = 0, place = 0;
        for (unsigned number = 0; number < NAMES; number++)
            held += model[number] != NULL;
        for (size_t shard = 0; shard < table.shard_count; shard++)
            table_visit_some(&table, &place, count_entry, &visited);
        assert_int_equal(table.count, held);
        assert_int_equal(visited, held);
        assert_in_range(host.allocated_bytes, 0, 128 * held + 1024);
    }
    while (!table_destroy_some(&table))
        continue;
    assert_int_equal(host.allocated_bytes, 0);
}

int main(void)
{
    host = (struct host){
        .Alloc = malloc, .Realloc = realloc, .Free = free, .MallocSize = malloc_usable_size};
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_finds_what_it_holds_while_it_grows_and_shrinks)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
