#include "template.h"

#include <stdio.h>
#include <string.h>

#include "support.h"

enum { FIELDS_PER_HASH = 10, HOUR_SECONDS = 3600, HOUR_MS = 3600000 };

enum source { ENTRY, ANY_ENTRY, HASH, FIELD, TTL_MS, TTL_SECONDS, CURSOR, NUMBER };

/* A name is its prefix and a zero-padded number. Anything else has exactly `digits` digits. */
static const struct placeholder {
    const char *word;
    enum source source;
    char prefix;
    size_t digits;
} placeholders[] = {
    {"{key}", ENTRY, .prefix = 'k'},         {"{other}", ENTRY, .prefix = 'o'},
    {"{any}", ANY_ENTRY, .prefix = 'k'},     {"{hash}", HASH, .prefix = 'h'},
    {"{field}", FIELD, .prefix = 'f'},       {"{ttl}", TTL_MS, .digits = 7},
    {"{seconds}", TTL_SECONDS, .digits = 4}, {"{cursor}", CURSOR, .digits = 19},
    {"{number}", NUMBER, .digits = 9},
};

struct slot {
    enum source source;
    size_t end, digits;
};

static const struct placeholder *find_placeholder(const char *word)
{
    for (size_t i = 0; i < sizeof placeholders / sizeof *placeholders; i++)
        if (!strcmp(word, placeholders[i].word))
            return &placeholders[i];
    errx(EXIT_FAILURE, "unknown placeholder %s", word);
}

static size_t count_digits(uint64_t number)
{
    size_t digits = 1;
    while (number /= 10)
        digits++;
    return digits;
}

static char *extend(struct command_template *command, size_t size)
{
    command->text = resize(command->text, command->size + size);
    command->size += size;
    return command->text + command->size - size;
}

static void add_header(struct command_template *command, char type, size_t count)
{
    char header[32];
    size_t size = (size_t)snprintf(header, sizeof header, "%c%zu\r\n", type, count);
    memcpy(extend(command, size), header, size);
}

/* Adds an argument of `size` bytes for the caller to write. */
static char *add_argument(struct command_template *command, size_t size)
{
    add_header(command, '$', size);
    char *argument = extend(command, size + 2);
    argument[size] = '\r';
    argument[size + 1] = '\n';
    return argument;
}

static void add_slot(struct command_template *command, const char *word, struct shape shape)
{
    const struct placeholder *placeholder = find_placeholder(word);
    size_t digits = placeholder->digits;
    if (placeholder->prefix) {
        digits = placeholder->source == FIELD ? 1 : count_digits(shape.entries - 1);
        if (shape.name_size <= digits)
            errx(EXIT_FAILURE, "this many entries need names of %zu bytes or more", digits + 1);
        char *name = memset(add_argument(command, shape.name_size), '0', shape.name_size);
        name[0] = placeholder->prefix;
    } else {
        add_argument(command, digits);
    }
    command->slots[command->slot_count++] =
        (struct slot){placeholder->source, .end = command->size - 2, .digits = digits};
}

void template_init(struct command_template *command, char *const *words, size_t count,
                   struct shape shape, uint64_t seed)
{
    *command = (struct command_template){
        .slots = resize(NULL, count * sizeof(struct slot)),
        .entries = shape.entries,
        .random = ~seed,
    };
    add_header(command, '*', count);
    for (size_t i = 0; i < count; i++) {
        size_t size = strlen(words[i]);
        if (!strcmp(words[i], "{value}"))
            memset(add_argument(command, shape.value_size), 'v', shape.value_size);
        else if (words[i][0] == '{')
            add_slot(command, words[i], shape);
        else
            memcpy(add_argument(command, size), words[i], size);
    }
}

void template_release(struct command_template *command)
{
    free(command->text);
    free(command->slots);
}

void template_fill(struct command_template *command, char *copy, uint64_t entry)
{
    const uint64_t cursor_unit = 1000000000000000000U;
    uint64_t field = entry;

    for (size_t i = 0; i < command->slot_count; i++) {
        struct slot slot = command->slots[i];
        uint64_t number = entry;
        switch (slot.source) {
        case ENTRY:
            break;
        case ANY_ENTRY:
            number = random_below(&command->random, command->entries);
            break;
        case HASH:
            number = entry / FIELDS_PER_HASH;
            break;
        case FIELD:
            number = field++ % FIELDS_PER_HASH;
            break;
        case TTL_MS:
            number = HOUR_MS + random_below(&command->random, HOUR_MS);
            break;
        case TTL_SECONDS:
            number = HOUR_SECONDS + random_below(&command->random, HOUR_SECONDS);
            break;
        case NUMBER:
            number = 100000000 + entry % 900000000;
            break;
        case CURSOR:
            number = cursor_unit + random_below(&command->random, 8 * cursor_unit);
            break;
        }
        for (size_t place = 1; place <= slot.digits; place++, number /= 10)
            copy[slot.end - place] = (char)('0' + number % 10);
    }
}
