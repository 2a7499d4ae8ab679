/* Leases that pass to the next in line the moment that their holder lets go or runs out of time.
 *
 *     cc -O2 -shared -fPIC lease.c -o lease.so
 *     ebuckets-server --loadmodule ./lease.so [PREFIX lease:] [GRACE 2000]
 *
 * A lease is one sorted set of owners, scored by a ticket that is also the fencing token. The
 * holder's is negated, so it stands first. Each member's TTL is the end of its lease or of its
 * patience. That is all the state there is, so a restart or a failover keeps holder and line. */
#include <ebuckets_module.h>

#include <stdlib.h>
#include <string.h>

#define LONGEST_MS (INT64_C(365) * 24 * 3600 * 1000)

enum { KEY = 1, OWNER, TTL, WAIT_OPTION, WAIT };

/* Every lease's name starts with this. The key that is called just this counts the tickets. */
static struct ebm_text prefix = {"lease:", 6};
/* How long the first in line has to take its turn, should it be disconnected. */
static int64_t grace_ms = 2000;

struct place {
    struct ebm_text owner;
    int64_t ticket; /* 0 if there is nobody */
    bool holds;
};

static bool same(struct ebm_text a, struct ebm_text b)
{
    return a.len == b.len && memcmp(a.data, b.data, a.len) == 0;
}

static bool is_lease(struct ebm_text key)
{
    return key.len > prefix.len && same((struct ebm_text){key.data, prefix.len}, prefix);
}

static bool to_duration(struct ebm *eb, struct ebm_text text, int64_t *ms)
{
    return eb->to_integer(text, ms) && *ms > 0 && *ms <= LONGEST_MS;
}

static struct place place_of(struct ebm *eb, struct ebm_text owner, struct ebm_text score)
{
    int64_t ticket = 0;
    bool is_ticket = eb->to_integer(score, &ticket) && ticket > INT64_MIN;
    return (struct place){owner, is_ticket ? llabs(ticket) : 0, ticket < 0};
}

static struct place first_in(struct ebm *eb, struct ebm_text key)
{
    const struct ebm_reply *first = EBM_CALL(eb, "ZRANGE ? 0 0 WITHSCORES", key);
    return first->count ? place_of(eb, first->elements[0].text, first->elements[1].text)
                        : (struct place){0};
}

/* If the lease is free, wakes the first in line. Doing so twice does no harm. */
static bool offer(struct ebm *eb, struct ebm_text key, struct place first)
{
    if (!first.ticket || first.holds)
        return false;
    EBM_CALL(eb, "ZPEXPIRE ? ? LT MEMBERS 1 ?", key, eb->number(eb, grace_ms), first.owner);
    return eb->signal(eb, eb->number(eb, first.ticket));
}

static void enter(struct ebm *eb, const struct ebm_text *words, int64_t score, struct ebm_text ms)
{
    EBM_CALL(eb, "ZADDEX ? PX ? MEMBERS 1 ? ?", words[KEY], ms, eb->number(eb, score),
             words[OWNER]);
}

static void grant(struct ebm *eb, const struct ebm_text *words, int64_t ticket)
{
    enter(eb, words, -ticket, words[TTL]);
    eb->reply_integer(eb, ticket);
}

/* These two reply if they fail. */

static bool check_request(struct ebm *eb, const struct ebm_request *request)
{
    const struct ebm_text *words = request->words;
    int64_t ms;
    if (!is_lease(words[KEY]))
        eb->reply_error(eb, "ERR A lease's name is '%.*s' and at least one more character",
                        (int)prefix.len, prefix.data);
    else if (request->count > WAIT_OPTION &&
             (request->count != WAIT + 1 || !eb->is(words[WAIT_OPTION], "wait")))
        eb->reply_error(eb, "ERR syntax error");
    else if ((request->count > TTL && !to_duration(eb, words[TTL], &ms)) ||
             (request->count > WAIT && !to_duration(eb, words[WAIT], &ms)))
        eb->reply_error(eb, "ERR A time must be in milliseconds, from 1 to a year");
    else
        return true;
    return false;
}

static bool draw_ticket(struct ebm *eb, int64_t *ticket)
{
    /* A score holds every integer up to this. */
    const int64_t last = INT64_C(1) << 53;
    *ticket = EBM_CALL(eb, "INCR ?", prefix)->integer;
    if (*ticket > 0 && *ticket <= last)
        return true;
    eb->reply_error(eb, "ERR The key '%.*s' does not hold a count of tickets", (int)prefix.len,
                    prefix.data);
    return false;
}

static void join_line(struct ebm *eb, const struct ebm_request *request, int64_t wait_ms)
{
    const struct ebm_text *words = request->words;
    const struct ebm_reply *score = EBM_CALL(eb, "ZSCORE ? ?", words[KEY], words[OWNER]);
    int64_t ticket = place_of(eb, words[OWNER], score->text).ticket;
    if (request->was_woken && !ticket) {
        eb->reply_null(eb);
        return;
    }
    if (!ticket && !draw_ticket(eb, &ticket))
        return;
    if (!request->was_woken)
        enter(eb, words, ticket, words[WAIT]);
    struct ebm_text signal = eb->number(eb, ticket);
    eb->wait(eb, &signal, (uint64_t)wait_ms);
}

