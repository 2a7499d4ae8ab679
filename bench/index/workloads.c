/* The workloads. Every one also checks that no item fires early, twice or never. */
#include "contender.h"
#include "host.h"

#include <math.h>
#include <string.h>

#define EPOCH 1800000000000ull
#define HOUR 3600000u
#define MONTH (30.0 * 24 * HOUR)
#define PER_MS 10        /* arrivals per millisecond under a fixed TTL */
#define BUSY_PER_MS 2000 /* the same on a saturated server */
#define BUDGET 64        /* items per expire call */
#define MAX_OPS 1000000  /* cap on timed removes, moves and churn steps */
#define MIN_OPS 500000   /* small counts repeat until they add this many items */
#define PATIENCE 1e9     /* ns given to expiring one crowded millisecond */

enum shape { UNIFORM, FIXED, BUSY, SAME, TAIL };

static size_t count, ops, base_bytes;
static struct item **items, **picks, **expired;
static uint32_t *offsets, *scratch; /* deadlines, in ms after EPOCH */
static void *instance;
static uint64_t now, last_due, lateness;
static size_t expired_count;

static double bytes_for(size_t scheduled)
{
    return (double)(host_used_bytes() - base_bytes + scheduled * contender.meta_bytes);
}

static void record_bytes(const char *name)
{
    record(name, bytes_for(count), (double)count);
}

/* ---- Inputs ---- */

static uint64_t random_below(uint64_t bound)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005ull + 1442695040888963407ull;
    return ((state >> 32) * bound) >> 32;
}

static void shuffle(struct item **v)
{
    for (size_t i = count; i > 1; i--) {
        size_t j = random_below(i);
        struct item *last = v[i - 1];
        v[i - 1] = v[j];
        v[j] = last;
    }
}

static void draw_offsets(enum shape shape)
{
    for (size_t i = 0; i < count; i++) {
        switch (shape) {
        case UNIFORM:
            offsets[i] = 1 + random_below(HOUR);
            break;
        case FIXED:
            offsets[i] = HOUR + i / PER_MS;
            break;
        case BUSY:
            offsets[i] = HOUR + i / BUSY_PER_MS;
            break;
        case SAME:
            offsets[i] = HOUR;
            break;
        case TAIL:
            offsets[i] =
                (uint32_t)(1000 * pow(MONTH / 1000, (double)random_below(1u << 30) * 0x1p-30));
            break;
        }
    }
}

/* Sorts `offsets`, drops repeats and returns how many are left. */
static size_t distinct_offsets(void)
{
    for (int shift = 0; shift < 32; shift += 8) {
        size_t start[257] = {0};
        for (size_t i = 0; i < count; i++)
            start[(offsets[i] >> shift & 255) + 1]++;
        for (int b = 0; b < 256; b++)
            start[b + 1] += start[b];
        for (size_t i = 0; i < count; i++)
            scratch[start[offsets[i] >> shift & 255]++] = offsets[i];
        memcpy(offsets, scratch, count * sizeof *offsets);
    }
    size_t kept = 1;
    for (size_t i = 1; i < count; i++)
        if (offsets[i] != offsets[kept - 1])
            offsets[kept++] = offsets[i];
    return kept;
}

/* ---- Steps shared by the workloads ---- */

void on_expired(struct item *item)
{
    if (item->due > now)
        fail("an item fired early");
    if (contender.exact && item->due < last_due)
        fail("items fired out of order");
    if (expired_count == count)
        fail("an item fired twice");
    if (now - item->due > lateness)
        lateness = now - item->due;
    last_due = item->due;
    item->fired++;
    expired[expired_count++] = item;
}

static void add(struct item *item, uint64_t due)
{
    contender.add(instance, item, item->due = due);
}
static void move(struct item *item, uint64_t due)
{
    contender.move(instance, item, item->due = due);
}

static void advance(uint64_t to)
{
    now = to;
    while (contender.expire(instance, now, BUDGET)) {
    }
}

static void begin(enum shape shape)
{
    shuffle(items);
    memcpy(picks, items, count * sizeof(struct item *));
    shuffle(picks);
    draw_offsets(shape);
    expired_count = last_due = lateness = 0;
    base_bytes = host_used_bytes();
    instance = contender.create();
    advance(EPOCH);
}

