#include "ds/table.h"

#include "base/hints.h"
#include "base/number.h"

enum {
    HOME_BITS = 16,
    SEGMENT_MAX_SLOTS = SEGMENT_MAX_BUCKETS * BUCKET_SLOTS,
    MERGED_MAX = 640, /* well below a split, so that no count flips between the two */
    SPARSE_DIVISOR = 5,
    PREFETCH_AHEAD = 24,
    DROP_STRIDE = 16,
    COMPACTED_BUCKETS = 16,
    COMPACTED_BYTES = 32 * 1024,
    BUCKETS_AHEAD = 3,
};

/* ---- The directory. A link repeats its segment's shape, so a lookup skips the header. ---- */

static uint64_t link_to(const struct segment *segment)
{
    return (uintptr_t)segment << 16 | (unsigned)segment->depth << 8 | segment->bucket_count;
}

static struct segment *link_segment(uint64_t link)
{
    return (struct segment *)(link >> 16);
}

static uint64_t *links(const struct table *table)
{
    return table->depth ? table->directory : (uint64_t *)&table->only;
}

static size_t link_count(const struct table *table)
{
    return (size_t)1 << table->depth;
}

static size_t link_index(const struct table *table, uint64_t position)
{
    return position >> 1 >> (63 - table->depth);
}

/* How many links lead to a segment of `depth`. */
static size_t link_span(const struct table *table, unsigned depth)
{
    return (size_t)1 << (table->depth - depth);
}

static struct home home_at(const struct table *table, uint64_t position)
{
    uint64_t link = links(table)[link_index(table, position)];
    unsigned depth = link >> 8 & 0xff, bucket_count = link & 0xff;
    unsigned offset = (unsigned)(position << depth >> (64 - HOME_BITS));
    uint8_t tag = (uint8_t)position;
    return (struct home){link_segment(link), offset * bucket_count >> HOME_BITS, bucket_count,
                         (uint8_t)(tag + !tag)};
}

static struct home home_of(const struct table *table, uint64_t hash)
{
    return home_at(table, hash * table->scramble);
}

static uint64_t position_of(const struct table *table, const struct entry *entry)
{
    return table_hash(table, entry_name(entry)) * table->scramble;
}

static void set_links(struct table *table, uint64_t position, const struct segment *segment)
{
    size_t span = link_span(table, segment->depth), first = link_index(table, position) & -span;
    for (size_t i = 0; i < span; i++)
        links(table)[first + i] = link_to(segment);
}

/* Makes an empty segment the home of all that share `depth` bits with `position`. */
static void install_segment(struct table *table, uint64_t position, unsigned depth, size_t room)
{
    set_links(table, position, segment_new(segment_size_for(room), depth));
    table->deepest += depth == table->depth;
}

static void set_depth(struct table *table, unsigned depth)
{
    struct table old = *table;
    table->depth = (uint8_t)depth;
    table->deepest = 0;
    if (depth)
        table->directory = mem_alloc_data(link_count(table) * sizeof(uint64_t));
    for (size_t i = 0; i < link_count(table); i++) {
        uint64_t link = links(&old)[i << old.depth >> depth];
        links(table)[i] = link;
        table->deepest += (link >> 8 & 0xff) == depth;
    }
    if (old.depth)
        mem_free(old.directory);
}

/* ---- Resizing: lift the entries out of a segment or two, and drop them into new ones. ---- */

struct lifted {
    size_t count;
    struct entry *entries[SEGMENT_MAX_SLOTS];
    uint64_t positions[SEGMENT_MAX_SLOTS];
};

static void visit_prefetched(struct entry **entries, size_t count, entry_visitor *visit,
                             void *context)
{
    for (size_t i = 0; i < count + PREFETCH_AHEAD; i++) {
        if (i < count)
            entry_prefetch(entries[i]);
        if (i >= PREFETCH_AHEAD)
            visit(entries[i - PREFETCH_AHEAD], context);
    }
}

