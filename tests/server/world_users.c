/* The clients: what they ask for, and what they take a reply to promise. */
#include "world.h"

#include "base/number.h"

#include <inttypes.h>

enum { PATIENCE_MS = 700, SHOWN_MAX = 100 };

static bool is_busy(const struct user *user)
{
    const struct client *client = user->client;
    return client && (client_is_waiting(client) || client->consumed < client->input.len);
}

bool user_send(struct server *server, struct user *user, unsigned intent, const char *format, ...)
{
    if (!server->node.sim || is_busy(user))
        return false;
    struct buffer line = {0};
    va_list args;
    va_start(args, format);
    buffer_vprintf(&line, format, args);
    va_end(args);
    *user = (struct user){user->client ? user->client : sim_connect(server->node.sim), intent,
                          .sent_ms = server->world->now_ms};
    trace(server, "client %td in db %" PRIu32 " sends %s", user - server->users,
          user->client->db->number, line.data);
    sim_send(user->client, "%s", line.data);
    buffer_free(&line);
    return true;
}

/* @n is a small number, @b is 0 or 1, @t a time to live, @k a key, and @u is never used twice. */
static const struct {
    unsigned weight, intent;
    const char *text;
} habits[] = {
    {8, WRITES | HANDLES_JOBS, "SET job:@n @u PX @t"},
    {4, WRITES | HANDLES_JOBS, "HSETEX jobs:h PX @t FIELDS 2 f@n @u g@n @u"},
    {3, WRITES | HANDLES_JOBS, "SADDEX jobs:s PX @t MEMBERS 1 m@n"},
    {1, WRITES | HANDLES_JOBS, "DEL job:@n"},
    {1, WRITES | HANDLES_JOBS, "PEXPIRE job:@n @t"},
    {1, WRITES | HANDLES_JOBS | IS_LATE, "SET job:@n @u PXAT 5"},
    {1, WRITES | HANDLES_JOBS | IS_LATE, "HSETEX jobs:h PXAT 5 FIELDS 1 f@n @u"},
    {2, 0, "MGET job:@n job:@n k@n"},
    {3, WRITES, "EXPIRY ROUTE " JOB_PREFIX "* " FEED},
    {2, WRITES, "XGROUP CREATE " FEED " workers 0 MKSTREAM"},
    {3, WRITES, "XREADGROUP GROUP workers w@b COUNT 3 BLOCK @t STREAMS " FEED " >"},
    {1, WRITES, "XAUTOCLAIM " FEED " workers w@b @t 0 COUNT 5"},
    {3, WRITES | HANDLES_JOBS, "XTRIM " FEED " MAXLEN @n DELREF"},
    {5, WRITES, "SET k@n @u PX @t"},
    {2, WRITES, "MSETEX 3 k@n @u k@n @u number @u PX @t"},
    {2, WRITES, "APPEND k@n x"},
    {1, WRITES, "PERSIST k@n"},
    {1, WRITES, "RENAME k@n k@n"},
    {1, WRITES, "MOVE k@n @b"},
    {3, WRITES, "PEXPIRE @k @t"},
    {1, WRITES, "DEL @k"},
    {3, WRITES, "HSETEX hash PX @t FIELDS 2 a @n f@n @u"},
    {3, WRITES, "SADDEX set PX @t MEMBERS 2 b m@n"},
    {3, WRITES, "ZADDEX zset PX @t MEMBERS 2 @n c @u m@n"},
    {2, WRITES, "RPUSH list @u a"},
    {2, WRITES, "XADD stream MAXLEN ~ @n * f @u"},
    {1, WRITES, "XGROUP CREATE stream a 0 MKSTREAM"},
    {1, WRITES, "XREADGROUP GROUP a a BLOCK @t STREAMS stream >"},
    {2, WRITES, "BLMOVE list none LEFT RIGHT 0.@t"},
    {1, WRITES, "BZPOPMIN zset 0.@t"},
    {3, WRITES, "MULTI\nINCR a\nSET k@n @u PX @t\nDECR b\nEXEC"},
    {3, WRITES | SCRIPTED,
     "EVAL \"redis.call('incr', 'a') redis.call('spop', 'set') redis.call('decr', 'b') "
     "redis.call('lpush', 'k@n', 1)\" 0"},
    {1, WRITES | SCRIPTED,
     "EVAL \"redis.call('restore', 'k@n', @t, redis.call('dump', '@k'), 'replace')\" 0"},
    {5, WRITES | AWAITS, "SET w @u\nWAIT 1 @t"},
    {2, WRITES | AWAITS, "SET w @u\nWAIT 2 @t"},
    {2, 0, "SELECT @b"},
    {1, 0, "PUBLISH news @u"},
};

