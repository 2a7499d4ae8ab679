/* INFO, under the field names that Redis's clients and exporters read. */
#include "base/heap.h"
#include "base/memory.h"
#include "base/number.h"
#include "commands/families.h"
#include "commands/replication.h"
#include "store/outlook.h"
#include "store/routes.h"
#include "store/survey.h"

#include <inttypes.h>

struct report {
    struct buffer text;
    struct engine *engine;
    bool unsettled; /* a count must wait for expiry */
};

static void put_text(struct report *report, const char *name, const char *value)
{
    /* A line end in a user's text must not start a field of its own. */
    buffer_printf(&report->text, "%s:%.*s\r\n", name, (int)strcspn(value, "\r\n"), value);
}

static void put(struct report *report, const char *name, uint64_t value)
{
    char digits[I64_TEXT_MAX];
    buffer_append(&report->text, bytes_of(name));
    buffer_append(&report->text, BYTES(":"));
    buffer_append(&report->text, format_u64(digits, value));
    buffer_append(&report->text, BYTES("\r\n"));
}

static void put_bytes(struct report *report, const char *name, uint64_t bytes)
{
    put(report, name, bytes);
    const char *unit = "BKMGT";
    double scaled = (double)bytes;
    for (; scaled >= 1024 && unit[1]; unit++)
        scaled /= 1024;
    buffer_printf(&report->text, "%s_human:%.*f%c\r\n", name, bytes < 1024 ? 0 : 2, scaled, *unit);
}

static void put_seconds(struct report *report, const char *name, uint64_t us)
{
    buffer_printf(&report->text, "%s:%.6f\r\n", name, (double)us / US_PER_SECOND);
}

static void put_ratio(struct report *report, const char *name, uint64_t part, uint64_t whole)
{
    buffer_printf(&report->text, "%s:%.2f\r\n", name, whole ? (double)part / (double)whole : 0);
}

static struct host_usage usage_of(const struct report *report)
{
    struct host_usage usage;
    report->engine->host->measure(report->engine->host, &usage);
    return usage;
}

static void server_section(struct report *report)
{
    const struct engine *engine = report->engine;
    uint64_t uptime = engine_elapsed_us(engine, engine->started_us) / US_PER_SECOND;
    put_text(report, "redis_version", REDIS_VERSION);
    put_text(report, "redis_mode", "standalone");
    put_text(report, "server_name", "ebuckets");
    put_text(report, "ebuckets_version", EBUCKETS_VERSION);
    put(report, "arch_bits", 8 * sizeof(void *));
    put(report, "process_id", (uint64_t)usage_of(report).process_id);
    put_text(report, "run_id", engine->run_id);
    put(report, "tcp_port",
        (uint64_t)(engine->settings.port ? engine->settings.port : engine->settings.tls.port));
    put(report, "server_time_usec", engine->now_us);
    put(report, "uptime_in_seconds", uptime);
    put(report, "uptime_in_days", uptime / 86400);
    put_text(report, "config_file", engine->settings.file);
}

static void clients_section(struct report *report)
{
    const struct engine *engine = report->engine;
    size_t subscribers = 0, waiters = 0, watchers = 0;
    const struct client *client;
    TAILQ_FOREACH (client, &engine->clients, link) {
        subscribers += client->subscriber.total != 0;
        waiters += client_is_waiting(client);
        watchers += client->transaction.watched.count != 0;
    }
    put(report, "connected_clients", engine->client_count);
    put(report, "maxclients", (uint64_t)engine->settings.maxclients);
    put(report, "blocked_clients", waiters);
    put(report, "tracking_clients", engine->tracking.client_count);
    put(report, "pubsub_clients", subscribers);
    put(report, "watching_clients", watchers);
    put(report, "clients_in_timeout_table", ebSize(engine->blocking.timers));
    put(report, "total_watched_keys", engine->watched.by_name.count);
    put(report, "total_blocking_keys", engine->blocking.keys.by_name.count);

    static const char *const scopes[] = {
        [PAUSE_NONE] = "none", [PAUSE_WRITES] = "write", [PAUSE_ALL] = "all"};
    put_text(report, "paused_actions", scopes[engine->pause.scope]);
    put(report, "paused_timeout_milliseconds",
        engine->pause.until - min_u64(engine->store.now, engine->pause.until));
}

