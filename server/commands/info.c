/* INFO, under the field names that Redis's clients and exporters read. */
#include "base/heap.h"
#include "base/memory.h"
#include "base/number.h"
#include "commands/families.h"
#include "commands/fields.h"
#include "commands/replication.h"
#include "store/outlook.h"
#include "store/routes.h"
#include "store/survey.h"

#include <inttypes.h>

enum { USUAL_SIZE = 4000 };

struct report {
    struct buffer text;
    struct engine *engine;
    bool unsettled; /* a count must wait for expiry */
};

static void server_section(struct report *report)
{
    struct buffer *text = &report->text;
    const struct engine *engine = report->engine;
    uint64_t uptime = engine_elapsed_us(engine, engine->started_us) / US_PER_SECOND;
    field_text(text, "redis_version", REDIS_VERSION);
    field_text(text, "redis_mode", "standalone");
    field_text(text, "server_name", "ebuckets");
    field_text(text, "ebuckets_version", EBUCKETS_VERSION);
    field_count(text, "arch_bits", 8 * sizeof(void *));
    field_count(text, "process_id", (uint64_t)engine->host->process_id);
    field_text(text, "run_id", engine->run_id);
    field_count(
        text, "tcp_port",
        (uint64_t)(engine->settings.port ? engine->settings.port : engine->settings.tls.port));
    field_count(text, "server_time_usec", engine->now_us);
    field_count(text, "uptime_in_seconds", uptime);
    field_count(text, "uptime_in_days", uptime / 86400);
    field_text(text, "config_file", engine->settings.file);
}

static void clients_section(struct report *report)
{
    struct buffer *text = &report->text;
    const struct engine *engine = report->engine;
    field_count(text, "connected_clients", engine->client_count);
    field_count(text, "maxclients", (uint64_t)engine->settings.maxclients);
    field_count(text, "blocked_clients", engine->waiting_count);
    field_count(text, "tracking_clients", engine->tracking.client_count);
    field_count(text, "pubsub_clients", engine->pubsub.client_count);
    field_count(text, "watching_clients", engine->watched.client_count);
    field_count(text, "clients_in_timeout_table", ebSize(engine->blocking.timers));
    field_count(text, "total_watched_keys", engine->watched.by_name.count);
    field_count(text, "total_blocking_keys", engine->blocking.keys.by_name.count);

    static const char *const scopes[] = {
        [PAUSE_NONE] = "none", [PAUSE_WRITES] = "write", [PAUSE_ALL] = "all"};
    field_text(text, "paused_actions", scopes[engine->pause.scope]);
    field_count(text, "paused_timeout_milliseconds",
                engine->pause.until - min_u64(engine->store.now, engine->pause.until));
}

static void memory_section(struct report *report)
{
    struct buffer *text = &report->text;
    struct host *host = report->engine->host;
    struct host_usage usage;
    host->measure(host, &usage);
    size_t resident = host->resident_bytes(host);
    size_t *peak = &report->engine->meter.peak_bytes;
    *peak = max_u64(*peak, usage.allocated_bytes);
    field_bytes(text, "used_memory", usage.allocated_bytes);
    field_bytes(text, "used_memory_rss", resident);
    field_bytes(text, "used_memory_peak", *peak);
    field_bytes(text, "total_system_memory", usage.system_bytes);
    field_count(text, "number_of_cached_scripts", report->engine->script_count);
    field_bytes(text, "maxmemory", (uint64_t)report->engine->settings.maxmemory);
    field_text(text, "maxmemory_policy",
               memory_policy_names[report->engine->settings.maxmemory_policy]);
    field_count(text, "mem_clients_normal", report->engine->limits.buffered);
    field_count(text, "mem_not_counted_for_evict", memory_cap_uncounted(report->engine));
    field_ratio(text, "mem_fragmentation_ratio", resident, usage.allocated_bytes);
    field_signed(text, "mem_fragmentation_bytes",
                 (int64_t)resident - (int64_t)usage.allocated_bytes);
    field_count(text, "allocator_frag_bytes", mem_heap()->held - mem_heap()->used);
    field_count(text, "active_defrag_running", report->engine->defrag.phase != DEFRAG_RESTING);
    field_count(text, "active_defrag_passes", report->engine->defrag.passes);
    field_count(text, "lazyfree_pending_objects", report->engine->store.graveyard.count);
}

