#include "os/syslog.h"

#include <syslog.h>

void syslog_open(const char *name, int facility)
{
    static const int facilities[] = {LOG_LOCAL0, LOG_LOCAL1, LOG_LOCAL2, LOG_LOCAL3, LOG_LOCAL4,
                                     LOG_LOCAL5, LOG_LOCAL6, LOG_LOCAL7, LOG_USER,   LOG_DAEMON};
    openlog(name, LOG_PID, facilities[facility]);
}

void syslog_send(int level, struct bytes line)
{
    static const int priorities[] = {LOG_DEBUG, LOG_INFO, LOG_NOTICE, LOG_WARNING, LOG_WARNING};
    syslog(priorities[level], "%.*s", (int)line.len, line.data);
}
