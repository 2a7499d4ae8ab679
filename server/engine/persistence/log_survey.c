#include "engine/persistence/log_survey.h"

#include "engine/engine.h"

enum { STEP_SIZE = 1024 * 1024 };

static bool add_base(struct engine *engine, struct log_survey *survey, struct buffer *fault)
{
    struct log_name name = log_base_name(survey->first_number);
    if (!data_files_add(engine, &survey->files, name.text, SNAPSHOT_FILE, fault))
        return false;
    if (!file_read_position(survey->files.list->contents, &survey->position))
        return data_fault(engine, fault, name.text,
                          "it is damaged, at offset 0, and only a backup can replace it");
    survey->kept = survey->at = 1;
    return true;
}

bool log_survey_start(struct engine *engine, struct log_survey *survey, struct buffer *fault)
{
    struct log_numbers *numbers = &survey->numbers;
    struct disk *disk = engine->host->disk;
    int code = log_find_numbers(disk, numbers);
    if (code)
        return data_fault(engine, fault, ".", "%s", strerror(code));
    uint64_t first = numbers->highest_base ? numbers->highest_base : numbers->lowest_file;
    survey->first_number = survey->last_number = first;
    if (numbers->highest_base && !add_base(engine, survey, fault))
        return false;
    if (!first)
        return true;
    for (uint64_t number = first;;) {
        if (!data_files_add(engine, &survey->files, log_file_name(number).text, LOG_FILE, fault))
            return false;
        if (number >= numbers->highest_file)
            return true;
        /* Past a gap, the last file tells whether anything of value was there. */
        if (!disk->has(disk, log_file_name(++number).text))
            number = numbers->highest_file;
    }
}

static enum survey_progress refuse(struct engine *engine, struct log_survey *survey, size_t offset,
                                   const char *cause, struct buffer *fault)
{
    survey->is_damaged = true;
    survey->damage_offset = offset;
    data_fault(engine, fault, survey->files.list[survey->at].name,
               "%s, at offset %zu. To go on with only what was written before that, run: "
               "ebuckets-server --dir '%s' --repair-log",
               cause, offset, engine->settings.dir);
    return SURVEY_REFUSED;
}

static bool continues(const struct log_survey *survey, uint64_t basis, const struct position *start)
{
    if (survey->kept != survey->at)
        return false;
    if (!survey->at)
        return basis == BASIS_NO_DATA;
    if (survey->files.list[survey->at - 1].role == SNAPSHOT_FILE)
        return memcmp(start, &survey->position, sizeof *start) == 0;
    return basis > BASIS_OWN_BASE && basis == survey->last_size &&
           strcmp(survey->files.list[survey->at].name,
                  log_file_name(survey->last_number + 1).text) == 0 &&
           position_leads_to(&survey->position, start);
}

/* Returns false if the record is not what a server writes. */
static bool follow(struct log_survey *survey, const struct log_record *record, bool is_first)
{
    struct position position = survey->position;
    struct bytes body = record->body;
    if (is_first) {
        if (record->kind != RECORD_OPENING || body.len < sizeof(uint64_t) ||
            !position_parse(bytes_from(body, sizeof(uint64_t)), &position))
            return false;
        if (continues(survey, load_u64(body.data), &position)) {
            survey->last_number += survey->last_size != 0;
            survey->kept++;
        }
    } else if (record->kind == RECORD_STINT ? !position_parse(body, &position)
                                            : record->kind != RECORD_COMMANDS) {
        return false;
    }
    if (survey->kept > survey->at) {
        survey->position = position;
        survey->position.changes = record->changes;
        survey->last_size = survey->reader.offset;
        survey->is_settled = record->is_settled;
    }
    return true;
}

static enum survey_progress refuse_gap(struct engine *engine, struct log_survey *survey,
                                       struct buffer *fault)
{
    survey->at = survey->kept;
    return refuse(engine, survey, 0,
                  "the file that it continues is missing, cut short or from another log", fault);
}

enum survey_progress log_survey_step(struct engine *engine, struct log_survey *survey,
                                     struct buffer *fault)
{
    struct log_reader *reader = &survey->reader;
    if (survey->at == survey->files.count)
        return SURVEY_DONE;
    if (!reader->contents.data)
        *reader = log_reader_of(survey->files.list[survey->at].contents);
    for (size_t end = reader->offset + STEP_SIZE; reader->offset < end;) {
        struct log_record record;
        size_t start = reader->offset;
        enum log_reading reading = log_read(reader, &record);
        if (reading == READ_END) {
            *reader = (struct log_reader){0};
            survey->at++;
            break;
        }
        if (reading == READ_OTHER_VERSION) {
            data_fault(engine, fault, survey->files.list[survey->at].name,
                       "this server does not know the version of the format at offset 13");
            return SURVEY_REFUSED;
        }
        if (reading == READ_DAMAGE || !follow(survey, &record, !start))
            return refuse(engine, survey, start, "it is damaged", fault);
        /* Only what a crash can do may leave a file out. */
        if (survey->kept <= survey->at && record.is_settled)
            return refuse_gap(engine, survey, fault);
    }
    return SURVEY_UNFINISHED;
}
