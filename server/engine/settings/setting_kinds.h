/* The sorts of value that a setting can have. */
#pragma once

#include "engine/settings/settings.h"

extern const struct setting_kind setting_integer;    /* int64_t, from min to max */
extern const struct setting_kind setting_memory;     /* the same, and takes units such as mb */
extern const struct setting_kind setting_octal;      /* int64_t, up to max */
extern const struct setting_kind setting_flag;       /* int64_t, yes or no */
extern const struct setting_kind setting_choice;     /* int64_t, an index into choices */
extern const struct setting_kind setting_text;       /* char[SETTING_TEXT_MAX] */
extern const struct setting_kind setting_events;     /* int64_t, event flags */
extern const struct setting_kind setting_file_name;  /* text that names no other directory */
extern const struct setting_kind setting_save_rules; /* struct save_rules */
/* Has no field, and takes only its initial value: for a feature that clients ask after or switch
 * off, and that this server does not have. */
extern const struct setting_kind setting_fixed;
