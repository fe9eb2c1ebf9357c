/* Importing numbers whose width or unit differs from Spark's. Only nanoseconds are ever
 * rounded, on request. */
#include "arrow/column.h"

#include <inttypes.h>
#include <math.h>

enum { NANOS_PER_MICRO = 1000 };

[[noreturn]] static void refuse_value(const ArrowSlice *slice, int64_t index, bool is_too_precise) {
    const ArrowColumn *column = slice->column;
    bool has_nanoseconds = is_too_precise && column->type->kind != WS_DATE;
    arrow_column_fail(
        slice->cx, column, "ARROW_VALUE_NOT_REPRESENTABLE",
        "has a value at index %" PRId64 " that is too %s for %s%s",
        slice->start - slice->array->offset + index, is_too_precise ? "precise" : "large",
        type_name(slice->cx, column->type),
        has_nanoseconds
            ? ". To drop fractions of a microsecond, set wholestage.truncateNanoseconds to true"
            : "");
}

/* The low 128 bits. */
static inline Int128 load_integer(const uint8_t *address, int width, bool is_signed) {
    if (width >= 16)
        return *(const Int128 *)address;
    int64_t number = width == 8   ? *(const int64_t *)address
                     : width == 4 ? *(const int32_t *)address
                     : width == 2 ? *(const int16_t *)address
                                  : *(const int8_t *)address;
    return is_signed ? (Int128)number : (Int128)((uint64_t)number & UINT64_MAX >> (64 - 8 * width));
}

/* Returns whether it fits. */
static inline bool store_integer(uint8_t *address, int width, Int128 number) {
    switch (width) {
    case 2:
        return (*(int16_t *)address = (int16_t)number) == number;
    case 4:
        return (*(int32_t *)address = (int32_t)number) == number;
    case 8:
        return (*(int64_t *)address = (int64_t)number) == number;
    default:
        *(Int128 *)address = number;
        return true;
    }
}

typedef struct Conversion {
    int from_width, to_width;
    bool is_signed;
    int32_t multiplier, divisor; /* 0 for none */
} Conversion;

ALWAYS_INLINE void convert_integers(const ArrowSlice *slice, ws_vector *vector,
                                    Conversion conversion) {
    int64_t count = vector->length;
    const uint8_t *from = vector->data;
    uint8_t *to = vector->data = context_alloc(slice->cx, (size_t)(count * conversion.to_width));
    for (int64_t i = 0; i < count; i++, from += conversion.from_width, to += conversion.to_width) {
        Int128 number = load_integer(from, conversion.from_width, conversion.is_signed);
        bool fits = conversion.from_width < 32 || *(const Int128 *)(from + 16) == number >> 127;
        bool is_exact = !conversion.divisor || (int64_t)number % conversion.divisor == 0;
        if (conversion.divisor)
            number = (int64_t)number / conversion.divisor;
        if (conversion.multiplier)
            number *= conversion.multiplier;
        fits &= store_integer(to, conversion.to_width, number);
        if (!(fits && is_exact) && !vector_is_null(vector, i))
            refuse_value(slice, i, fits);
    }
}

/* Returns whether they all fit. With no branch in it, the loop becomes vector code. */
ALWAYS_INLINE bool narrow_to(void *restrict to, int width, const int64_t *restrict from,
                             int64_t count) {
    int64_t lost = 0;
    for (int64_t i = 0; i < count; i++) {
        int64_t low = from[2 * i], kept = width == 4 ? (int32_t)low : low;
        lost |= (low ^ kept) | (from[2 * i + 1] ^ low >> 63);
        if (width == 4)
            ((int32_t *)to)[i] = (int32_t)low;
        else
            ((int64_t *)to)[i] = low;
    }
    return !lost;
}

/* Returns false if a value does not fit. It may be NULL, which convert_integers checks. */
FOR_EACH_CPU("avx2")
static bool narrow_decimals(Context *cx, ws_vector *vector, int width) {
    void *narrow = context_alloc(cx, (size_t)(vector->length * width));
    bool all_fit = width == 4 ? narrow_to(narrow, 4, vector->data, vector->length)
                              : narrow_to(narrow, 8, vector->data, vector->length);
    if (all_fit)
        vector->data = narrow;
    return all_fit;
}

