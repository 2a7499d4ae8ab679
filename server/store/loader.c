#include "store/loader.h"

#include "store/members.h"
#include "store/numerals.h"
#include "store/placement.h"
#include "store/score.h"

#include <xxhash.h>

void loader_start(struct loader *loader, struct key *draft, enum type type, size_t expected)
{
    *loader = (struct loader){draft, type, expected};
}

static struct member appended_at(const struct loader *loader, uint16_t slot)
{
    return small_read(loader->records.data + slot - 1);
}

static bool is_in_order(const struct loader *loader, struct bytes name, struct bytes value)
{
    if (!loader->count || loader->type == TYPE_HASH)
        return true;
    struct member last = appended_at(loader, loader->last);
    if (loader->type == TYPE_SET)
        return !is_numeral(name) ||
               (loader->numerals == loader->count && numerals_compare(last.name, name) < 0);
    struct order_bound bound = {score_unpack(value), name, BY_BOTH};
    return order_precedes(score_unpack(last.value), last.name, &bound);
}

static bool append(struct loader *loader, struct bytes name, struct bytes value)
{
    /* Names that collide cost no more than searching the small form, so the hash needs no key. */
    size_t at = XXH3_64bits(name.data, name.len) % LOADER_SLOTS;
    for (; loader->slots[at]; at = (at + 1) % LOADER_SLOTS)
        if (bytes_equal(appended_at(loader, loader->slots[at]).name, name))
            return false;
    struct buffer *records = &loader->records;
    loader->slots[at] = loader->last = (uint16_t)(records->len + 1);
    small_append(records, name, value);
    loader->count++;
    loader->text_size += name.len + value.len;
    loader->numerals += loader->type == TYPE_SET && is_numeral(name);
    return true;
}

static void place_appended(struct loader *loader)
{
    if (!loader->count || loader->draft->entry)
        return;
    char *first;
    struct entry *entry = small_build(loader->draft->name, loader->count, loader->text_size,
                                      loader->numerals == loader->count, &first);
    memcpy(first, loader->records.data, loader->records.len);
    entry->type = loader->type;
    place_entry(loader->draft, entry);
}

static bool add_to_large(struct loader *loader, struct member member, uint64_t deadline)
{
    struct large_builder *builder = &loader->builder;
    if (!builder->large) {
        large_build_start(builder, loader->draft->db->store->chance, loader->type == TYPE_ZSET,
                          loader->expected);
        builder->may_repeat = true;
    }
    large_build_add(builder, &member, deadline);
    return !builder->did_repeat;
}

static void place_large(struct loader *loader)
{
    struct key *draft = loader->draft;
    struct large_members *large = large_build_end(&loader->builder);
    place_new(draft, loader->type, 0, sizeof(void *));
    entry_set_pointer(draft->entry, large);
    draft->entry->large = true;
    place_members_deadline(draft, ebNextExpire(large->deadlines));
}

static NOINLINE bool add_to_few(struct loader *loader, struct bytes name, struct bytes value,
                                uint64_t deadline)
{
    if (!loader->draft->entry) {
        if (deadline == NO_DEADLINE && loader->records.len < UINT16_MAX &&
            small_takes(loader->type, loader->count + 1, name, value) &&
            is_in_order(loader, name, value))
            return append(loader, name, value);
        place_appended(loader);
    }
    return members_put(loader->draft, loader->type, name, value, deadline);
}

bool loader_add(struct loader *loader, struct bytes name, struct bytes value, uint64_t deadline)
{
    return loader->expected > SMALL_COUNT_MAX
               ? add_to_large(loader, (struct member){name, value}, deadline)
               : add_to_few(loader, name, value, deadline);
}

bool loader_end(struct loader *loader)
{
    if (loader->builder.large)
        place_large(loader);
    place_appended(loader);
    buffer_free(&loader->records);
    return !loader->builder.did_repeat;
}
