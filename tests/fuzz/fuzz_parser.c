/* A stream of requests must parse alike whether it arrives whole or in pieces, and the words of
 * each must come back the same after being written as a request. */
#include "harness.h"

#include "base/memory.h"
#include "base/number.h"
#include "resp/parser.h"
#include "resp/writer.h"

#include <assert.h>

enum { WORD_LEN_MAX = 2000 };

/* Writes down each request, and how the stream ended. */
static void transcribe(struct bytes stream, size_t piece, struct writer *transcript)
{
    struct word_list list = {0};
    struct parse_progress progress = {0};
    struct parsed parsed = {PARSE_INCOMPLETE};
    for (size_t arrived = 0; parsed.status != PARSE_MALFORMED && arrived < stream.len;) {
        arrived = min_u64(arrived + piece, stream.len);
        do {
            /* A block of its own, so that reading past what has arrived is caught. */
            char *block = memcpy(mem_alloc(arrived + 1), "", 1);
            memcpy(block + 1, stream.data, arrived);
            parse_request((struct bytes){block + 1, arrived}, WORD_LEN_MAX, &progress, &list,
                          &parsed);
            if (parsed.status == PARSE_DONE) {
                assert(parsed.size && parsed.size <= arrived);
                write_words(transcript, list.words, list.count);
                stream = bytes_from(stream, parsed.size);
                arrived -= parsed.size;
            }
            word_list_clear(&list);
            mem_free(block);
        } while (parsed.status == PARSE_DONE);
    }
    if (parsed.status == PARSE_MALFORMED)
        write_words(transcript, &(struct bytes){parsed.error, strlen(parsed.error)}, 1);
    word_list_free(&list);
}

static void write_again(const struct bytes *words, size_t count, void *writer)
{
    write_words(writer, words, count);
}

static void run(struct bytes input)
{
    struct writer whole = {0}, pieces = {0}, again = {0};
    transcribe(input, input.len, &whole);
    transcribe(input, 1 + input.len % 7 + input.len / 64, &pieces);
    assert(bytes_equal(buffer_bytes(&whole.buffer), buffer_bytes(&pieces.buffer)));
    parse_saved(buffer_bytes(&whole.buffer), write_again, &again);
    assert(bytes_equal(buffer_bytes(&whole.buffer), buffer_bytes(&again.buffer)));
    buffer_free(&whole.buffer);
    buffer_free(&pieces.buffer);
    buffer_free(&again.buffer);
}

static void prepare(void)
{
    static const char *const words[] = {"\r\n",    "*1\r\n",     "$0\r\n\r\n",
                                        "*-1\r\n", "$999\r\n",   "\\x41",
                                        "\\\"",    "2147483648", "9223372036854775807"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        fuzz_word(bytes_of(words[i]));
    fuzz_seed(BYTES("*2\r\n$3\r\nGET\r\n$10\r\n0123456789\r\n*1\r\n$4\r\nPING\r\n"));
    fuzz_seed(BYTES("SET \"a\\n\\x00\" 'b\\'c'\r\n\r\nPING\n"));
}

const struct fuzz_target fuzz_target = {run, prepare};
