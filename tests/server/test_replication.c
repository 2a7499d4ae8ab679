/* Two engines in one process, with a wire between them that is slow and breaks. */
#include "sim_network.h"

static void set_up(struct sim_node nodes[2], uint64_t seed)
{
    for (size_t i = 0; i < 2; i++) {
        nodes[i] = (struct sim_node){.ports = {&nodes[!i]}};
        sim_plug_in(&nodes[i], sim_new(2 * seed + i));
    }
}

/* A millisecond, in which a few bytes travel. */
static void step(struct sim_node *node)
{
    sim_advance_to(node->sim, sim_now(node->sim) + 1);
    sim_carry(node, 150);
}

static void step_both(struct sim_node *node)
{
    step(node);
    step(node->ports[0]);
}

static void catch_up(struct sim_node *primary)
{
    const struct replication *ahead = &primary->sim->engine->replication,
                             *behind = &primary->ports[0]->sim->engine->replication;
    for (int steps = 0; behind->uplink.state != UPLINK_STREAMING ||
                        replication_offset(behind) != replication_offset(ahead);
         steps++) {
        assert_true(steps < 10000);
        step_both(primary);
    }
}

static void write_something(struct sim *sim)
{
    int name = (int)chance_below(&sim->chance, 40), ms = 1 + (int)chance_below(&sim->chance, 400);
    switch (chance_below(&sim->chance, 6)) {
    case 0:
        sim_run(sim, "SELECT %d", name % 2);
        break;
    case 1:
        sim_run(sim, "SET k%d %d PX %d", name, ms, ms);
        break;
    case 2:
        sim_run(sim, "ZADDEX z PX %d MEMBERS 1 %d m%d", ms, ms, name);
        break;
    case 3:
        sim_run(sim, "MULTI\r\nINCR a\r\nDECR b\r\nEXEC");
        break;
    case 4:
        sim_run(sim, "EXPIRY ROUTE k%d* due", name % 4);
        break;
    default:
        sim_run(sim, "RPUSH l %d", ms);
    }
}

static void expect_same_data(struct sim_node *node)
{
    static const char questions[] = "DBSIZE\r\nMGET a b k1 k2 k3\r\nPEXPIRETIME k1\r\n"
                                    "ZRANGE z 0 -1\r\nLRANGE l 0 -1\r\nXRANGE due - +\r\n"
                                    "EXPIRY ROUTES";
    for (int db = 0; db < 2; db++)
        assert_string_equal(sim_run(node->sim, "SELECT %d\r\n%s", db, questions),
                            sim_run(node->ports[0]->sim, "SELECT %d\r\n%s", db, questions));
}

static void run_round(struct sim_node *primary)
{
    struct sim *sim = primary->sim, *replica = primary->ports[0]->sim;
    for (int i = 0; i < 300; i++) {
        write_something(sim);
        step_both(primary);
        struct client *uplink = replica->engine->replication.uplink.client;
        if (uplink && !chance_below(&sim->chance, 100))
            sim_cut(uplink);
        expect_reply(replica,
                     "EVAL \"return (redis.call('GET', 'a') or 0) + (redis.call('GET', "
                     "'b') or 0)\" 0",
                     ":0");
    }
    catch_up(primary);
    expect_same_data(primary);
}

static void a_replica_converges_through_cuts_and_failovers(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= 6; seed++) {
        struct sim_node nodes[2], *primary = nodes;
        set_up(nodes, seed);
        for (int i = 0; i < 300; i++)
            write_something(primary->sim);
        for (int round = 0; round < 4; round++, primary = primary->ports[0]) {
            uint64_t full_syncs = primary->sim->engine->stats.full_syncs;
            expect_reply(primary->ports[0]->sim, "REPLICAOF other 1", "+OK");
            expect_reply(primary->sim, "REPLICAOF NO ONE", "+OK");
            run_round(primary);
            assert_true(!round || primary->sim->engine->stats.full_syncs == full_syncs);
        }
        sim_free(nodes[0].sim);
        sim_free(nodes[1].sim);
    }
}

static void silence_stops_writes_and_then_ends_the_link(void **state)
{
    (void)state;
    struct sim_node nodes[2];
    set_up(nodes, 1);
    struct sim *primary = nodes[0].sim, *replica = nodes[1].sim;
    expect_reply(primary, "CONFIG SET min-replicas-to-write 1 repl-backlog-ttl 100", "+OK");
    expect_reply(replica, "REPLICAOF other 1", "+OK");
    catch_up(nodes);
    for (int i = 0; i < 5; i++)
        step_both(nodes);
    uint64_t start = sim_now(primary);

    sim_advance_to(primary, start + 10000);
    expect_reply(primary, "SET k 1", "+OK");
    sim_advance_to(primary, start + 11000);
    expect_within(sim_run(primary, "SET k 2"), "NOREPLICAS");
    expect_within(sim_run(primary, "INFO replication"), "connected_slaves:1");
    sim_advance_to(primary, start + 62000);
    expect_within(sim_run(primary, "INFO replication"), "connected_slaves:0");
    expect_within(sim_run(primary, "INFO replication"), "repl_backlog_active:1");
    sim_advance_to(primary, start + 170000);
    expect_within(sim_run(primary, "INFO replication"), "repl_backlog_active:0");

    sim_advance_to(replica, start + 59000);
    expect_within(sim_run(replica, "INFO replication"), "master_link_status:up");
    sim_advance_to(replica, start + 62000);
    expect_within(sim_run(replica, "INFO replication"), "master_link_status:down");
    sim_free(primary);
    sim_free(replica);
}

static uint64_t acks_heard_in(struct sim_node *primary, int ms)
{
    uint64_t before = primary->sim->engine->stats.input_bytes;
    while (ms--)
        step_both(primary);
    return (primary->sim->engine->stats.input_bytes - before) /
           strlen("*3\r\n$8\r\nREPLCONF\r\n$3\r\nACK\r\n$1\r\n0\r\n");
}

static void a_snapshot_is_acknowledged_often_at_first(void **state)
{
    (void)state;
    struct sim_node nodes[2];
    set_up(nodes, 1);
    expect_reply(nodes[1].sim, "REPLICAOF other 1", "+OK");
    catch_up(nodes);
    assert_in_range(acks_heard_in(nodes, 100), 4, 6);
    acks_heard_in(nodes, 1000);
    assert_in_range(acks_heard_in(nodes, 3000), 2, 4);
    sim_free(nodes[0].sim);
    sim_free(nodes[1].sim);
}

SUITE(replication, cmocka_unit_test(a_snapshot_is_acknowledged_often_at_first),
      cmocka_unit_test(a_replica_converges_through_cuts_and_failovers),
      cmocka_unit_test(silence_stops_writes_and_then_ends_the_link))
