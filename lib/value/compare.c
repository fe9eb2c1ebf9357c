/* Three-way comparison of Values, which recurses into arrays, maps and structs. */
#include "value/compare.h"

#include "row/nested.h"

#include <math.h>

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_reals(double a, double b) {
    if (isnan(a) || isnan(b))
        return ORDER(isnan(a) != 0, isnan(b) != 0);
    return ORDER(a, b);
}

static int compare_intervals(ws_interval a, ws_interval b) {
    if (a.months != b.months)
        return ORDER(a.months, b.months);
    return a.days != b.days ? ORDER(a.days, b.days) : ORDER(a.microseconds, b.microseconds);
}

static int compare_bytes(Bytes a, Bytes b) {
    int64_t common = min64(a.size, b.size);
    int order = common ? memcmp(a.data, b.data, (size_t)common) : 0;
    return order ? ORDER(order, 0) : ORDER(a.size, b.size);
}

static int compare_arrays(const ws_type *element, Bytes a, Bytes b) {
    int64_t a_length = array_length(a), b_length = array_length(b);
    for (int64_t i = 0; i < min64(a_length, b_length); i++) {
        int order = value_compare(element, array_get(a, element, i), array_get(b, element, i));
        if (order)
            return order;
    }
    return ORDER(a_length, b_length);
}

static int compare_maps(const ws_type *type, Bytes a, Bytes b) {
    int order = compare_arrays(type_child(type, 0), map_key_array(a), map_key_array(b));
    if (order)
        return order;
    return compare_arrays(type_child(type, 1), map_value_array(a), map_value_array(b));
}

static int compare_structs(const ws_type *type, Bytes a, Bytes b) {
    int order = 0;
    for (int i = 0; i < type->field_count && !order; i++)
        order = value_compare(type_child(type, i), struct_get(a, type, i), struct_get(b, type, i));
    return order;
}

int value_compare(const ws_type *type, Value a, Value b) {
    if (a.is_null || b.is_null)
        return b.is_null - a.is_null;
    switch (type->kind) {
    case WS_FLOAT:
    case WS_DOUBLE:
        return compare_reals(a.real, b.real);
    case WS_DECIMAL:
        return ORDER(a.decimal, b.decimal);
    case WS_INTERVAL:
        return compare_intervals(a.interval, b.interval);
    case WS_STRING:
    case WS_BINARY:
        return compare_bytes(a.bytes, b.bytes);
    case WS_ARRAY:
        return compare_arrays(type_child(type, 0), a.bytes, b.bytes);
    case WS_MAP:
        return compare_maps(type, a.bytes, b.bytes);
    case WS_STRUCT:
        return compare_structs(type, a.bytes, b.bytes);
    default:
        return ORDER(a.integer, b.integer);
    }
}

bool value_equal(const ws_type *type, Value a, Value b) {
    if (type_is_text(type) && !a.is_null && !b.is_null)
        return bytes_equal(a.bytes, b.bytes);
    return value_compare(type, a, b) == 0;
}