static void memory_section(struct report *report)
{
    struct host_usage usage = usage_of(report);
    size_t resident = report->engine->host->resident_bytes(report->engine->host);
    size_t *peak = &report->engine->meter.peak_bytes;
    *peak = max_u64(*peak, usage.allocated_bytes);
    put_bytes(report, "used_memory", usage.allocated_bytes);
    put_bytes(report, "used_memory_rss", resident);
    put_bytes(report, "used_memory_peak", *peak);
    put_bytes(report, "total_system_memory", usage.system_bytes);
    put(report, "number_of_cached_scripts", report->engine->script_count);
    put_bytes(report, "maxmemory", (uint64_t)report->engine->settings.maxmemory);
    put_text(report, "maxmemory_policy",
             memory_policy_names[report->engine->settings.maxmemory_policy]);
    put(report, "mem_clients_normal", report->engine->limits.buffered);
    put(report, "mem_not_counted_for_evict", memory_cap_uncounted(report->engine));
    put_ratio(report, "mem_fragmentation_ratio", resident, usage.allocated_bytes);
    buffer_printf(&report->text, "mem_fragmentation_bytes:%" PRId64 "\r\n",
                  (int64_t)resident - (int64_t)usage.allocated_bytes);
    put(report, "allocator_frag_bytes", mem_heap()->held - mem_heap()->used);
    put(report, "active_defrag_running", report->engine->defrag.phase != DEFRAG_RESTING);
    put(report, "active_defrag_passes", report->engine->defrag.passes);
    put(report, "lazyfree_pending_objects", report->engine->store.graveyard.count);
}

static void put_log(struct report *report)
{
    const struct engine *engine = report->engine;
    const struct log *log = &engine->log;
    const struct log_rewrite *rewrite = &engine->rewrite;
    bool waits = rewrite->scheduled || log->state == LOG_DETACHED;
    put(report, "aof_enabled", engine->settings.appendonly);
    put(report, "aof_rewrite_in_progress",
        rewrite->in_progress || (waits && !engine->saving.in_progress));
    put(report, "aof_rewrite_scheduled", waits && engine->saving.in_progress);
    buffer_printf(&report->text, "aof_last_rewrite_time_sec:%" PRId64 "\r\n",
                  rewrite->last_seconds);
    put_text(report, "aof_last_bgrewrite_status", rewrite->failures ? "err" : "ok");
    put(report, "aof_rewrites", rewrite->count);
    put_text(report, "aof_last_write_status", log->fault ? "err" : "ok");
    if (!log->state)
        return;
    put(report, "aof_current_size", rewrite_log_size(engine));
    put(report, "aof_base_size", rewrite->base_size);
    put(report, "aof_buffer_length", log->pending.buffer.len);
    put(report, "aof_pending_bio_fsync", log->is_syncing);
}

static void persistence_section(struct report *report)
{
    const struct engine *engine = report->engine;
    const struct saving *saving = &engine->saving;
    const struct loading *loading = &engine->loading;
    put(report, "loading", engine->loading.in_progress);
    if (engine->loading.in_progress) {
        put(report, "loading_start_time", engine->loading.started_us / US_PER_SECOND);
        size_t done = file_loader_bytes_done(&loading->loader);
        put(report, "loading_total_bytes", loading->total_bytes);
        put(report, "loading_loaded_bytes", done);
        put_ratio(report, "loading_loaded_perc", 100 * done, loading->total_bytes);
    }
    put(report, "rdb_changes_since_last_save", saving_unsaved_changes(engine));
    put(report, "rdb_bgsave_in_progress", saving->in_progress || saving->scheduled);
    put(report, "rdb_last_save_time", saving->saved_us / US_PER_SECOND);
    put_text(report, "rdb_last_bgsave_status", saving->failed ? "err" : "ok");
    int64_t seconds = (int64_t)(engine_elapsed_us(engine, saving->started_us) / US_PER_SECOND);
    buffer_printf(&report->text,
                  "rdb_last_bgsave_time_sec:%" PRId64 "\r\nrdb_current_bgsave_time_sec:%" PRId64
                  "\r\n",
                  saving->last_seconds, saving->in_progress ? seconds : -1);
    put(report, "rdb_saves", saving->saves);
    put(report, "rdb_last_load_keys_expired", loading->keys_expired);
    put(report, "rdb_last_load_keys_loaded", loading->keys_loaded);
    put_log(report);
}

