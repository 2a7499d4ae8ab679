/* Union, intersection and difference of the live members of sets and sorted sets. */
#pragma once

#include "store/roster.h"

enum operation { UNION, INTERSECTION, DIFFERENCE };
enum aggregate { AGGREGATE_SUM, AGGREGATE_MIN, AGGREGATE_MAX, AGGREGATE_COUNT };

/* A member of a plain set has the score 1. Several operands may be the same key. */
struct operand {
    struct key key;
    double weight;
    size_t size, number; /* set here */
};

struct formula {
    enum operation operation;
    enum aggregate aggregate;
    struct operand *operands; /* they may be reordered */
    size_t count;
};

/* Fills an empty roster, in no set order. */
void algebra_evaluate(const struct formula *formula, struct roster *result);
/* The size of an intersection, which it stops working out at `limit`. */
size_t algebra_count(const struct formula *formula, size_t limit);