static void visit_segment(const struct segment *segment, entry_visitor *visit, void *context)
{
    struct entry *entries[SEGMENT_MAX_SLOTS];
    visit_prefetched(entries, (size_t)(segment_list(segment, entries) - entries), visit, context);
}

struct lifting {
    const struct table *table;
    struct lifted *lifted;
};

static void lift_entry(struct entry *entry, void *context)
{
    struct lifting *lifting = context;
    struct lifted *lifted = lifting->lifted;
    lifted->positions[lifted->count] = position_of(lifting->table, entry);
    lifted->entries[lifted->count++] = entry;
}

static FLATTEN NOINLINE void lift(struct table *table, struct segment *segment,
                                  struct lifted *lifted)
{
    visit_segment(segment, lift_entry, &(struct lifting){table, lifted});
    table->deepest -= segment->depth == table->depth;
    mem_free(segment);
}

static FLATTEN NOINLINE void drop(struct table *table, const struct lifted *lifted)
{
    /* In strides, as a bucket is slow to search right after it was written. */
    for (size_t first = 0; first < DROP_STRIDE; first++)
        for (size_t i = first; i < lifted->count; i += DROP_STRIDE)
            segment_insert(home_at(table, lifted->positions[i]), lifted->entries[i]);
}

static NOINLINE void grow(struct table *table, uint64_t position, struct segment *segment)
{
    unsigned depth = segment->depth;
    bool splits = segment->bucket_count == SEGMENT_MAX_BUCKETS;
    if (splits && depth == table->depth)
        set_depth(table, depth + 1);

    struct lifted lifted;
    lifted.count = 0;
    lift(table, segment, &lifted);
    if (splits) {
        uint64_t bit = (uint64_t)1 << (63 - depth);
        size_t upper = 0;
        for (size_t i = 0; i < lifted.count; i++)
            upper += (lifted.positions[i] & bit) != 0;
        install_segment(table, position | bit, depth + 1, upper * 9 / 8);
        install_segment(table, position & ~bit, depth + 1, (lifted.count - upper) * 9 / 8);
    } else {
        install_segment(table, position, depth, lifted.count + 1);
    }
    drop(table, &lifted);
}

/* The segment that would share a parent with one of `depth`, if `count` entries could join it. */
static struct segment *merge_partner(const struct table *table, uint64_t position, unsigned depth,
                                     size_t count)
{
    if (!depth)
        return NULL;
    struct segment *partner = home_at(table, position ^ (uint64_t)1 << (64 - depth)).segment;
    return partner->depth == depth && count + partner->count <= MERGED_MAX ? partner : NULL;
}

/* Leaves room for a part of the entries again: one in `spare_divisor`. */
static NOINLINE void shrink(struct table *table, uint64_t position, struct segment *segment,
                            size_t spare_divisor)
{
    unsigned depth = segment->depth;
    struct segment *partner = merge_partner(table, position, depth, segment->count);
    if (!partner &&
        segment_size_for(segment->count + segment->count / spare_divisor) == segment->bucket_count)
        return;

    struct lifted lifted;
    lifted.count = 0;
    lift(table, segment, &lifted);
    for (; partner; partner = merge_partner(table, position, --depth, lifted.count))
        lift(table, partner, &lifted);
    install_segment(table, position, depth, lifted.count + lifted.count / spare_divisor);
    drop(table, &lifted);
    while (table->depth && !table->deepest)
        set_depth(table, table->depth - 1U);
}

/* ---- One entry at a time ---- */

void table_init(struct table *table, struct chance *chance)
{
    *table = (struct table){.chance = chance, .scramble = chance_next(chance) | 1};
}

void table_reserve(struct table *table, size_t count)
{
    size_t room = count + count / 16;
    while (room >> table->depth >= segment_capacity(SEGMENT_MAX_BUCKETS))
        table->depth++;
    if (table->depth)
        table->directory = mem_alloc_data(link_count(table) * sizeof(uint64_t));
    for (size_t i = 0; i < link_count(table); i++)
        install_segment(table, i << 1 << (63 - table->depth), table->depth, room >> table->depth);
}

