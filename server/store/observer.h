/* Tells listeners of each key and member that expires, while its value is still there. That
 * includes what is given a deadline that has already come. A replay tells of nothing. */
#pragma once

#include "store/key.h"
#include "store/member.h"

/* All of it is good only during the call. */
struct expiration {
    struct db *db;
    struct bytes name;
    enum type type;
    uint64_t deadline;
    const struct bytes *member; /* NULL if the whole key goes */
    struct bytes value;         /* a string's or a member's; for a sorted set see score.h */
    const struct key *whole;    /* for reading any other type as it goes whole; otherwise NULL */
};

/* `notice` runs in the middle of a change, so it must not open or write any key. One that has more
 * to do takes a copy, and acts at the commit that follows. */
struct expiry_observer {
    void (*notice)(struct expiry_observer *observer, const struct expiration *expiration);
    struct expiry_observer *next;
};

/* The observer must stay in place until it is removed. */
void observer_add(struct store *store, struct expiry_observer *observer);
void observer_remove(struct store *store, struct expiry_observer *observer);

/* Inside the store. */

void observers_tell(const struct key *key, struct expiration expiration);
void observers_tell_of_key(const struct key *key, uint64_t deadline);

static inline void observe_key(const struct key *key, uint64_t deadline)
{
    if (key->db->store->observers)
        observers_tell_of_key(key, deadline);
}

/* For a string that is never stored. */
static inline void observe_string(const struct key *key, struct bytes value, uint64_t deadline)
{
    if (key->db->store->observers)
        observers_tell(
            key, (struct expiration){.type = TYPE_STRING, .deadline = deadline, .value = value});
}

static inline void observe_member(const struct key *key, const struct member *member,
                                  uint64_t deadline)
{
    if (key->db->store->observers)
        observers_tell(key, (struct expiration){.type = key_type(key),
                                                .deadline = deadline,
                                                .member = &member->name,
                                                .value = member->value});
}
