/* The subcommands of EXPIRY that have files of their own. */
#pragma once

#include "engine/requests/call.h"

enum status expiry_next_command(struct call *call);
enum status expiry_forecast_command(struct call *call);
enum status expiry_report_command(struct call *call);