uint64_t table_hash(const struct table *table, struct bytes name)
{
    return chance_hash(table->chance, name);
}

struct entry *table_find(const struct table *table, uint64_t hash, struct bytes name)
{
    return table->count ? segment_find(home_of(table, hash), name) : NULL;
}

void table_insert(struct table *table, uint64_t hash, struct entry *entry)
{
    if (!table->count++ && !table->only)
        install_segment(table, 0, 0, 1);
    struct home home = home_of(table, hash);
    while (home.segment->count >= segment_capacity(home.bucket_count)) {
        grow(table, hash * table->scramble, home.segment);
        home = home_of(table, hash);
    }
    segment_insert(home, entry);
}

void table_remove(struct table *table, uint64_t hash, const struct entry *entry)
{
    struct home home = home_of(table, hash);
    segment_remove(home, entry);
    if (!--table->count)
        for (size_t progress = 0; table_dismantle(table, &progress, NULL, NULL);)
            continue;
    else if (home.segment->count <= segment_capacity(home.bucket_count) / SPARSE_DIVISOR)
        shrink(table, hash * table->scramble, home.segment, 2);
}

void table_remove_batch(struct table *table, struct entry *const *entries, size_t count)
{
    uint64_t hashes[TABLE_BATCH];
    for (size_t i = 0; i < count; i++)
        entry_prefetch(entries[i]);
    for (size_t i = 0; i < count; i++) {
        hashes[i] = table_hash(table, entry_name(entries[i]));
        table_prefetch_bucket(table, hashes[i]);
    }
    for (size_t i = 0; i < count; i++)
        table_remove(table, hashes[i], entries[i]);
}

struct entry *table_reshape(struct table *table, uint64_t hash, struct entry *entry,
                            unsigned word_count, size_t value_len)
{
    uintptr_t old_address = (uintptr_t)entry;
    entry = entry_reshape(entry, word_count, value_len);
    if ((uintptr_t)entry != old_address)
        segment_replace(home_of(table, hash), old_address, entry);
    return entry;
}

struct home table_prefetch_bucket(const struct table *table, uint64_t hash)
{
    if (!table->count)
        return (struct home){0};
    struct home home = home_of(table, hash);
    __builtin_prefetch(&home.segment->buckets[home.bucket]);
    return home;
}

struct entry *table_prefetch_entry(struct home home)
{
    struct entry *entry = home.segment ? segment_guess(home) : NULL;
    if (entry)
        entry_prefetch(entry);
    return entry;
}

/* ---- Many entries ---- */

/* Whether a name is there cannot be predicted, so the searches are sorted into lists by arithmetic:
 * each round looks at one more bucket for those that have met no tag and may yet. */
FLATTEN void table_find_batch(const struct table *table, const struct bytes *names, size_t count,
                              struct entry **found)
{
    uint64_t hashes[TABLE_BATCH];
    struct home homes[TABLE_BATCH];
    struct entry *guesses[TABLE_BATCH];
    uint8_t open[TABLE_BATCH], tagged[TABLE_BATCH];
    size_t open_count = table->count ? count : 0, tagged_count = 0;
    for (size_t i = 0; i < count; i++)
        hashes[i] = table_hash(table, names[i]);
    for (size_t i = 0; i < count; i++) {
        homes[i] = table_prefetch_bucket(table, hashes[i]);
        found[i] = NULL;
        open[i] = (uint8_t)i;
    }
    for (size_t round = 0; open_count && round < SEGMENT_MAX_BUCKETS; round++) {
        size_t still_open = 0;
        for (size_t k = 0; k < open_count; k++) {
            uint8_t i = open[k];
            struct home *home = &homes[i];
            const struct bucket *bucket = &home->segment->buckets[home->bucket];
            unsigned slots = bucket_match(bucket, home->tag);
            bool goes_on = !slots & !!bucket->overflow;
            home->bucket = goes_on ? next_bucket(home->bucket, home->bucket_count) : home->bucket;
            guesses[tagged_count] = bucket_entry(bucket, slots | 1U << (BUCKET_SLOTS - 1));
            open[still_open] = tagged[tagged_count] = i;
            still_open += goes_on;
            tagged_count += slots != 0;
        }
        open_count = still_open;
    }
    for (size_t k = 0; k < tagged_count; k++)
        entry_prefetch(guesses[k]);
    for (size_t k = 0; k < tagged_count; k++) {
        uint8_t i = tagged[k];
        bool is_right = bytes_equal(entry_name(guesses[k]), names[i]);
        found[i] = is_right ? guesses[k] : segment_find(homes[i], names[i]);
    }
}

