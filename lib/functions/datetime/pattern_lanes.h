/* Writing and reading datetime patterns in lanes. */
#pragma once

#include "functions/datetime/clock.h"
#include "value/time_pattern.h"

/* NULL for a pattern that is not constant, and for a wrong one. That is left to a kernel, since it
 * must fail only if a row reaches it. */
const TimePattern *pattern_from_lanes(Ir *ir, Lanes source, bool is_for_parsing);
const TimePattern *pattern_from_text(Ir *ir, Bytes source, bool is_for_parsing);

/* The days from 0000-01-01 to 9999-12-31, whose years have neither a sign nor a fifth digit. */
enum { FIRST_PLAIN_DAY = -719528, LAST_PLAIN_DAY = 2932896 };

bool pattern_is_writable(const TimePattern *pattern);

/* The clock's days must be plain ones. */
Lanes pattern_write(Ir *ir, const TimePattern *pattern, Clock clock);

/* For a pattern of fixed width that ends in .SSSSSS: without that part's trailing zeros. */
Lanes pattern_write_trimmed(Ir *ir, const TimePattern *pattern, Clock clock);

/* What a STEP_NAME writes. */
Lanes emit_field_name(Ir *ir, const PatternStep *step, Int value);

/* The call's date or timestamp, from the string that is its first argument. Generated code reads
 * text that has the pattern's usual width, and the kernel the rest; with no pattern, it reads
 * everything. */
Lanes pattern_read(Ir *ir, const Expr *call, const TimePattern *pattern, Kernel *kernel,
                   const Lanes *args);
