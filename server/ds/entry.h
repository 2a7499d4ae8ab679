/* A name and its value in one allocation: a key, a member of a large collection, a channel.
 *
 *     | header (8) | 0 to 2 index words (8 each) | name | value |
 *
 * A name of ENTRY_LONG_NAME bytes or more is preceded by its length. A value above
 * ENTRY_INLINE_MAX lives in a block of its own, so that renaming never copies it. Only a key has
 * the header's first four bytes: any other entry's block starts after them. */
#pragma once

#include "base/bytes.h"
#include "base/share.h"

enum { ENTRY_LONG_NAME = 255, ENTRY_INLINE_MAX = 2048, ENTRY_BOXED = 4095 };

enum entry_kind {
    ENTRY_KEY,
    ENTRY_MEMBER,
    ENTRY_FIXED, /* not data: compaction never meets it */
};

typedef uint64_t entry_word __attribute__((aligned(4)));

/* Stands in the place of a long value. */
struct entry_box {
    char *data;
    size_t len;
    struct share *share; /* if not NULL, it has the block that `data` lies in */
};

struct entry {
    uint32_t used_at; /* the owner's, which needs 24 bits */
    uint16_t kind : 2;
    uint16_t : 2;
    uint16_t inline_len : 12; /* of the value, or ENTRY_BOXED */
    uint8_t name_len;
    uint8_t word_count : 2;
    uint8_t type : 3;  /* this and the flags are the owner's; they start at zero */
    uint8_t large : 1; /* the value is a pointer to a structure */
    uint8_t far : 1;   /* the first word is a plain deadline, past the range of the index */
    uint8_t has_timed_members : 1;
    entry_word words[];
};

/* The words are zero and the value is left for the caller to fill. The first makes a key. */
struct entry *entry_new(struct bytes name, unsigned word_count, size_t value_len);
struct entry *entry_new_of(enum entry_kind kind, struct bytes name, unsigned word_count,
                           size_t value_len);
/* The same value and type under `name`, with no deadlines. */
struct entry *entry_clone(const struct entry *entry, struct bytes name);
void entry_free(struct entry *entry);
size_t entry_memory(const struct entry *entry);

/* These two may move the entry. Reshaping keeps what fits of the value, and never drops a word. */
struct entry *entry_reshape(struct entry *entry, unsigned word_count, size_t value_len);
struct entry *entry_rename(struct entry *entry, struct bytes name);

/* For a boxed value. The first makes one more holder of it, for whom it will never change. The
 * second exchanges it for one that lies in `share`, and takes over the caller's hold. */
struct share *entry_lend(struct entry *entry);
void entry_adopt(struct entry *entry, struct bytes value, struct share *share);
/* Whether another holder still reads the value. */
bool entry_is_lent(const struct entry *entry);
/* Must precede a write to a value that may have been lent. */
void entry_reclaim(struct entry *entry);

/* For compaction: moves the value's own block if it should. Returns the entry, or a twin that is to
 * take its place; then entry_free_moved frees the original, once nothing refers to it. */
struct entry *entry_compact(struct entry *entry);
void entry_free_moved(struct entry *original);

static inline struct bytes entry_name(const struct entry *entry)
{
    const char *start = (const char *)(entry->words + entry->word_count);
    if (entry->name_len < ENTRY_LONG_NAME)
        return (struct bytes){start, entry->name_len};
    uint32_t len;
    memcpy(&len, start, sizeof len);
    return (struct bytes){start + sizeof len, len};
}

static inline struct bytes entry_value(const struct entry *entry)
{
    struct bytes name = entry_name(entry);
    if (entry->inline_len != ENTRY_BOXED)
        return (struct bytes){name.data + name.len, entry->inline_len};
    struct entry_box box;
    memcpy(&box, name.data + name.len, offsetof(struct entry_box, share));
    return (struct bytes){box.data, box.len};
}

static inline char *entry_data(const struct entry *entry)
{
    return (char *)entry_value(entry).data;
}

static inline size_t entry_value_len(const struct entry *entry)
{
    return entry_value(entry).len;
}

/* For an entry whose value is a pointer. */
static inline void *entry_pointer(const struct entry *entry)
{
    return (void *)load_u64(entry_data(entry));
}

static inline void entry_set_pointer(struct entry *entry, const void *pointer)
{
    memcpy(entry_data(entry), &pointer, sizeof pointer);
}

/* Fetches the header, and with it most names. */
static inline void entry_prefetch(const struct entry *entry)
{
    __builtin_prefetch((const char *)entry + sizeof entry->used_at);
    __builtin_prefetch((const char *)entry + 47);
}
