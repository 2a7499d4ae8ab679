#include "os/snapshot_pipe.h"

#include "engine/engine.h"
#include "os/child.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

enum { PIPE_BYTES = 1024 * 1024, NICEST = 19 };

struct job {
    struct engine *engine;
    int inlet;
};

static int write_piece(void *context, struct bytes piece)
{
    while (piece.len) {
        ssize_t written = write(((struct job *)context)->inlet, piece.data, piece.len);
        if (written < 0)
            return errno;
        piece = bytes_from(piece, (size_t)written);
    }
    return 0;
}

static int run_job(void *job)
{
    /* Where it shares a core with the server, clients come first. */
    setpriority(PRIO_PROCESS, 0, NICEST);
    return full_sync_write(((struct job *)job)->engine, write_piece, job);
}

/* It has brought about a turn. The engine reads when it has room, and only then watches again. */
static void on_readable(struct watch *outlet, unsigned events)
{
    (void)events;
    char *pipe = (char *)outlet - offsetof(struct snapshot_pipe, outlet);
    poller_watch(((struct snapshot_pipe *)pipe)->poller, outlet, 0);
}

static int start(struct snapshots *snapshots, struct engine *engine)
{
    struct snapshot_pipe *pipe = (struct snapshot_pipe *)snapshots;
    int ends[2];
    if (pipe2(ends, O_CLOEXEC))
        return errno;
    pipe->outlet.descriptor = ends[0];
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    fcntl(ends[0], F_SETPIPE_SZ, PIPE_BYTES);
    int code = child_start(&pipe->child, ends[1], run_job, &(struct job){engine, ends[1]});
    close(ends[1]);
    return code;
}

static bool read_some(struct snapshots *snapshots, struct buffer *piece, size_t most,
                      const char **failure)
{
    struct snapshot_pipe *pipe = (struct snapshot_pipe *)snapshots;
    ssize_t size = read(pipe->outlet.descriptor, buffer_reserve(piece, most), most);
    /* If the child has yet to end, its signal will bring another turn. */
    if (!size)
        return !child_reap(&pipe->child, failure);
    if (size > 0)
        piece->len += (size_t)size;
    else if (errno != EAGAIN || !poller_watch(pipe->poller, &pipe->outlet, EPOLLIN))
        *failure = strerror(errno);
    return !*failure;
}

static void stop(struct snapshots *snapshots)
{
    struct snapshot_pipe *pipe = (struct snapshot_pipe *)snapshots;
    child_kill(&pipe->child);
    poller_drop(pipe->poller, &pipe->outlet);
}

void snapshot_pipe_init(struct snapshot_pipe *pipe, struct poller *poller)
{
    *pipe = (struct snapshot_pipe){
        {start, read_some, stop}, poller, {.descriptor = -1, .ready = on_readable}};
}
