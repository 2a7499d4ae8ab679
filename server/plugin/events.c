#include "plugin/events.h"

#include "base/double.h"
#include "engine/changes/commit.h"
#include "plugin/frame.h"
#include "plugin/items.h"
#include "plugin/replies.h"
#include "store/route_fields.h"
#include "store/score.h"

void events_tell_of_expiry(struct expiry_observer *observer, const struct expiration *expiration)
{
    struct plugins *plugins = (void *)((char *)observer - offsetof(struct plugins, observer));
    struct ebm_expiry expiry = {expiration->db->number, (enum ebm_type)expiration->type,
                                expiration->deadline, text_of(expiration->name)};
    char digits[DOUBLE_TEXT_MAX];
    if (expiration->member)
        expiry.member = text_of(*expiration->member);
    if (expiration->member && expiration->type == TYPE_ZSET)
        expiry.value = text_of(format_double(digits, score_unpack(expiration->value)));
    else if (!expiration->whole && expiration->type != TYPE_SET)
        expiry.value = text_of(expiration->value);

    for (size_t i = 0; i < plugins->count; i++) {
        struct frame frame = {plugins->list[i], MAY_QUEUE, expiration->db,
                              .expiration = expiration};
        if (!frame.plugin->module->on_expiry)
            continue;
        frame.plugin->module->on_expiry(frame_enter(&frame, "on_expiry"), &expiry);
        frame_leave(&frame);
    }
}

const struct ebm_reply *events_describe_expiry(struct ebm *eb)
{
    struct frame *frame = frame_of(eb);
    if (!frame->expiration)
        return replies_text(frame, EBM_ERROR, BYTES("ERR Nothing is expiring"));
    struct buffer fields = {0};
    struct writer resp = {0};
    write_array(&resp, route_fields_put(&fields, frame->expiration));
    for (struct bytes rest = buffer_bytes(&fields); rest.len;)
        write_bulk(&resp, route_word_take(&rest));
    const struct ebm_reply *reply = replies_parse(frame, buffer_bytes(&resp.buffer));
    buffer_free(&fields);
    buffer_free(&resp.buffer);
    return reply;
}

static void tell(struct plugins *plugins, enum ebm_event event)
{
    struct engine *engine = plugins->engine;
    struct interruption interruption = background_begin(plugins);
    for (size_t i = 0; i < plugins->count; i++) {
        struct frame frame = {plugins->list[i], event == EBM_PRIMARY ? MAY_WRITE : MAY_READ,
                              engine->store.dbs};
        if (!frame.plugin->module->on_event)
            continue;
        frame.plugin->module->on_event(frame_enter(&frame, "on_event"), event);
        frame_leave(&frame);
    }
    background_end(plugins, interruption);
    commit(engine);
    blocking_serve(engine);
}

static bool has_new_data(const struct plugins *plugins)
{
    return !plugins->told_of_data || plugins->load_told != plugins->engine->loading.started_us;
}

/* A primary is told only once it may write, which a pause puts off. */
static enum known_role role_to_tell(const struct plugins *plugins)
{
    const struct engine *engine = plugins->engine;
    if (engine_is_replica(engine))
        return ROLE_REPLICA;
    return engine->store.hides_dead ? plugins->role : ROLE_PRIMARY;
}

bool events_are_due(const struct plugins *plugins)
{
    const struct engine *engine = plugins->engine;
    return !engine->loading.in_progress && !engine->shutting_down &&
           (has_new_data(plugins) || role_to_tell(plugins) != plugins->role);
}

static void drop_items(struct plugins *plugins)
{
    items_free(plugins);
    items_init(plugins);
}

void events_follow_server(struct engine *engine)
{
    struct plugins *plugins = plugins_of(engine);
    if (!events_are_due(plugins))
        return;
    if (has_new_data(plugins)) {
        plugins->told_of_data = true;
        plugins->load_told = engine->loading.started_us;
        plugins->role = ROLE_UNTOLD;
        drop_items(plugins);
        tell(plugins, EBM_LOADED);
    }
    enum known_role role = role_to_tell(plugins);
    if (role == plugins->role)
        return;
    plugins->role = role;
    if (role == ROLE_REPLICA)
        drop_items(plugins);
    tell(plugins, role == ROLE_PRIMARY ? EBM_PRIMARY : EBM_REPLICA);
}
