#include "store/changes.h"

#include "base/hints.h"
#include "base/memory.h"

enum { KEPT_CHANGES = 256 };

NOINLINE void changes_add(struct changes *changes, enum change_kind kind, uint8_t type, uint32_t db,
                          struct bytes key)
{
    if (changes->count == changes->capacity) {
        changes->capacity = changes->capacity ? 2 * changes->capacity : 8;
        changes->list = mem_resize(changes->list, changes->capacity * sizeof *changes->list);
        memset(changes->list + changes->count, 0,
               (changes->capacity - changes->count) * sizeof *changes->list);
    }
    struct change *change = &changes->list[changes->count++];
    *change = (struct change){kind, type, db, changes->label, key.len, change->names};
    buffer_append(&change->names, key);
}

/* Looks among the latest changes, as far as they are all to members of this key. */
static struct change *find_alike(struct changes *changes, enum change_kind kind, uint32_t db,
                                 struct bytes key)
{
    for (size_t i = changes->count; i--;) {
        struct change *change = &changes->list[i];
        if (change->kind < MEMBERS_WRITTEN || change->db != db ||
            !bytes_equal(change_key(change), key))
            break;
        if (change->kind == kind && change->label == changes->label)
            return change;
    }
    return NULL;
}

NOINLINE void changes_add_member(struct changes *changes, enum change_kind kind, uint8_t type,
                                 uint32_t db, struct bytes key, struct bytes member)
{
    struct change *change = find_alike(changes, kind, db, key);
    if (!change) {
        changes_add(changes, kind, type, db, key);
        change = &changes->list[changes->count - 1];
    }
    change->member_count++;
    store_u48(buffer_extend(&change->names, U48_SIZE), member.len);
    buffer_append(&change->names, member);
}

void changes_clear(struct changes *changes)
{
    if (changes->capacity > KEPT_CHANGES)
        changes_free(changes);
    while (changes->count)
        buffer_clear(&changes->list[--changes->count].names);
}

void changes_free(struct changes *changes)
{
    for (size_t i = 0; i < changes->capacity; i++)
        buffer_free(&changes->list[i].names);
    mem_free(changes->list);
    *changes = (struct changes){.wanted = changes->wanted, .made = changes->made};
}

struct bytes change_key(const struct change *change)
{
    return (struct bytes){change->names.data, change->key_len};
}

bool change_next_member(const struct change *change, size_t *offset, struct bytes *member)
{
    struct bytes rest = bytes_from(buffer_bytes(&change->names), change->key_len + *offset);
    if (!rest.len)
        return false;
    *member = (struct bytes){rest.data + U48_SIZE, load_u48(rest.data)};
    *offset += U48_SIZE + member->len;
    return true;
}
