/* A plain hierarchical timing wheel of linked lists, with a bitmap to skip empty slots. */
#include "contender.h"

#include <string.h>

enum { DIGIT_BITS = 6, SLOTS = 1 << DIGIT_BITS, LEVELS = 7 };

struct timer {
    struct timer *next, **link;
    uint64_t due;
};

struct wheel {
    uint64_t now;
    uint64_t occupied[LEVELS]; /* a bit may outlast its slot's timers */
    struct timer *slots[LEVELS][SLOTS];
};

static void *create(void)
{
    return memset(host_realloc(NULL, sizeof(struct wheel)), 0, sizeof(struct wheel));
}

static void destroy(void *index)
{
    host_free(index);
}

static void insert(struct wheel *wheel, struct timer *timer)
{
    int level = (63 - __builtin_clzll((timer->due ^ wheel->now) | 1)) / DIGIT_BITS;
    uint64_t digit = (timer->due >> level * DIGIT_BITS) % SLOTS;
    wheel->occupied[level] |= UINT64_C(1) << digit;
    timer->link = &wheel->slots[level][digit];
    timer->next = *timer->link;
    if (timer->next)
        timer->next->link = &timer->next;
    *timer->link = timer;
}

static void unlink_timer(const struct timer *timer)
{
    *timer->link = timer->next;
    if (timer->next)
        timer->next->link = timer->link;
}

static void add(void *index, struct item *item, uint64_t due)
{
    struct timer *timer = (struct timer *)item->meta;
    timer->due = due;
    insert(index, timer);
}

static void drop(void *index, struct item *item)
{
    (void)index;
    unlink_timer((struct timer *)item->meta);
}

static void move(void *index, struct item *item, uint64_t due)
{
    drop(index, item);
    add(index, item, due);
}

static bool expire(void *index, uint64_t now, size_t budget)
{
    struct wheel *wheel = index;
    for (;;) {
        int level = 0;
        while (level < LEVELS && !wheel->occupied[level])
            level++;
        if (level == LEVELS) {
            wheel->now = now;
            return false;
        }
        int digit = __builtin_ctzll(wheel->occupied[level]), shift = level * DIGIT_BITS;
        uint64_t start = ((wheel->now >> shift) / SLOTS * SLOTS + digit) << shift;
        if (start > now)
            return false;

        wheel->now = start;
        for (struct timer *timer; (timer = wheel->slots[level][digit]);) {
            if (!level && !budget--)
                return true;
            unlink_timer(timer);
            if (level)
                insert(wheel, timer);
            else
                on_expired((struct item *)((char *)timer - offsetof(struct item, meta)));
        }
        wheel->occupied[level] &= ~(UINT64_C(1) << digit);
    }
}

const struct contender contender = {
    sizeof(struct timer), true, create, destroy, add, drop, move, expire};
