/* An instance beside an oracle, a sorted array of deadlines. Each call below acts on both and
 * asserts that they agree. Items are freed the moment they leave, so that a sanitizer catches any
 * later use. */
#ifndef MODEL_H
#define MODEL_H

#include "support.h"

enum { MODEL_MAX = 40000 };

struct model {
    const EBucketsType *type;
    ebuckets *eb;
    size_t count;
    struct item *items[MODEL_MAX];
    uint64_t sorted[MODEL_MAX]; /* latest first */
};

struct model *model_new(const EBucketsType *type);
void model_free(struct model *model);

/* These two accept EB_NOMEM if, and only if, an allocation failed. */
void model_add(struct model *model, uint64_t expire);
void model_reschedule(struct model *model, size_t index, uint64_t expire);

void model_remove(struct model *model, size_t index);
void model_relocate(struct model *model, size_t index);

/* Expires up to `max` items. `meddle`, if any, runs inside each callback. */
void model_expire(struct model *model, uint64_t now, size_t max, void (*meddle)(void *), void *ctx);
void model_pop(struct model *model, uint64_t now, size_t max);

void model_check_next(struct model *model);
void model_check_count(struct model *model, uint64_t now);
void model_check_walk(struct model *model, uint64_t until, size_t max);
void model_check_pick(struct model *model, uint64_t random);
void model_check_all(struct model *model);

/* Runs the operations that any string of bytes encodes. */
void run_script(const uint8_t *bytes, size_t size);

#endif
