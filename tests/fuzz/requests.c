#include "requests.h"

#include "commands/families.h"
#include "commands/syntax.h"

void requests_prepare(void)
{
    size_t count;
    const struct command *const *rows = requests_rows(&count);
    struct chance chance = {.state = 1};
    struct buffer seed = {0};
    for (size_t i = 0; i < count; i++) {
        for (struct bytes name = bytes_of(rows[i]->name); name.len;)
            fuzz_word(fuzz_take(&name, '|'));
        struct syntax syntax;
        syntax_parse(&syntax, rows[i]->syntax);
        for (size_t j = 0; j < syntax.count; j++)
            if (syntax.space[j].token.len)
                fuzz_word(syntax.space[j].token);
        buffer_clear(&seed);
        for (int use = 0; use < 8; use++) {
            request_invent_for(&chance, rows[i], &seed);
            buffer_append(&seed, BYTES("\n"));
        }
        fuzz_seed(buffer_bytes(&seed));
    }
    requests_visit_words(fuzz_word);
    buffer_free(&seed);
}

void settings_invent(struct chance *chance, const char *prefix, struct buffer *line)
{
    static const char *const values[] = {"yes", "no", "0", "1", "2mb", "''", "KEA", "'1 1'", "a"};
    size_t count = 0;
    while (setting_rows[count].name)
        count++;
    const struct setting *setting = &setting_rows[chance_below(chance, count)];
    const char *value = PICK(chance, values);
    for (size_t i = 0; setting->choices && setting->choices[i]; i++)
        if (!chance_below(chance, i + 1))
            value = setting->choices[i];
    buffer_printf(line, "%s%s %s", prefix, setting->name, value);
}