static void fill(void)
{
    for (size_t i = 0; i < count; i++)
        add(items[i], EPOCH + offsets[i]);
}

/* Fires whatever is left, and checks that nothing was lost. */
static void drain(void)
{
    advance(now + 2 * HOUR);
    if (expired_count != count)
        fail("items were lost");
    contender.destroy(instance);
}

/* A contender too slow to finish is scored on the items it got through. One that
 * fires late gets a late clock, or its work would fall outside this limit. */
static void expire_crowd(double start)
{
    now = EPOCH + (contender.exact ? HOUR : 2 * HOUR);
    for (size_t calls = 1; contender.expire(instance, now, BUDGET); calls++) {
        if (calls % 64 || cpu_ns() - start < PATIENCE)
            continue;
        record("expire_ns", cpu_ns() - start, (double)expired_count);
        finish();
    }
}

/* ---- Workloads ---- */

/* Add all, remove some and put them back, then expire all. The clock stops at
 * every millisecond that holds a deadline; an idle tick is timed apart. */
static void lifecycle(enum shape shape)
{
    begin(shape);
    double began = cpu_ns();
    fill();
    record("add_ns", cpu_ns() - began, (double)count);
    record_bytes("bytes");

    began = cpu_ns();
    for (size_t i = 0; i < ops; i++)
        contender.remove(instance, picks[i]);
    record("remove_ns", cpu_ns() - began, (double)ops);
    for (size_t i = 0; i < ops; i++)
        add(picks[i], picks[i]->due);

    size_t ticks = distinct_offsets();
    if (shape == FIXED) {
        began = cpu_ns();
        for (int i = 0; i < 2000; i++)
            advance(now + 1);
        record("idle_tick_ns", cpu_ns() - began, 2000);
    }
    began = cpu_ns();
    if (shape == SAME)
        expire_crowd(began);
    else
        for (size_t i = 0; i < ticks; i++)
            advance(EPOCH + offsets[i]);
    if (contender.exact && (lateness || expired_count != count))
        fail("an item fired late");
    drain();
    record("expire_ns", cpu_ns() - began, (double)count);
}

static uint64_t sliding_deadline(size_t step)
{
    return EPOCH + HOUR + (count + step) / PER_MS;
}

/* Sliding session: a random item moves to now + TTL. */
static void slide(enum shape shape)
{
    begin(shape);
    fill();
    for (size_t i = 0; i < ops; i++)
        picks[i] = items[random_below(count)];
    double began = cpu_ns();
    for (size_t i = 0; i < ops; i++)
        move(picks[i], sliding_deadline(i));
    record("move_ns", cpu_ns() - began, (double)ops);
    record_bytes("bytes");
    began = cpu_ns();
    drain();
    record("drain_ns", cpu_ns() - began, (double)count);
}

/* A random item moves to a random deadline. */
static void scatter(enum shape shape)
{
    begin(shape);
    fill();
    draw_offsets(shape);
    double began = cpu_ns();
    for (size_t i = 0; i < ops; i++)
        move(picks[i], EPOCH + offsets[i]);
    record("move_ns", cpu_ns() - began, (double)ops);
    drain();
}

/* Moves one item at random. The clock gains an hour every 2 * count steps, and whatever expires
 * is added again. */
static void churn_step(size_t step, struct item *item)
{
    uint64_t clock = EPOCH + step * (HOUR / 2) / count;
    if (clock != now)
        advance(clock);
    while (expired_count)
        add(expired[--expired_count], now + 1 + random_below(HOUR));
    move(item, now + 1 + random_below(HOUR));
}

static void churn(enum shape shape)
{
    begin(shape);
    fill();
    double began = cpu_ns();
    for (size_t i = 0; i < ops; i++)
        churn_step(i, picks[i]);
    record("step_ns", cpu_ns() - began, (double)ops);
    record_bytes("bytes");
    drain();
}

