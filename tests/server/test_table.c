/* The hash table against an array of flags, through growth and shrinkage. */
#include "suite.h"

#include "base/memory.h"
#include "ds/table.h"

enum { NAMES = 20000 };

struct fixture {
    struct chance chance;
    struct table table;
    struct entry *entries[NAMES];
    unsigned visits[NAMES];
};

static struct bytes name_of(const uint32_t *number)
{
    return (struct bytes){(const char *)number, sizeof *number};
}

static uint32_t number_of(const struct entry *entry)
{
    uint32_t number;
    memcpy(&number, entry_name(entry).data, sizeof number);
    return number;
}

static void set_presence(struct fixture *f, uint32_t number, bool present)
{
    uint64_t hash = table_hash(&f->table, name_of(&number));
    struct entry **entry = &f->entries[number];
    assert_ptr_equal(table_find(&f->table, hash, name_of(&number)), *entry);
    if (present && *entry) {
        *entry = table_reshape(&f->table, hash, *entry, 0, chance_below(&f->chance, 40));
    } else if (present) {
        *entry = entry_new(name_of(&number), 0, 0);
        table_insert(&f->table, hash, *entry);
    } else if (*entry) {
        table_remove(&f->table, hash, *entry);
        entry_free(*entry);
        *entry = NULL;
    }
}

static void count_visit(struct entry *entry, void *context)
{
    ((struct fixture *)context)->visits[number_of(entry)]++;
}

static int setup(void **state)
{
    struct fixture *f = *state = mem_zalloc(sizeof *f);
    chance_init(&f->chance, &(struct seed){{7}});
    table_init(&f->table, &f->chance);
    return 0;
}

static int teardown(void **state)
{
    struct fixture *f = *state;
    for (uint32_t number = 0; number < NAMES; number++)
        set_presence(f, number, false);
    assert_int_equal(f->table.count, 0);
    assert_int_equal(f->table.only, 0);
    mem_free(f);
    return 0;
}

static void check_batch(const struct fixture *f, uint32_t first, size_t count)
{
    uint32_t numbers[TABLE_BATCH];
    struct bytes names[TABLE_BATCH];
    struct entry *found[TABLE_BATCH];
    for (uint32_t i = 0; i < count; i++) {
        numbers[i] = first + i;
        names[i] = name_of(&numbers[i]);
    }
    table_find_batch(&f->table, names, count, found);
    assert_memory_equal(found, f->entries + first, count * sizeof(void *));
}

static void it_holds_exactly_what_was_put_in(void **state)
{
    static const unsigned fill_percents[] = {90, 3, 50, 0, 100, 20};
    struct fixture *f = *state;
    for (size_t phase = 0; phase < COUNT_OF(fill_percents); phase++) {
        for (int step = 0; step < 5 * NAMES; step++)
            set_presence(f, (uint32_t)chance_below(&f->chance, NAMES),
                         chance_below(&f->chance, 100) < fill_percents[phase]);
        memset(f->visits, 0, sizeof f->visits);
        table_walk(&f->table, count_visit, f);
        for (size_t number = 0; number < NAMES; number++)
            assert_int_equal(f->visits[number], f->entries[number] != NULL);
        for (uint32_t first = 0; first + TABLE_BATCH <= NAMES; first += TABLE_BATCH / 2 + 1)
            check_batch(f, first, 1 + first % TABLE_BATCH);
    }
}

static void a_scan_visits_lasting_entries_once_whatever_else_changes(void **state)
{
    enum { LASTING = 300 };
    struct fixture *f = *state;
    for (uint32_t number = 0; number < LASTING; number++)
        set_presence(f, number, true);
    uint64_t cursor = 0;
    size_t calls = 0;
    do {
        uint32_t size = (uint32_t)chance_below(&f->chance, calls++ % 2 ? NAMES : 1000);
        for (uint32_t number = LASTING; number < NAMES; number++)
            set_presence(f, number, number < size);
        cursor = table_scan(&f->table, cursor, 40, count_visit, f);
        assert_true(cursor <= UINT32_MAX);
    } while (cursor);
    assert_true(calls > 10);
    for (size_t number = 0; number < NAMES; number++)
        assert_in_range(f->visits[number], number < LASTING, 1);
}

