/* A set is searched linearly if its array is short, and through a hash table otherwise. */
#include "functions/collection/value_set.h"

#include "value/compare.h"
#include "value/hash.h"

#include <math.h>
#include <xxhash.h>

enum { MAX_SEARCHED_LENGTH = 16, MAX_KEY_TEXT = 7 };

/* A short text is its own key. Any other has a hash with a top byte that sets it apart. */
static inline uint64_t compute_text_key(Bytes text) {
    if (text.size > MAX_KEY_TEXT)
        return XXH3_64bits(text.data, (size_t)text.size) | UINT64_C(1) << 63;
    uint64_t key = (uint64_t)text.size << 8 * MAX_KEY_TEXT;
    for (int64_t i = 0; i < text.size; i++)
        key |= (uint64_t)text.data[i] << 8 * i;
    return key;
}

static inline bool is_own_key(const ws_type *type, const Value *value) {
    return type_is_inline(type) || (type_is_text(type) && value->bytes.size <= MAX_KEY_TEXT);
}

ALWAYS_INLINE uint64_t compute_key(const ValueSet *set, const Value *value) {
    const ws_type *type = set->array.element;
    if (type_is_text(type))
        return compute_text_key(value->bytes);
    if (!type_is_inline(type))
        return value_xxhash64(type, *value, SPARK_HASH_SEED);
    if (type_is_real(type) && isnan(value->real))
        return UINT64_MAX;
    if (type_is_real(type) && value->real == 0 && set->zeros == ZEROS_EQUAL)
        return 0;
    return value->words[0];
}

static bool holds_value(const ValueSet *set, int32_t index, const Value *value) {
    return value_equal(set->array.element, view_get(&set->array, index), *value);
}

static inline bool is_match(const ValueSet *set, int32_t index, uint64_t key, const Value *value) {
    return set->keys[index] == key && index != set->first_null &&
           (is_own_key(set->array.element, value) || holds_value(set, index, value));
}

/* The bucket that holds the value, or the empty one where it belongs. */
static inline int32_t *find_bucket(const ValueSet *set, uint64_t key, const Value *value) {
    const uint64_t golden_ratio = UINT64_C(0x9E3779B97F4A7C15);
    uint64_t mixed = key * golden_ratio;
    uint64_t bucket_index = (mixed ^ mixed >> 32) * golden_ratio >> (64 - set->bucket_bits);
    while (set->buckets[bucket_index] != NOT_FOUND &&
           !is_match(set, set->buckets[bucket_index], key, value))
        bucket_index = (bucket_index + 1) & ((UINT64_C(1) << set->bucket_bits) - 1);
    return &set->buckets[bucket_index];
}

static inline int32_t search_linearly(const ValueSet *set, uint64_t key, const Value *value) {
    for (int32_t i = 0; i < set->count; i++)
        if (is_match(set, set->firsts[i], key, value))
            return set->firsts[i];
    return NOT_FOUND;
}

/* Returns the index of the first element that equals this one. */
static inline int32_t add_element(ValueSet *set, int32_t index) {
    if (view_is_null(&set->array, index)) {
        set->keys[index] = 0;
        return set->first_null = set->first_null == NOT_FOUND ? index : set->first_null;
    }
    Value value = view_get(&set->array, index);
    uint64_t key = set->keys[index] = compute_key(set, &value);
    if (!set->buckets) {
        int32_t first = search_linearly(set, key, &value);
        return first == NOT_FOUND ? index : first;
    }
    int32_t *bucket = find_bucket(set, key, &value);
    return *bucket = *bucket == NOT_FOUND ? index : *bucket;
}

void set_init(Context *cx, ValueSet *set, Bytes array, const ws_type *element, Zeros zeros) {
    int64_t length = array_length(array);
    /* Member by member: GCC clears a whole set with an instruction that is slow to start. */
    set->array = array_view(array, element);
    set->zeros = zeros;
    set->firsts = indexes_alloc(cx, length);
    set->count = 0;
    set->first_null = NOT_FOUND;
    set->buckets = nullptr;
    set->keys = context_alloc(cx, (size_t)length * sizeof *set->keys);
    if (length > MAX_SEARCHED_LENGTH) {
        set->bucket_bits = 65 - __builtin_clzll((uint64_t)length);
        size_t size = sizeof *set->buckets << set->bucket_bits;
        set->buckets = memset(context_alloc(cx, size), NOT_FOUND, size);
    }
    for (int32_t i = 0; i < length; i++) {
        context_check_cancelled(cx);
        if (add_element(set, i) == i)
            set->firsts[set->count++] = i;
    }
}

int32_t set_find(const ValueSet *set, const Value *value) {
    if (value->is_null)
        return set->first_null;
    uint64_t key = compute_key(set, value);
    return set->buckets ? *find_bucket(set, key, value) : search_linearly(set, key, value);
}

int32_t set_find_element(const ValueSet *set, const ArrayView *other, int64_t index) {
    Value value = view_get(other, index);
    return set_find(set, &value);
}

Value set_to_array(Context *cx, const ValueSet *set) {
    if (set->count == set->array.count)
        return value_bytes(set->array.bytes);
    return array_pick(cx, &set->array, set->firsts, set->count);
}
