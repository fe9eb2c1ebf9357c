/* Converts between ColumnProperties and what Lanes record of bounds, NULLs and padding. */
#include "ir/stage/properties.h"

static const Dictionary *merge_dictionaries(const Dictionary *a, const Dictionary *b) {
    if (!a || !b || a->identity != b->identity)
        return nullptr;
    return a->count > b->count ? a : b;
}

ColumnProperties column_properties_merge(ColumnProperties a, ColumnProperties b) {
    return (ColumnProperties){.has_no_nulls = a.has_no_nulls && b.has_no_nulls,
                              .has_bounds = a.has_bounds && b.has_bounds,
                              .min = min64(a.min, b.min),
                              .max = max64(a.max, b.max),
                              .is_ascii = a.is_ascii && b.is_ascii,
                              .is_padded = a.is_padded && b.is_padded,
                              .is_persistent = a.is_persistent && b.is_persistent,
                              .dictionary = merge_dictionaries(a.dictionary, b.dictionary)};
}

ColumnProperties lanes_get_properties(Lanes value) {
    ColumnProperties properties = {.has_no_nulls = mask_is_none(value.nulls),
                                   .is_ascii = value.is_ascii,
                                   .is_padded = value.is_padded};
    if (type_has_bounds(value.type) && !value.high.lanes &&
        value.integer.min <= value.integer.max) {
        properties.has_bounds = true;
        properties.min = value.integer.min;
        properties.max = value.integer.max;
    }
    return properties;
}

Lanes lanes_assume_properties(Ir *ir, Lanes value, ColumnProperties properties) {
    if (properties.has_no_nulls && value.type->kind != WS_VOID)
        value.nulls = mask_constant(ir, false);
    value.is_ascii |= properties.is_ascii;
    value.is_padded |= properties.is_padded;
    if (properties.has_bounds) {
        value.integer = int_assume(ir, value.integer, properties.min, properties.max);
        value.high = (Int){};
    }
    return value;
}