struct harvest {
    size_t count;
    uint32_t numbers[NAMES];
};

static void add_to_harvest(struct entry *entry, void *context)
{
    struct harvest *harvest = context;
    harvest->numbers[harvest->count++] = number_of(entry);
}

/* Deleting in scan order leaves segments of very different sizes and depths. */
static void random_picks_are_uniform_in_a_lopsided_table(void **state)
{
    enum { PICKS_EACH = 60 };
    struct fixture *f = *state;
    for (uint32_t number = 0; number < NAMES; number++)
        set_presence(f, number, true);
    struct harvest *harvest = mem_zalloc(sizeof *harvest);
    table_scan(&f->table, 0, NAMES - 1500, add_to_harvest, harvest);
    for (size_t i = 0; i < harvest->count; i++)
        set_presence(f, harvest->numbers[i], i % 100 == 0);
    mem_free(harvest);

    for (size_t pick = 0; pick < PICKS_EACH * f->table.count; pick++)
        count_visit(table_random(&f->table), f);
    for (size_t number = 0; number < NAMES; number++)
        if (f->entries[number])
            assert_in_range(f->visits[number], PICKS_EACH / 3, PICKS_EACH * 2);
}

static void an_entry_keeps_its_contents_through_every_reshape(void **state)
{
    static const size_t lengths[] = {0, 1, 7, 8, 16, 100, 254, 255, 256, 2047, 2048, 2049, 9000};
    static char text[10000];
    struct chance *chance = &((struct fixture *)*state)->chance;
    for (size_t i = 0; i < sizeof text; i++)
        text[i] = (char)chance_next(chance);

    for (int round = 0; round < 500; round++) {
        struct bytes name = {text + 1, lengths[chance_below(chance, COUNT_OF(lengths))]};
        struct entry *entry = entry_new(name, 0, 0);
        for (size_t step = 0, old_len = 0; step < 6; step++) {
            size_t len = lengths[chance_below(chance, COUNT_OF(lengths))];
            unsigned old_words = entry->word_count;
            entry = entry_reshape(entry, (unsigned)chance_below(chance, 3), len);
            if (step == 3) {
                name.len = lengths[chance_below(chance, COUNT_OF(lengths))];
                entry = entry_rename(entry, name);
            }
            assert_true(bytes_equal(entry_name(entry), name));
            assert_int_equal(entry_value_len(entry), len);
            assert_memory_equal(entry_data(entry), text, len < old_len ? len : old_len);
            for (unsigned word = 0; word < entry->word_count; word++) {
                assert_int_equal(entry->words[word], word < old_words ? word + 1 : 0);
                entry->words[word] = word + 1;
            }
            memcpy(entry_data(entry), text, old_len = len);
        }
        entry_free(entry);
    }
}

#define TABLE_TEST(test) cmocka_unit_test_setup_teardown(test, setup, teardown)

static void every_byte_of_a_long_name_counts_in_its_hash(void **state)
{
    (void)state;
    struct chance chance;
    chance_init(&chance, &(struct seed){{1}});
    static const size_t lengths[] = {127, 128, 129, 1024, 1025, 2100};
    char name[2101] = {0};
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        struct bytes text = {name, lengths[i]};
        uint64_t hash = chance_hash(&chance, text);
        assert_int_not_equal(chance_hash(&chance, (struct bytes){name, text.len + 1}), hash);
        for (size_t at = 0; at < text.len; at++) {
            name[at] = 1;
            assert_int_not_equal(chance_hash(&chance, text), hash);
            name[at] = 0;
        }
    }
}

SUITE(table, cmocka_unit_test(every_byte_of_a_long_name_counts_in_its_hash),
      TABLE_TEST(it_holds_exactly_what_was_put_in),
      TABLE_TEST(a_scan_visits_lasting_entries_once_whatever_else_changes),
      TABLE_TEST(random_picks_are_uniform_in_a_lopsided_table),
      TABLE_TEST(an_entry_keeps_its_contents_through_every_reshape))
