/* Computes zone maps and HyperLogLog sketches, and tests filters against zone maps. */
#include "storage/column_summary.h"

#include "row/convert.h"
#include "value/compare.h"
#include "value/hash.h"

#include <math.h>

/* A block whose minimum or maximum string is longer has no bounds. */
enum { MAX_BOUND_SIZE = 1024 };

/* Sketches */

static inline void add_hash(DistinctSketch *sketch, uint64_t hash) {
    uint8_t *rank = &sketch->ranks[hash >> (64 - SKETCH_INDEX_BITS)];
    *rank = (uint8_t)max64(*rank, __builtin_ctzll(hash | 1ULL << (64 - SKETCH_INDEX_BITS)) + 1);
}

/* SplitMix64's output function. */
static inline uint64_t hash_integer(uint64_t word) {
    word += 0x9E3779B97F4A7C15;
    word = (word ^ word >> 30) * 0xBF58476D1CE4E5B9;
    word = (word ^ word >> 27) * 0x94D049BB133111EB;
    return word ^ word >> 31;
}

int64_t sketch_estimate_count(const DistinctSketch *sketch) {
    double size = COUNT_OF(sketch->ranks), inverse_sum = 0, zero_count = 0;
    for (int i = 0; i < COUNT_OF(sketch->ranks); i++) {
        inverse_sum += ldexp(1, -sketch->ranks[i]);
        zero_count += sketch->ranks[i] == 0;
    }
    double estimate = 0.7213 / (1 + 1.079 / size) * size * size / inverse_sum;
    bool uses_linear_counting = estimate <= 2.5 * size && zero_count > 0;
    return llround(uses_linear_counting ? size * log(size / zero_count) : estimate);
}

/* Zone maps */

static void extend_bounds(ZoneMap *zone_map, const ws_type *type, Value value) {
    if (!zone_map->has_bounds)
        zone_map->min = zone_map->max = value;
    else if (value_compare(type, value, zone_map->max) > 0)
        zone_map->max = value;
    else if (value_compare(type, value, zone_map->min) < 0)
        zone_map->min = value;
    zone_map->has_bounds = true;
}

static void summarize_integers(ZoneMap *zone_map, const ws_vector *vector, DistinctSketch *sketch) {
    bool is_32_bit = vector_element_size(vector->type) == sizeof(int32_t);
    int64_t min = INT64_MAX, max = INT64_MIN;
    for (int64_t i = 0; i < vector->length; i++) {
        if (vector->null_count && vector_is_null(vector, i))
            continue;
        int64_t value =
            is_32_bit ? ((const int32_t *)vector->data)[i] : ((const int64_t *)vector->data)[i];
        min = value < min ? value : min;
        max = value > max ? value : max;
        add_hash(sketch, hash_integer((uint64_t)value));
    }
    zone_map->has_bounds = true;
    zone_map->min = value_integer(min);
    zone_map->max = value_integer(max);
}

ZoneMap zone_map_create(Context *cx, const ws_vector *vector, DistinctSketch *sketch) {
    const ws_type *type = vector->type;
    ZoneMap zone_map = {vector->null_count, .value_count = vector->length - vector->null_count};
    if (!zone_map.value_count || type_is_nested(type) || type->kind == WS_INTERVAL)
        return zone_map;
    if (type_is_plain_integer(type)) {
        summarize_integers(&zone_map, vector, sketch);
        return zone_map;
    }
    for (int64_t i = 0; i < vector->length; i++) {
        Value value = vector_get_value(cx, vector, i);
        if (!value.is_null) {
            extend_bounds(&zone_map, type, value);
            add_hash(sketch, value_xxhash64(type, value, 0));
        }
    }
    if (type_is_text(type)) {
        Bytes *min = &zone_map.min.bytes, *max = &zone_map.max.bytes;
        zone_map.has_bounds = max64(min->size, max->size) <= MAX_BOUND_SIZE;
        if (zone_map.has_bounds) {
            min->data = context_copy(cx, min->data, (size_t)min->size);
            max->data = context_copy(cx, max->data, (size_t)max->size);
        }
    }
    return zone_map;
}

void zone_map_merge(ZoneMap *total, const ws_type *type, const ZoneMap *block) {
    if (block->value_count && !block->has_bounds) {
        total->has_bounds = false;
    } else if (block->value_count && (total->has_bounds || !total->value_count)) {
        extend_bounds(total, type, block->min);
        extend_bounds(total, type, block->max);
    }
    total->null_count += block->null_count;
    total->value_count += block->value_count;
}

static Value import_flat_value(const ws_type *type, ws_value value) {
    if (type_is_text(type))
        return value_bytes(value.bytes);
    if (type_is_real(type))
        return value_real(value.real);
    if (type->kind == WS_DECIMAL)
        return value_decimal((Int128)((UInt128)value.decimal.high << 64 | value.decimal.low));
    return value_integer(value.integer);
}

static bool can_match(const ZoneMap *zone_map, const ws_type *type, ws_comparison comparison,
                      Value value) {
    int min_order = value_compare(type, zone_map->min, value);
    int max_order = value_compare(type, zone_map->max, value);
    switch (comparison) {
    case WS_IS_LESS:
        return min_order < 0;
    case WS_IS_LESS_OR_EQUAL:
        return min_order <= 0;
    case WS_IS_GREATER:
        return max_order > 0;
    case WS_IS_GREATER_OR_EQUAL:
        return max_order >= 0;
    default:
        return min_order <= 0 && max_order >= 0;
    }
}

bool zone_map_excludes(const ZoneMap *zone_map, const ws_type *type, const ws_filter *filter) {
    if (filter->comparison == WS_IS_NULL || (filter->keeps_nulls && zone_map->null_count))
        return !zone_map->null_count;
    if (filter->comparison == WS_IS_NOT_NULL || !zone_map->has_bounds)
        return !zone_map->value_count;
    for (int i = 0; i < filter->value_count; i++)
        if (can_match(zone_map, type, filter->comparison,
                      import_flat_value(type, filter->values[i])))
            return false;
    return true;
}
