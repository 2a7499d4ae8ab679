/* The spelling of client-output-buffer-limit and maxmemory-clients. */
#include "base/memory.h"
#include "base/number.h"
#include "engine/clients/limits.h"
#include "engine/settings/setting_kinds.h"

#include <inttypes.h>

/* In the order of the classes, and then a second name. */
static const char *const class_names[] = {"normal", "slave", "pubsub", "replica"};

static struct bytes take_word(struct bytes *text)
{
    const char *blank = memchr(text->data, ' ', text->len);
    struct bytes word = {text->data, blank ? (size_t)(blank - text->data) : text->len};
    *text = bytes_from(*text, word.len + (blank != NULL));
    return word;
}

static bool read_number(const struct setting_kind *kind, struct bytes text, int64_t most,
                        int64_t *value)
{
    struct buffer cause = {0};
    bool is_valid = kind->parse(&(struct setting){.max = most}, text, value, &cause);
    buffer_free(&cause);
    return is_valid;
}

/* A class that is not named keeps its limits. */
static bool parse_output_limits(const struct setting *setting, struct bytes text, void *field,
                                struct buffer *error)
{
    (void)setting;
    struct output_limit limits[CLIENT_CLASSES];
    memcpy(limits, field, sizeof limits);
    while (text.len) {
        struct bytes name = take_word(&text), hard = take_word(&text), soft = take_word(&text),
                     seconds = take_word(&text);
        if (!seconds.len)
            return refuse_with(error, "Wrong number of arguments in buffer limit configuration.");
        size_t i = 0;
        while (i < COUNT_OF(class_names) && !bytes_is(name, class_names[i]))
            i++;
        if (i == COUNT_OF(class_names))
            return refuse_with(error,
                               "Invalid client class specified in buffer limit configuration.");
        struct output_limit *limit = &limits[i < CLIENT_CLASSES ? i : CLASS_REPLICA];
        if (!read_number(&setting_memory, hard, INT64_MAX, &limit->hard) ||
            !read_number(&setting_memory, soft, INT64_MAX, &limit->soft) ||
            !read_number(&setting_integer, seconds, INT32_MAX, &limit->soft_seconds))
            return refuse_with(
                error,
                "Error in hard, soft or soft_seconds setting in buffer limit configuration.");
    }
    memcpy(field, limits, sizeof limits);
    return true;
}

static void show_output_limits(const struct setting *setting, const void *field,
                               struct buffer *text)
{
    (void)setting;
    const struct output_limit *limits = field;
    for (size_t i = 0; i < CLIENT_CLASSES; i++)
        buffer_printf(text, "%s%s %" PRId64 " %" PRId64 " %" PRId64, i ? " " : "", class_names[i],
                      limits[i].hard, limits[i].soft, limits[i].soft_seconds);
}

static bool parse_share(const struct setting *setting, struct bytes text, void *field,
                        struct buffer *error)
{
    (void)setting;
    struct memory_share share = {SHARE_BYTES};
    bool is_valid = true;
    if (bytes_is(text, "auto")) {
        share.unit = SHARE_AUTO;
    } else if (text.len && text.data[text.len - 1] == '%') {
        share.unit = SHARE_PERCENT;
        is_valid = read_number(&setting_integer, (struct bytes){text.data, text.len - 1}, 100,
                               &share.count);
    } else {
        is_valid = read_number(&setting_memory, text, INT64_MAX, &share.count);
    }
    if (!is_valid)
        return refuse_with(error,
                           "argument must be a memory value, a percentage up to 100% or 'auto'");
    *(struct memory_share *)field = share;
    return true;
}

static void show_share(const struct setting *setting, const void *field, struct buffer *text)
{
    (void)setting;
    const struct memory_share *share = field;
    if (share->unit == SHARE_AUTO)
        buffer_append(text, BYTES("auto"));
    else
        buffer_printf(text, "%" PRId64 "%s", share->count, share->unit == SHARE_PERCENT ? "%" : "");
}

const struct setting_kind setting_output_limits = {parse_output_limits, show_output_limits};
const struct setting_kind setting_memory_share = {parse_share, show_share};
