/* A small cache whose entries have TTLs. When it is full, the entry nearest its deadline goes. */
#include <ebuckets.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CAPACITY = 3, CHAINS = 8 };

struct entry {
    struct entry *next;
    uint64_t expiry; /* the word that the index borrows */
    int value;
    char key[];
};

struct cache {
    struct entry *chains[CHAINS];
    ebuckets *deadlines;
};

static const EBucketsType entry_type = {.metaOffset = offsetof(struct entry, expiry),
                                        .freeItem = free};

/* The link that holds `key`, or the NULL one at the end of its chain. */
static struct entry **find(struct cache *cache, const char *key)
{
    size_t hash = 0;
    for (const char *c = key; *c; c++)
        hash = hash * 31 + (unsigned char)*c;
    struct entry **link = &cache->chains[hash % CHAINS];
    while (*link && strcmp((*link)->key, key))
        link = &(*link)->next;
    return link;
}

static int drop(eItem item, void *cache)
{
    struct entry *entry = item;
    printf("dropped %s\n", entry->key);
    *find(cache, entry->key) = entry->next;
    free(entry);
    return EB_CONTINUE;
}

static const int *cache_get(struct cache *cache, const char *key, uint64_t now)
{
    ebExpire(cache->deadlines, now, drop, cache);
    struct entry *entry = *find(cache, key);
    return entry ? &entry->value : NULL;
}

/* Returns false, with the cache as it was, if the entry cannot be stored. */
static bool cache_put(struct cache *cache, const char *key, int value, uint64_t deadline)
{
    struct entry **link = find(cache, key);
    size_t key_size = strlen(key) + 1;
    struct entry *entry = *link ? *link : calloc(1, sizeof *entry + key_size);
    if (!entry || ebAdd(cache->deadlines, entry, deadline) != EB_OK) {
        if (!*link)
            free(entry);
        return false;
    }
    memcpy(entry->key, key, key_size);
    entry->value = value;
    *link = entry;
    if (ebSize(cache->deadlines) > CAPACITY)
        ebExpireSome(cache->deadlines, EB_MAX_EXPIRE, 1, drop, cache);
    return true;
}

static void show(struct cache *cache, const char *key, unsigned now)
{
    const int *value = cache_get(cache, key, now);
    if (value)
        printf("at %u, %s is %d\n", now, key, *value);
    else
        printf("at %u, %s is gone\n", now, key);
}

int main(void)
{
    struct cache cache = {.deadlines = ebCreate(&entry_type)};
    bool stored = cache.deadlines && cache_put(&cache, "apple", 1, 1000) &&
                  cache_put(&cache, "pear", 2, 2000) && cache_put(&cache, "plum", 3, 3000) &&
                  cache_put(&cache, "apple", 4, 9000) && cache_put(&cache, "fig", 5, 5000);
    if (stored) {
        show(&cache, "plum", 2999);
        show(&cache, "plum", 4000);
        show(&cache, "apple", 4000);
    }
    ebDestroy(cache.deadlines); /* frees the entries that are left */
    return !stored;
}
