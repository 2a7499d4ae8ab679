#include "commands/scan.h"

#include "base/glob.h"
#include "base/number.h"
#include "commands/arguments.h"

enum { DEFAULT_COUNT = 10 };

enum status scan_parse_cursor(struct call *call, struct bytes text, struct scan *scan)
{
    *scan = (struct scan){.count = DEFAULT_COUNT, .found = write_array_start(call->out)};
    return bytes_to_u64(text, &scan->cursor) ? OK : fail(call, "ERR invalid cursor");
}

enum status scan_parse_options(struct call *call, size_t first, unsigned allowed, struct scan *scan)
{
    for (size_t i = first; i < call->argc; i++) {
        struct bytes word = call->argv[i];
        bool has_value = i + 1 < call->argc;
        if (has_value && bytes_is(word, "count")) {
            int64_t count;
            TRY(parse_integer(call->argv[++i], &count));
            if (count < 1)
                return ERR_SYNTAX;
            scan->count = (size_t)count;
        } else if (has_value && bytes_is(word, "match")) {
            scan->pattern = &call->argv[++i];
            TRY(check_pattern(call, *scan->pattern));
        } else if (has_value && allowed & SCAN_TYPE && bytes_is(word, "type")) {
            scan->type = &call->argv[++i];
        } else if (bytes_is(word, "novalues")) {
            if (!(allowed & SCAN_NO_VALUES))
                return fail(call, "ERR NOVALUES option can only be used in HSCAN");
            scan->no_values = true;
        } else {
            return ERR_SYNTAX;
        }
    }
    return OK;
}

bool scan_offer(struct scan *scan, struct bytes name)
{
    if (scan->pattern && !glob_match(*scan->pattern, name))
        return false;
    write_bulk(scan->found.writer, name);
    scan->found.count++;
    return true;
}

enum status reply_scan(struct scan *scan, uint64_t next_cursor)
{
    /* The cursor comes first in the reply, and is known last. */
    struct writer head = {0};
    char space[I64_TEXT_MAX];
    write_array(&head, 2);
    write_bulk(&head, format_i64(space, (int64_t)next_cursor));
    write_array(&head, scan->found.count);
    buffer_insert(&scan->found.writer->buffer, scan->found.start, buffer_bytes(&head.buffer));
    buffer_free(&head.buffer);
    return REPLIED;
}
