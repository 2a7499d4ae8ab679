/* A list is its elements, one ziplist, or nodes that are each a blob or one long element. */
#include "store/list.h"
#include "base/hints.h"
#include "snapshot/blob.h"
#include "snapshot/listpack.h"
#include "snapshot/types.h"

/* Redis takes a node as it comes, so ours are of the size that it makes. */
enum { NODE_SIZE = 8192, ITEM_OVERHEAD = 4, PUSHED_AT_ONCE = 32 };

static enum blob_form read_node_form(struct source *source, enum rdb_type type)
{
    if (type != RDB_LIST_OF_LISTPACKS)
        return type == RDB_LIST ? NO_BLOB : ZIPLIST;
    uint64_t kind = source_length(source);
    source_require(source, kind == RDB_NODE_ELEMENT || kind == RDB_NODE_LISTPACK);
    return kind == RDB_NODE_ELEMENT ? NO_BLOB : LISTPACK;
}

static void read_node(struct source *source, enum blob_form form, struct buffer *space,
                      struct key *draft)
{
    if (form == NO_BLOB) {
        struct bytes element = source_string(source, space);
        list_push(draft, BACK, &element, 1);
        return;
    }
    struct blob blob = blob_open(source, form, space);
    while (blob_has_more(&blob)) {
        struct digits digits[PUSHED_AT_ONCE];
        struct bytes elements[PUSHED_AT_ONCE];
        size_t count = 0;
        for (; count < PUSHED_AT_ONCE && blob_has_more(&blob); count++)
            elements[count] = blob_text(&blob, &digits[count]);
        list_push(draft, BACK, elements, count);
    }
    blob_close(&blob, source);
}

void rdb_list_read(struct source *source, enum rdb_type type, struct key *draft)
{
    struct buffer space = {0};
    size_t nodes = type == RDB_LIST_ZIPLIST ? 1 : source_count(source);
    for (; nodes && !source->failed; nodes--)
        read_node(source, read_node_form(source, type), &space, draft);
    buffer_free(&space);
}

/* Steps over the elements of the next node, of the `left` that remain, and returns how many. */
static size_t pass_node(struct deque_cursor *cursor, size_t left)
{
    size_t count = 0;
    for (size_t size = 0; count < left; count++) {
        struct deque_cursor next = *cursor;
        size += deque_step(&next, BACK).len + ITEM_OVERHEAD;
        if (count && size > NODE_SIZE)
            break;
        *cursor = next;
    }
    return count;
}

static void write_node(struct sink *sink, struct deque_cursor cursor, size_t count,
                       struct listpack *listpack)
{
    struct bytes first = deque_step(&cursor, BACK);
    if (first.len > NODE_SIZE) {
        sink_length(sink, RDB_NODE_ELEMENT);
        sink_string(sink, first);
        return;
    }
    listpack_add(listpack, first);
    while (--count)
        listpack_add(listpack, deque_step(&cursor, BACK));
    sink_length(sink, RDB_NODE_LISTPACK);
    listpack_flush(listpack, sink);
}

FLATTEN void rdb_list_write(struct sink *sink, const struct key *key)
{
    size_t nodes = 0;
    struct deque_cursor cursor = list_end(key, FRONT);
    for (size_t left = list_length(key); left; nodes++)
        left -= pass_node(&cursor, left);
    sink_length(sink, nodes);

    struct listpack listpack = {0};
    cursor = list_end(key, FRONT);
    for (size_t left = list_length(key), count; left; left -= count) {
        struct deque_cursor start = cursor;
        count = pass_node(&cursor, left);
        write_node(sink, start, count, &listpack);
    }
    listpack_free(&listpack);
}