/* Memory once churn, or sliding under one TTL, has gone on long enough to settle. */
static void endless(enum shape shape)
{
    begin(shape);
    fill();
    for (size_t i = 0; i < 8 * ops; i++) {
        struct item *item = items[random_below(count)];
        if (shape == FIXED)
            move(item, sliding_deadline(i));
        else
            churn_step(i, item);
    }
    record_bytes("bytes");
    drain();
}

/* The slowest call so far: wall time, less the time this thread was off the CPU. */
static double worst, off_cpu;

static void note_call(double start)
{
    static unsigned calls;
    double took = wall_ns() - start;
    if (took <= worst && ++calls % 64)
        return;
    double off = wall_ns() - cpu_ns();
    worst = fmax(worst, took - fmax(0, off - off_cpu));
    off_cpu = off;
}

static void record_worst(const char *name)
{
    if (name)
        record(name, worst / 1000, 1);
    worst = 0;
    off_cpu = wall_ns() - cpu_ns();
}

static void stalls(enum shape shape)
{
    begin(shape);
    record_worst(NULL);
    for (size_t i = 0; i < count; i++) {
        double began = wall_ns();
        add(items[i], EPOCH + offsets[i]);
        note_call(began);
    }
    record_worst("add_us");
    size_t ticks = distinct_offsets();
    double start = wall_ns();
    record_worst(NULL);
    for (size_t i = 0; i <= ticks; i++) {
        now = i < ticks ? EPOCH + offsets[i] : now + HOUR;
        for (bool more = true; more;) {
            double began = wall_ns();
            more = contender.expire(instance, now, BUDGET);
            note_call(began);
            if (shape == SAME && began - start > PATIENCE) {
                record_worst("expire_us");
                finish();
            }
        }
    }
    record_worst("expire_us");
    drain();
}

/* Whole bytes of a small instance, after one deadline has come due. */
static void tiny(enum shape shape)
{
    static const struct {
        const char *name;
        size_t size;
    } sizes[] = {{"bytes_1", 1}, {"bytes_4", 4}, {"bytes_32", 32}, {"bytes_300", 300}};
    size_t all = count;
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes && sizes[i].size < all; i++) {
        count = sizes[i].size + 1;
        begin(shape);
        offsets[0] = 1;
        fill();
        advance(EPOCH + 1);
        if (!expired_count)
            contender.remove(instance, items[expired_count++]);
        record(sizes[i].name, bytes_for(count - 1), 1);
        drain();
    }
    count = all;
}

static const struct {
    const char *name;
    void (*run)(enum shape);
    enum shape shape;
} workloads[] = {
    {"uniform", lifecycle, UNIFORM},
    {"fixed", lifecycle, FIXED},
    {"busy", lifecycle, BUSY},
    {"same", lifecycle, SAME},
    {"tail", lifecycle, TAIL},
    {"slide", slide, FIXED},
    {"scatter", scatter, UNIFORM},
    {"churn", churn, UNIFORM},
    {"endless_churn", endless, UNIFORM},
    {"endless_slide", endless, FIXED},
    {"tiny", tiny, UNIFORM},
    {"worst_uniform", stalls, UNIFORM},
    {"worst_same", stalls, SAME},
};

/* Touched now, so that its page faults are not timed later. */
static void *zeroed(size_t size)
{
    return memset(host_realloc(NULL, size), 0, size);
}

void run_workload(const char *name, size_t item_count)
{
    count = item_count;
    ops = count < MAX_OPS ? count : MAX_OPS;
    items = zeroed(count * sizeof(struct item *));
    picks = zeroed(count * sizeof(struct item *));
    expired = zeroed(count * sizeof(struct item *));
    offsets = zeroed(count * sizeof *offsets);
    scratch = zeroed(count * sizeof *scratch);
    for (size_t i = 0; i < count; i++)
        items[i] = zeroed(sizeof(struct item));

    for (size_t i = 0; i < sizeof workloads / sizeof *workloads; i++) {
        if (strcmp(name, workloads[i].name))
            continue;
        size_t rounds = workloads[i].run == tiny ? 20 : (MIN_OPS + item_count - 1) / item_count;
        while (rounds--)
            workloads[i].run(workloads[i].shape);
        return;
    }
    fail("no such workload");
}
