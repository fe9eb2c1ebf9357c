/* Exact arithmetic on decimals of up to 38 digits. */
#pragma once

#include "base/type.h"

/* The number unscaled / 10^scale. */
typedef struct Decimal {
    Int128 unscaled;
    int scale;
} Decimal;

typedef enum Rounding {
    ROUND_HALF_UP, /* ties go away from zero */
    ROUND_HALF_EVEN,
    ROUND_DOWN, /* toward zero */
    ROUND_FLOOR,
    ROUND_CEILING,
} Rounding;

static inline UInt128 get_magnitude(Int128 number) {
    return number < 0 ? -(UInt128)number : (UInt128)number;
}

static inline bool decimal_fits(Int128 unscaled, int precision) {
    return get_magnitude(unscaled) < (UInt128)powers_of_ten[precision];
}

/* How many digits the number has. Zero has one. */
int decimal_digits(Int128 unscaled);

/* Each of these stores an unscaled value of the decimal `type`, rounded once, half up, or returns
 * false if there is none. Operands have scales from 0 to 38, and a divisor is not zero. */
bool decimal_add(Decimal a, Decimal b, const ws_type *type, Int128 *result);
bool decimal_multiply(Decimal a, Decimal b, const ws_type *type, Int128 *result);
bool decimal_divide(Decimal a, Decimal b, const ws_type *type, Int128 *result);
bool decimal_remainder(Decimal a, Decimal b, const ws_type *type, Int128 *result);

/* The same for a number of any scale, and with a choice of rounding. */
bool decimal_rescale(Decimal a, const ws_type *type, Rounding rounding, Int128 *result);

/* a / b without its fraction. False if that has more than 38 digits. */
bool decimal_quotient(Decimal a, Decimal b, Int128 *result);

/* The unscaled value without its last `count` digits, which may be more than it has. */
Int128 decimal_drop_digits(Int128 unscaled, int64_t count, Rounding rounding);

/* The number that Java prints for a finite double: at most 17 digits, at any scale. */
Decimal decimal_from_double(double number);

/* The nearest binary number, for any scale. */
double decimal_to_double(Decimal a);
float decimal_to_float(Decimal a);