static void acquire(struct ebm *eb, const struct ebm_request *request)
{
    const struct ebm_text *words = request->words;
    if (!check_request(eb, request))
        return;
    struct place first = first_in(eb, words[KEY]);
    if (first.ticket && same(first.owner, words[OWNER])) {
        grant(eb, words, first.ticket);
    } else if (!first.ticket && !request->was_woken) {
        if (draw_ticket(eb, &first.ticket))
            grant(eb, words, first.ticket);
    } else {
        int64_t wait_ms;
        /* In case the holder went while the module was not loaded. */
        if (!request->was_woken)
            offer(eb, words[KEY], first);
        if (request->count > WAIT && to_duration(eb, words[WAIT], &wait_ms))
            join_line(eb, request, wait_ms);
        else
            eb->reply_null(eb);
    }
}

static void renew(struct ebm *eb, const struct ebm_request *request)
{
    if (!check_request(eb, request))
        return;
    struct place first = first_in(eb, request->words[KEY]);
    if (first.holds && same(first.owner, request->words[OWNER]))
        grant(eb, request->words, first.ticket);
    else
        eb->reply_null(eb);
}

static void release(struct ebm *eb, const struct ebm_request *request)
{
    const struct ebm_text *words = request->words;
    if (!check_request(eb, request))
        return;
    const struct ebm_reply *score = EBM_CALL(eb, "ZSCORE ? ?", words[KEY], words[OWNER]);
    struct place own = place_of(eb, words[OWNER], score->text);
    if (own.ticket) {
        EBM_CALL(eb, "ZREM ? ?", words[KEY], words[OWNER]);
        eb->signal(eb, eb->number(eb, own.ticket));
        offer(eb, words[KEY], first_in(eb, words[KEY]));
    }
    eb->reply_integer(eb, own.holds);
}

static void show(struct ebm *eb, const struct ebm_request *request)
{
    struct ebm_text key = request->words[KEY];
    if (!check_request(eb, request))
        return;
    struct place first = first_in(eb, key);
    if (!first.holds) {
        eb->reply_null(eb);
        return;
    }
    eb->reply_map(eb, 4);
    eb->reply_bulk(eb, EBM_TEXT("owner"));
    eb->reply_bulk(eb, first.owner);
    eb->reply_bulk(eb, EBM_TEXT("token"));
    eb->reply_integer(eb, first.ticket);
    eb->reply_bulk(eb, EBM_TEXT("ttl"));
    eb->reply_with(eb, EBM_CALL(eb, "ZPTTL ? MEMBERS 1 ?", key, first.owner)->elements);
    eb->reply_bulk(eb, EBM_TEXT("waiting"));
    eb->reply_integer(eb, EBM_CALL(eb, "ZCARD ?", key)->integer - 1);
}

static void pass_on(struct ebm *eb, const struct ebm_request *request)
{
    struct ebm_text key = request->words[KEY];
    if (check_request(eb, request))
        eb->reply_integer(eb, offer(eb, key, first_in(eb, key)));
}

/* A notice cannot read, so it queues a command that can. */
static void on_expiry(struct ebm *eb, const struct ebm_expiry *expiry)
{
    if (expiry->type == EBM_ZSET && expiry->member.data && is_lease(expiry->key))
        EBM_CALL(eb, "LEASE.OFFER ?", expiry->key);
}

static const char *start(struct ebm *eb, const struct ebm_text *args, size_t count)
{
    for (size_t i = 0; i < count; i += 2) {
        bool has_value = i + 1 < count;
        if (has_value && eb->is(args[i], "prefix") && args[i + 1].len)
            prefix = args[i + 1];
        else if (!has_value || !eb->is(args[i], "grace") ||
                 !to_duration(eb, args[i + 1], &grace_ms))
            return "its arguments are [PREFIX text] [GRACE milliseconds]";
    }
    return NULL;
}

// clang-format off
#define LEASE_KEY {KEY, KEY, 1, EBM_ZSET}

static const struct ebm_command commands[] = {
    {"lease.acquire", acquire, -4, EBM_GROWS | EBM_BLOCKS, LEASE_KEY,
     "key owner ttl-ms:int [WAIT milliseconds:int]", "Take a lease, and return its fencing token"},
    {"lease.renew", renew, 4, EBM_WRITES, LEASE_KEY,
     "key owner ttl-ms:int", "Extend a lease that is still held"},
    {"lease.release", release, 3, EBM_WRITES, LEASE_KEY,
     "key owner", "Give up a lease, or a place in line"},
    {"lease.holder", show, 2, 0, LEASE_KEY,
     "key", "Show who holds a lease, and how many wait"},
    {"lease.offer", pass_on, 2, EBM_WRITES, LEASE_KEY,
     "key", "Wake the first in line for a free lease"},
    {0},
};
// clang-format on

const struct ebm_module ebuckets_module = {
    .abi = EBM_ABI,
    .name = "lease",
    .version = 1,
    .start = start,
    .commands = commands,
    .on_expiry = on_expiry,
};
