#include "os/child.h"

#include "base/heap.h"
#include "base/memory.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* The child must not outlive the server, whose successor's files it would replace. Nor may it keep
 * the sockets open, or pass its signals on to the server through libuv's pipe. jemalloc's own fork
 * handlers leave it an allocator with no background thread. */
static void detach(pid_t server, int kept, const sigset_t *usual_mask)
{
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != server)
        _exit(ECANCELED);
    int first = STDERR_FILENO + 1;
    for (; first <= kept; first++)
        if (first != kept)
            close(first);
    closefrom(first);
    signal(SIGTERM, SIG_DFL);
    signal(SIGINT, SIG_DFL);
    signal(SIGCHLD, SIG_DFL);
    pthread_sigmask(SIG_SETMASK, usual_mask, NULL);
}

int child_start(pid_t *child, int kept, child_job *job, void *context)
{
    sigset_t all, usual;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &usual);
    pid_t server = getpid(), forked = fork();
    if (!forked) {
        detach(server, kept, &usual);
        _exit(job(context));
    }
    int code = forked < 0 ? errno : 0;
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    *child = code ? 0 : forked;
    mem_heap()->sharers += !code;
    return code;
}

void child_kill(pid_t *child)
{
    if (!*child)
        return;
    kill(*child, SIGKILL);
    while (waitpid(*child, NULL, 0) < 0 && errno == EINTR)
        continue;
    *child = 0;
    mem_heap()->sharers--;
}

bool child_reap(pid_t *child, const char **failure)
{
    int status;
    if (!*child || waitpid(*child, &status, WNOHANG) <= 0)
        return false;
    *child = 0;
    mem_heap()->sharers--;
    *failure = WIFSIGNALED(status)   ? strsignal(WTERMSIG(status))
               : WEXITSTATUS(status) ? strerror(WEXITSTATUS(status))
                                     : NULL;
    return true;
}
