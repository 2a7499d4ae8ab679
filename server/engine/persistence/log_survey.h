/* Checks the log's files, a step at a time, and finds which of them make up its state. */
#pragma once

#include "engine/persistence/data_files.h"
#include "engine/persistence/log_names.h"
#include "snapshot/log_record.h"
#include "store/position.h"

struct log_survey {
    struct log_numbers numbers;
    struct data_files files; /* the base, if there is one, and then files of changes */

    /* The first `kept` files hold the state. Any others were begun just before a crash. */
    size_t kept;
    uint64_t first_number, last_number;
    size_t last_size; /* of the whole records in the last kept; 0 if it cannot be added to */
    bool is_settled;  /* as the last of those says */
    struct position position;

    size_t at; /* the file that is being read */
    struct log_reader reader;
    bool is_damaged;
    size_t damage_offset;
};

enum survey_progress { SURVEY_UNFINISHED, SURVEY_DONE, SURVEY_REFUSED };

/* `survey` starts as all zeroes. A refusal appends its cause to `fault`. */
bool log_survey_start(struct engine *engine, struct log_survey *survey, struct buffer *fault);
enum survey_progress log_survey_step(struct engine *engine, struct log_survey *survey,
                                     struct buffer *fault);

/* Cuts a damaged log back to its last whole state, and keeps the files as they were under other
 * names. Appends what it did, or why it could not, to `report`. */
bool log_repair(struct engine *engine, struct buffer *report);
