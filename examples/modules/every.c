/* Recurring jobs: EVERY.SET stream period-ms adds an entry to the stream at each multiple of the
 * period, for workers to take with XREADGROUP. It shows items, and how to rebuild them from data.
 *
 *     cc -O2 -shared -fPIC every.c -o every.so
 *     ebuckets-server --loadmodule ./every.so
 *
 * The hash `every:jobs` maps each stream to "period next", and is the truth. An item only says when
 * to look there. An entry and the new `next` are one atomic change, so no tick comes twice. */
#include <ebuckets_module.h>

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define JOBS "every:jobs"
#define LONGEST_MS (INT64_C(365) * 24 * 3600 * 1000)

struct job {
    int64_t period, next;
};

static void on_tick(struct ebm *eb, const struct ebm_item *item);
static void on_page(struct ebm *eb, const struct ebm_item *item);

static const struct ebm_item_kind tick = {on_tick};
/* Rebuilding goes a page at a time, so that a million jobs stall nobody. */
static const struct ebm_item_kind page = {on_page};

static bool parse_job(struct ebm *eb, struct ebm_text text, struct job *job)
{
    const char *blank = memchr(text.data, ' ', text.len);
    size_t split = blank ? (size_t)(blank - text.data) : 0;
    return blank && eb->to_integer((struct ebm_text){text.data, split}, &job->period) &&
           eb->to_integer((struct ebm_text){blank + 1, text.len - split - 1}, &job->next) &&
           job->period > 0 && job->period <= LONGEST_MS && job->next > 0;
}

/* An item is due once the clock has passed its deadline. */
static void remind(struct ebm *eb, struct ebm_text stream, struct job job)
{
    eb->set_item(eb, &tick, stream, (uint64_t)job.next - 1, EBM_TEXT(""));
}

static const struct ebm_reply *plan(struct ebm *eb, struct ebm_text stream, int64_t period)
{
    struct job job = {period, ((int64_t)eb->now(eb) / period + 1) * period};
    char text[48];
    int len = snprintf(text, sizeof text, "%" PRId64 " %" PRId64, job.period, job.next);
    remind(eb, stream, job);
    return EBM_CALL(eb, "HSET " JOBS " ? ?", stream, (struct ebm_text){text, (size_t)len});
}

/* Ticks that passed while the server was down become one entry, which counts them. */
static void on_tick(struct ebm *eb, const struct ebm_item *item)
{
    struct job job;
    int64_t now = (int64_t)eb->now(eb);
    if (!parse_job(eb, EBM_CALL(eb, "HGET " JOBS " ?", item->name)->text, &job))
        return;
    if (job.next > now) {
        remind(eb, item->name, job);
        return;
    }
    const struct ebm_reply *added =
        EBM_CALL(eb, "XADD ? MAXLEN ~ 1000 * due ? missed ?", item->name, eb->number(eb, job.next),
                 eb->number(eb, (now - job.next) / job.period));
    if (added->type != EBM_ERROR) {
        plan(eb, item->name, job.period);
        return;
    }
    eb->log(eb, EBM_LOG_WARNING, "stopping the job for '%.*s': %s", (int)item->name.len,
            item->name.data, added->text.data);
    EBM_CALL(eb, "HDEL " JOBS " ?", item->name);
}

static void on_page(struct ebm *eb, const struct ebm_item *item)
{
    const struct ebm_reply *scan = EBM_CALL(eb, "HSCAN " JOBS " ? COUNT 100", item->value);
    if (scan->type != EBM_ARRAY)
        return;
    const struct ebm_reply *cursor = &scan->elements[0], *pairs = &scan->elements[1];
    struct job job;
    for (size_t i = 0; i < pairs->count; i += 2)
        if (parse_job(eb, pairs->elements[i + 1].text, &job))
            remind(eb, pairs->elements[i].text, job);
    if (!eb->is(cursor->text, "0"))
        eb->set_item(eb, &page, item->name, 0, cursor->text);
}

static void on_event(struct ebm *eb, enum ebm_event event)
{
    for (uint32_t db = 0; event == EBM_PRIMARY && db < eb->database_count; db++) {
        EBM_CALL(eb, "SELECT ?", eb->number(eb, db));
        eb->set_item(eb, &page, EBM_TEXT(""), 0, EBM_TEXT("0"));
    }
}

static void set(struct ebm *eb, const struct ebm_request *request)
{
    int64_t period;
    if (eb->to_integer(request->words[2], &period) && period > 0 && period <= LONGEST_MS)
        eb->reply_with(eb, plan(eb, request->words[1], period));
    else
        eb->reply_error(eb, "ERR The period must be in milliseconds, from 1 to a year");
}

static void del(struct ebm *eb, const struct ebm_request *request)
{
    eb->cancel_item(eb, &tick, request->words[1]);
    eb->reply_with(eb, EBM_CALL(eb, "HDEL " JOBS " ?", request->words[1]));
}

// clang-format off
static const struct ebm_command commands[] = {
    {"every.set", set, 3, EBM_GROWS, {1, 1, 1, EBM_STREAM},
     "key period-ms:int", "Add an entry to a stream at each multiple of a period"},
    {"every.del", del, 2, EBM_WRITES, {1, 1, 1, EBM_ANY_TYPE},
     "key", "Stop adding entries to a stream"},
    {0},
};
// clang-format on

const struct ebm_module ebuckets_module = {
    .abi = EBM_ABI,
    .name = "every",
    .version = 1,
    .commands = commands,
    .on_event = on_event,
};
