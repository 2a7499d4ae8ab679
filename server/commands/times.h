/* Times as commands spell them, for keys and members alike. */
#pragma once

#include "engine/requests/call.h"

enum time_form {
    IN_SECONDS = 0,
    IN_MS = 1,
    AT_SECONDS = 2,
    AT_MS = AT_SECONDS | IN_MS,
};

/* EX, PX, EXAT or PXAT. */
bool time_form_named(struct bytes word, enum time_form *form);

/* A time before 1970 gives deadline 0. */
enum status parse_any_key_time(const struct call *call, struct bytes text, enum time_form form,
                               uint64_t *deadline);
/* As for SET, where zero and less are errors. */
enum status parse_key_time(const struct call *call, struct bytes text, enum time_form form,
                           uint64_t *deadline);
enum status parse_member_time(struct call *call, struct bytes text, enum time_form form,
                              uint64_t *deadline);

/* For a row's guess_deadline: the time is the word after the key, or that of a last option. */
uint64_t guess_after_key(const struct call *call);
uint64_t guess_from_option(const struct call *call);

enum { TTL_ABSENT = -2, TTL_NONE = -1 };
enum rounding { ROUND_NEAREST = 500, ROUND_UP = 999 };

/* The reply of TTL and its kin for a live key or member. */
int64_t show_deadline(const struct call *call, uint64_t deadline, enum time_form form,
                      enum rounding rounding);

enum condition { IF_NO_TTL = 1, IF_ANY_TTL = 2, IF_LATER = 4, IF_SOONER = 8 };

/* NX, XX, GT or LT; otherwise 0. */
unsigned condition_named(struct bytes word);
bool conditions_hold(unsigned conditions, uint64_t current, uint64_t wanted);
