/* The passwords of the one user, from requirepass or from a "user default" line. */
#pragma once

#include "engine/settings/settings.h"

extern const struct setting_kind setting_password; /* struct password_setting */
/* The "user" line. Files and flags take it, and CONFIG does not. */
extern const struct setting user_row;

/* Those of the "user" line if it has any, as in Redis. Unlike there, its nopass does not undo
 * requirepass. None means that no password is needed. */
const struct passwords *passwords_in_force(const struct settings *settings);
/* The time taken tells nothing of how near `password` is to one of them. */
bool passwords_include(const struct passwords *passwords, struct bytes password);

/* In hexadecimal, as ACL shows it. */
void passwords_show_hash(const struct passwords *passwords, size_t index, struct buffer *text);
/* As in "default on nopass sanitize-payload ~* &* +@all". */
void passwords_show_user(const struct passwords *passwords, struct buffer *text);
