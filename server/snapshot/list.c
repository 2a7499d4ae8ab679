/* A list is its elements, one ziplist, or nodes that are each a blob or one long element. */
#include "store/list.h"
#include "base/hints.h"
#include "snapshot/blob.h"
#include "snapshot/listpack.h"
#include "snapshot/types.h"

/* Redis keeps a node as it comes. This size is the fourth of its five settings; LZF is a quarter
 * quicker with it than with the default of 8 KB, and makes less. */
enum { NODE_SIZE = 32 * 1024, PUSHED_AT_ONCE = 32 };
/* A longer one is a node by itself. In a listpack, Redis 7.2 misreads one of 16,378 bytes. */
enum { PACKED_ELEMENT_MAX = 8192 };

static enum blob_form read_node_form(struct source *source, enum rdb_type type)
{
    if (type != RDB_LIST_OF_LISTPACKS)
        return type == RDB_LIST ? NO_BLOB : ZIPLIST;
    uint64_t kind = source_length(source);
    source_require(source, kind == RDB_NODE_ELEMENT || kind == RDB_NODE_LISTPACK);
    return kind == RDB_NODE_ELEMENT ? NO_BLOB : LISTPACK;
}

static FLATTEN void read_node(struct source *source, enum blob_form form, struct buffer *space,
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

/* Returns how many nodes that made. */
static size_t end_node(struct sink *sink, struct listpack *node)
{
    if (!node->count)
        return 0;
    sink_length(sink, RDB_NODE_LISTPACK);
    listpack_flush(node, sink);
    return 1;
}

FLATTEN void rdb_list_write(struct sink *sink, const struct key *key)
{
    size_t start = sink->bytes.len, nodes = 0;
    struct listpack node = {0};
    struct deque_cursor cursor = list_end(key, FRONT);
    for (size_t left = list_length(key); left; left--) {
        struct bytes element = deque_step(&cursor, BACK);
        bool is_packed = element.len <= PACKED_ELEMENT_MAX;
        if (!is_packed || node.bytes.len + element.len > NODE_SIZE)
            nodes += end_node(sink, &node);
        if (is_packed) {
            listpack_end(&node, listpack_put(listpack_begin(&node, 1, element.len), element), 1);
        } else {
            sink_length(sink, RDB_NODE_ELEMENT);
            sink_string(sink, element);
            nodes++;
        }
    }
    sink_insert_length(sink, start, nodes + end_node(sink, &node));
    listpack_free(&node);
}