static void fill_in(struct world *world, const char *text, struct buffer *line)
{
    static const char *const keys[] = {"string", "list", "hash", "set", "zset", "stream", "none"};
    for (; *text; text++) {
        if (*text != '@')
            buffer_append(line, (struct bytes){text, 1});
        else if (*++text == 'k')
            buffer_append(line, bytes_of(PICK(&world->chance, keys)));
        else if (*text == 't')
            buffer_append_i64(line, 1 + (int64_t)draw(world, 20 << draw(world, 8)));
        else
            buffer_append_i64(line, (int64_t)(*text == 'u' ? ++world->serial
                                                           : draw(world, *text == 'b' ? 2 : 8)));
    }
}

static unsigned follow_habit(struct world *world, struct buffer *line)
{
    uint64_t total = 0;
    for (size_t i = 0; i < COUNT_OF(habits); i++)
        total += habits[i].weight;
    size_t i = 0;
    for (uint64_t left = draw(world, total); left >= habits[i].weight; i++)
        left -= habits[i].weight;
    fill_in(world, habits[i].text, line);
    return habits[i].intent;
}

/* Any command on data, with any arguments. */
static unsigned invent(struct world *world, struct buffer *line)
{
    size_t count;
    const struct command *const *rows = requests_rows(&count), *row;
    unsigned wanted = draw(world, 4) ? CMD_WRITE : CMD_READ | CMD_SCRIPT;
    do
        row = rows[draw(world, count)];
    while (!(row->flags & wanted) || bytes_start_with(bytes_of(row->name), BYTES("expiry")));
    request_invent_for(&world->chance, row, line);
    if (row->flags & CMD_SCRIPT)
        return WRITES | SCRIPTED;
    return row->flags & CMD_WRITE ? WRITES | (row->keys.first ? 0 : SWEEPS) : 0;
}

static void count_something(struct server *server, struct user *user)
{
    static const char *const counts[][2] = {{"HLEN hash", "hash"},
                                            {"SCARD set", "set"},
                                            {"ZCARD zset", "zset"},
                                            {"ZCOUNT zset -inf +inf", "zset"},
                                            {"HLEN jobs:h", "jobs:h"},
                                            {"DBSIZE"},
                                            {"DBSIZE"}};
    const char *const *count = PICK(&server->world->chance, counts);
    if (user_send(server, user, count[1] ? COUNTS_MEMBERS : COUNTS_KEYS, "%s", count[0]))
        user->counted_key = count[1];
}

static void work(struct server *server, struct user *user)
{
    struct world *world = server->world;
    struct buffer line = {0};
    unsigned intent = WRITES;
    uint64_t choice = draw(world, 100);
    if (choice < (server->primary_port ? 70 : 8)) {
        count_something(server, user);
        return;
    }
    if (choice < 60) {
        intent = follow_habit(world, &line);
    } else if (choice < 93) {
        intent = invent(world, &line);
    } else if (choice < 98) {
        buffer_printf(&line, "MULTI");
        for (int i = 0; i < 3; i++) {
            buffer_printf(&line, "\n");
            intent |= invent(world, &line);
        }
        buffer_printf(&line, "\nEXEC");
    } else if (choice < 99) {
        buffer_printf(&line, "%s", requests_prelude);
    } else {
        buffer_printf(&line, "%s", draw(world, 4) ? "SELECT 0" : "EXPIRY UNROUTE " JOB_PREFIX "*");
    }
    user_send(server, user, intent, "%.*s", (int)line.len, line.data);
    buffer_free(&line);
}

void users_work(struct world *world)
{
    EACH_SERVER (server, world)
        for (struct user *user = server->users + 1; user < server->users + USERS; user++)
            if (!draw(world, server->primary_port ? 24 : 4))
                work(server, user);
}

static bool has(struct bytes replies, const char *part)
{
    return memmem(replies.data, replies.len, part, strlen(part));
}

static void take_replies(struct server *server, struct user *user, bool was_always)
{
    struct bytes replies = buffer_bytes(&user->client->output.buffer);
    struct tally *tally = server->world->tally;
    trace(server, "client %td gets %.*s", user - server->users, BYTES_SHOWN(replies, SHOWN_MAX));
    tally->refusals += has(replies, "MISCONF Writes are refused");
    if (has(replies, "MISCONF The write could not be logged")) {
        tally->retractions++;
        return;
    }
    if (user->unanswered)
        durability_note_answer(server, user->unanswered, was_always);
    const char *integer = replies.len >= 4 ? replies.data + replies.len - 4 : "";
    if (user->intent & AWAITS && *integer == ':')
        history_check_wait(server, user, integer[1] - '0');
}

void users_read_replies(struct server *server, bool was_always)
{
    for (struct user *user = server->users; user < server->users + USERS; user++) {
        struct client *client = user->client;
        if (!client)
            continue;
        if (client->output.buffer.len)
            take_replies(server, user, was_always);
        output_cut(client, 0);
        client_note_sent(client, 0, 0);
        user->unanswered = user->seen_output = 0;
        if (client->state != CLIENT_OPEN ||
            (is_busy(user) && server->world->now_ms > user->sent_ms + PATIENCE_MS)) {
            client_free(client);
            user->client = NULL;
        }
    }
}
