/* Unscaled decimals in lanes: one word where the bounds allow it, and otherwise two. */
#pragma once

#include "ir/values/lanes.h"
#include "value/decimal.h"

/* A signed 128-bit integer. `high.lanes` is NULL when the bounds fit `low`. */
typedef struct Wide {
    Int low, high;
    Int128 min, max;
} Wide;

Wide wide_from_lanes(Ir *ir, Lanes decimal);
Wide wide_constant(Ir *ir, Int128 number);

static inline Wide wide_from_int(Int number) {
    return (Wide){.low = number, .min = number.min, .max = number.max};
}

/* As a decimal with no NULLs. It assumes that the number fits the type. */
Lanes wide_to_lanes(Ir *ir, const ws_type *type, Wide a);

/* These wrap at 128 bits. A sum of two decimals that wraps still has more than 38 digits. */
Wide wide_add(Ir *ir, Wide a, Wide b);
Wide wide_negate(Ir *ir, Wide a);
Wide wide_negate_where(Ir *ir, Mask mask, Wide a);
Wide wide_abs(Ir *ir, Wide a);

Mask wide_is_negative(Ir *ir, Wide a);

/* The functions below add to `*needs_kernel` the lanes that they cannot compute. Those lanes come
 * out arbitrary, and the bounds ignore them. */

/* The same number, for the lanes within these bounds or with at most so many digits. */
Wide wide_within(Ir *ir, Wide a, Int128 min, Int128 max, Mask *needs_kernel);
Wide wide_within_digits(Ir *ir, Wide a, int digits, Mask *needs_kernel);

/* The results have at most 38 digits, and so must the operands. */
Wide wide_multiply(Ir *ir, Wide a, Wide b, Mask *needs_kernel);
Wide wide_divide(Ir *ir, Wide a, Wide b,
                 Mask *needs_kernel); /* half up; arbitrary where b is zero */

/* Times 10^places, which may be negative. */
Wide wide_shift_point(Ir *ir, Wide a, int64_t places, Rounding rounding, Mask *needs_kernel);