struct entry *table_random(const struct table *table)
{
    /* Every slot that a full directory of full segments would have is equally likely. */
    for (;;) {
        size_t index = chance_below(table->chance, link_count(table));
        const struct segment *segment = link_segment(links(table)[index]);
        size_t buckets = table->depth ? SEGMENT_MAX_BUCKETS : segment->bucket_count;
        size_t at = chance_below(table->chance, buckets);
        if (index % link_span(table, segment->depth) || at >= segment->bucket_count)
            continue;
        unsigned slot = 1U << chance_below(table->chance, BUCKET_SLOTS);
        if (bucket_used(&segment->buckets[at]) & slot)
            return bucket_entry(&segment->buckets[at], slot);
    }
}

void table_walk(const struct table *table, entry_visitor *visit, void *context)
{
    for (size_t index = 0; table->count && index < link_count(table);) {
        const struct segment *segment = link_segment(links(table)[index]);
        visit_segment(segment, visit, context);
        index += link_span(table, segment->depth);
    }
}

bool table_dismantle(struct table *table, size_t *progress, entry_visitor *release, void *context)
{
    if (!table->only)
        return false;
    struct segment *segment = link_segment(links(table)[*progress]);
    *progress += link_span(table, segment->depth);
    table->count -= segment->count;
    visit_segment(segment, release, context);
    mem_free(segment);
    if (*progress < link_count(table))
        return true;
    if (table->depth)
        mem_free(table->directory);
    *table = (struct table){.chance = table->chance, .scramble = table->scramble};
    return false;
}

static void prefetch_entries(const struct segment *segment, size_t at)
{
    if (at < segment->bucket_count)
        for (unsigned slots = bucket_used(&segment->buckets[at]); slots; slots &= slots - 1)
            entry_prefetch(bucket_entry(&segment->buckets[at], slots));
}

/* Returns the bytes of the values that it met. */
static size_t compact_bucket(struct bucket *bucket, entry_mover *move, void *context)
{
    size_t bytes = 0;
    for (unsigned slots = bucket_used(bucket); slots; slots &= slots - 1) {
        struct entry *entry = bucket_entry(bucket, slots), *twin = move(entry, context);
        bytes += entry_value_len(twin);
        if (twin != entry) {
            store_u48(bucket->slots[__builtin_ctz(slots)], (uintptr_t)twin);
            entry_free_moved(entry);
        }
    }
    return bytes;
}

