/* Choosing a primary, becoming its replica, and waiting for replicas. */
#include "commands/replication.h"

#include "base/number.h"
#include "commands/arguments.h"
#include "commands/families.h"
#include "commands/fields.h"
#include "commands/sequence_arguments.h"
#include "engine/settings/replication_settings.h"

#include <inttypes.h>
#include <strings.h>

static enum status replicaof(struct call *call)
{
    struct engine *engine = call->engine;
    if (bytes_is(call->argv[1], "no") && bytes_is(call->argv[2], "one")) {
        if (engine_is_replica(engine))
            replication_promote(engine);
        return reply_ok(call);
    }
    struct endpoint primary = {0};
    const struct endpoint *present = &engine->settings.replicaof;
    if (!endpoint_set_port(&primary, call->argv[2]) || !primary.port)
        return fail(call, "ERR Invalid master port");
    if (!endpoint_set_host(&primary, call->argv[1]))
        return fail(call, "ERR Invalid master host");
    if (primary.port == present->port && strcasecmp(primary.host, present->host) == 0 &&
        engine->replication.uplink.state != UPLINK_STOPPED)
        return reply_status(call, "OK Already connected to specified master");
    replication_follow(engine, &primary);
    return reply_ok(call);
}

/* The answer is written at the end of the turn. */
static enum status synchronize(struct call *call)
{
    int64_t next = 0;
    if (call->argc > 3 || call->client->is_replaying)
        return ERR_SYNTAX;
    if (call->argc > 1)
        TRY(parse_integer(call->argv[2], &next));
    const char *error = primary_accept(call->client, call->argc > 1 ? &call->argv[1] : NULL, next);
    return error ? fail(call, "%s", error) : REPLIED;
}

static enum status take_option(struct call *call, struct bytes name, struct bytes value)
{
    struct replica *replica = primary_greet(call->client);
    if (bytes_is(name, "listening-port"))
        return endpoint_set_port(&replica->address, value) ? OK : ERR_NOT_INTEGER;
    if (bytes_is(name, "ip-address"))
        return endpoint_set_host(&replica->address, value)
                   ? OK
                   : fail(call, "ERR REPLCONF ip-address is not a host name or an address");
    if (bytes_is(name, "capa")) {
        replica->takes_mark |= bytes_is(value, "eof");
        replica->takes_new_id |= bytes_is(value, "psync2");
        replica->is_ebuckets |= bytes_is(value, "ebuckets");
    } else if (bytes_is(name, "rdb-only")) {
        if (!bytes_is(value, "0") && !bytes_is(value, "1"))
            return ERR_NOT_INTEGER;
        replica->wants_only_snapshot = bytes_is(value, "1");
    } else if (!bytes_is(name, "version") && !bytes_is(name, "rdb-no-compress")) {
        return fail(call, "ERR Unrecognized REPLCONF option: %.*s", BYTES_SHOWN(name, ECHO_MAX));
    }
    return OK;
}

static enum status replconf(struct call *call)
{
    if (call->argc % 2 == 0)
        return ERR_SYNTAX;
    for (size_t i = 1; i < call->argc; i += 2) {
        bool asks_for_ack = bytes_is(call->argv[i], "getack");
        call->engine->replication.uplink.owes_ack |= asks_for_ack && call->client->is_uplink;
        /* These two get no reply, except where one is counted on. */
        if (asks_for_ack || bytes_is(call->argv[i], "ack"))
            return call->may_block ? REPLIED : reply_ok(call);
        TRY(take_option(call, call->argv[i], call->argv[i + 1]));
    }
    return reply_ok(call);
}

static enum status wait_for_replicas(struct call *call)
{
    struct engine *engine = call->engine;
    if (engine_is_replica(engine))
        return fail(call, "ERR WAIT cannot be used with replica instances.");
    int64_t replicas;
    uint64_t deadline;
    TRY(parse_integer(call->argv[1], &replicas));
    TRY(parse_timeout_ms(call, call->argv[2], &deadline));
    uint64_t offset =
        min_u64(engine->caller->written_offset, replication_offset(&engine->replication));
    int64_t count = wait_count(engine, offset);
    if (count >= replicas || !call->may_block)
        return reply_integer(call, count);
    wait_start(call->client, replicas, offset, deadline);
    return BLOCKED;
}