static void stats_section(struct report *report)
{
    const struct engine *engine = report->engine;
    const struct engine_stats *stats = &engine->stats;
    const struct store_stats *store = &engine->store.stats;
    const struct registry *topics = engine->pubsub.kinds;
    struct traffic rates = rates_last_second(&stats->rates, engine->now_us, traffic_of(stats));
    put(report, "total_connections_received", stats->connections);
    put(report, "total_commands_processed", stats->commands);
    put(report, "total_net_input_bytes", stats->input_bytes);
    put(report, "total_net_output_bytes", stats->output_bytes);
    put(report, "instantaneous_ops_per_sec", rates.commands);
    put_ratio(report, "instantaneous_input_kbps", rates.input_bytes, 1024);
    put_ratio(report, "instantaneous_output_kbps", rates.output_bytes, 1024);
    put(report, "rejected_connections", stats->rejected_connections);
    put(report, "acl_access_denied_auth", stats->failed_logins);
    put(report, "sync_full", stats->full_syncs);
    put(report, "sync_partial_ok", stats->partial_syncs);
    put(report, "sync_partial_err", stats->partial_syncs_refused);
    put(report, "expired_subkeys", store->expired_members);
    put(report, "expired_subkeys_active", store->expired_members_active);
    put(report, "expired_keys", store->expired_keys);
    put(report, "expired_keys_active", store->expired_keys_active);
    buffer_printf(&report->text, "expired_stale_perc:%.2f\r\n",
                  100 * survey_dead_share(&engine->store));
    put(report, "expired_time_cap_reached_count", stats->expiry_slices_cut_short);
    put(report, "expire_cycle_cpu_milliseconds", stats->expiry_us / US_PER_MS);
    put(report, "evicted_keys", store->evicted_keys);
    uint64_t exceeded_us = memory_cap_exceeded_us(engine);
    put(report, "total_eviction_exceeded_time", (stats->cap_exceeded_us + exceeded_us) / US_PER_MS);
    put(report, "current_eviction_exceeded_time", exceeded_us / US_PER_MS);
    put(report, "evicted_scripts", stats->evicted_scripts);
    put(report, "keyspace_hits", store->hits);
    put(report, "keyspace_misses", store->misses);
    put(report, "pubsub_channels", topics[TOPIC_CHANNEL].by_name.count);
    put(report, "pubsub_patterns", topics[TOPIC_PATTERN].by_name.count);
    put(report, "pubsubshard_channels", topics[TOPIC_SHARD].by_name.count);
    put(report, "tracking_total_keys", engine->tracking.keys.count);
    put(report, "tracking_total_prefixes", engine->tracking.prefixes.by_name.count);
    put(report, "total_error_replies", stats->errors);
    put(report, "client_query_buffer_limit_disconnections", stats->input_limit_drops);
    put(report, "evicted_clients", stats->evicted_clients);
    put(report, "client_output_buffer_limit_disconnections", stats->output_limit_drops);
}

static void expiry_section(struct report *report)
{
    struct store *store = &report->engine->store;
    struct index_totals totals = outlook_totals(store);
    const struct lag *lag = recent_lag_at(&store->stats.lag, store->clock_us);
    uint64_t next = totals.next_deadline;
    put(report, "expiry_tracked_keys", totals.tracked_keys);
    put(report, "expiry_tracked_members", totals.tracked_members);
    put(report, "expiry_untimed_keys", totals.untimed_keys);
    put(report, "expiry_backlog", totals.backlog);
    put(report, "expiry_backlog_age_ms", store->now - min_u64(next, store->now));
    put(report, "expiry_lag_p50_us", lag_percentile(lag, 50));
    put(report, "expiry_lag_p99_us", lag_percentile(lag, 99));
    put(report, "expiry_lag_max_us", lag_max(lag));
    put(report, "expiry_next_deadline_ms", next == NO_DEADLINE ? 0 : next);
    put(report, "expiry_index_bytes", totals.index_bytes);
    put(report, "expiry_dead_reads", store->stats.dead_finds);
    put(report, "expiry_routes", routes_total(store));
    put(report, "expiry_routed_entries", report->engine->stats.routed_entries);
    put(report, "expiry_route_displacements", report->engine->stats.route_displacements);
}

