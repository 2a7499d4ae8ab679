/* The longest common subsequence of two strings. */
#include "base/memory.h"
#include "commands/arguments.h"
#include "commands/families.h"
#include "store/string.h"

struct lcs {
    struct bytes a, b;
    uint32_t *lengths; /* for each pair of prefixes */
    bool only_length, wants_ranges, with_range_lengths;
    int64_t min_range;
};

static uint32_t *length_at(const struct lcs *lcs, size_t i, size_t j)
{
    return &lcs->lengths[i * (lcs->b.len + 1) + j];
}

static void fill_lengths(struct lcs *lcs)
{
    for (size_t i = 1; i <= lcs->a.len; i++) {
        const uint32_t *above = length_at(lcs, i - 1, 0);
        uint32_t *row = length_at(lcs, i, 0), best = 0;
        char c = lcs->a.data[i - 1];
        for (size_t j = 1; j <= lcs->b.len; j++) {
            uint32_t diagonal = above[j - 1] + (c == lcs->b.data[j - 1]);
            uint32_t from_above = diagonal > above[j] ? diagonal : above[j];
            row[j] = best = from_above > best ? from_above : best;
        }
    }
}

/* Walks back from the prefixes `*i` and `*j` over the next run of matches, and returns its
 * length; 0 when there is none. */
static size_t previous_run(const struct lcs *lcs, size_t *i, size_t *j)
{
    size_t run = 0;
    while (*i && *j) {
        if (lcs->a.data[*i - 1] == lcs->b.data[*j - 1]) {
            --*i;
            --*j;
            run++;
        } else if (run) {
            break;
        } else if (*length_at(lcs, *i - 1, *j) > *length_at(lcs, *i, *j - 1)) {
            --*i;
        } else {
            --*j;
        }
    }
    return run;
}

static void write_range(struct writer *out, size_t start, size_t len)
{
    write_array(out, 2);
    write_integer(out, (int64_t)start);
    write_integer(out, (int64_t)(start + len - 1));
}

static void write_ranges(struct writer *out, const struct lcs *lcs, size_t total)
{
    write_map(out, 2);
    write_text(out, "matches");
    struct open_array ranges = write_array_start(out);
    for (size_t i = lcs->a.len, j = lcs->b.len, run; (run = previous_run(lcs, &i, &j));) {
        if ((int64_t)run < lcs->min_range)
            continue;
        ranges.count++;
        write_array(out, 2 + lcs->with_range_lengths);
        write_range(out, i, run);
        write_range(out, j, run);
        if (lcs->with_range_lengths)
            write_integer(out, (int64_t)run);
    }
    write_array_end(&ranges);
    write_text(out, "len");
    write_integer(out, (int64_t)total);
}

static void write_subsequence(struct writer *out, const struct lcs *lcs, size_t total)
{
    char *text = mem_alloc(total + 1), *start = text + total;
    for (size_t i = lcs->a.len, j = lcs->b.len, run; (run = previous_run(lcs, &i, &j));)
        start = memcpy(start - run, lcs->a.data + i, run);
    write_bulk(out, (struct bytes){text, total});
    mem_free(text);
}

static enum status parse_options(struct call *call, struct lcs *lcs)
{
    for (size_t i = 3; i < call->argc; i++) {
        if (bytes_is(call->argv[i], "len"))
            lcs->only_length = true;
        else if (bytes_is(call->argv[i], "idx"))
            lcs->wants_ranges = true;
        else if (bytes_is(call->argv[i], "withmatchlen"))
            lcs->with_range_lengths = true;
        else if (bytes_is(call->argv[i], "minmatchlen") && i + 1 < call->argc)
            TRY(parse_integer(call->argv[++i], &lcs->min_range));
        else
            return ERR_SYNTAX;
    }
    if (lcs->only_length && lcs->wants_ranges)
        return fail(call, "ERR If you want both the length and indexes, please just use IDX.");
    return OK;
}

static enum status lcs_command(struct call *call)
{
    struct key keys[2];
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        call_open(call, i, &keys[i]);
        key_note_read(&keys[i]);
        /* Judged now: opening the same name again may move the entry of a collection. */
        if (!key_admits(&keys[i], TYPE_STRING))
            return fail(call, "ERR The specified keys must contain string values");
    }
    struct lcs lcs = {string_get(&keys[0]), string_get(&keys[1])};
    TRY(parse_options(call, &lcs));
    size_t cells = (lcs.a.len + 1) * (lcs.b.len + 1);
    if (cells > (size_t)call->engine->settings.proto_max_bulk_len / sizeof *lcs.lengths)
        return fail(call,
                    "ERR Insufficient memory, transient memory for LCS exceeds proto-max-bulk-len");

    lcs.lengths = mem_zalloc(cells * sizeof *lcs.lengths);
    fill_lengths(&lcs);
    size_t total = lcs.lengths[cells - 1];
    if (lcs.only_length)
        write_integer(call->out, (int64_t)total);
    else if (lcs.wants_ranges)
        write_ranges(call->out, &lcs, total);
    else
        write_subsequence(call->out, &lcs, total);
    mem_free(lcs.lengths);
    return REPLIED;
}

static const struct command rows[] = {
    {"lcs", lcs_command, -3, CMD_READ, KEYS(1, 2, 1),
     DOC("key1:key key2:key [LEN] [IDX] [MINMATCHLEN min-match-len:int] [WITHMATCHLEN]",
         "Find the longest subsequence that two strings share")},
    {0},
};

const struct family lcs_family = {"string", rows};
