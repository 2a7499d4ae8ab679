#include "ds/entry.h"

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
    return is_boxed(value_len) ? sizeof(char *) : value_len;
}

/* Rounded up, so that most changes of length need no call to the allocator. */
static size_t block_size(unsigned word_count, size_t name_len, size_t value_len)
{
    return mem_size_class(sizeof(struct entry) + word_count * sizeof(uint64_t) +
                          name_size(name_len) + value_size(value_len));
}

static char *after_name(const struct entry *entry)
{
    struct bytes name = entry_name(entry);
    return (char *)name.data + name.len;
}

static void set_box(struct entry *entry, const char *box)
{
    memcpy(after_name(entry), &box, sizeof box);
}

/* An entry with `header`'s flags and sizes, whose value is not set up yet. */
static struct entry *new_named(const struct entry *header, struct bytes name)
{
    struct entry *entry = mem_alloc(block_size(header->word_count, name.len, header->value_len));
    *entry = *header;
    entry->name_len = (uint8_t)min_u64(name.len, ENTRY_LONG_NAME);
    for (unsigned i = 0; i < entry->word_count; i++)
        entry->words[i] = 0;
    char *at = (char *)(entry->words + entry->word_count);
    if (name.len >= ENTRY_LONG_NAME) {
        uint32_t len = (uint32_t)name.len;
        at = mempcpy(at, &len, sizeof len);
    }
    memcpy(at, name.data, name.len);
    return entry;
}

static struct entry *new_like(const struct entry *header, struct bytes name)
{
    struct entry *entry = new_named(header, name);
    if (is_boxed(entry->value_len))
        set_box(entry, mem_alloc(mem_size_class(entry->value_len)));
    return entry;
}

struct entry *entry_new(struct bytes name, unsigned word_count, size_t value_len)
{
    return new_like(&(struct entry){.word_count = word_count, .value_len = (uint32_t)value_len},
                    name);
}

struct entry *entry_clone(const struct entry *entry, struct bytes name)
{
    struct entry *clone = new_like(entry, name);
    clone->far = false;
    memcpy(entry_data(clone), entry_data(entry), entry->value_len);
    return clone;
}

void entry_free(struct entry *entry)
{
    if (is_boxed(entry->value_len))
        mem_free(entry_data(entry));
    mem_free(entry);
}

struct entry *entry_rename(struct entry *entry, struct bytes name)
{
    struct entry *renamed = new_named(entry, name);
    memcpy(renamed->words, entry->words, entry->word_count * sizeof(uint64_t));
    memcpy(after_name(renamed), after_name(entry), value_size(entry->value_len));
    mem_free(entry);
    return renamed;
}

/* For a value that moves into a box or out of one, or an entry that changes its size class. */
static struct entry *rebuild(struct entry *entry, unsigned word_count, size_t value_len)
{
    struct entry header = *entry;
    header.word_count = word_count;
    header.value_len = (uint32_t)value_len;
    bool keeps_box = is_boxed(entry->value_len) && is_boxed(value_len);
    struct entry *rebuilt = (keeps_box ? new_named : new_like)(&header, entry_name(entry));
    memcpy(rebuilt->words, entry->words, entry->word_count * sizeof(uint64_t));
    if (keeps_box) {
        set_box(rebuilt, entry_data(entry));
        mem_free(entry);
    } else {
        memcpy(entry_data(rebuilt), entry_data(entry), min_u64(entry->value_len, value_len));
        entry_free(entry);
    }
    return rebuilt;
}

struct entry *entry_reshape(struct entry *entry, unsigned word_count, size_t value_len)
{
    size_t old_len = entry->value_len;
    unsigned old_words = entry->word_count;
    if (word_count <= old_words && value_len == old_len)
        return entry;
    word_count = (unsigned)max_u64(word_count, old_words);

    if (is_boxed(old_len) && is_boxed(value_len) &&
        mem_size_class(old_len) != mem_size_class(value_len))
        set_box(entry, mem_resize(entry_data(entry), mem_size_class(value_len)));

    size_t name_len = entry_name(entry).len;
    if (is_boxed(old_len) != is_boxed(value_len) ||
        block_size(old_words, name_len, old_len) != block_size(word_count, name_len, value_len))
        return rebuild(entry, word_count, value_len);

    if (word_count > old_words) {
        memmove(entry->words + word_count, entry->words + old_words,
                name_size(name_len) + value_size(min_u64(old_len, value_len)));
        memset(entry->words + old_words, 0, (word_count - old_words) * sizeof(uint64_t));
        entry->word_count = word_count;
    }
    entry->value_len = (uint32_t)value_len;
    return entry;
}