static void replication_section(struct report *report)
{
    replication_describe(report->engine, &report->text);
}

static void cpu_section(struct report *report)
{
    struct host_usage usage = usage_of(report);
    put_seconds(report, "used_cpu_sys", usage.system_cpu_us);
    put_seconds(report, "used_cpu_user", usage.user_cpu_us);
}

static void modules_section(struct report *report)
{
    for (const struct module_listing *module = modules_first(report->engine->modules); module;
         module = module->next)
        buffer_printf(&report->text,
                      "module:name=%s,ver=%" PRIu32 ",api=%" PRIu32
                      ",filters=0,usedby=[],using=[],options=[],items=%zu\r\n",
                      module->name, module->version, module->abi, module->item_count);
}

static void commandstats_section(struct report *report)
{
    const struct meter *meter = &report->engine->meter;
    for (const struct command_stats *row = meter->rows; row < meter->rows + COMMAND_SLOTS; row++)
        if (row->calls || row->rejected)
            buffer_printf(
                &report->text,
                "cmdstat_%s:calls=%" PRIu64 ",usec=%" PRIu64
                ",usec_per_call=%.2f,rejected_calls=%" PRIu64 ",failed_calls=%" PRIu64 "\r\n",
                row->command->name, row->calls, row->us,
                (double)row->us / (double)max_u64(row->calls, 1), row->rejected, row->failed);
}

static void errorstats_section(struct report *report)
{
    const struct meter *meter = &report->engine->meter;
    for (size_t i = 0; i < meter->error_codes; i++)
        buffer_printf(&report->text, "errorstat_%s:count=%" PRIu64 "\r\n", meter->errors[i].code,
                      meter->errors[i].count);
}

static void cluster_section(struct report *report)
{
    put(report, "cluster_enabled", 0);
}

static void keyspace_section(struct report *report)
{
    const struct store *store = &report->engine->store;
    for (size_t i = 0; i < store->db_count && !report->unsettled; i++) {
        struct census census;
        report->unsettled = !survey_census(&store->dbs[i], &census);
        if (census.keys)
            buffer_printf(
                &report->text, "db%zu:keys=%zu,expires=%zu,avg_ttl=%" PRIu64 ",subexpiry=%zu\r\n",
                i, census.keys, census.timed_keys, census.mean_ttl, census.timed_collections);
    }
}

static const struct section {
    const char *name, *title;
    void (*write)(struct report *report);
    bool is_extra; /* not among the default sections */
} sections[] = {
    {"server", "Server", server_section},
    {"clients", "Clients", clients_section},
    {"memory", "Memory", memory_section},
    {"persistence", "Persistence", persistence_section},
    {"stats", "Stats", stats_section},
    {"expiry", "Expiry", expiry_section},
    {"replication", "Replication", replication_section},
    {"cpu", "CPU", cpu_section},
    {"modules", "Modules", modules_section},
    {"commandstats", "Commandstats", commandstats_section, .is_extra = true},
    {"errorstats", "Errorstats", errorstats_section},
    {"cluster", "Cluster", cluster_section},
    {"keyspace", "Keyspace", keyspace_section},
};

static bool is_requested(const struct call *call, const struct section *section)
{
    for (size_t i = 1; i < call->argc; i++)
        if (bytes_is(call->argv[i], section->name) ||
            (bytes_is(call->argv[i], "default") && !section->is_extra) ||
            bytes_is(call->argv[i], "all") || bytes_is(call->argv[i], "everything"))
            return true;
    return call->argc == 1 && !section->is_extra;
}

static enum status info(struct call *call)
{
    struct report report = {.engine = call->engine};
    for (const struct section *section = sections; section < sections + COUNT_OF(sections);
         section++) {
        if (is_requested(call, section)) {
            buffer_printf(&report.text, "%s# %s\r\n", report.text.len ? "\r\n" : "",
                          section->title);
            section->write(&report);
        }
    }
    if (!report.unsettled)
        return reply_verbatim(call, &report.text);
    buffer_free(&report.text);
    return RETRY;
}

static const struct command rows[] = {
    {"info", info, -1, CMD_NO_DATA | CMD_DANGEROUS,
     DOC("[section...]", "Report on the server's state")},
    {0},
};

const struct family info_family = {NULL, rows};