/* The bookmark holds a position in the segment, and the next bucket. */
bool table_compact(struct table *table, struct bookmark *bookmark, entry_mover *move, void *context)
{
    if (!table->count)
        return true;
    if (table->depth)
        table->directory = mem_compact(table->directory);
    struct segment *segment = home_at(table, bookmark->major).segment;
    if (!bookmark->minor && segment->count < segment_capacity(segment->bucket_count) / 2) {
        shrink(table, bookmark->major, segment, 8);
        segment = home_at(table, bookmark->major).segment;
    }
    if (mem_should_move(segment)) {
        segment = mem_compact(segment);
        set_links(table, bookmark->major, segment);
    }
    if (!move)
        bookmark->minor = segment->bucket_count;
    size_t end = min_u64(bookmark->minor + COMPACTED_BUCKETS, segment->bucket_count);
    for (size_t bytes = 0; bookmark->minor < end && bytes < COMPACTED_BYTES; bookmark->minor++) {
        prefetch_entries(segment, bookmark->minor + BUCKETS_AHEAD);
        bytes += compact_bucket(&segment->buckets[bookmark->minor], move, context);
    }
    if (bookmark->minor < segment->bucket_count)
        return false;
    bookmark->major = (bookmark->major | UINT64_MAX >> segment->depth) + 1;
    bookmark->minor = 0;
    return !bookmark->major;
}

struct scan {
    const struct table *table;
    uint64_t first, last; /* positions, both included */
    size_t visited;
    /* Of a run's entries, those past a bucket that nothing overflows from need no hashing. */
    size_t listed, sure_from, sure_to;
    entry_visitor *visit;
    void *context;
};

static void visit_if_in_range(struct entry *entry, void *context)
{
    struct scan *scan = context;
    size_t number = scan->listed++;
    if (number < scan->sure_from || number >= scan->sure_to) {
        uint64_t position = position_of(scan->table, entry);
        if (position < scan->first || position > scan->last)
            return;
    }
    scan->visited++;
    scan->visit(entry, scan->context);
}

/* Visits the entries at home in a run of buckets that starts at `scan->first` and holds about
 * `count`, wherever overflow has put them. Sets `scan->last` to the end of the run. */
static void scan_run(struct scan *scan, size_t count)
{
    struct home home = home_at(scan->table, scan->first);
    const struct segment *segment = home.segment;
    struct entry *entries[SEGMENT_MAX_SLOTS], **end = entries;
    unsigned at = home.bucket;
    scan->listed = 0;
    scan->sure_from = SIZE_MAX;
    do {
        end = bucket_list(&segment->buckets[at], end);
        scan->sure_to = (size_t)(end - entries);
        if (!segment->buckets[at++].overflow)
            scan->sure_from = min_u64(scan->sure_from, scan->sure_to);
    } while (at < home.bucket_count && scan->sure_to < count);

    uint64_t next_offset = ((at << HOME_BITS) + home.bucket_count - 1) / home.bucket_count;
    uint64_t segment_start = scan->first & ~(UINT64_MAX >> segment->depth);
    scan->last = segment_start + (next_offset << (64 - HOME_BITS - segment->depth)) - 1;

    for (at--; segment->buckets[at].overflow;) {
        at = next_bucket(at, home.bucket_count);
        if (at == home.bucket)
            break;
        end = bucket_list(&segment->buckets[at], end);
    }
    visit_prefetched(entries, (size_t)(end - entries), visit_if_in_range, scan);
}

/* A cursor is a position backwards, which makes it as small a number as clients expect. */
static uint64_t reverse_bits(uint64_t value)
{
    value = (value & 0x5555555555555555) << 1 | (value >> 1 & 0x5555555555555555);
    value = (value & 0x3333333333333333) << 2 | (value >> 2 & 0x3333333333333333);
    value = (value & 0x0f0f0f0f0f0f0f0f) << 4 | (value >> 4 & 0x0f0f0f0f0f0f0f0f);
    return __builtin_bswap64(value);
}

uint64_t table_scan(const struct table *table, uint64_t cursor, size_t count, entry_visitor *visit,
                    void *context)
{
    if (!table->count)
        return 0;
    struct scan scan = {table, reverse_bits(cursor), .visit = visit, .context = context};
    /* A table that fits in one reply ends the scan there. */
    if (table->count <= count)
        count = SIZE_MAX;
    do {
        scan_run(&scan, count - scan.visited);
        scan.first = scan.last + 1;
    } while (scan.first && scan.visited < count);
    return reverse_bits(scan.first);
}
