/* EXPIRY REPORT: the forecast as a chart, for people. */
#include "base/memory.h"
#include "base/number.h"
#include "commands/expiry.h"
#include "store/outlook.h"

#include <inttypes.h>
#include <stdio.h>

enum { ROWS = 12, BAR_WIDTH = 40, CHARTED_PERCENT = 60, MOSTLY_PERCENT = 50 };
enum { MINUTE = 60, HOUR = 60 * MINUTE, DAY = 24 * HOUR };

struct label {
    char text[48];
};

/* In its two largest units, as in "1h 5m". */
static struct label duration(uint64_t seconds)
{
    static const struct {
        uint64_t seconds;
        char letter;
    } units[] = {{DAY, 'd'}, {HOUR, 'h'}, {MINUTE, 'm'}, {1, 's'}};
    size_t at = 0;
    while (at + 1 < COUNT_OF(units) && seconds < units[at].seconds)
        at++;
    struct label label;
    int len = snprintf(label.text, sizeof label.text, "%" PRIu64 "%c", seconds / units[at].seconds,
                       units[at].letter);
    uint64_t rest = seconds % units[at].seconds;
    if (at + 1 < COUNT_OF(units) && rest >= units[at + 1].seconds)
        (void)snprintf(label.text + len, sizeof label.text - (size_t)len, " %" PRIu64 "%c",
                       rest / units[at + 1].seconds, units[at + 1].letter);
    return label;
}

static double percent(size_t part, size_t whole)
{
    return whole ? 100.0 * (double)part / (double)whole : 0;
}

/* The finest that gets most of the keys on the chart: a few long TTLs must not squash the rest. */
static uint64_t row_seconds(const struct db *db, size_t timed)
{
    static const int choices[] = {1,    5,        15,       MINUTE, 5 * MINUTE, 15 * MINUTE,
                                  HOUR, 2 * HOUR, 6 * HOUR, DAY,    7 * DAY,    30 * DAY};
    size_t at = 0, charted;
    for (; at + 1 < COUNT_OF(choices); at++) {
        outlook_forecast(db, (uint64_t)choices[at] * ROWS * MS_PER_SECOND, &charted, 1);
        if (percent(charted, timed) >= CHARTED_PERCENT)
            break;
    }
    return (uint64_t)choices[at];
}

static void draw_row(struct buffer *text, const char *lead, uint64_t seconds, size_t count,
                     size_t bar)
{
    buffer_printf(text, "%5s %-8s|", lead, duration(seconds).text);
    memset(buffer_extend(text, bar), '#', bar);
    buffer_printf(text, "%*s %zu\n", (int)(BAR_WIDTH - bar), "", count);
}

static void draw_chart(struct buffer *text, const struct db *db, size_t timed)
{
    uint64_t step = row_seconds(db, timed);
    size_t counts[ROWS], later = timed, highest = 1;
    outlook_forecast(db, step * ROWS * MS_PER_SECOND, counts, ROWS);
    for (size_t i = 0; i < ROWS; i++) {
        later -= counts[i];
        highest = max_u64(highest, counts[i]);
    }
    buffer_printf(text, "\nKeys that fall due in each %s:\n", duration(step).text);
    for (size_t i = 0; i < ROWS; i++)
        draw_row(text, "by", step * (i + 1), counts[i],
                 (counts[i] * BAR_WIDTH + highest - 1) / highest);
    /* It covers all the time that is left, so a bar would not compare with the others. */
    draw_row(text, "after", step * ROWS, later, 0);
}

static bool warn_of_surge(struct buffer *text, const struct db *db, size_t timed)
{
    struct surge surge = outlook_surge(db);
    if (surge.keys)
        buffer_printf(text,
                      "Mass expiry in %s: %zu keys, %.0f%% of those with a TTL, fall due within "
                      "%s.\n  If they are a cache, add some jitter to their TTLs.\n",
                      duration((surge.from - db->store->now) / MS_PER_SECOND).text, surge.keys,
                      percent(surge.keys, timed),
                      duration((surge.to - surge.from) / MS_PER_SECOND).text);
    return surge.keys;
}

static bool warn_of_untimed(struct buffer *text, const struct db *db, struct key_mix now)
{
    const struct key_mix *then = outlook_drift(db);
    double share = outlook_untimed_percent(&now);
    if (then)
        buffer_printf(text,
                      "Drift toward keys without a TTL: from %zu (%.0f%%) to %zu (%.0f%%) in the "
                      "last %s.\n",
                      then->untimed, outlook_untimed_percent(then), now.untimed, share,
                      duration((now.time - then->time) / MS_PER_SECOND + 1).text);
    else if (share > MOSTLY_PERCENT)
        buffer_printf(text, "Most keys are without a TTL, and will never expire.\n");
    else
        return false;
    buffer_printf(text, "  A plain SET takes away a key's TTL, unless it says KEEPTTL.\n");
    return true;
}

/* In RESP2 redis-cli would show one text on one line, with its line ends escaped. */
static enum status reply_lines(struct call *call, struct buffer *text)
{
    struct open_array lines = write_array_start(call->out);
    for (char *line = text->data, *end; (end = strchr(line, '\n')); line = end + 1, lines.count++) {
        *end = '\0';
        write_status(call->out, line);
    }
    write_array_end(&lines);
    buffer_free(text);
    return REPLIED;
}

enum status expiry_report_command(struct call *call)
{
    const struct db *db = call->client->db;
    size_t dead = outlook_count(db, 1, call_now(call));
    size_t timed = db->keyspace.timed_keys - dead;
    struct key_mix mix = outlook_mix(db);

    struct buffer text = {0};
    buffer_printf(&text,
                  "Keys of db%" PRIu32 ": %zu with a TTL, %zu with member TTLs only, %zu "
                  "without a TTL (%.0f%%).\n",
                  db->number, timed, mix.timed - db->keyspace.timed_keys, mix.untimed,
                  outlook_untimed_percent(&mix));
    if (timed)
        draw_chart(&text, db, timed);
    if (ebSize(db->keyspace.collections))
        buffer_printf(&text, "The deadlines of members are left out: EXPIRY NEXT lists them.\n");
    buffer_printf(&text, "\n");
    bool surges = warn_of_surge(&text, db, timed);
    if (!warn_of_untimed(&text, db, mix) && !surges)
        buffer_printf(&text, "No warnings.\n");
    return call->out->resp3 ? reply_verbatim(call, &text) : reply_lines(call, &text);
}
