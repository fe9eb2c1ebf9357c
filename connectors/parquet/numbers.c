#include "parquet/numbers.h"

#include "parquet/legacy_calendar.h"

#include <endian.h>
#include <stdckdint.h>

__extension__ typedef __int128 Int128;
__extension__ typedef unsigned __int128 UInt128;
__extension__ typedef _Float16 Half;

enum { JULIAN_DAY_OF_EPOCH = 2440588, MAX_INT_PRECISION = 9, MAX_LONG_PRECISION = 18 };

/* Types */

static bool is_text(ws_kind kind) {
    return kind == WS_STRING || kind == WS_BINARY;
}

static bool is_timestamp(ws_kind kind) {
    return kind == WS_TIMESTAMP || kind == WS_TIMESTAMP_NTZ;
}

bool field_is_readable_as(const ParquetField *field, const ws_type *type) {
    ws_kind from = field->kind, to = ws_type_kind(type);
    if (from == WS_DECIMAL)
        return to == WS_DECIMAL && field->scale == ws_type_scale(type) &&
               field->precision <= ws_type_precision(type);
    return from == to || from == WS_VOID || (from >= WS_TINYINT && from < to && to <= WS_BIGINT) ||
           (from == WS_FLOAT && to == WS_DOUBLE) || (is_text(from) && is_text(to)) ||
           (is_timestamp(from) && is_timestamp(to));
}

static int get_element_size(const ws_type *type) {
    switch (ws_type_kind(type)) {
    case WS_BOOLEAN:
    case WS_TINYINT:
        return 1;
    case WS_SMALLINT:
        return 2;
    case WS_BIGINT:
    case WS_DOUBLE:
    case WS_TIMESTAMP:
    case WS_TIMESTAMP_NTZ:
    case WS_DAY_TIME:
        return 8;
    case WS_DECIMAL:
        return ws_type_precision(type) <= MAX_INT_PRECISION    ? 4
               : ws_type_precision(type) <= MAX_LONG_PRECISION ? 8
                                                               : 16;
    default:
        return 4; /* as the offsets and the codes of strings are */
    }
}

NumberConverter number_converter_create(FileSettings settings, const ParquetField *field,
                                        const ws_type *type) {
    static const int stored_sizes[] = {[PHYSICAL_BOOLEAN] = 1,    [PHYSICAL_INT32] = 4,
                                       [PHYSICAL_INT64] = 8,      [PHYSICAL_INT96] = 12,
                                       [PHYSICAL_FLOAT] = 4,      [PHYSICAL_DOUBLE] = 8,
                                       [PHYSICAL_BYTE_ARRAY] = -1};
    bool is_fixed = field->physical_type == PHYSICAL_FIXED_BYTES;
    NumberConverter converter = {.settings = settings,
                                 .field = field,
                                 .kind = ws_type_kind(type),
                                 .stored_size = is_fixed ? field->fixed_size
                                                         : stored_sizes[field->physical_type],
                                 .size = get_element_size(type)};
    converter.is_identity = converter.stored_size == converter.size && !is_fixed &&
                            !field->is_unsigned && field->time_unit == UNIT_MICROS &&
                            !field->has_legacy_calendar;
    return converter;
}

/* Integers */

static int64_t load_int32(const uint8_t *stored) {
    int32_t number;
    memcpy(&number, stored, sizeof number);
    return number;
}

static int64_t load_int64(const uint8_t *stored) {
    int64_t number;
    memcpy(&number, stored, sizeof number);
    return number;
}

/* Nanoseconds of the day, and a Julian day. Spark's writer wraps around in distant years, and the
 * same arithmetic undoes that. */
static int64_t load_int96_micros(const uint8_t *stored) {
    uint64_t days = (uint64_t)(load_int32(stored + 8) - JULIAN_DAY_OF_EPOCH);
    return (int64_t)(days * MICROS_PER_DAY + (uint64_t)(load_int64(stored) / 1000));
}

/* Returns whether it fits in 128 bits. */
static bool load_big_endian(const uint8_t *stored, int size, Int128 *number) {
    bool fits = true;
    *number = size && stored[0] >> 7 ? -1 : 0;
    for (int i = 0; i < size; i++) {
        fits &= *number >> 119 == *number >> 127;
        *number = (Int128)((UInt128)*number << 8 | stored[i]);
    }
    return fits;
}

/* Returns whether it fits. */
ALWAYS_INLINE bool store_integer(void *numbers, int64_t index, int size, Int128 number) {
    switch (size) {
    case 1:
        return (((int8_t *)numbers)[index] = (int8_t)number) == number;
    case 2:
        return (((int16_t *)numbers)[index] = (int16_t)number) == number;
    case 4:
        return (((int32_t *)numbers)[index] = (int32_t)number) == number;
    case 8:
        return (((int64_t *)numbers)[index] = (int64_t)number) == number;
    default:
        memcpy((uint8_t *)numbers + index * 16, &number, 16);
        return true;
    }
}

static ws_status fail_out_of_range(ws_error *error) {
    return fail_corrupt(error, "a value is out of range for its type");
}

