#include "ds/entry.h"

#include "base/hints.h"
#include "base/memory.h"
#include "base/number.h"

static bool is_boxed(size_t value_len)
{
    return value_len > ENTRY_INLINE_MAX;
}

static size_t name_size(size_t name_len)
{
    return name_len + (name_len < ENTRY_LONG_NAME ? 0 : sizeof(uint32_t));
}

static size_t value_size(size_t value_len)
{
    return is_boxed(value_len) ? sizeof(struct entry_box) : value_len;
}

static size_t skipped_size(const struct entry *entry)
{
    return entry->kind == ENTRY_KEY ? 0 : sizeof entry->used_at;
}

static void *block_of(const struct entry *entry)
{
    return (void *)((uintptr_t)entry + skipped_size(entry));
}

static size_t needed_size(const struct entry *header, size_t name_len, size_t value_len)
{
    return sizeof *header - skipped_size(header) + header->word_count * sizeof(entry_word) +
           name_size(name_len) + value_size(value_len);
}

static void copy_header(struct entry *to, const struct entry *from)
{
    size_t shared = sizeof from->used_at;
    memcpy((char *)to + shared, (const char *)from + shared, sizeof *from - shared);
    if (from->kind == ENTRY_KEY)
        to->used_at = from->used_at;
}

static struct entry *entry_in(void *block, const struct entry *header)
{
    return (struct entry *)((uintptr_t)block - skipped_size(header));
}

static char *after_name(const struct entry *entry)
{
    struct bytes name = entry_name(entry);
    return (char *)name.data + name.len;
}

static void set_inline_len(struct entry *entry, size_t value_len)
{
    entry->inline_len = is_boxed(value_len) ? ENTRY_BOXED : (uint16_t)value_len;
}

static void set_box(struct entry *entry, struct entry_box box)
{
    memcpy(after_name(entry), &box, sizeof box);
}

/* All zeroes if it has none. */
static struct entry_box box_of(const struct entry *entry)
{
    struct entry_box box = {0};
    if (entry->inline_len == ENTRY_BOXED)
        memcpy(&box, after_name(entry), sizeof box);
    return box;
}

static void free_box(struct entry_box box)
{
    if (box.share)
        share_release(box.share);
    else if (box.data)
        mem_free(box.data);
}

/* `old` is the value's present box, or all zeroes. */
static void resize_box(struct entry *entry, struct entry_box old, size_t len)
{
    bool is_alone = old.share && old.share->holders == 1 && old.share->block == old.data;
    if (is_alone)
        mem_free(old.share);
    bool copies = old.share && !is_alone;
    char *data = copies ? NULL : old.data;
    data = entry->kind == ENTRY_FIXED ? mem_resize(data, mem_size_class(len))
                                      : mem_resize_data(data, len);
    if (copies) {
        memcpy(data, old.data, min_u64(old.len, len));
        share_release(old.share);
    }
    set_box(entry, (struct entry_box){data, len});
}

struct share *entry_lend(struct entry *entry)
{
    struct entry_box box = box_of(entry);
    if (!box.share) {
        box.share = share_new(box.data);
        set_box(entry, box);
    }
    return share_hold(box.share);
}

void entry_adopt(struct entry *entry, struct bytes value, struct share *share)
{
    free_box(box_of(entry));
    set_box(entry, (struct entry_box){(char *)value.data, value.len, share});
}

bool entry_is_lent(const struct entry *entry)
{
    struct entry_box box = box_of(entry);
    return box.share && box.share->holders > 1;
}

void entry_reclaim(struct entry *entry)
{
    if (entry_is_lent(entry))
        resize_box(entry, box_of(entry), entry_value_len(entry));
}

/* An entry with `header`'s flags and count of words, and no box yet. */
static struct entry *new_named(const struct entry *header, struct bytes name, size_t value_len)
{
    size_t size = needed_size(header, name.len, value_len);
    struct entry *entry =
        entry_in(header->kind == ENTRY_FIXED ? mem_alloc(size) : mem_alloc_data(size), header);
    copy_header(entry, header);
    entry->name_len = (uint8_t)min_u64(name.len, ENTRY_LONG_NAME);
    set_inline_len(entry, value_len);
    if (header->word_count)
        entry->words[0] = entry->words[header->word_count - 1] = 0;
    char *at = (char *)(entry->words + header->word_count);
    if (name.len >= ENTRY_LONG_NAME) {
        uint32_t len = (uint32_t)name.len;
        at = mempcpy(at, &len, sizeof len);
    }
    bytes_put(at, name);
    return entry;
}

