/* The patterns of Java's DateTimeFormatter, as far as Spark allows them, in English. */
#pragma once

#include "base/buffer.h"
#include "value/scan.h"
#include "value/zone.h"

typedef enum StepKind {
    STEP_TEXT,
    STEP_NUMBER,
    STEP_SHORT_YEAR, /* the last two digits, read as 2000 to 2099 */
    STEP_FRACTION,
    STEP_NAME,
    STEP_OFFSET,     /* +01:30 */
    STEP_GMT_OFFSET, /* GMT+1:30 */
    STEP_ZONE_ID,
    STEP_ZONE_NAME,
    STEP_OPTIONAL, /* opens a section that a text may leave out */
    STEP_END_OPTIONAL,
} StepKind;

typedef enum SignRule {
    SIGN_NEVER,
    SIGN_IF_NEGATIVE,
    SIGN_IF_WIDE, /* also a plus, when there are more than min_digits */
} SignRule;

typedef struct PatternStep {
    StepKind kind;
    TimeField field;
    bool is_long; /* January for Jan, GMT+01:00 for GMT+1 */
    Bytes text;   /* also what an offset of zero is written as */

    int min_digits, max_digits; /* an offset has 2 for its hours, and 2 more for each other part */
    int reserved_digits;        /* left for the numbers that follow with nothing in between */
    SignRule sign;
    bool has_colons;
} PatternStep;

typedef struct TimePattern {
    LIST(PatternStep) steps;
    Bytes source;
    const Zone *zone;
    const char *zone_id;
} TimePattern;

enum { MAX_PATTERN_SIZE = 65536, MAX_OPTIONAL_DEPTH = 32 };

/* Fails with Spark's class on a wrong pattern. The result refers to `source`. */
TimePattern *time_pattern_compile(Context *cx, int position, Bytes source, bool is_for_parsing,
                                  Bytes zone_name);

/* What a STEP_NAME writes for a value from 0 to MAX_NAMED_VALUE; empty if its field has none. */
Bytes time_pattern_name(const PatternStep *step, int64_t value);
enum { MAX_NAMED_VALUE = 12 };

void time_pattern_print(Buffer *out, const TimePattern *pattern, int64_t instant);

/* One step, given the value of its field. */
void time_pattern_print_step(Buffer *out, const TimePattern *pattern, const PatternStep *step,
                             int64_t value);

/* False if the text does not fit, or is no real time. `*offset` is the one that the text gives, or
 * else the pattern's zone's. */
bool time_pattern_parse(Context *cx, const TimePattern *pattern, Bytes text, WallTime *time,
                        int *offset);