static ws_status convert_time(const NumberConverter *converter, int64_t *time, ws_error *error) {
    const ParquetField *field = converter->field;
    if (field->time_unit == UNIT_NANOS) {
        if (*time % 1000 && !converter->settings.truncates_nanoseconds)
            return fail_corrupt(
                error, "a value has a fraction of a microsecond, which its type cannot hold. To "
                       "drop such fractions, set wholestage.truncateNanoseconds to true");
        *time = converter->kind == WS_DAY_TIME ? *time / 1000 : floor_divide(*time, 1000);
    } else if (field->time_unit != UNIT_MICROS &&
               ckd_mul(time, *time, field->time_unit == UNIT_MILLIS ? 1000 : 1000000)) {
        return fail_out_of_range(error);
    }
    if (field->has_legacy_calendar && converter->kind == WS_DATE)
        *time = rebase_days(*time);
    else if (field->has_legacy_calendar && converter->kind == WS_TIMESTAMP)
        return rebase_micros(&converter->settings, time, error);
    return WS_OK;
}

static ws_status convert_times(const NumberConverter *converter, const uint8_t *stored,
                               int64_t count, void *numbers, ws_error *error) {
    int stored_size = converter->stored_size;
    for (int64_t i = 0; i < count; i++, stored += stored_size) {
        int64_t time = stored_size == 4   ? load_int32(stored)
                       : stored_size == 8 ? load_int64(stored)
                                          : load_int96_micros(stored);
        TRY(convert_time(converter, &time, error));
        if (!store_integer(numbers, i, converter->size, time))
            return fail_out_of_range(error);
    }
    return WS_OK;
}

static bool convert_integers(const NumberConverter *converter, const uint8_t *stored, int64_t count,
                             void *numbers) {
    int stored_size = converter->stored_size, size = converter->size;
    uint64_t unsigned_mask =
        converter->field->is_unsigned ? UINT64_MAX >> (64 - 8 * stored_size) : 0;
    bool all_fit = true;
    for (int64_t i = 0; i < count; i++, stored += stored_size) {
        int64_t number = stored_size == 4 ? load_int32(stored) : load_int64(stored);
        all_fit &= store_integer(
            numbers, i, size, unsigned_mask ? (Int128)((uint64_t)number & unsigned_mask) : number);
    }
    return all_fit;
}

/* Where 16 bytes can be read, each value is two loads and a shift. */
static bool convert_byte_decimals(const NumberConverter *converter, const uint8_t *stored,
                                  int64_t count, void *numbers) {
    int stored_size = converter->stored_size, size = converter->size;
    int64_t fast_count = stored_size >= 1 && stored_size <= 16 ? count - 16 / stored_size : 0;
    bool all_fit = true;
    for (int64_t i = 0; i < count; i++, stored += stored_size) {
        Int128 number;
        if (i < fast_count)
            number = (Int128)((UInt128)be64toh((uint64_t)load_int64(stored)) << 64 |
                              be64toh((uint64_t)load_int64(stored + 8))) >>
                     (128 - 8 * stored_size);
        else
            all_fit &= load_big_endian(stored, stored_size, &number);
        all_fit &= store_integer(numbers, i, size, number);
    }
    return all_fit;
}

/* Floating point */

static void widen_floats(const NumberConverter *converter, const uint8_t *stored, int64_t count,
                         void *numbers) {
    for (int64_t i = 0; i < count; i++, stored += converter->stored_size) {
        float number;
        if (converter->stored_size == sizeof(Half)) {
            Half half;
            memcpy(&half, stored, sizeof half);
            number = half;
        } else {
            memcpy(&number, stored, sizeof number);
        }
        if (converter->kind == WS_FLOAT)
            ((float *)numbers)[i] = number;
        else
            ((double *)numbers)[i] = number;
    }
}

/* Any number */

ws_status convert_numbers(const NumberConverter *converter, const uint8_t *stored, int64_t count,
                          void *numbers, ws_error *error) {
    ws_kind kind = converter->kind;
    bool all_fit = true;
    if (converter->is_identity)
        memcpy(numbers, stored, (size_t)(count * converter->size));
    else if (kind == WS_FLOAT || kind == WS_DOUBLE)
        widen_floats(converter, stored, count, numbers);
    else if (kind >= WS_DATE)
        return convert_times(converter, stored, count, numbers, error);
    else if (converter->field->physical_type >= PHYSICAL_BYTE_ARRAY)
        all_fit = convert_byte_decimals(converter, stored, count, numbers);
    else
        all_fit = convert_integers(converter, stored, count, numbers);
    return all_fit ? WS_OK : fail_out_of_range(error);
}

ws_status convert_number(NumberConverter converter, ws_bytes stored, void *number,
                         ws_error *error) {
    if (converter.stored_size >= 0 && converter.stored_size != stored.size)
        return fail_corrupt(error, "a value has the wrong size for its type");
    converter.stored_size = (int)stored.size;
    return convert_numbers(&converter, stored.data, 1, number, error);
}

ws_value load_number(const NumberConverter *converter, const void *number) {
    ws_value value = {.kind = converter->kind};
    switch (converter->size) {
    case 1:
        return ws_integer(value.kind, *(const int8_t *)number);
    case 2:
        return ws_integer(value.kind, *(const int16_t *)number);
    case 4:
        return value.kind == WS_FLOAT ? ws_real(WS_FLOAT, *(const float *)number)
                                      : ws_integer(value.kind, load_int32(number));
    case 8:
        return ws_integer(value.kind, load_int64(number)); /* or the bits of a double */
    default:
        memcpy(&value.decimal, number, sizeof value.decimal);
        return value;
    }
}
