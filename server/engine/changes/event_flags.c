#include "engine/changes/event_flags.h"

enum { ALL_OF_A = (1 << (sizeof EVENT_CLASSES_IN_A - 1)) - 1 };

bool event_flags_parse(struct bytes text, int64_t *flags)
{
    int64_t sum = 0;
    for (size_t i = 0; i < text.len; i++) {
        int64_t flag = text.data[i] == 'A' ? ALL_OF_A : event_flag(text.data[i]);
        if (!flag)
            return false;
        sum |= flag;
    }
    *flags = sum;
    return true;
}

void event_flags_show(int64_t flags, struct buffer *text)
{
    if ((flags & ALL_OF_A) == ALL_OF_A) {
        buffer_append(text, BYTES("A"));
        flags -= ALL_OF_A;
    }
    for (const char *letter = EVENT_LETTERS; *letter; letter++)
        if (flags & event_flag(*letter))
            buffer_append(text, (struct bytes){letter, 1});
}
