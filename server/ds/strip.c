#include "ds/strip.h"

struct joint strip_seek(struct strip strip, size_t index)
{
    struct joint joint = strip_end(strip, index <= strip.count / 2 ? FRONT : BACK);
    if (index <= strip.count / 2)
        for (size_t i = 0; i < index; i++)
            joint_step(&joint, BACK);
    else
        for (size_t i = index; i < strip.count; i++)
            joint_step(&joint, FRONT);
    return joint;
}

struct strip_edit strip_plan(struct strip strip, size_t index, size_t removed,
                             const struct bytes *element)
{
    struct joint from = strip_seek(strip, index), to = from;
    for (size_t i = 0; i < removed; i++)
        joint_step(&to, BACK);
    return (struct strip_edit){.offset = (size_t)(from.at - strip.first),
                               .old_size = (size_t)(to.at - from.at) + 1,
                               .new_size = 1 + (element ? strip_cost(element->len) : 0),
                               .before = from.before,
                               .after = joint_after(to),
                               .element = element};
}

void strip_patch(char *at, const struct strip_edit *edit)
{
    uint8_t code = edit->before;
    if (edit->element) {
        uint32_t len = (uint32_t)edit->element->len;
        code = len < STRIP_LONG ? (uint8_t)len : STRIP_LONG;
        *at++ = (char)(edit->before ^ code);
        if (code == STRIP_LONG) {
            at = mempcpy(at, &len, sizeof len);
            at = mempcpy(at, edit->element->data, len);
            at = mempcpy(at, &len, sizeof len);
        } else {
            at = bytes_put(at, *edit->element);
        }
    }
    *at = (char)(code ^ edit->after);
}

/* Counts the matches from `end` on, up to `most`, and finds the joint before the frontmost. */
static size_t find_equal(struct strip strip, struct bytes wanted, enum end end, size_t most,
                         struct joint *frontmost)
{
    struct joint joint = strip_end(strip, end);
    size_t found = 0;
    for (size_t i = 0; i < strip.count && found < most; i++) {
        struct joint previous = joint;
        if (!bytes_equal(joint_step(&joint, other_end(end)), wanted))
            continue;
        if (end == BACK || !found)
            *frontmost = end == BACK ? joint : previous;
        found++;
    }
    return found;
}

size_t strip_remove_equal(struct strip *strip, struct bytes unwanted, enum end end, size_t most)
{
    struct joint read = {0};
    size_t found = find_equal(*strip, unwanted, end, most, &read);
    if (!found)
        return 0;
    struct joint write = read;
    for (size_t left = found; left;) {
        const char *start = read.at;
        if (bytes_equal(joint_step(&read, BACK), unwanted)) {
            left--;
            continue;
        }
        size_t cost = (size_t)(read.at - start);
        memmove(write.at + 1, start + 1, cost - 1);
        *write.at = (char)(write.before ^ read.before);
        write = (struct joint){write.at + cost, read.before};
    }
    *write.at = (char)(write.before ^ joint_after(read));
    memmove(write.at + 1, read.at + 1, (size_t)(strip->last - read.at));
    strip->last -= read.at - write.at;
    strip->count -= found;
    return found;
}
