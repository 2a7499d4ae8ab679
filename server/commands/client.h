/* The handlers of CLIENT that have files of their own. Their rows are in client.c. */
#pragma once

#include "engine/requests/call.h"

/* client_list.c */
enum status client_info_command(struct call *call);
enum status client_list_command(struct call *call);
enum status client_kill_command(struct call *call);

/* client_tracking.c */
enum status client_tracking_command(struct call *call);
enum status client_caching_command(struct call *call);
enum status client_getredir_command(struct call *call);
enum status client_trackinginfo_command(struct call *call);
