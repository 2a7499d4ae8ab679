/* Words as people type them: split by blanks, with "double quotes" that take escapes such as \n
 * and \x00, and 'single quotes' that take only \'. */
#pragma once

#include "base/buffer.h"

enum unquote_status { UNQUOTE_WORD, UNQUOTE_END, UNQUOTE_UNBALANCED };

/* Takes the next word off `line` and appends it to `space`, where `word` then points. A word is
 * never longer than its spelling. */
enum unquote_status unquote_word(struct bytes *line, struct buffer *space, struct bytes *word);

/* Appends `word` in double quotes, as printable ASCII. */
void quote_word(struct buffer *text, struct bytes word);