static enum status role_of_replica(struct call *call)
{
    static const char *const states[] = {
        [UPLINK_DUE] = "connect",         [UPLINK_RESTING] = "connect",
        [UPLINK_GREETING] = "handshake",  [UPLINK_ASKING] = "handshake",
        [UPLINK_AWAITING] = "sync",       [UPLINK_RECEIVING] = "sync",
        [UPLINK_STREAMING] = "connected", [UPLINK_STOPPED] = "none",
    };
    const struct replication *replication = &call->engine->replication;
    enum uplink_state state = replication->uplink.state;
    write_array(call->out, 5);
    write_text(call->out, "slave");
    write_text(call->out, call->engine->settings.replicaof.host);
    write_integer(call->out, call->engine->settings.replicaof.port);
    write_text(call->out, states[state]);
    return reply_integer(call,
                         state == UPLINK_STREAMING ? (int64_t)replication_offset(replication) : -1);
}

static enum status role(struct call *call)
{
    if (engine_is_replica(call->engine))
        return role_of_replica(call);
    write_array(call->out, 3);
    write_text(call->out, "master");
    write_integer(call->out, (int64_t)replication_offset(&call->engine->replication));
    struct open_array replicas = write_array_start(call->out);
    EACH_REPLICA (replica, call->engine) {
        if (!replica_follows(replica) || replica->state != REPLICA_ONLINE)
            continue;
        char port[I64_TEXT_MAX], offset[I64_TEXT_MAX];
        write_words(call->out,
                    (struct bytes[]){bytes_of(replica->address.host),
                                     format_i64(port, replica->address.port),
                                     format_u64(offset, replica->acked)},
                    3);
        replicas.count++;
    }
    write_array_end(&replicas);
    return REPLIED;
}

static int64_t seconds_since(const struct engine *engine, uint64_t then_us)
{
    return then_us ? (int64_t)(engine_elapsed_us(engine, then_us) / US_PER_SECOND) : -1;
}

static void describe_fault(struct bytes fault, struct buffer *text)
{
    buffer_printf(text, "master_link_fault:");
    /* Clients split a value at commas and equals signs. */
    for (size_t i = 0; i < fault.len; i++) {
        char c = (char)(fault.data[i] == ',' ? ';' : fault.data[i]);
        buffer_printf(text, "%c", c >= ' ' && c <= '~' && c != '=' ? c : '?');
    }
    buffer_printf(text, "\r\n");
}

static void describe_uplink(const struct engine *engine, struct buffer *text)
{
    const struct settings *settings = &engine->settings;
    const struct uplink *uplink = &engine->replication.uplink;
    bool is_up = uplink->state == UPLINK_STREAMING;
    buffer_printf(text, "master_host:%s\r\nmaster_port:%d\r\nmaster_link_status:%s\r\n",
                  settings->replicaof.host, settings->replicaof.port, is_up ? "up" : "down");
    if (uplink->state == UPLINK_STOPPED)
        describe_fault(buffer_bytes(&uplink->fault), text);
    field_signed(text, "master_last_io_seconds_ago",
                 seconds_since(engine, is_up ? uplink->client->last_active_us : 0));
    field_signed(text, "master_sync_in_progress",
                 uplink->state == UPLINK_AWAITING || uplink->state == UPLINK_RECEIVING);
    field_signed(text, "slave_repl_offset", (int64_t)replication_offset(&engine->replication));
    if (uplink->state == UPLINK_RECEIVING) {
        field_signed(text, "master_sync_total_bytes", uplink->intake.size);
        field_signed(text, "master_sync_read_bytes", (int64_t)uplink->intake.reader.discarded);
    }
    if (!is_up)
        field_signed(text, "master_link_down_since_seconds",
                     seconds_since(engine, uplink->down_since_us));
    /* Sentinel never promotes a replica of priority 0. */
    field_signed(text, "slave_priority",
                 uplink->state == UPLINK_STOPPED ? 0 : settings->replica_priority);
    field_signed(text, "slave_read_only", 1);
    field_signed(text, "replica_announced", settings->is_announced);
}

