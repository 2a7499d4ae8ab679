/* All that a store holds, dead or alive, as a set of facts. It is read from the structures, and
 * owes nothing to the log, the journal or a snapshot. */
#pragma once

#include "store/store.h"

/* The workload routes keys with this prefix to this stream, and nothing else. */
#define JOB_PREFIX "job"
#define FEED "due"

enum fact_kind { FACT_KEY, FACT_MEMBER, FACT_ENTRY, FACT_STREAM, FACT_GROUP, FACT_ROUTE };

struct fact {
    uint64_t hash;
    uint64_t deadline; /* when it goes, by its own deadline, its key's or its last member's */
    /* For a timed job, and for an entry of the feed: a hash of key, member, deadline and value. */
    uint64_t job;
    uint8_t db, kind;
    bool is_late;           /* an entry for LATE_DEADLINE */
    char key[13], item[16]; /* cut short */
};

enum { LATE_DEADLINE = 5 };

struct image {
    struct buffer facts; /* by hash */
    uint64_t digest;
};

#define EACH_FACT(fact, image)                                                                     \
    for (const struct fact *(fact) = (const struct fact *)buffer_bytes(&(image)->facts).data;      \
         (const char *)(fact) < buffer_bytes(&(image)->facts).data + (image)->facts.len; (fact)++)

/* Each of these replaces what `image` held. */
void image_take(struct image *image, struct store *store);
void image_copy(struct image *image, const struct image *from);
/* The facts of `a` that `b` lacks. */
void image_subtract(struct image *image, const struct image *a, const struct image *b);

bool image_includes(const struct image *whole, const struct image *part);
bool image_has_route(const struct image *image, uint8_t db);
void fact_show(const struct fact *fact, struct buffer *text);
