/* The precision and scale of decimal results and implicit casts. */
#include "functions/decimal/types.h"

#include "binder/coerce.h"

enum { MIN_ADJUSTED_SCALE = 6 };

const ws_type *decimal_type_bounded(Context *cx, int precision, int scale) {
    return type_decimal(cx, (int)min64(precision, WS_MAX_PRECISION),
                        (int)min64(scale, WS_MAX_PRECISION));
}

const ws_type *decimal_type_adjusted(Context *cx, int precision, int scale) {
    if (precision <= WS_MAX_PRECISION)
        return type_decimal(cx, precision, scale);
    int room = WS_MAX_PRECISION - (precision - scale);
    return type_decimal(cx, WS_MAX_PRECISION, (int)max64(room, min64(scale, MIN_ADJUSTED_SCALE)));
}

const ws_type *decimal_type_implicit(Context *cx, const ws_type *type) {
    if (type_is_integral(type))
        return decimal_for_integral(cx, type);
    if (type_is_real(type))
        return type->kind == WS_FLOAT ? type_decimal(cx, 14, 7) : type_decimal(cx, 30, 15);
    return type->kind == WS_DECIMAL ? type : type_decimal(cx, WS_MAX_PRECISION, 18);
}
