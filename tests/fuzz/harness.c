#include "harness.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerInitialize(const int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

static FILE *dictionary;

void fuzz_word(struct bytes word)
{
    fputc('"', dictionary);
    for (size_t i = 0; i < word.len; i++)
        fprintf(dictionary, "\\x%02x", (unsigned char)word.data[i]);
    fputs("\"\n", dictionary);
}

void fuzz_seed(struct bytes input)
{
    static int count;
    char path[32];
    snprintf(path, sizeof path, "corpus/seed-%d", count++);
    FILE *file = fopen(path, "w");
    assert(file);
    fwrite(input.data, 1, input.len, file);
    fclose(file);
}

struct bytes fuzz_take(struct bytes *input, char separator)
{
    const char *end = memchr(input->data, separator, input->len);
    struct bytes taken = {input->data, end ? (size_t)(end - input->data) : input->len};
    *input = bytes_from(*input, taken.len + (end != NULL));
    return taken;
}

/* With --prepare it writes `dictionary`, and seeds in `corpus/`, and exits. */
int LLVMFuzzerInitialize(const int *argc, char ***argv)
{
    if (*argc != 2 || strcmp((*argv)[1], "--prepare") != 0)
        return 0;
    dictionary = fopen("dictionary", "w");
    assert(dictionary);
    fuzz_target.prepare();
    exit(fclose(dictionary) ? EXIT_FAILURE : EXIT_SUCCESS);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_target.run((struct bytes){size ? (const char *)data : "", size});
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    struct chance chance = {.state = seed};
    struct buffer line = {0};
    if (fuzz_target.invent_line && chance_below(&chance, 3))
        fuzz_target.invent_line(&chance, &line);
    if (!line.len || size + line.len >= max_size) {
        size = LLVMFuzzerMutate(data, size, max_size);
    } else {
        buffer_append(&line, BYTES("\n"));
        size_t at = chance_below(&chance, size + 1);
        while (at && at < size && data[at - 1] != '\n')
            at++;
        memmove(data + at + line.len, data + at, size - at);
        memcpy(data + at, line.data, line.len);
        size += line.len;
    }
    buffer_free(&line);
    return size;
}