static struct entry *new_like(const struct entry *header, struct bytes name, size_t value_len)
{
    struct entry *entry = new_named(header, name, value_len);
    if (is_boxed(value_len))
        resize_box(entry, (struct entry_box){0}, value_len);
    return entry;
}

static void copy_words(struct entry *to, const struct entry *from)
{
    for (unsigned i = 0; i < from->word_count; i++)
        to->words[i] = from->words[i];
}

struct entry *entry_new(struct bytes name, unsigned word_count, size_t value_len)
{
    return entry_new_of(ENTRY_KEY, name, word_count, value_len);
}

struct entry *entry_new_of(enum entry_kind kind, struct bytes name, unsigned word_count,
                           size_t value_len)
{
    return new_like(&(struct entry){.kind = kind, .word_count = word_count}, name, value_len);
}

struct entry *entry_clone(const struct entry *entry, struct bytes name)
{
    struct bytes value = entry_value(entry);
    struct entry *clone = new_like(entry, name, value.len);
    clone->far = false;
    memcpy(entry_data(clone), value.data, value.len);
    return clone;
}

void entry_free(struct entry *entry)
{
    free_box(box_of(entry));
    mem_free(block_of(entry));
}

size_t entry_memory(const struct entry *entry)
{
    struct entry_box box = box_of(entry);
    return mem_block_size(block_of(entry)) +
           (box.data ? mem_block_size(box.share ? box.share->block : box.data) : 0);
}

struct entry *entry_compact(struct entry *entry)
{
    struct entry_box box = box_of(entry);
    if (box.data && !box.share && mem_should_move(box.data))
        set_box(entry, (struct entry_box){mem_compact(box.data), box.len});
    void *block = block_of(entry);
    return mem_should_move(block) ? entry_in(mem_duplicate(block), entry) : entry;
}

void entry_free_moved(struct entry *original)
{
    mem_free(block_of(original));
}

/* Moves the words, and what fits of the value or else its box, to a new block. */
static struct entry *move(struct entry *entry, const struct entry *header, struct bytes name,
                          size_t len)
{
    struct entry *moved = new_named(header, name, len);
    copy_words(moved, entry);
    memcpy(after_name(moved), after_name(entry), value_size(min_u64(entry_value_len(entry), len)));
    mem_free(block_of(entry));
    return moved;
}

struct entry *entry_rename(struct entry *entry, struct bytes name)
{
    return move(entry, entry, name, entry_value_len(entry));
}

static FLATTEN NOINLINE struct entry *change_shape(struct entry *entry, unsigned word_count,
                                                   size_t value_len)
{
    struct bytes name = entry_name(entry), old = entry_value(entry);
    unsigned old_words = entry->word_count;
    struct entry header = {0};
    copy_header(&header, entry);
    header.word_count = word_count = (unsigned)max_u64(word_count, old_words);

    if (is_boxed(old.len) != is_boxed(value_len)) {
        struct entry *rebuilt = new_like(&header, name, value_len);
        copy_words(rebuilt, entry);
        memcpy(entry_data(rebuilt), old.data, min_u64(old.len, value_len));
        entry_free(entry);
        return rebuilt;
    }
    if (is_boxed(value_len) && value_len != old.len)
        resize_box(entry, box_of(entry), value_len);
    /* A little is left spare, so that a value that wavers in length stays where it is. */
    size_t needed = needed_size(&header, name.len, value_len),
           room = mem_block_size(block_of(entry));
    if (needed > room || room - needed > room / 8 + sizeof(entry_word))
        return move(entry, &header, name, value_len);

    if (word_count > old_words) {
        memmove(entry->words + word_count, entry->words + old_words,
                name_size(name.len) + value_size(min_u64(old.len, value_len)));
        entry->words[old_words] = entry->words[word_count - 1] = 0;
        entry->word_count = word_count;
    }
    set_inline_len(entry, value_len);
    return entry;
}

struct entry *entry_reshape(struct entry *entry, unsigned word_count, size_t value_len)
{
    bool fits = word_count <= entry->word_count && value_len == entry_value_len(entry);
    return fits ? entry : change_shape(entry, word_count, value_len);
}