/* An instant rounds down, and a duration towards zero. */
static void truncate_nanoseconds(Context *cx, ws_vector *vector) {
    const int64_t *nanos = vector->data;
    int64_t *micros = vector->data = context_alloc(cx, (size_t)vector->length * sizeof *micros);
    bool is_instant = vector->type->kind != WS_DAY_TIME;
    for (int64_t i = 0; i < vector->length; i++)
        micros[i] = nanos[i] / NANOS_PER_MICRO - (is_instant && nanos[i] % NANOS_PER_MICRO < 0);
}

static void import_integers(const ArrowSlice *slice, ws_vector *vector) {
    const ArrowColumn *column = slice->column;
    Conversion conversion = {column->width, vector_element_size(column->type),
                             column->encoding == ENCODING_SIGNED, column->multiplier,
                             column->divisor};
    /* Most producers' decimals and nanosecond times get loops of their own. */
    if (conversion.from_width == 16 && conversion.to_width < 16 &&
        narrow_decimals(slice->cx, vector, conversion.to_width))
        return;
    if (conversion.divisor == NANOS_PER_MICRO && column->truncates_nanoseconds)
        truncate_nanoseconds(slice->cx, vector);
    else if (conversion.divisor == NANOS_PER_MICRO)
        convert_integers(slice, vector,
                         (Conversion){8, 8, .is_signed = true, .divisor = NANOS_PER_MICRO});
    else
        convert_integers(slice, vector, conversion);
}

static float widen_half(uint16_t half) {
    int exponent = half >> 10 & 0x1F, fraction = half & 0x3FF;
    float magnitude = exponent == 0x1F ? (fraction ? NAN : INFINITY)
                      : exponent       ? ldexpf((float)(fraction | 0x400), exponent - 25)
                                       : ldexpf((float)fraction, -24);
    return half >> 15 ? -magnitude : magnitude;
}

static void import_half_floats(const ArrowSlice *slice, ws_vector *vector) {
    const uint16_t *halves = vector->data;
    float *floats = vector->data = NEW_ARRAY(slice->cx, float, vector->length);
    for (int64_t i = 0; i < vector->length; i++)
        floats[i] = widen_half(halves[i]);
}

static void import_intervals(const ArrowSlice *slice, ws_vector *vector) {
    int64_t count = vector->length;
    int32_t *months = NEW_ARRAY(slice->cx, int32_t, count);
    int32_t *days = NEW_ARRAY(slice->cx, int32_t, count);
    int64_t *micros = NEW_ARRAY(slice->cx, int64_t, count);
    for (int64_t i = 0; i < count; i++) {
        const int32_t *parts = (const int32_t *)vector->data + i * slice->column->width / 4;
        if (slice->column->width == 8) {
            days[i] = parts[0];
            micros[i] = (int64_t)parts[1] * 1000;
            continue;
        }
        int64_t nanos = (int64_t)word_load(parts + 2);
        if (nanos % 1000 && !slice->column->truncates_nanoseconds && !vector_is_null(vector, i))
            refuse_value(slice, i, true);
        months[i] = parts[0];
        days[i] = parts[1];
        micros[i] = nanos / 1000;
    }
    vector->data = nullptr;
    vector_add_children(slice->cx, vector, 3);
    vector_borrow(&vector->children[0], TYPE(INT), count, months);
    vector_borrow(&vector->children[1], TYPE(INT), count, days);
    vector_borrow(&vector->children[2], TYPE(BIGINT), count, micros);
}

void arrow_convert_numbers(const ArrowSlice *slice, ws_vector *vector) {
    if (slice->column->encoding == ENCODING_HALF_FLOAT)
        import_half_floats(slice, vector);
    else if (slice->column->encoding == ENCODING_INTERVAL)
        import_intervals(slice, vector);
    else
        import_integers(slice, vector);
}
