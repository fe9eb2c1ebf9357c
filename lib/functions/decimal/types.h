/* Spark's rules for the precision and scale of decimal results. */
#pragma once

#include "base/type.h"

/* With the precision and the scale each cut to 38. */
const ws_type *decimal_type_bounded(Context *cx, int precision, int scale);

/* Past 38 digits, gives up digits of the fraction, down to six, to keep those of the whole part. */
const ws_type *decimal_type_adjusted(Context *cx, int precision, int scale);

/* The decimal type that Spark casts an argument of `type` to, where any decimal type is accepted.
 */
const ws_type *decimal_type_implicit(Context *cx, const ws_type *type);
