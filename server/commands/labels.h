/* The names that a client gives itself. They are kept to one word, so CLIENT LIST stays parseable.
 */
#pragma once

#include "engine/requests/call.h"

/* `what` is how an error refers to the label. */
enum status label_check(struct call *call, struct bytes text, struct bytes what);
void label_set(struct buffer *label, struct bytes text);