static void describe_replicas(const struct engine *engine, struct buffer *text)
{
    int count = 0;
    EACH_REPLICA (replica, engine)
        count += replica_follows(replica);
    field_signed(text, "connected_slaves", count);
    if (engine->settings.min_replicas && engine->settings.min_replicas_max_lag)
        field_signed(text, "min_slaves_good_slaves", (int64_t)primary_count_good(engine));
    count = 0;
    EACH_REPLICA (replica, engine) {
        const char *state = replica->state == REPLICA_ONLINE      ? "online"
                            : replica->state >= REPLICA_RECEIVING ? "send_bulk"
                                                                  : "wait_bgsave";
        if (replica_follows(replica))
            buffer_printf(text,
                          "slave%d:ip=%s,port=%d,state=%s,offset=%" PRIu64 ",lag=%" PRIu64 "\r\n",
                          count++, replica->address.host, replica->address.port, state,
                          replica->acked, replica_lag_seconds(replica));
    }
}

void replication_describe(const struct engine *engine, struct buffer *text)
{
    const struct replication *replication = &engine->replication;
    field_text(text, "role", engine_is_replica(engine) ? "slave" : "master");
    if (engine_is_replica(engine))
        describe_uplink(engine, text);
    describe_replicas(engine, text);

    int64_t offset = (int64_t)replication_offset(replication);
    int64_t start = (int64_t)replication->backlog.start;
    bool has_former = *replication->former_id;
    field_text(text, "master_replid", replication->id);
    field_text(text, "master_replid2",
               has_former ? replication->former_id : "0000000000000000000000000000000000000000");
    field_signed(text, "master_repl_offset", offset);
    field_signed(text, "second_repl_offset",
                 has_former ? (int64_t)replication->former_end + 1 : -1);
    field_signed(text, "repl_backlog_active", replication->has_history);
    field_signed(text, "repl_backlog_size", engine->settings.repl_backlog_size);
    field_signed(text, "repl_backlog_first_byte_offset", replication->has_history ? start + 1 : 0);
    field_signed(text, "repl_backlog_histlen", offset - start);
}

enum {
    STEERS = CMD_ADMIN | CMD_NO_SCRIPT | CMD_STALE | CMD_NO_ASYNC_LOADING,
    SYNCS = CMD_ADMIN | CMD_NO_SCRIPT | CMD_NO_MULTI | CMD_NO_ASYNC_LOADING,
};

#define PRIMARY_OR_NONE "args=<host-port=<host port:int>|no-one=<NO ONE>>"

static const struct command rows[] = {
    {"replicaof", replicaof, 3, STEERS, DOC(PRIMARY_OR_NONE, "Follow a primary, or become one")},
    {"slaveof", replicaof, 3, STEERS, DOC(PRIMARY_OR_NONE, "The older name of REPLICAOF")},
    {"sync", synchronize, 1, SYNCS, DOC("", "Receive a snapshot, and then every change")},
    {"psync", synchronize, -3, SYNCS,
     DOC("replicationid offset:int",
         "Receive every change from an offset, or else a snapshot first")},
    {"replconf", replconf, -1, CMD_ADMIN | CMD_NO_SCRIPT | CMD_NO_DATA | CMD_ALLOW_BUSY,
     DOC("", "Tell a primary about this replica")},
    {"wait", wait_for_replicas, 3, CMD_BLOCKING,
     DOC("numreplicas:int timeout:int", "Wait until replicas have this connection's writes")},
    {"role", role, 1, CMD_NO_SCRIPT | CMD_NO_DATA | CMD_FAST | CMD_DANGEROUS,
     DOC("", "Show whether this is a primary or a replica, and how far it is")},
    {0},
};

const struct family replication_family = {NULL, rows};
