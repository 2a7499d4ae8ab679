/* Says in the log which module's callback was running when the process crashed, with a backtrace.
 * The signal then takes its usual course. */
#pragma once

#include "engine/engine.h"

void crash_report_start(const struct engine *engine);
/* Once the engine has been freed. */
void crash_report_stop(void);
