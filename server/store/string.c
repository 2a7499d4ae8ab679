#include "store/string.h"

#include "base/number.h"
#include "store/observer.h"
#include "store/placement.h"

struct bytes string_get(const struct key *key)
{
    return key->entry ? entry_value(key->entry) : BYTES("");
}

/* Returns the value, for the caller to fill. */
static char *resize(struct key *key, size_t len, uint64_t deadline)
{
    unsigned word_count = deadline <= KEY_DEADLINE_MAX;
    if (key->entry) {
        place_reshape(key, word_count, len);
        if (len > ENTRY_INLINE_MAX)
            entry_reclaim(key->entry);
    } else {
        place_new(key, TYPE_STRING, word_count, len);
        record(key, KEY_CREATED);
    }
    return entry_data(key->entry);
}

void string_update(struct key *key, struct bytes value, uint64_t deadline)
{
    if (deadline <= key->db->store->now) {
        observe_string(key, value, deadline);
        key_delete(key);
        return;
    }
    bytes_put(resize(key, value.len, deadline), value);
    record(key, KEY_WRITTEN);
    key_set_deadline(key, deadline);
}

static void overwrite(struct key *key, size_t len, uint64_t deadline)
{
    record_overwrite(key, key_type(key), TYPE_STRING);
    size_t old_len = entry_value_len(key->entry);
    if (key_type(key) != TYPE_STRING || old_len >= len + GRAVEYARD_HUGE_VALUE) {
        uint64_t old_deadline = key_deadline(key);
        place_replace(key, entry_new(key->name, 0, len));
        key->entry->type = TYPE_STRING;
        place_deadline(key, old_deadline);
    }
    /* The deadline goes with the old value: that is no PERSIST. */
    if (deadline == NO_DEADLINE)
        place_deadline(key, NO_DEADLINE);
}

void string_set(struct key *key, struct bytes value, uint64_t deadline)
{
    if (key->entry && deadline > key->db->store->now)
        overwrite(key, value.len, deadline);
    string_update(key, value, deadline);
}

void string_set_shared(struct key *key, struct bytes value, struct share *share, uint64_t deadline)
{
    if (deadline <= key->db->store->now) {
        string_set(key, value, deadline);
        share_release(share);
        return;
    }
    if (key->entry)
        overwrite(key, ENTRY_INLINE_MAX + 1, deadline);
    resize(key, ENTRY_INLINE_MAX + 1, deadline);
    entry_adopt(key->entry, value, share);
    record(key, KEY_WRITTEN);
    key_set_deadline(key, deadline);
}

char *string_set_unfilled(struct key *key, size_t len)
{
    if (key->entry)
        overwrite(key, len, NO_DEADLINE);
    char *value = resize(key, len, NO_DEADLINE);
    record(key, KEY_WRITTEN);
    return value;
}

size_t string_write(struct key *key, size_t offset, struct bytes part)
{
    size_t old_len = string_get(key).len, len = max_u64(old_len, offset + part.len);
    char *value = resize(key, len, KEEP_DEADLINE);
    if (offset > old_len)
        memset(value + old_len, 0, offset - old_len);
    memcpy(value + offset, part.data, part.len);
    record(key, KEY_WRITTEN);
    return len;
}