static void put_log(struct report *report)
{
    struct buffer *text = &report->text;
    const struct engine *engine = report->engine;
    const struct log *log = &engine->log;
    const struct log_rewrite *rewrite = &engine->rewrite;
    bool waits = rewrite->scheduled || log->state == LOG_DETACHED;
    field_count(text, "aof_enabled", engine->settings.appendonly);
    field_count(text, "aof_rewrite_in_progress",
                rewrite->in_progress || (waits && !engine->saving.in_progress));
    field_count(text, "aof_rewrite_scheduled", waits && engine->saving.in_progress);
    field_signed(text, "aof_last_rewrite_time_sec", rewrite->last_seconds);
    field_text(text, "aof_last_bgrewrite_status", rewrite->failures ? "err" : "ok");
    field_count(text, "aof_rewrites", rewrite->count);
    field_text(text, "aof_last_write_status", log->fault ? "err" : "ok");
    if (!log->state)
        return;
    field_count(text, "aof_current_size", rewrite_log_size(engine));
    field_count(text, "aof_base_size", rewrite->base_size);
    field_count(text, "aof_buffer_length", log->pending.buffer.len);
    field_count(text, "aof_pending_bio_fsync", log->is_syncing);
}

static void persistence_section(struct report *report)
{
    struct buffer *text = &report->text;
    const struct engine *engine = report->engine;
    const struct saving *saving = &engine->saving;
    const struct loading *loading = &engine->loading;
    field_count(text, "loading", engine->loading.in_progress);
    if (engine->loading.in_progress) {
        field_count(text, "loading_start_time", engine->loading.started_us / US_PER_SECOND);
        size_t done = file_loader_bytes_done(&loading->loader);
        field_count(text, "loading_total_bytes", loading->total_bytes);
        field_count(text, "loading_loaded_bytes", done);
        field_ratio(text, "loading_loaded_perc", 100 * done, loading->total_bytes);
    }
    field_count(text, "rdb_changes_since_last_save", saving_unsaved_changes(engine));
    field_count(text, "rdb_bgsave_in_progress", saving->in_progress || saving->scheduled);
    field_count(text, "rdb_last_save_time", saving->saved_us / US_PER_SECOND);
    field_text(text, "rdb_last_bgsave_status", saving->failed ? "err" : "ok");
    int64_t seconds = (int64_t)(engine_elapsed_us(engine, saving->started_us) / US_PER_SECOND);
    field_signed(text, "rdb_last_bgsave_time_sec", saving->last_seconds);
    field_signed(text, "rdb_current_bgsave_time_sec", saving->in_progress ? seconds : -1);
    field_count(text, "rdb_saves", saving->saves);
    field_count(text, "rdb_last_load_keys_expired", loading->keys_expired);
    field_count(text, "rdb_last_load_keys_loaded", loading->keys_loaded);
    put_log(report);
}

