#include "engine/engine.h"

static int copy(struct disk *disk, const char *name, struct bytes contents)
{
    int file, code = disk->open_log(disk, name, 0, &file);
    if (code)
        return code;
    code = disk->write(disk, file, 0, contents);
    if (!code)
        code = disk->sync(disk, (struct sync_list){{file}, 1, .with_folder = true});
    disk->release(disk, file);
    if (code)
        disk->remove(disk, name);
    return code;
}

static int keep_original(struct disk *disk, const struct data_file *file, struct buffer *report)
{
    struct buffer name = {0};
    buffer_printf(&name, "%s.damaged", file->name);
    for (size_t stem = name.len, attempt = 2; disk->has(disk, name.data); attempt++) {
        name.len = stem;
        buffer_printf(&name, ".%zu", attempt);
    }
    int code = copy(disk, name.data, file->contents);
    buffer_printf(report, "%s '%s' as '%s'\n", code ? "Cannot keep" : "Kept", file->name,
                  name.data);
    buffer_free(&name);
    return code;
}

/* From the last file back, so that it can be run again after a crash. */
static int cut_back(struct disk *disk, const struct log_survey *survey, struct buffer *report)
{
    const struct data_file *damaged = &survey->files.list[survey->at];
    size_t lost = damaged->contents.len - survey->damage_offset;
    for (const struct data_file *file = survey->files.list + survey->files.count;
         file-- > damaged;) {
        int code = keep_original(disk, file, report);
        if (code)
            return code;
        if (file != damaged) {
            lost += file->contents.len;
            disk->remove(disk, file->name);
        }
    }
    int file, code = disk->open_log(disk, damaged->name, survey->damage_offset, &file);
    if (code)
        return code;
    code = disk->sync(disk, (struct sync_list){{file}, 1, .with_folder = true});
    disk->release(disk, file);
    if (!code)
        buffer_printf(report, "Cut '%s' at offset %zu: the log has lost its last %zu bytes",
                      damaged->name, survey->damage_offset, lost);
    return code;
}

bool log_repair(struct engine *engine, struct buffer *report)
{
    struct disk *disk = engine->host->disk;
    struct log_survey survey = {0};
    enum survey_progress progress =
        disk->claim(disk, NULL, report) && log_survey_start(engine, &survey, report)
            ? SURVEY_UNFINISHED
            : SURVEY_REFUSED;
    while (progress == SURVEY_UNFINISHED)
        progress = log_survey_step(engine, &survey, report);
    bool is_whole = progress == SURVEY_DONE;
    if (is_whole) {
        buffer_printf(report,
                      survey.files.count ? "The log in '%s' needs no repair"
                                         : "There is no log in '%s'",
                      engine->settings.dir);
    } else if (survey.is_damaged) {
        report->len = 0;
        int code = cut_back(disk, &survey, report);
        buffer_printf(report, "%s", code ? strerror(code) : "");
        is_whole = !code;
    }
    data_files_keep(engine, &survey.files, 0);
    return is_whole;
}
