/* The parts of CLIENT that steer client-side caching. */
#include "base/memory.h"
#include "commands/arguments.h"
#include "commands/client.h"

enum { FIRST_OPTION = 3, OPTS = TRACK_OPT_IN | TRACK_OPT_OUT };

struct request {
    unsigned mode;
    uint64_t redirect;
    struct bytes *prefixes; /* has room for every word */
    size_t prefix_count;
};

static enum status parse_redirect(struct call *call, struct bytes text, struct request *request)
{
    if (request->redirect)
        return fail(call, "ERR A client can only redirect to a single other client");
    int64_t id;
    TRY(parse_integer(text, &id));
    request->redirect = (uint64_t)id;
    return client_by_id(call->engine, request->redirect)
               ? OK
               : fail(call, "ERR The client ID you want redirect to does not exist");
}

static enum status parse_options(struct call *call, struct request *request)
{
    for (size_t i = FIRST_OPTION; i < call->argc; i++) {
        struct bytes word = call->argv[i];
        unsigned mode = bytes_is(word, "bcast")    ? TRACK_BROADCAST
                        : bytes_is(word, "optin")  ? TRACK_OPT_IN
                        : bytes_is(word, "optout") ? TRACK_OPT_OUT
                        : bytes_is(word, "noloop") ? TRACK_NO_LOOP
                                                   : 0;
        if (mode)
            request->mode |= mode;
        else if (bytes_is(word, "redirect") && i + 1 < call->argc)
            TRY(parse_redirect(call, call->argv[++i], request));
        else if (bytes_is(word, "prefix") && i + 1 < call->argc)
            request->prefixes[request->prefix_count++] = call->argv[++i];
        else
            return ERR_SYNTAX;
    }
    return OK;
}

static enum status refuse_switch(struct call *call, const char *what)
{
    return fail(call,
                "ERR You can't switch %s before disabling tracking for this client, and then "
                "re-enabling it with a different mode.",
                what);
}

static enum status check_mode(struct call *call, const struct request *request)
{
    unsigned mode = request->mode, current = call->client->tracker.mode;
    if (request->prefix_count && !(mode & TRACK_BROADCAST))
        return fail(call, "ERR PREFIX option requires BCAST mode to be enabled");
    if (current && (mode ^ current) & TRACK_BROADCAST)
        return refuse_switch(call, "BCAST mode on/off");
    if (mode & TRACK_BROADCAST && mode & OPTS)
        return fail(call, "ERR OPTIN and OPTOUT are not compatible with BCAST");
    if ((mode & OPTS) == OPTS)
        return fail(call, "ERR You can't specify both OPTIN mode and OPTOUT mode");
    if (((mode | current) & OPTS) == OPTS)
        return refuse_switch(call, "OPTIN/OPTOUT mode");
    return OK;
}

static enum status check_apart(struct call *call, struct bytes prefix, const char *which,
                               struct bytes other)
{
    if (!bytes_start_with(prefix, other) && !bytes_start_with(other, prefix))
        return OK;
    return fail(call,
                "ERR Prefix '%.*s' overlaps with %s prefix '%.*s'. Prefixes for a single client "
                "must not overlap.",
                BYTES_SHOWN(prefix, ECHO_MAX), which, BYTES_SHOWN(other, ECHO_MAX));
}

static enum status check_prefixes(struct call *call, const struct request *request)
{
    const struct interests *held = &call->client->tracker.prefixes;
    if (held->count + request->prefix_count > TRACKED_PREFIXES_MAX)
        return fail(call, "ERR A client can track at most %d prefixes", TRACKED_PREFIXES_MAX);
    for (size_t i = 0; i < request->prefix_count; i++) {
        const struct interest *interest;
        TAILQ_FOREACH (interest, &held->list, client_link)
            TRY(check_apart(call, request->prefixes[i], "an existing", interest->topic->name));
        for (size_t j = i + 1; j < request->prefix_count; j++)
            TRY(check_apart(call, request->prefixes[i], "another provided", request->prefixes[j]));
    }
    return OK;
}

static enum status switch_tracking(struct call *call, struct request *request)
{
    bool on;
    TRY(parse_options(call, request));
    TRY(parse_switch(call->argv[2], &on));
    if (!on) {
        tracking_stop(call->client);
        return reply_ok(call);
    }
    TRY(check_mode(call, request));
    TRY(check_prefixes(call, request));
    tracking_start(call->client, request->mode, request->redirect);
    if (request->mode & TRACK_BROADCAST && !request->prefix_count)
        tracking_add_prefix(call->client, BYTES(""));
    for (size_t i = 0; i < request->prefix_count; i++)
        tracking_add_prefix(call->client, request->prefixes[i]);
    return reply_ok(call);
}

enum status client_tracking_command(struct call *call)
{
    struct request request = {.prefixes = mem_alloc(call->argc * sizeof *request.prefixes)};
    enum status status = switch_tracking(call, &request);
    mem_free(request.prefixes);
    return status;
}

enum status client_caching_command(struct call *call)
{
    struct tracker *tracker = &call->client->tracker;
    if (!tracker->mode)
        return fail(call, "ERR CLIENT CACHING can be called only when the client is in tracking "
                          "mode with OPTIN or OPTOUT mode enabled");
    bool yes = bytes_is(call->argv[2], "yes");
    if (!yes && !bytes_is(call->argv[2], "no"))
        return ERR_SYNTAX;
    if (!(tracker->mode & (yes ? TRACK_OPT_IN : TRACK_OPT_OUT)))
        return fail(call,
                    "ERR CLIENT CACHING %s is only valid when tracking is enabled in %s mode.",
                    yes ? "YES" : "NO", yes ? "OPTIN" : "OPTOUT");
    tracker->mode |= TRACK_EXCEPTION;
    return reply_ok(call);
}

enum status client_getredir_command(struct call *call)
{
    return reply_integer(call, tracker_redirect(&call->client->tracker));
}

static void write_mode(struct writer *out, unsigned mode)
{
    static const struct {
        unsigned bits;
        const char *name;
    } flags[] = {
        {TRACK_BROADCAST, "bcast"},
        {TRACK_OPT_IN, "optin"},
        {TRACK_OPT_IN | TRACK_EXCEPTION, "caching-yes"},
        {TRACK_OPT_OUT, "optout"},
        {TRACK_OPT_OUT | TRACK_EXCEPTION, "caching-no"},
        {TRACK_NO_LOOP, "noloop"},
        {TRACK_BROKEN, "broken_redirect"},
    };
    const char *names[1 + COUNT_OF(flags)] = {mode ? "on" : "off"};
    size_t count = 1;
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        if ((mode & flags[i].bits) == flags[i].bits)
            names[count++] = flags[i].name;
    write_set(out, count);
    for (size_t i = 0; i < count; i++)
        write_text(out, names[i]);
}

enum status client_trackinginfo_command(struct call *call)
{
    const struct tracker *tracker = &call->client->tracker;
    struct writer *out = call->out;
    write_map(out, 3);
    write_text(out, "flags");
    write_mode(out, tracker->mode);
    write_text(out, "redirect");
    write_integer(out, tracker_redirect(tracker));
    write_text(out, "prefixes");
    write_array(out, tracker->prefixes.count);
    const struct interest *interest;
    TAILQ_FOREACH (interest, &tracker->prefixes.list, client_link)
        write_bulk(out, interest->topic->name);
    return REPLIED;
}
