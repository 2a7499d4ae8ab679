#include "os/module_files.h"

#include "base/quoting.h"
#include "os/crash_report.h"
#include "plugin/install.h"

#include <dlfcn.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* dlopen dies of SIGBUS on a file that was cut short, and reports one for another processor as
 * missing. */
static const char *fault_in_contents(int file, uint64_t size)
{
    extern const Elf64_Ehdr own_header __asm__("__ehdr_start");
    Elf64_Ehdr header;
    if (pread(file, &header, sizeof header, 0) != sizeof header ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return "it is not a shared object. Build one with cc -shared -fPIC";
    if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != own_header.e_machine)
        return "it was built for another kind of processor";
    for (size_t i = 0; i < header.e_phnum; i++) {
        Elf64_Phdr segment;
        off_t offset = (off_t)(header.e_phoff + i * sizeof segment);
        if (pread(file, &segment, sizeof segment, offset) != sizeof segment ||
            segment.p_offset > size || segment.p_filesz > size - segment.p_offset)
            return "it is cut short";
    }
    return NULL;
}

static const char *fault_in_file(const char *path)
{
    int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0)
        return strerror(errno);
    struct stat status;
    const char *fault = fstat(file, &status) || !S_ISREG(status.st_mode)
                            ? "it is not a regular file"
                            : fault_in_contents(file, (uint64_t)status.st_size);
    close(file);
    return fault;
}

/* Returns the fault, or NULL with `*module` set. */
static const char *open_module(const char *path, const struct ebm_module **module)
{
    const char *fault = fault_in_file(path);
    if (fault)
        return fault;
    /* A missing function is to stop the start, and not some later request. */
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return dlerror();
    if ((*module = dlsym(library, "ebuckets_module")))
        return NULL;
    if (dlsym(library, "RedisModule_OnLoad") || dlsym(library, "ValkeyModule_OnLoad"))
        return "it is a module for Redis or Valkey, and this server has an interface of its own, "
               "ebuckets_module.h";
    return "it does not define 'ebuckets_module', as ebuckets_module.h asks";
}

static bool load_line(struct engine *engine, struct bytes line)
{
    struct buffer space = {0}, list = {0}, path = {0}, error = {0};
    /* All at once, so that the words do not move. */
    buffer_reserve(&space, line.len);
    for (struct bytes word; unquote_word(&line, &space, &word) == UNQUOTE_WORD;)
        *(struct bytes *)buffer_extend(&list, sizeof word) = word;
    const struct bytes *words = (const struct bytes *)buffer_bytes(&list).data;
    buffer_printf(&path, "%.*s", (int)words->len, words->data);

    const struct ebm_module *module = NULL;
    const char *fault = open_module(path.data, &module);
    bool loaded = !fault && plugin_install(engine, module, words, list.len / sizeof *words, &error);
    if (!loaded)
        buffer_printf(&engine->loading.fault, "cannot load the module '%s': %s", path.data,
                      fault ? fault : error.data);
    buffer_free(&space);
    buffer_free(&list);
    buffer_free(&path);
    buffer_free(&error);
    return loaded;
}

bool module_files_load(struct engine *engine)
{
    if (*engine->settings.modules)
        crash_report_start(engine);
    for (const char *line = engine->settings.modules, *end; (end = strchr(line, '\n'));
         line = end + 1)
        if (!load_line(engine, (struct bytes){line, (size_t)(end - line)}))
            return false;
    return true;
}
