#include "plugin/items.h"

#include "base/memory.h"
#include "base/number.h"
#include "plugin/frame.h"
#include "store/expiry.h"

/* An item is an entry, whose name starts with this. */
struct __attribute__((packed)) label {
    const struct ebm_item_kind *kind;
    uint32_t db;
    uint8_t plugin;
};

static const EBucketsType item_type = {.metaOffset = offsetof(struct entry, words)};

void items_init(struct plugins *plugins)
{
    table_init(&plugins->items, &plugins->engine->chance);
    plugins->item_index = mem_require(ebCreate(&item_type));
}

void items_free(struct plugins *plugins)
{
    struct graveyard *graveyard = &plugins->engine->store.graveyard;
    graveyard_add_table(graveyard, &plugins->items);
    graveyard_add_index(graveyard, plugins->item_index);
    for (size_t i = 0; i < plugins->count; i++)
        plugins->list[i]->listing.item_count = 0;
}

struct place {
    struct bytes name;
    uint64_t hash;
    struct entry *entry;
};

static struct place find(const struct frame *frame, const struct ebm_item_kind *kind,
                         struct ebm_text name)
{
    struct plugins *plugins = frame->plugin->all;
    struct label label = {kind, frame->db->number, frame->plugin->place};
    buffer_clear(&plugins->item_name);
    buffer_append(&plugins->item_name, (struct bytes){(const char *)&label, sizeof label});
    buffer_append(&plugins->item_name, bytes_of_text(name));
    struct place place = {buffer_bytes(&plugins->item_name)};
    place.hash = table_hash(&plugins->items, place.name);
    place.entry = plugins->items.count ? table_find(&plugins->items, place.hash, place.name) : NULL;
    return place;
}

static void detach(struct plugin *plugin, uint64_t hash, struct entry *entry)
{
    ebRemove(plugin->all->item_index, entry);
    table_remove(&plugin->all->items, hash, entry);
    plugin->listing.item_count--;
}

bool items_cancel(struct ebm *eb, const struct ebm_item_kind *kind, struct ebm_text name)
{
    const struct frame *frame = frame_of(eb);
    struct place place = frame_may_change(frame) ? find(frame, kind, name) : (struct place){0};
    if (!place.entry)
        return false;
    detach(frame->plugin, place.hash, place.entry);
    entry_free(place.entry);
    return true;
}

bool items_set(struct ebm *eb, const struct ebm_item_kind *kind, struct ebm_text name,
               uint64_t deadline, struct ebm_text value)
{
    const struct frame *frame = frame_of(eb);
    struct plugins *plugins = frame->plugin->all;
    deadline = max_u64(deadline, plugins->earliest_allowed);
    if (!frame_may_change(frame) || !kind || !kind->on_due || deadline > EB_MAX_EXPIRE ||
        name.len > INT32_MAX)
        return false;
    struct place place = find(frame, kind, name);
    if (place.entry) {
        detach(frame->plugin, place.hash, place.entry);
        entry_free(place.entry);
    }
    struct entry *entry = entry_new_of(ENTRY_FIXED, place.name, 1, value.len);
    bytes_put(entry_data(entry), bytes_of_text(value));
    table_insert(&plugins->items, place.hash, entry);
    if (ebAdd(plugins->item_index, entry, deadline) != EB_OK)
        mem_exhausted();
    frame->plugin->listing.item_count++;
    return true;
}

uint64_t items_next_deadline(const struct plugins *plugins)
{
    bool may_run = plugins->role == ROLE_PRIMARY && !plugins->engine->store.hides_dead;
    return may_run ? ebNextExpire(plugins->item_index) : NO_DEADLINE;
}

bool items_expire_one(struct engine *engine)
{
    struct plugins *plugins = plugins_of(engine);
    uint64_t deadline = items_next_deadline(plugins);
    eItem due;
    if (deadline >= engine->store.now || deadline >= expiry_next(&engine->store) ||
        !ebPopDue(plugins->item_index, deadline, &due, 1))
        return false;
    struct entry *entry = due;
    struct label label;
    memcpy(&label, entry_name(entry).data, sizeof label);
    struct frame frame = {plugins->list[label.plugin], MAY_WRITE, &engine->store.dbs[label.db]};
    detach(frame.plugin, table_hash(&plugins->items, entry_name(entry)), entry);

    struct ebm_item item = {label.db, deadline,
                            text_of(bytes_from(entry_name(entry), sizeof label)),
                            text_of(entry_value(entry))};
    struct interruption interruption = background_begin(plugins);
    /* Or an item that schedules itself could stay first for ever, and no key would expire. */
    plugins->earliest_allowed = deadline + 1;
    label.kind->on_due(frame_enter(&frame, "on_due"), &item);
    frame_leave(&frame);
    plugins->earliest_allowed = 0;
    background_end(plugins, interruption);
    entry_free(entry);
    return true;
}
