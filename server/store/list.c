#include "store/list.h"

#include "store/placement.h"

enum {
    COUNT_SIZE = sizeof(uint16_t),
    EMPTY_SIZE = COUNT_SIZE + 1,
    SMALL_MAX = 1024,
    SMALL_AGAIN = SMALL_MAX / 4,
};

static void *clone(const void *deque)
{
    return deque_clone(deque);
}

static bool free_some(void *deque, struct graveyard *graveyard)
{
    (void)graveyard;
    return deque_free_some(deque);
}

static void release(void *deque, struct graveyard *graveyard)
{
    if (deque && !deque_free_some(deque))
        graveyard_add(graveyard, deque, free_some);
}

static size_t memory(const void *deque)
{
    return deque_memory(deque);
}

static bool compact(void **value, struct bookmark *bookmark)
{
    struct deque *deque = *value;
    bool is_finished = deque_compact(&deque, bookmark);
    *value = deque;
    return is_finished;
}

const struct large_value_ops large_list_ops = {clone, release, memory, compact};

/* NULL for a small list. */
static struct deque *deque_of(const struct key *key)
{
    return key->entry->large ? entry_pointer(key->entry) : NULL;
}

static struct strip small_strip(const struct key *key)
{
    struct bytes value = entry_value(key->entry);
    uint16_t count;
    memcpy(&count, value.data, COUNT_SIZE);
    char *data = (char *)value.data;
    return (struct strip){data + COUNT_SIZE, data + value.len - 1, count};
}

static void set_small_count(struct key *key, size_t count)
{
    memcpy(entry_data(key->entry), &(uint16_t){(uint16_t)count}, COUNT_SIZE);
}

size_t list_length(const struct key *key)
{
    if (!key->entry)
        return 0;
    return key->entry->large ? deque_of(key)->length : small_strip(key).count;
}

struct deque_cursor list_seek(const struct key *key, size_t index)
{
    if (key->entry->large)
        return deque_seek(deque_of(key), index);
    struct strip strip = small_strip(key);
    return (struct deque_cursor){strip_seek(strip, index), strip, NULL};
}

struct deque_cursor list_end(const struct key *key, enum end end)
{
    return list_seek(key, end == FRONT ? 0 : list_length(key));
}

static void small_edit(struct key *key, size_t index, size_t removed, const struct bytes *element)
{
    struct strip strip = small_strip(key);
    struct strip_edit edit = strip_plan(strip, index, removed, element);
    strip_patch(place_splice(key, 0, COUNT_SIZE + edit.offset, edit.old_size, edit.new_size),
                &edit);
    set_small_count(key, strip.count - removed + (element != NULL));
}

/* The deque that is to take `element`, or NULL if the list can stay small. */
static struct deque *deque_for(struct key *key, struct bytes element)
{
    if (key->entry->large || entry_value_len(key->entry) + strip_cost(element.len) <= SMALL_MAX)
        return deque_of(key);
    struct deque *deque = deque_new(small_strip(key));
    place_reshape(key, 0, sizeof(void *));
    entry_set_pointer(key->entry, deque);
    key->entry->large = true;
    return deque;
}

static void shrink_if_short(struct key *key)
{
    struct deque *deque = deque_of(key);
    if (!deque || deque->chunk_count > 1 || chunk_size(deque->chunks) > SMALL_AGAIN)
        return;
    key->entry->large = false;
    place_reshape(key, 0, COUNT_SIZE + chunk_size(deque->chunks));
    set_small_count(key, deque->length);
    memcpy(entry_data(key->entry) + COUNT_SIZE, chunk_strip(deque->chunks).first,
           chunk_size(deque->chunks));
    deque_free_some(deque);
}

/* Returns how many of the elements it took. */
static size_t create(struct key *key, const struct bytes *first)
{
    size_t size = EMPTY_SIZE + strip_cost(first->len);
    bool fits = size <= SMALL_MAX;
    place_new(key, TYPE_LIST, 0, fits ? size : EMPTY_SIZE);
    set_small_count(key, fits);
    strip_patch(entry_data(key->entry) + COUNT_SIZE,
                &(struct strip_edit){.element = fits ? first : NULL});
    record(key, KEY_CREATED);
    return fits;
}

void list_push(struct key *key, enum end end, const struct bytes *elements, size_t count)
{
    for (size_t i = key->entry ? 0 : create(key, elements); i < count; i++) {
        struct deque *deque = deque_for(key, elements[i]);
        if (deque && end == BACK) {
            deque_append(deque, elements + i, count - i);
            break;
        }
        if (deque)
            deque_push(deque, end, elements[i]);
        else
            small_edit(key, end == FRONT ? 0 : list_length(key), 0, &elements[i]);
    }
    record(key, KEY_WRITTEN);
}

static void drop(struct key *key, enum end end, size_t count)
{
    if (!count)
        return;
    if (key->entry->large)
        release(deque_drop(deque_of(key), end, count), &key->db->store->graveyard);
    else
        small_edit(key, end == FRONT ? 0 : list_length(key) - count, count, NULL);
}

void list_trim(struct key *key, size_t front, size_t back)
{
    record(key, KEY_WRITTEN);
    if (front + back == list_length(key)) {
        key_delete(key);
        return;
    }
    drop(key, FRONT, front);
    drop(key, BACK, back);
    shrink_if_short(key);
}

void list_put(struct key *key, size_t index, bool replaces, struct bytes element)
{
    struct deque *deque = deque_for(key, element);
    if (deque)
        deque_put(deque, index, replaces, element);
    else
        small_edit(key, index, replaces, &element);
    record(key, KEY_WRITTEN);
}

static size_t small_remove_equal(struct key *key, struct bytes unwanted, enum end end, size_t most)
{
    struct strip strip = small_strip(key);
    size_t removed = strip_remove_equal(&strip, unwanted, end, most);
    set_small_count(key, strip.count);
    place_reshape(key, 0, EMPTY_SIZE + (size_t)(strip.last - strip.first));
    return removed;
}

size_t list_remove_equal(struct key *key, struct bytes unwanted, enum end end, size_t most)
{
    if (!key->entry)
        return 0;
    size_t removed = key->entry->large ? deque_remove_equal(deque_of(key), unwanted, end, most)
                                       : small_remove_equal(key, unwanted, end, most);
    if (removed)
        list_trim(key, 0, 0);
    return removed;
}
