#include "plugin/replies.h"

#include "base/memory.h"
#include "base/number.h"

enum { LINE_END = 2 };

struct held_reply {
    LIST_ENTRY(held_reply) link;
    const struct ebm_reply *whole; /* tells it from an element, which follows another's count */
    struct ebm_reply nodes[];      /* the whole first; behind them all, their texts */
};

static struct ebm_reply *hold(struct frame *frame, size_t node_count, size_t text_size)
{
    struct held_reply *held =
        mem_alloc(sizeof *held + node_count * sizeof *held->nodes + text_size);
    LIST_INSERT_HEAD(&frame->replies, held, link);
    held->whole = held->nodes;
    return held->nodes;
}

static struct ebm_text take(struct bytes *resp, size_t len)
{
    struct ebm_text text = {resp->data, len};
    *resp = bytes_from(*resp, len + LINE_END);
    return text;
}

/* Of an array it takes only the header. */
static struct ebm_reply take_node(struct bytes *resp)
{
    char mark = *resp->data;
    *resp = bytes_from(*resp, 1);
    size_t len = 0;
    while (resp->data[len] != '\r')
        len++;
    struct ebm_text line = take(resp, len);
    if (mark == '+' || mark == '-')
        return (struct ebm_reply){mark == '+' ? EBM_STATUS : EBM_ERROR, .text = line};
    int64_t number = 0;
    bytes_to_i64(bytes_of_text(line), &number);
    if (mark == ':')
        return (struct ebm_reply){EBM_INTEGER, number, {"", 0}};
    if (number < 0)
        return (struct ebm_reply){EBM_NULL, .text = {"", 0}};
    return mark == '$' ? (struct ebm_reply){EBM_BULK, .text = take(resp, (size_t)number)}
                       : (struct ebm_reply){EBM_ARRAY, .text = {"", 0}, .count = (size_t)number};
}

/* The unused part of a block. */
struct space {
    struct ebm_reply *nodes;
    char *text;
};

static void own_text(struct ebm_reply *node, struct space *space)
{
    struct bytes text = bytes_of_text(node->text);
    node->text.data = space->text;
    space->text = bytes_put(space->text, text);
    *space->text++ = '\0';
}

static void fill(struct ebm_reply *node, struct bytes *resp, struct space *space)
{
    *node = take_node(resp);
    own_text(node, space);
    struct ebm_reply *elements = space->nodes;
    space->nodes += node->count;
    node->elements = node->count ? elements : NULL;
    for (size_t i = 0; i < node->count; i++)
        fill(&elements[i], resp, space);
}

const struct ebm_reply *replies_parse(struct frame *frame, struct bytes resp)
{
    size_t node_count = 1;
    if (*resp.data == '*') {
        struct bytes rest = resp;
        for (size_t seen = 0; seen < node_count; seen++)
            node_count += take_node(&rest).count;
    }
    /* A text with its terminator is never longer than its spelling. */
    struct ebm_reply *nodes = hold(frame, node_count, resp.len);
    fill(nodes, &resp, &(struct space){nodes + 1, (char *)(nodes + node_count)});
    return nodes;
}

const struct ebm_reply *replies_text(struct frame *frame, int type, struct bytes text)
{
    struct ebm_reply *node = hold(frame, 1, text.len + 1);
    *node = (struct ebm_reply){type, .text = text_of(text)};
    own_text(node, &(struct space){.text = (char *)(node + 1)});
    return node;
}

/* Returns NULL for what is no whole reply, which would otherwise damage the heap in silence. */
static struct held_reply *unlink_holder(struct ebm *eb, const struct ebm_reply *reply)
{
    struct held_reply *held = (void *)((const char *)reply - offsetof(struct held_reply, nodes));
    if (held->whole != reply) {
        eb->log(eb, EBM_LOG_WARNING, "keep and release take a whole reply, and not an element");
        return NULL;
    }
    LIST_REMOVE(held, link);
    return held;
}

void replies_keep(struct ebm *eb, const struct ebm_reply *reply)
{
    struct held_reply *held = unlink_holder(eb, reply);
    if (held)
        LIST_INSERT_HEAD(&plugin_of(eb)->all->kept, held, link);
}

void replies_release(struct ebm *eb, const struct ebm_reply *reply)
{
    if (reply)
        mem_free(unlink_holder(eb, reply));
}

void replies_free(struct held_replies *replies)
{
    for (struct held_reply *held = LIST_FIRST(replies), *next; held; held = next) {
        next = LIST_NEXT(held, link);
        mem_free(held);
    }
    LIST_INIT(replies);
}