static void stats_section(struct report *report)
{
    struct buffer *text = &report->text;
    const struct engine *engine = report->engine;
    const struct engine_stats *stats = &engine->stats;
    const struct store_stats *store = &engine->store.stats;
    const struct registry *topics = engine->pubsub.kinds;
    struct traffic rates = rates_last_second(&stats->rates, engine->now_us, traffic_of(stats));
    field_count(text, "total_connections_received", stats->connections);
    field_count(text, "total_commands_processed", stats->commands);
    field_count(text, "total_net_input_bytes", stats->input_bytes);
    field_count(text, "total_net_output_bytes", stats->output_bytes);
    field_count(text, "instantaneous_ops_per_sec", rates.commands);
    field_ratio(text, "instantaneous_input_kbps", rates.input_bytes, 1024);
    field_ratio(text, "instantaneous_output_kbps", rates.output_bytes, 1024);
    field_count(text, "rejected_connections", stats->rejected_connections);
    field_count(text, "acl_access_denied_auth", stats->failed_logins);
    field_count(text, "sync_full", stats->full_syncs);
    field_count(text, "sync_partial_ok", stats->partial_syncs);
    field_count(text, "sync_partial_err", stats->partial_syncs_refused);
    field_count(text, "expired_subkeys", store->expired_members);
    field_count(text, "expired_subkeys_active", store->expired_members_active);
    field_count(text, "expired_keys", store->expired_keys);
    field_count(text, "expired_keys_active", store->expired_keys_active);
    field_real(text, "expired_stale_perc", 100 * survey_dead_share(&engine->store));
    field_count(text, "expired_time_cap_reached_count", stats->expiry_slices_cut_short);
    field_count(text, "expire_cycle_cpu_milliseconds", stats->expiry_us / US_PER_MS);
    field_count(text, "evicted_keys", store->evicted_keys);
    uint64_t exceeded_us = memory_cap_exceeded_us(engine);
    field_count(text, "total_eviction_exceeded_time",
                (stats->cap_exceeded_us + exceeded_us) / US_PER_MS);
    field_count(text, "current_eviction_exceeded_time", exceeded_us / US_PER_MS);
    field_count(text, "evicted_scripts", stats->evicted_scripts);
    field_count(text, "keyspace_hits", store->hits);
    field_count(text, "keyspace_misses", store->misses);
    field_count(text, "pubsub_channels", topics[TOPIC_CHANNEL].by_name.count);
    field_count(text, "pubsub_patterns", topics[TOPIC_PATTERN].by_name.count);
    field_count(text, "pubsubshard_channels", topics[TOPIC_SHARD].by_name.count);
    field_count(text, "tracking_total_keys", engine->tracking.keys.count);
    field_count(text, "tracking_total_prefixes", engine->tracking.prefixes.by_name.count);
    field_count(text, "total_error_replies", stats->errors);
    field_count(text, "client_query_buffer_limit_disconnections", stats->input_limit_drops);
    field_count(text, "evicted_clients", stats->evicted_clients);
    field_count(text, "client_output_buffer_limit_disconnections", stats->output_limit_drops);
}

static void expiry_section(struct report *report)
{
    struct buffer *text = &report->text;
    struct store *store = &report->engine->store;
    struct index_totals totals = outlook_totals(store);
    const struct lag *lag = recent_lag_at(&store->stats.lag, store->clock_us);
    uint64_t next = totals.next_deadline;
    field_count(text, "expiry_tracked_keys", totals.tracked_keys);
    field_count(text, "expiry_tracked_members", totals.tracked_members);
    field_count(text, "expiry_untimed_keys", totals.untimed_keys);
    field_count(text, "expiry_backlog", totals.backlog);
    field_count(text, "expiry_backlog_age_ms", store->now - min_u64(next, store->now));
    field_count(text, "expiry_lag_p50_us", lag_percentile(lag, 50));
    field_count(text, "expiry_lag_p99_us", lag_percentile(lag, 99));
    field_count(text, "expiry_lag_max_us", lag_max(lag));
    field_count(text, "expiry_next_deadline_ms", next == NO_DEADLINE ? 0 : next);
    field_count(text, "expiry_index_bytes", totals.index_bytes);
    field_count(text, "expiry_dead_reads", store->stats.dead_finds);
    field_count(text, "expiry_routes", routes_total(store));
    field_count(text, "expiry_routed_entries", report->engine->stats.routed_entries);
    field_count(text, "expiry_route_displacements", report->engine->stats.route_displacements);
}

static void replication_section(struct report *report)
{
    replication_describe(report->engine, &report->text);
}

static void cpu_section(struct report *report)
{
    struct buffer *text = &report->text;
    struct cpu_time used = report->engine->host->cpu_time(report->engine->host);
    field_seconds(text, "used_cpu_sys", used.system_us);
    field_seconds(text, "used_cpu_user", used.user_us);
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
    field_count(&report->text, "cluster_enabled", 0);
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
    buffer_reserve(&report.text, USUAL_SIZE);
    for (const struct section *section = sections; section < sections + COUNT_OF(sections);
         section++) {
        if (is_requested(call, section)) {
            append_text(&report.text, report.text.len ? "\r\n# " : "# ", bytes_of(section->title));
            buffer_append(&report.text, BYTES("\r\n"));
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
